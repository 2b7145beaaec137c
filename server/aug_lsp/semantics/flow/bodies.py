"""Finds the bodies in a file, and sets up and finishes the walk of each."""

from collections.abc import Iterator, Sequence
from typing import cast

from msgspec import Struct

from aug_lsp.semantics.flow import ownership, patterns, statements
from aug_lsp.semantics.flow.expressions import evaluate
from aug_lsp.semantics.flow.walk import FileContext, Walk
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.results import Body, CallFault, Hold, HoldFault, Local, Raise, UnlessFault, Value
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import ERROR, UNTYPED, VOID, Type, applied, common_type, variable
from aug_lsp.syntax import nodes

Runnable = nodes.Function | nodes.Extern | nodes.Class
Owner = nodes.Class | nodes.Interface


class Unit(Struct, frozen=True):
    """A function, method, constructor or intercepted extern."""

    signature: Signature
    node: Runnable
    owner: Owner | None


def units(file: FileContext, symbol: Symbol, node: nodes.Declaration) -> Iterator[Unit]:
    """The units of a declaration that have code or interceptors to walk."""
    entry = file.lookup.entry(symbol)
    if (
        entry.signature is not None
        and isinstance(node, Runnable)
        and (node.annotations or not entry.signature.is_extern)
    ):
        yield Unit(entry.signature, node, node if isinstance(node, nodes.Class) else None)
    if entry.shape is not None and isinstance(node, Owner):
        for method in node.methods:
            signature = entry.shape.methods[method.name.text]
            if signature.checked:
                yield Unit(signature, method, node)


def walk_unit(file: FileContext, unit: Unit) -> Body:
    signature, node, owner = unit.signature, unit.node, unit.owner
    types = file.types.inside(owner.type_parameters) if owner else file.types
    body = Body(node, signature)
    walk = Walk(file, body, types if isinstance(node, nodes.Class) else types.inside(node.signature.type_parameters))
    if owner is not None and signature.key is not None:
        itself = applied(owner.name.text, types.variables.values(), signature.key.symbol)
        walk.owner = Local("self", owner.name, itself, Hold.UNKNOWN)
        if isinstance(owner, nodes.Class) and node is not owner:
            body.promised = _promised(file, itself, signature)
    for annotation in node.annotations:
        _intercept(file, body, annotation)
    if isinstance(node, nodes.Function):
        _function(walk, signature, node)
    elif isinstance(node, nodes.Class):
        _constructor(walk, node)
    if walk.consumed_fields:
        ownership.check_consumed_fields(walk)
    body.result = signature.result or _inferred_result(walk)
    return body


def walk_loose_items(file: FileContext, items: Sequence[nodes.Item]) -> list[Body]:
    """Walk the code that cannot be called: test suites, `forward` lines and, last, top-level statements."""
    found = [_suite(file, item) for item in items if type(item) is nodes.TestSuite]
    found += (_forward(file, item) for item in items if type(item) is nodes.Forward)
    loose = [cast("nodes.Statement", item) for item in items if type(item) in statements.STATEMENTS]
    return [*found, _main(file, loose)] if loose else found


def _main(file: FileContext, loose: list[nodes.Statement]) -> Body:
    walk = Walk(file, Body(None), file.types)
    statements.run(walk, loose)
    ownership.check_consumed_fields(walk)
    return walk.body


def _suite(file: FileContext, suite: nodes.TestSuite) -> Body:
    """Walk a test suite. Each case starts from the state at the end of its group's setup."""
    walk = Walk(file, Body(suite), file.types)
    if suite.variable is not None and suite.endpoint:
        patterns.bind(walk, suite.variable, UNTYPED)
    for group in suite.groups:
        walk.history, walk.unsafe = {}, False
        statements.run(walk, group.setup)
        after_setup = walk.history
        for case in group.cases:
            walk.history = after_setup
            row = patterns.item_type(evaluate(walk, case.rows).type) if case.rows else UNTYPED
            for index, name in enumerate(case.row_names):
                patterns.bind(walk, name, row.argument(index) if row.builtin == "Tuple" else UNTYPED)
            statements.run(walk, case.body.statements)
    ownership.check_consumed_fields(walk)
    return walk.body


def _forward(file: FileContext, node: nodes.Forward) -> Body:
    target = file.names.get(node.target.text)
    is_extern = isinstance(target, Symbol) and target.form is Form.EXTERN
    return Body(None, faults=[CallFault("forwarded", node.target)] if is_extern else [])


def _function(walk: Walk, signature: Signature, node: nodes.Function) -> None:
    for written, parameter in zip(node.signature.parameters.items, signature.parameters, strict=True):
        if written.type.arguments:
            walk.check_type(written.type, parameter.type)
        hold = Hold.OWNED if parameter.ownership == "own" else Hold.UNOWNED
        local = walk.declare(Local(parameter.label, written.name, parameter.type, hold, written))
        local.read_only, local.nullable = not parameter.ownership, written.type.optional
    returns = node.signature.returns
    if returns is not None and signature.result is not None:
        if returns.type.arguments:
            walk.check_type(returns.type, signature.result)
        elif returns.own is None and signature.result.is_resource:
            walk.fault("result-needs-own", returns.type, Value(signature.result), callee=signature)
    if node.signature.unless is not None:
        for item, error in zip(node.signature.unless.types, signature.unless or (), strict=True):
            if walk.lookup.fits(error, ERROR) is False:
                walk.body.faults.append(UnlessFault(item, error))
    if node.body is not None:
        statements.run(walk, node.body.statements)


def _constructor(walk: Walk, node: nodes.Class) -> None:
    fields: list[nodes.Parameter | nodes.Field] = [*parameters_in(node), *node.fields]
    for field in fields:
        type_ = walk.resolve(field.type)
        if not type_.is_resource:
            continue
        if node.form in ("record", "error"):
            walk.body.faults.append(HoldFault("in-record", field.type, Value(type_), node))
        elif isinstance(field, nodes.Field) or field.ownership is None or field.ownership.text != "own":
            walk.body.faults.append(HoldFault("field-needs-own", field.type, Value(type_), field))
    for field in node.fields:
        evaluate(walk, field.value)
    if node.initialize is not None:
        statements.block(walk, node.initialize)
    if node.broken:
        walk.lose_track(node)


def _intercept(file: FileContext, body: Body, annotation: nodes.Annotation) -> None:
    symbol = file.names.get(annotation.name.text)
    is_interceptor = isinstance(symbol, Symbol) and symbol.form is Form.INTERCEPTOR
    around = file.lookup.signature(Key(symbol, "around")) if isinstance(symbol, Symbol) and is_interceptor else None
    if around is None or around.key is None:
        body.opaque = True
        body.layers.append(Raise(annotation.name, UNTYPED))
    else:
        body.callees.setdefault(around.key, annotation.name)
        body.layers.append(Raise(annotation.name, around, {}))


def _promised(file: FileContext, owner: Type, signature: Signature) -> Signature | None:
    found = file.lookup.promised(owner, signature.name)
    if found is None:
        return None
    promised, bindings = found
    return promised.specialised(
        bindings | dict(zip(promised.variables, map(variable, signature.variables), strict=False))
    )


def _inferred_result(walk: Walk) -> Type:
    promised = walk.body.promised
    if promised is not None and not promised.has_body:
        return promised.result or UNTYPED
    if walk.body.damaged or any(result.is_resource for result in walk.results):
        return UNTYPED
    return common_type(walk.results) if walk.results else VOID
