"""Types names, tasks and `match` expressions, and holds the table of the rules for all expressions."""

from collections.abc import Callable
from typing import Any

from aug_lsp.semantics.names.imports import lookup
from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS, BUILTIN_FUNCTIONS, Builtin, Form, Symbol
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.types.infer import access, calls, closures, literals, operators, patterns
from aug_lsp.semantics.types.infer.state import Typing, widest
from aug_lsp.semantics.types.types import BUILTIN, COLLECTIONS, FAULTY, NULL, UNTYPED, VOID, Type, applied
from aug_lsp.syntax import nodes

# The compiler lets the names of these built-ins stand as values of the type `void`.
_VOID_NAMES = (BUILTIN_FUNCTIONS | COLLECTIONS) - {"exit"}


def _name(typing: Typing, node: nodes.Name, expected: Type | None) -> Type:
    binding = typing.scopes.bindings.get(node)
    if binding is None:
        return _declaration(typing, node, expected)
    declared = typing.declared.get(binding)
    if declared is None:
        if binding.kind is BindingKind.SELF and typing.closure is not None:
            return typing.fault("self-in-closure", node)
        declared = typing.declared_type(node, binding)
    return typing.narrowed.get(binding, declared)


def _declaration(typing: Typing, node: nodes.Name, expected: Type | None) -> Type:
    """Types a name that is no variable."""
    meaning = lookup(typing.file.names, node.text)
    if node in typing.scopes.uncertain or node.text == "next":
        return UNTYPED
    if meaning is None:
        return typing.fault("undefined", node)
    if isinstance(meaning, Builtin):
        if node.text in BUILTIN_ERRORS:
            return BUILTIN[node.text]
        return VOID if node.text in _VOID_NAMES else typing.fault("not-a-value", node)
    if not isinstance(meaning, Symbol) or meaning.form is Form.EXTERN:
        return UNTYPED
    if meaning.form in (Form.FUNCTION, Form.FORWARD):
        function = typing.lookup.function(meaning)
        return closures.function_value(typing, node, function, expected) if function else UNTYPED
    if meaning.form in (Form.CLASS, Form.RECORD, Form.INTERFACE, Form.CAPABILITY):
        # The compiler accepts the name of a class or an interface as a value of that type.
        return Type(meaning.name, meaning)
    return typing.fault("not-a-value", node, Type(meaning.name, meaning))


def _start(typing: Typing, node: nodes.Start, expected: Type | None) -> Type:
    result = typing.infer(node.call, None if isinstance(node.call, nodes.Call) else UNTYPED)
    # A task's result cannot be a resource. A later pass reports that, and nothing more should follow from it.
    return (
        applied("Task", [UNTYPED if result.is_resource else result]) if isinstance(node.call, nodes.Call) else UNTYPED
    )


def _wait(typing: Typing, node: nodes.Wait, expected: Type | None) -> Type:
    def result(task: nodes.Node, found: Type, whole: Type) -> Type:
        if found.builtin == "Task":
            return found.argument(0)
        return typing.fault("not-a-task", task, whole) if found.is_known else found

    waited = [(task, typing.infer(task)) for task in node.tasks]
    if len(waited) > 1:
        return applied("Tuple", [result(task, found, found) for task, found in waited])
    task, found = waited[0]
    if found.builtin == "List":
        return applied("List", [result(task, found.argument(0), found)])
    return result(task, found, found)


def _match(typing: Typing, node: nodes.MatchExpression, expected: Type | None) -> Type:
    values = []
    for arm in patterns.arms(typing, node):
        assert isinstance(arm, nodes.ValueArm)
        found = typing.infer(arm.value, expected)
        values.append((arm.value, typing.fault("void-arm", arm.value) if found == VOID else found))
    types = [found for _, found in values]
    if not types or FAULTY in types:
        return FAULTY
    is_frozen = all(found.frozen for found in types if found is not NULL)
    if expected is not None and all(typing.lookup.fits(found, expected) is not False for found in types):
        return expected.with_frozen(is_frozen)
    common = widest(typing.lookup, types)
    for value, found in values:
        if typing.is_misfit(value, found, common):
            # With an expected type, the arm to blame is the one that does not fit that.
            misfit = next((pair for pair in values if expected and typing.is_misfit(*pair, expected)), None)
            if misfit is not None and expected is not None:
                return typing.fault("arm-value", *misfit, expected)
            return typing.fault("arm-value", value, found, common, values[0][0] if values[0][0] is not value else None)
    return common.with_frozen(is_frozen)


def _markup(typing: Typing, node: nodes.Markup, expected: Type | None) -> Type:
    for hole in node.holes:
        typing.infer(hole, UNTYPED)
    return BUILTIN["Html"]


RULES: dict[type[nodes.Node], Callable[[Typing, Any, Type | None], Type]] = {
    nodes.Name: _name,
    nodes.Constant: operators.constant,
    nodes.Interpolation: operators.interpolation,
    nodes.Unary: operators.unary,
    nodes.Binary: operators.binary,
    nodes.Member: access.member,
    nodes.Index: access.index,
    nodes.Call: calls.call,
    nodes.With: calls.copy,
    nodes.Collection: literals.collection,
    nodes.MapLiteral: literals.map_literal,
    nodes.Comprehension: literals.comprehension,
    nodes.Closure: closures.closure,
    nodes.Start: _start,
    nodes.Wait: _wait,
    nodes.MatchExpression: _match,
    nodes.Markup: _markup,
    nodes.FormInput: lambda typing, node, expected: UNTYPED,
}
