"""Sets up and finishes the walk of each typed body."""

from collections.abc import Sequence

from aug_lsp.semantics.flow import ownership, patterns, statements
from aug_lsp.semantics.flow.expressions import evaluate
from aug_lsp.semantics.flow.results import Body, CallFault, Hold, HoldFault, Local, Raise, UnlessFault, Value
from aug_lsp.semantics.flow.walk import Walk
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.infer.bodies import Runnable, top_level_statements
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import UNTYPED
from aug_lsp.syntax import nodes


def walk_body(file: FileContext, typed: TypedBody) -> Body:
    """Walk a function, method, constructor or intercepted extern."""
    signature, node = typed.signature, typed.node
    assert signature is not None
    assert isinstance(node, Runnable)
    walk = Walk(file, Body(typed))
    if typed.owner is not None:
        walk.owner = Local("self", node.name, typed.owner)
    for annotation in node.annotations:
        _intercept(file, walk.body, annotation)
    if isinstance(node, nodes.Function):
        _function(walk, signature, node)
    elif isinstance(node, nodes.Class):
        _constructor(walk, node)
    if walk.consumed_fields:
        ownership.check_consumed_fields(walk)
    walk.body.damaged |= typed.damaged
    return walk.body


def walk_loose_items(file: FileContext, items: Sequence[nodes.Item], loose: list[TypedBody]) -> list[Body]:
    """Walk the code that cannot be called: `forward` lines, test suites and, last, top-level statements."""
    found = [_forward(file, item) for item in items if type(item) is nodes.Forward]
    for typed in loose:
        walk = Walk(file, Body(typed))
        if isinstance(typed.node, nodes.TestSuite):
            _suite(walk, typed.node)
        else:
            statements.run(walk, top_level_statements(items))
        ownership.check_consumed_fields(walk)
        found.append(walk.body)
    return found


def _suite(walk: Walk, suite: nodes.TestSuite) -> None:
    """Walk a test suite. Each case starts from the state at the end of its group's setup."""
    if suite.variable is not None and suite.endpoint:
        patterns.bind(walk, suite.variable)
    for group in suite.groups:
        walk.history, walk.unsafe = {}, False
        statements.run(walk, group.setup)
        after_setup = walk.history
        for case in group.cases:
            walk.history = after_setup
            if case.rows is not None:
                evaluate(walk, case.rows)
            for name in case.row_names:
                patterns.bind(walk, name)
            statements.run(walk, case.body.statements)


def _forward(file: FileContext, node: nodes.Forward) -> Body:
    target = file.names.get(node.target.text)
    is_extern = isinstance(target, Symbol) and target.form is Form.EXTERN
    return Body(TypedBody(None), faults=[CallFault("forwarded", node.target)] if is_extern else [])


def _function(walk: Walk, signature: Signature, node: nodes.Function) -> None:
    borrowed = []
    for position, written in enumerate(node.signature.parameters.items):
        parameter = signature.parameters[position]
        if written.type.arguments:
            walk.check_type(written.type, parameter.type)
        hold = Hold.OWNED if parameter.ownership == "own" else Hold.UNOWNED
        local = walk.declare(Local(parameter.label, written.name, parameter.type, hold, written))
        if parameter.ownership == "borrow":
            local.is_borrowed = True
            borrowed.append(local)
    returns = node.signature.returns
    if returns is not None and signature.result is not None:
        if returns.type.arguments:
            walk.check_type(returns.type, signature.result)
        elif returns.own is None and signature.result.is_resource:
            walk.fault("result-needs-own", returns.type, Value(signature.result), callee=signature)
    if node.signature.unless is not None:
        for item, error in zip(node.signature.unless.types, signature.unless or (), strict=True):
            if walk.lookup.is_error(error) is False:
                walk.body.faults.append(UnlessFault(item, error))
    if node.body is not None:
        statements.run(walk, node.body.statements)
    if borrowed and (walk.on_loan or walk.owner or any(local.reassigned for local in borrowed)):
        walk.body.may_lend = True


def _constructor(walk: Walk, node: nodes.Class) -> None:
    fields: list[nodes.Parameter | nodes.Field] = [*parameters_in(node), *node.fields]
    for field in fields:
        type_ = walk.written(field.type)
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
