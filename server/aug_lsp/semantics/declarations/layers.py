"""One interceptor applied to one function or constructor, which is called a layer."""

from functools import partial

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.next_calls import next_calls
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.symbols import Symbol, declarations
from aug_lsp.semantics.types.infer.bodies import infer_body, units
from aug_lsp.semantics.types.infer.files import inferred_result, typed
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.model import TypedBody, TypingFault
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

HTTP_POLICIES = ("RequireLogin", "RequirePermission", "LogRequest", "RateLimit", "Timeout", "Cors", "Compress")
"""The annotations that are built in."""


class Applied(Struct, frozen=True):
    """What the body of `around` does with the types of one target."""

    overrides: tuple[dict[str, Type], ...] = ()
    """For each call of `next`, the types of its arguments by label."""
    is_sound: bool = True
    """False if the body has a type error that it does not have on its own."""


@query
def applied_around(
    snapshot: Snapshot, interceptor: Symbol, target_result: Type, bindings: tuple[tuple[str, Type], ...]
) -> Applied:
    """It has no positions, so most edits of the interceptor leave its targets' files valid."""
    alone = typed(snapshot, interceptor.path).bodies.get(Key(interceptor, "around"))
    body = _retyped(snapshot, interceptor, target_result, bindings)
    if alone is None or body is None or body.node is None or alone.faults:
        return Applied()
    overrides = tuple(
        {argument.label.text: body.type_of(argument.value) for argument in call.arguments if argument.label}
        for call in next_calls(body.node)
    )
    return Applied(overrides, not body.faults)


def first_fault(
    snapshot: Snapshot, interceptor: Symbol, target_result: Type, bindings: tuple[tuple[str, Type], ...]
) -> nodes.Node | None:
    """Where the body of `around` fails for a target."""
    body = _retyped(snapshot, interceptor, target_result, bindings)
    fault = body.faults[0] if body and body.faults else None
    return fault.node if isinstance(fault, TypingFault) else getattr(fault, "argument", None)


def _retyped(
    snapshot: Snapshot, interceptor: Symbol, target_result: Type, bindings: tuple[tuple[str, Type], ...]
) -> TypedBody | None:
    path = interceptor.path
    file = FileContext(snapshot, path, file_scopes(snapshot, path), partial(inferred_result, snapshot, path))
    node = declarations(snapshot, path).get(interceptor.name)
    found = (unit for unit in (units(file, interceptor, node) if node else ()) if unit.signature.name == "around")
    unit = next((unit for unit in found if isinstance(unit.node, nodes.Function)), None)
    return infer_body(file, unit, target_result, dict(bindings)) if unit else None
