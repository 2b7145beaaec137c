"""Finds the bodies in a file, and infers each: its parameters, its statements and its result."""

from collections.abc import Iterator, Sequence
from typing import cast

from msgspec import Struct

from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.headers import Owner
from aug_lsp.semantics.types.infer import statements
from aug_lsp.semantics.types.infer.expressions import RULES
from aug_lsp.semantics.types.infer.state import FileContext, Typing, widest
from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import (
    FAULTY,
    UNTYPED,
    VOID,
    Bindings,
    Type,
    TypeScope,
    applied,
    same_type,
    variable,
)
from aug_lsp.syntax import nodes

Runnable = nodes.Function | nodes.Extern | nodes.Class

TARGET_RESULT = variable("the target's result")
"""The type of `next()` in an `around` that does not write its result."""


class Unit(Struct, frozen=True):
    """A function, method, constructor or intercepted extern."""

    signature: Signature
    node: Runnable
    owner: Owner | None


def units(file: FileContext, symbol: Symbol, node: nodes.Declaration) -> Iterator[Unit]:
    """The units of a declaration that have code or interceptors."""
    if type(node) is nodes.Extern and not node.annotations:
        return
    entry = file.lookup.entry(symbol)
    if entry.signature is not None and isinstance(node, Runnable):
        yield Unit(entry.signature, node, node if isinstance(node, nodes.Class) else None)
    if entry.shape is not None and isinstance(node, Owner):
        for method in node.methods:
            signature = entry.shape.methods[method.name.text]
            if signature.checked:
                yield Unit(signature, method, node)


def infer_body(
    file: FileContext, unit: Unit, next_result: Type | None = None, bindings: Bindings | None = None
) -> TypedBody:
    """Builds the model of a body.

    To check an `around` for one target, give that target's result and what the interceptor's variables stand for.
    """
    typing = _run(file, unit, None, next_result, bindings)
    if typing.result is not None:
        return typing.body
    result, returned = _widest_returned(typing), typing.returned.values()
    # The result is also the expected type of each `return`, so a body whose returns differ is typed again with it.
    if not result.contains(FAULTY) and (_is_around(unit) or any(type_ != result for type_ in returned)):
        typing = _run(file, unit, UNTYPED if result.contains(UNTYPED) else result, next_result, bindings)
        if (wider := _widest_returned(typing)) != result and wider.is_complete:
            result = wider
            typing = _run(file, unit, result, next_result, bindings)
    body = typing.body
    if any(type_ is FAULTY or (node.value or node) in body.misfits for node, type_ in typing.returned.items()):
        result = FAULTY
    # A resource needs `returns own`. A later pass reports that, and nothing more should follow from it.
    body.result = UNTYPED if body.damaged or result.is_resource else result
    _check_end(typing, body.result)
    return body


def _widest_returned(typing: Typing) -> Type:
    """It leaves out faulty values, since a closure is one until the other values have given it an expected type."""
    if not typing.returned:
        return VOID
    return widest(typing.lookup, [type_ for type_ in typing.returned.values() if type_ is not FAULTY] or [FAULTY])


def _is_around(unit: Unit) -> bool:
    return unit.signature.name == "around" and unit.owner is not None and unit.owner.form == "interceptor"


def _run(
    file: FileContext, unit: Unit, inferred: Type | None, next_result: Type | None, bindings: Bindings | None
) -> Typing:
    """One pass over a body. `inferred` is the result that an earlier pass found."""
    signature, node, owner = unit.signature, unit.node, unit.owner
    types = file.types.inside(owner.type_parameters) if owner else file.types
    if bindings is not None:
        types = TypeScope(file.names, {**types.variables, **bindings})
    body = TypedBody(node, signature)
    if owner is not None and signature.key is not None:
        body.owner = applied(owner.name.text, types.variables.values(), signature.key.symbol)
    if isinstance(node, nodes.Class):
        typing = Typing(file, body, types, RULES)
        body.result = signature.result or UNTYPED
        _constructor(typing, node)
        return typing
    typing = Typing(file, body, types.inside(node.signature.type_parameters), RULES)
    if body.owner is not None and isinstance(owner, nodes.Class):
        body.promised = _promised(file, body.owner, signature)
    fixed = _fixed_result(typing, signature, node)
    body.result, typing.result = fixed or UNTYPED, fixed or inferred
    for item in node.signature.parameters.items:
        typing.declare(item.name, typing.resolve(item.type))
    if owner is not None and _is_around(unit):
        typing.next_result = next_result or typing.result or TARGET_RESULT
        typing.next_inputs = {item.name.text: body.type_of(item.name) for item in node.signature.parameters.items}
    if node.signature.returns is not None and node.signature.returns.streams:
        typing.result = VOID
    if isinstance(node, nodes.Function) and node.body is not None:
        statements.block(typing, node.body)
        if fixed is not None and typing.result is not None:
            _check_end(typing, typing.result)
    return typing


