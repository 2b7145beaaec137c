"""Resolves calls, infers their type arguments and checks their arguments."""

from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS, Builtin, Form, Symbol
from aug_lsp.semantics.types import builtins
from aug_lsp.semantics.types.arguments import label_of, match_arguments, pair_in_order
from aug_lsp.semantics.types.infer import access
from aug_lsp.semantics.types.infer.generics import Solver, can_be_bound
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.model import ArgumentFault, Call, LabelFault
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import (
    COLLECTIONS,
    FAULTY,
    SCALARS,
    STRING,
    UNTYPED,
    Bindings,
    Type,
    applied,
    same_type,
    substitute,
    variable,
)
from aug_lsp.syntax import nodes

Passed = list[tuple[nodes.Argument, Parameter]]

_NOT_CALLABLE = (Form.RESOURCE, Form.INTERFACE, Form.CAPABILITY, Form.CHOICE, Form.COMPOSITION, Form.INTERCEPTOR)
# These built-ins give their arguments no expected type, so `print(value=[])` is an error.
_EXPECTING_NOTHING = frozenset({"print", "assertEqual", "Json", "Shared"})
_COUNTING_TYPE_ARGUMENTS = COLLECTIONS | BUILTIN_ERRORS | {"Json", "Shared", "c_int", "int", "sourceLocation"}


def call(typing: Typing, node: nodes.Call, expected: Type | None) -> Type:
    for written in node.type_arguments:
        typing.resolve(written)
    if isinstance(node.callee, nodes.Name):
        return _function(typing, node, node.callee)
    if isinstance(node.callee, nodes.Member):
        return _method(typing, node, node.callee)
    typing.infer(node.callee, UNTYPED)
    return _unresolved(typing, node, UNTYPED)


def copy(typing: Typing, node: nodes.With, expected: Type | None) -> Type:
    """Types `record with (label=value)`."""
    record = typing.infer(node.record)
    constructor = typing.lookup.function(record.symbol) if record.form is Form.RECORD else None
    if constructor is None or not constructor.checked:
        for argument in node.replacements:
            typing.infer(argument.value, UNTYPED)
        if record.is_known and record.form is not Form.RECORD:
            return typing.fault("not-a-record", node.record, record)
        return record
    if record.optional:
        typing.fault("optional", node.record, record, words=["copy it"])
    shape, passed = typing.lookup.shape_of(record), []
    bindings = shape.bindings(record)
    fields = {parameter.label: field for parameter, field in zip(constructor.parameters, shape.fields, strict=False)}
    for matched in match_arguments(node.replacements, constructor.parameters).arguments:
        argument, label, parameter = matched.node, matched.label, matched.parameter
        if parameter is None or label is None:
            typing.infer(argument.value, UNTYPED)
            if label is not None:
                access.missing(typing, label, record, "no-member")
            continue
        if matched.mismatch == "repeated":
            typing.fault("repeated-field", label)
        access.check_visible(typing, label, record, fields[parameter.label].key)
        typing.check(argument.value, substitute(parameter.type, bindings), "field", fields[parameter.label].key)
        passed.append((argument, parameter))
    typing.body.calls[node] = Call(node, constructor, passed, bindings)
    return record.with_optional(False)


def _unresolved(typing: Typing, node: nodes.Call, result: Type) -> Type:
    for argument in node.arguments:
        typing.infer(argument.value, UNTYPED)
    return result


