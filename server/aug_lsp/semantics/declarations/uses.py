"""Picks out the few parts of a file that some rule about declarations has to look at.

The registry asks these before it imports a rule, so they import little and cost little.
"""

from pathlib import Path

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.places import headers
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.model import Call, TypedBody
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes


def defaulted_parameters(snapshot: Snapshot, path: Path) -> list[tuple[nodes.Parameter, nodes.Expression]]:
    """The parameters with a default. An extern's has a rule of its own, and an interceptor's is never looked at."""
    return [
        (parameter, parameter.default)
        for header in headers(snapshot, path)
        for parameter in parameters_in(header)
        if parameter.default is not None
        if not isinstance(header, nodes.Extern) and header.form not in ("interceptor", "endpoint")
    ]


def assertions(snapshot: Snapshot, path: Path) -> list[tuple[TypedBody, Call]]:
    """The calls of `assertEqual`, and those of `assert` outside a test."""
    return [
        (body, call)
        for body in typed(snapshot, path).all_bodies
        for call in body.calls.values()
        if call.callee.name == "assertEqual"
        or (call.callee.name == "assert" and type(body.node) is not nodes.TestSuite)
        if call.callee.key is None
    ]


def injecting_calls(snapshot: Snapshot, path: Path) -> dict[nodes.Node, Signature]:
    """The calls whose callee has a `resolve` parameter, each with the types of that call."""
    return {
        node: call.callee.specialised(call.bindings) if call.bindings else call.callee
        for body in typed(snapshot, path).all_bodies
        for node, call in body.calls.items()
        for parameter in call.callee.parameters
        if parameter.injected
    }


def unfrozen_record_inputs(snapshot: Snapshot, path: Path) -> list[tuple[str, nodes.Expression]]:
    """The arguments of records' constructors and of `with` that someone else could still change."""
    return [
        (call.callee.name, argument.value)
        for body in typed(snapshot, path).all_bodies
        for call in body.calls.values()
        if call.callee.key is not None and call.callee.key.symbol.form is Form.RECORD
        for argument, _ in call.passed
        if argument.value not in body.misfits and not body.can_be_frozen(argument.value)
    ]
