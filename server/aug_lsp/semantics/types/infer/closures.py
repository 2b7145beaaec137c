"""Types closures and functions that are named as values. Either stands for an interface with one method.

That is August's only function type. Whether the code throws, has effects or captures too much is left to later passes.
"""

from aug_lsp.semantics.names.symbols import is_private
from aug_lsp.semantics.types.infer.generics import Solver
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.outline import parameter_of
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import FAULTY, UNTYPED, VOID, Type, first_unknown, same_type, substitute, variable
from aug_lsp.syntax import nodes


def closure(typing: Typing, node: nodes.Closure, expected: Type | None) -> Type:
    parameters = [parameter_of(item, item.name.text, typing.resolve(item.type)) for item in node.parameters.items]
    for item, parameter in zip(node.parameters.items, parameters, strict=True):
        typing.declare(item.name, parameter.type)
    method = _method(typing, node, expected)
    if isinstance(method, Type) or expected is None:
        _body(typing, node, UNTYPED)
        return method if isinstance(method, Type) else UNTYPED
    solver = Solver(typing.lookup, expected.variables())
    same_order = [item.label for item in parameters] == [item.label for item in method.parameters]
    if not same_order or _flaw_of_parameters(parameters) or not _takes_the_same(solver, parameters, method):
        _body(typing, node, UNTYPED)
        return _wrong_parameters(typing, node.parameters, expected, method, solver)
    wanted = typing.file.result_of(method)
    result = _body(typing, node, None if solver.is_open(wanted) else substitute(wanted, solver.solution))
    return _settle(typing, node, node.body, result, expected, method, solver)


def function_value(typing: Typing, node: nodes.Name, function: Signature, expected: Type | None) -> Type:
    typing.body.functions[node] = function
    method = _method(typing, node, expected)
    if isinstance(method, Type) or expected is None:
        return method if isinstance(method, Type) else UNTYPED
    if flaw := "is an endpoint" if function.is_endpoint else _flaw(function):
        return typing.fault("unfit-function", node, wanted=expected, related=function.key, words=[flaw])
    if not function.checked:
        return UNTYPED
    solver = Solver(typing.lookup, expected.variables())
    same_labels = {item.label for item in function.parameters} == {item.label for item in method.parameters}
    if not same_labels or not _takes_the_same(solver, list(function.parameters), method):
        return _wrong_parameters(typing, node, expected, method, solver)
    return _settle(typing, node, node, typing.file.result_of(function), expected, method, solver)


def _body(typing: Typing, node: nodes.Closure, expected: Type | None) -> Type:
    outer, typing.closure = typing.closure, node
    result = typing.infer(node.body, expected)
    typing.closure = outer
    return result


def _method(typing: Typing, node: nodes.Node, expected: Type | None) -> Signature | Type:
    """The expected interface's one method, with the interface's arguments filled in; else an unknown type."""
    if expected is not None and not expected.is_known:
        return expected
    if expected is None or expected.symbol is None or not is_abstract(expected.symbol):
        return typing.fault("no-interface", node, wanted=expected or UNTYPED)
    shapes = [(owner, typing.lookup.shape_of(owner)) for owner in typing.lookup.lineage(expected)]
    if not all(shape.complete for _, shape in shapes):
        return UNTYPED
    methods = [(method, shape.bindings(owner)) for owner, shape in shapes for method in shape.methods.values()]
    count = len({method.name for method, _ in methods})
    if count != 1:
        return typing.fault("unfit-interface", node, wanted=expected, words=[f"it has {count or 'no'} methods"])
    for method, _ in methods:
        if not method.checked:
            return UNTYPED
        if flaw := _flaw(method) or _flaw_of_method(method):
            words = [f"`{method.name}` {flaw}"]
            return typing.fault("unfit-interface", node, wanted=expected, related=method.key, words=words)
    first, *others = (method.specialised(bindings) for method, bindings in methods)
    if any(str(other) != str(first) for other in others):
        return typing.fault("unfit-interface", node, wanted=expected, words=[f"it has two kinds of `{first.name}`"])
    return first


def _flaw(function: Signature) -> str | None:
    """What in a header rules out a function value, on either side."""
    if function.variables:
        return "is generic"
    if function.intercepted:
        return "has an interceptor"
    return "returns `own`" if function.owned else _flaw_of_parameters(list(function.parameters))


def _flaw_of_method(method: Signature) -> str | None:
    flaws = {
        "is private": is_private(method.name),
        "has a body": method.has_body,
        "can throw": method.unless,
        "has an effect": method.has_effect or method.has_changes,
    }
    return next((flaw for flaw, holds in flaws.items() if holds), None)


def _flaw_of_parameters(parameters: list[Parameter]) -> str | None:
    for parameter in parameters:
        if parameter.ownership or parameter.injected:
            return f"takes `{parameter.label}` as `{parameter.ownership or 'resolve'}`"
        if parameter.has_default:
            return f"has a default for `{parameter.label}`"
    return None


def _takes_the_same(solver: Solver, parameters: list[Parameter], method: Signature) -> bool:
    given = {parameter.label: parameter.type for parameter in parameters}
    for parameter in method.parameters:
        if solver.is_open(parameter.type):
            solver.learn(parameter.type, given[parameter.label])
    solution = solver.solution
    return all(same_type(given[item.label], substitute(item.type, solution)) is not False for item in method.parameters)


def _wrong_parameters(typing: Typing, node: nodes.Node, expected: Type, method: Signature, solver: Solver) -> Type:
    known = {name: variable(name) for name in expected.variables()} | solver.found
    words = [str(parameter) for parameter in method.specialised(known).parameters]
    return typing.fault("function-parameters", node, wanted=expected, related=method.key, words=words)


def _settle(
    typing: Typing, node: nodes.Node, value: nodes.Node, result: Type, expected: Type, method: Signature, solver: Solver
) -> Type:
    """Checks the result, and returns the interface with the type arguments that the function value gives it."""
    promised = typing.file.result_of(method)
    if solver.is_open(promised):
        solver.learn(promised, result)
    solution = solver.solution
    wanted = substitute(promised, solution)
    if typing.is_misfit(value, result, wanted):
        return typing.fault("function-result", value, result, wanted, method.key)
    # A result that only a resource can be has a better finding, about ownership.
    if result.is_resource:
        return FAULTY
    parts = [substitute(parameter.type, solution) for parameter in method.parameters]
    for part in parts if wanted == VOID else (*parts, wanted):
        if part.variables() or typing.lookup.is_data(part) is False:
            return typing.fault("function-data", node, part, expected, method.key)
    if unsolved := expected.variables() - solution.keys():
        return first_unknown(result) or typing.fault("function-data", node, variable(min(unsolved)), expected)
    return substitute(expected, solution).with_optional(False)