def _function(typing: Typing, node: nodes.Call, name: nodes.Name) -> Type:
    """Types a call of a bare name, which never means a local or a sibling method."""
    if name.text == "next":
        for argument in node.arguments:
            label = label_of(argument)
            typing.infer(argument.value, typing.next_inputs.get(label.text, UNTYPED) if label else UNTYPED)
        return typing.next_result if typing.closure is None else UNTYPED
    meaning, callee = typing.file.callee(name.text)
    if isinstance(meaning, Symbol) and meaning.form in _NOT_CALLABLE:
        return _unresolved(typing, node, typing.fault("not-callable", name, Type(meaning.name, meaning)))
    if callee is None:
        if meaning is None and name not in typing.scopes.called_variables:
            return _unresolved(typing, node, typing.fault("undefined-callee", name))
        is_certain = meaning is None or isinstance(meaning, Builtin)
        return _unresolved(typing, node, typing.fault("not-callable", name) if is_certain else UNTYPED)
    if callee.key is None:
        return _builtin(typing, node, name, callee)
    if not callee.has_body and callee.key.symbol.form is Form.FUNCTION:
        typing.fault("no-body", name, related=callee.key)
    return _apply(typing, node, name, callee, {})


def _builtin(typing: Typing, node: nodes.Call, name: nodes.Name, callee: Signature) -> Type:
    written = [typing.body.type_of(item) for item in node.type_arguments]
    count = len(node.arguments) if name.text == "Tuple" else len(callee.variables)
    may_omit = not written and name.text not in COLLECTIONS
    if name.text in _COUNTING_TYPE_ARGUMENTS and len(written) != count and not may_omit:
        return _unresolved(typing, node, typing.fault("argument-count", name, words=[str(count), str(len(written))]))
    passed, labels_match = _match(typing, node, callee)
    bindings = dict.fromkeys(callee.variables, UNTYPED) | dict(zip(callee.variables, written, strict=False))
    for position, (argument, parameter) in enumerate(passed):
        wanted = written[position] if name.text == "Tuple" else substitute(parameter.type, bindings)
        actual = typing.infer(argument.value, None if name.text in _EXPECTING_NOTHING else wanted)
        if name.text in builtins.IGNORING_OPTIONAL:
            actual = actual.with_optional(False)
        if name.text == "exit" and actual.builtin == "c_int":
            _argument_fault(typing, ArgumentFault(argument, callee, parameter.label, actual, wanted))
        _check_argument(typing, argument, parameter, callee, actual, wanted)
        if name.text == "Json":
            _check_json(typing, argument.value, actual)
        if parameter.type.bounds is not None and (not written or name.text == "Shared"):
            bindings[parameter.type.name] = actual
    typing.body.calls[node] = Call(name, callee, passed, bindings or None)
    if name.text == "Tuple":
        return applied("Tuple", written) if labels_match else FAULTY
    return substitute(callee.result or UNTYPED, bindings).with_frozen(name.text == "sourceLocation")


def _method(typing: Typing, node: nodes.Call, target: nodes.Member) -> Type:
    receiver, name = typing.infer(target.receiver), target.name
    if not receiver.is_known:
        return _unresolved(typing, node, receiver)
    method = typing.lookup.method(receiver, name.text)
    if method is None:
        return _unresolved(typing, node, access.missing(typing, name, receiver, "no-method"))
    if receiver.form is Form.INTERCEPTOR and name.text == "around":
        return _unresolved(typing, node, typing.fault("not-callable", name, receiver))
    callee, bindings = method
    access.check_use(typing, target, receiver, callee.key)
    result = _apply(typing, node, name, callee, bindings)
    return result if callee.key is not None else _builtin_result(typing, node, name, receiver, result)


def _builtin_result(typing: Typing, node: nodes.Call, name: nodes.Name, receiver: Type, result: Type) -> Type:
    """Applies what the signatures of built-in methods cannot express."""
    match receiver.name, name.text:
        case "Tuple", "get":
            passed = typing.body.calls[node].passed
            if not passed or passed[0][0].value in typing.body.misfits:
                return FAULTY
            result = access.tuple_item(typing, receiver, passed[0][0].value)
        case "List", "join" if same_type(receiver.argument(0), STRING) is False:
            typing.fault("join", name, receiver)
        case "Json", "decode" if node.type_arguments:
            _check_json(typing, node.type_arguments[0], result)
    if receiver.name == "Json" or name.text == "form":
        return result.with_immutable(True)
    return access.read_from(receiver, result) if name.text in ("get", "at") else result