def _fixed_result(typing: Typing, signature: Signature, node: nodes.Function | nodes.Extern) -> Type | None:
    """The result that the header or the interface gives; None if the body decides it."""
    if node.signature.returns is not None:
        return typing.resolve(node.signature.returns.type)
    promised, owner = typing.body.promised, typing.body.owner
    if signature.result is not None:
        return signature.result
    if promised is not None and not promised.has_body:
        return promised.result or UNTYPED
    lookup = typing.lookup
    has_unknown_interface = owner and not all(lookup.shape_of(part).complete for part in lookup.lineage(owner)[1:])
    return UNTYPED if has_unknown_interface else None


def _check_end(typing: Typing, result: Type) -> None:
    node = typing.body.node
    if not isinstance(node, nodes.Function) or node.body is None:
        return
    if result.is_known and result.builtin != "void" and typing.body.falls_through(node.body):
        typing.fault("missing-return", node.name, wanted=result)


def _promised(file: FileContext, owner: Type, signature: Signature) -> Signature | None:
    found = file.lookup.promised(owner, signature.name)
    if found is None:
        return None
    promised, bindings = found
    return promised.specialised(
        bindings | dict(zip(promised.variables, map(variable, signature.variables), strict=False))
    )


def _constructor(typing: Typing, node: nodes.Class) -> None:
    for parameter in parameters_in(node):
        typing.resolve(parameter.type)
    symbol = typing.body.owner and typing.body.owner.symbol
    for field in node.fields:
        typing.check(field.value, typing.resolve(field.type), "field", Key(symbol, field.name.text) if symbol else None)
    if node.initialize is not None:
        statements.block(typing, node.initialize)


def infer_loose_items(file: FileContext, items: Sequence[nodes.Item]) -> list[TypedBody]:
    """Infers the code that cannot be called: test suites and, last, top-level statements."""
    found = [_suite(file, item) for item in items if type(item) is nodes.TestSuite]
    if loose := top_level_statements(items):
        typing = Typing(file, TypedBody(None), file.types, RULES)
        typing.implemented = _implemented(items)
        statements.run(typing, loose)
        found.append(typing.body)
    return found


def top_level_statements(items: Sequence[nodes.Item]) -> list[nodes.Statement]:
    return [cast("nodes.Statement", item) for item in items if type(item) in statements.STATEMENTS]


def _implemented(items: Sequence[nodes.Item]) -> dict[str, nodes.TypeName]:
    return {item.key.name.text: item.implementation for item in items if isinstance(item, nodes.Implement)}


def _suite(file: FileContext, suite: nodes.TestSuite) -> TypedBody:
    """Each case starts from the state at the end of its group's setup."""
    typing = Typing(file, TypedBody(suite), file.types, RULES)
    if suite.variable is not None and suite.endpoint:
        typing.declare(suite.variable, UNTYPED)
    for group in suite.groups:
        typing.narrowed, typing.implemented = {}, _implemented(group.bindings)
        statements.run(typing, group.setup)
        after_setup = typing.narrowed
        for case in group.cases:
            typing.narrowed = after_setup
            _rows(typing, case)
            statements.block(typing, case.body)
    return typing.body


def _rows(typing: Typing, case: nodes.TestCase) -> None:
    """Each row is a program of its own, so rows need not agree. A name whose type differs among them is unknown."""
    if isinstance(case.rows, nodes.Collection):
        rows = [typing.infer(row) for row in case.rows.items]
    else:
        rows = [typing.infer(case.rows, UNTYPED).argument(0)] if case.rows else []
    for index, name in enumerate(case.row_names):
        column = [row.argument(index) if row.builtin == "Tuple" else UNTYPED for row in rows]
        typing.declare(name, column[0] if column and all(same_type(column[0], other) for other in column) else UNTYPED)