def _check_json(typing: Typing, node: nodes.Node, type_: Type) -> None:
    """JSON holds scalars, collections whose keys are strings, and records without private fields."""
    seen: set[Symbol] = set()
    pending = [type_]
    while pending:
        part = pending.pop()
        if part.builtin in COLLECTIONS and (part.name != "Map" or part.argument(0).builtin in ("string", None)):
            pending += part.arguments
        elif part.symbol and part.form is Form.RECORD:
            fields = [] if part.symbol in seen else list(typing.lookup.fields(part))
            seen.add(part.symbol)
            pending += (field.type for field in fields)
            if any(field.name.startswith("_") for field in fields):
                typing.fault("not-json", node, type_, part)
        elif part.is_known and part.builtin not in (*SCALARS, "Json", "null") and part.bounds is None:
            typing.fault("not-json", node, type_, part)


def _match(typing: Typing, node: nodes.Call, callee: Signature) -> tuple[Passed, bool]:
    """Pairs arguments with parameters, and says whether all labels match. It types the arguments that have none."""
    if callee.key and callee.checked and (pairs := pair_in_order(node.arguments, callee.parameters)) is not None:
        return pairs, True
    match = match_arguments(node.arguments, callee.parameters)
    passed = []
    for argument in match.arguments:
        if argument.parameter is None or argument.mismatch:
            # A bare name that is neither a label nor a variable is one slip, and the label's finding covers it.
            if not (argument.node.value in typing.scopes.free and argument.node.label is None):
                typing.infer(argument.node.value, UNTYPED)
        else:
            passed.append((argument.node, argument.parameter))
    labels_match = not match.missing and len(passed) == len(node.arguments)
    if callee.checked and not labels_match and typing.is_first("labels", node):
        typing.body.faults.append(LabelFault(node, callee, match))
    return passed, labels_match


def _apply(typing: Typing, node: nodes.Call, name: nodes.Name, callee: Signature, of_receiver: Bindings) -> Type:
    passed, labels_match = _match(typing, node, callee)
    bindings = of_receiver
    if callee.variables or node.type_arguments:
        bindings = _generic(typing, node, name, callee, of_receiver, passed, labels_match)
    else:
        for argument, parameter in passed:
            wanted = substitute(parameter.type, bindings) if bindings else parameter.type
            if (actual := typing.infer(argument.value, wanted)) is not wanted:
                _check_argument(typing, argument, parameter, callee, actual, wanted)
    typing.body.calls[node] = Call(name, callee, passed, bindings or None)
    result = typing.file.result_of(callee)
    return substitute(result, bindings) if bindings else result


def _generic(
    typing: Typing,
    node: nodes.Call,
    name: nodes.Name,
    callee: Signature,
    of_receiver: Bindings,
    passed: Passed,
    labels_match: bool,
) -> Bindings:
    """Types and checks the arguments of a generic call, and returns what each type variable stands for."""
    written = [typing.body.type_of(item) for item in node.type_arguments]
    if written and len(written) != len(callee.variables):
        if callee.checked:
            counts = [str(len(callee.variables)), str(len(written))]
            typing.fault("argument-count", name, related=callee.key, words=counts)
        written = [FAULTY] * len(callee.variables)
    stated = {**of_receiver, **dict(zip(callee.variables, written, strict=False))}
    unstated = () if written else callee.variables
    solver = Solver(typing.lookup, unstated)
    for argument, parameter in sorted(passed, key=lambda pair: _need_of_context(typing, pair[0].value)):
        actual = typing.infer(argument.value, _expectation(typing, argument.value, parameter.type, stated, solver))
        if parameter.type.argument(0).name in unstated and _is_widened(typing, argument.value, parameter.type):
            actual = typing.body.types[argument.value] = FAULTY
        if (conflict := solver.learn(parameter.type, actual)) and not typing.may_be_frozen(argument.value):
            typing.fault("conflict", argument.value, conflict[2], conflict[1], callee.key, [conflict[0]])
    solution = solver.solution
    bindings = {**stated, **{item: solution.get(item, UNTYPED) for item in unstated}}
    all_fit = labels_match and callee.checked
    for argument, parameter in passed:
        wanted = substitute(parameter.type, bindings)
        all_fit &= _check_argument(typing, argument, parameter, callee, typing.body.type_of(argument.value), wanted)
    unsolved = [item for item in unstated if item not in solution]
    if unsolved and all_fit:
        typing.fault("not-inferred", name, related=callee.key, words=unsolved)
    _check_bounds(typing, name, callee, bindings)
    return bindings


def _is_widened(typing: Typing, node: nodes.Expression, pattern: Type) -> bool:
    """Reports `[1, 2.5]` passed as `List<T>`. In a literal of names and constants, the first item alone settles `T`."""
    if not isinstance(node, nodes.Collection) or _need_of_context(typing, node) or pattern.argument(0).optional:
        return False
    if pattern.builtin not in ("List", "Set") or typing.body.type_of(node).builtin != pattern.builtin:
        return False
    if not typing.body.type_of(node).is_complete:
        return False
    first = typing.body.type_of(node.items[0])
    for item in node.items[1:]:
        if typing.is_misfit(item, found := typing.body.type_of(item), first):
            typing.fault("item", item, found, first, node.items[0])
            return True
    return False


def _need_of_context(typing: Typing, node: nodes.Expression) -> int:
    """Orders the arguments of a generic call: 0 has a type by itself, 1 may adapt to its parameter, 2 is a function."""
    match node:
        case nodes.Closure():
            return 2
        case nodes.Name() if node not in typing.scopes.bindings:
            return 2
        case nodes.Collection(items=items):
            adapts = not items or not all(isinstance(item, nodes.Name | nodes.Constant) for item in items)
            return int(adapts or any(isinstance(item, nodes.Constant) and item.value is None for item in items))
    return int(isinstance(node, nodes.MapLiteral | nodes.Comprehension | nodes.MatchExpression))


def _expectation(
    typing: Typing, node: nodes.Expression, pattern: Type, stated: Bindings, solver: Solver
) -> Type | None:
    """The type to expect of an argument, given what is known of the variables so far."""
    need, unstated = _need_of_context(typing, node), pattern.variables() - stated.keys()
    if unstated and not need:
        return None
    known = {**stated, **solver.found}
    if not solver.is_open(pattern):
        return substitute(pattern, known)
    if any(not guess.is_known for name, guess in solver.solution.items() if name in pattern.variables() - known.keys()):
        return UNTYPED
    # A function value settles the variables that are still open.
    is_function = need == 2 and pattern.bounds is None
    return substitute(pattern, {name: variable(name) for name in pattern.variables()} | known) if is_function else None


def _check_bounds(typing: Typing, name: nodes.Name, callee: Signature, bindings: Bindings) -> None:
    for parameter, bounds in zip(callee.variables, callee.constraints, strict=False):
        for bound in (substitute(bound, bindings) for bound in bounds):
            # A bound that is neither an interface nor a choice is reported where it is written.
            if can_be_bound(bound) and typing.lookup.fits(bindings[parameter], bound) is False:
                typing.fault("bound", name, bindings[parameter], bound, callee.key, [parameter])


def _check_argument(
    typing: Typing, argument: nodes.Argument, parameter: Parameter, callee: Signature, actual: Type, wanted: Type
) -> bool:
    if actual is wanted or not callee.checked or not typing.is_misfit(argument.value, actual, wanted):
        return True
    _argument_fault(typing, ArgumentFault(argument, callee, parameter.label, actual, wanted))
    return False


def _argument_fault(typing: Typing, fault: ArgumentFault) -> None:
    if typing.is_first("argument", fault.argument):
        typing.body.faults.append(fault)
