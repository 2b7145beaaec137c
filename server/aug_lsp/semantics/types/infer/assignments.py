"""Types the statements that declare or assign variables and fields, and `return`."""

from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.types.infer import patterns
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.types import UNTYPED, VOID, Type
from aug_lsp.syntax import nodes


def declare(typing: Typing, node: nodes.Declare) -> None:
    _declare_as(typing, node.name, node.type, node.value)


def _declare_as(typing: Typing, name: nodes.Name, written: nodes.TypeName, value: nodes.Expression) -> None:
    """A declaration's own value does not narrow the variable."""
    wanted = typing.resolve(written)
    actual = typing.check(value, wanted, "variable", written)
    typing.declare(name, wanted)
    if actual.frozen:
        typing.narrow(typing.scopes.bindings[name], wanted.with_frozen(True))


def assign(typing: Typing, node: nodes.Assign) -> None:
    target = node.target
    if isinstance(target, nodes.Name):
        _assign_name(typing, target, node.value)
        return
    wanted = typing.infer(target, UNTYPED)
    if not isinstance(target, nodes.Member):
        typing.infer(node.value, UNTYPED)
        typing.fault("not-assignable", target)
        return
    # The compiler gives the value of `a.field = …` no expected type.
    actual, field = typing.infer(node.value, None if wanted.is_known else wanted), typing.body.fields.get(target)
    if field is not None and typing.is_misfit(node.value, actual, wanted):
        typing.fault("field", node.value, actual, wanted, field.key)


def _assign_name(typing: Typing, name: nodes.Name, value: nodes.Expression) -> None:
    binding = typing.scopes.bindings[name]
    if not typing.scopes.declares(name):
        _store(typing, name, value, typing.infer(value, typing.declared_type(name, binding)))
    elif binding.written_type is not None:
        # The subject of a test suite has its type in the suite's header.
        _declare_as(typing, name, binding.written_type, value)
    elif name in typing.scopes.uncertain:
        typing.infer(value, UNTYPED)
        typing.declare(name, UNTYPED)
    else:
        typing.declare(name, typing.infer(value))


def _store(typing: Typing, name: nodes.Name, value: nodes.Node, actual: Type) -> None:
    """Checks a new value for an existing variable or field. The value narrows a variable, or ends its narrowing."""
    binding = typing.scopes.bindings[name]
    wanted = typing.body.types[name] = typing.declared_type(name, binding)
    field, is_misfit = typing.body.fields.get(name), typing.is_misfit(value, actual, wanted)
    if is_misfit:
        typing.fault("field" if field else "variable", value, actual, wanted, field.key if field else binding.name)
    if binding.kind is BindingKind.FIELD or not (wanted.optional or wanted.arguments):
        return
    if wanted.optional and (is_misfit or not actual.is_known):
        # It is not known whether the variable is narrowed now.
        typing.narrow(binding, UNTYPED)
    else:
        typing.narrow(binding, wanted.with_optional(wanted.optional and actual.is_nullable).with_frozen(actual.frozen))


def _give(typing: Typing, name: nodes.Name, value: nodes.Node, actual: Type) -> None:
    if typing.scopes.declares(name):
        typing.declare(name, UNTYPED if name in typing.scopes.uncertain else actual)
    else:
        _store(typing, name, value, actual)


def destructure(typing: Typing, node: nodes.Destructure) -> None:
    patterns.bind(typing, node.pattern, typing.infer(node.value))


def wait_into(typing: Typing, node: nodes.WaitInto) -> None:
    result = typing.infer(node.value)
    if len(node.names) == 1:
        _give(typing, node.names[0], node.value, result)
    else:
        patterns.bind(typing, nodes.TuplePattern(node.names[0].start, node.names[-1].end, node.names), result)


def resolve(typing: Typing, node: nodes.Resolve) -> None:
    """A key is an interface, or a plain name that stands for the class bound to it."""
    key = typing.resolve(node.key)
    if key.symbol is None or not is_abstract(key.symbol):
        bound = typing.implemented.get(node.key.name.text)
        key = typing.types.resolve(bound) if bound and not key.is_known else UNTYPED
    _give(typing, node.name, node.key, key)


def freeze(typing: Typing, node: nodes.Freeze) -> None:
    found = typing.infer(node.value)
    typing.has_frozen = True
    # Freezing a resource is reported by a later pass, and nothing more should follow from it.
    frozen = UNTYPED if typing.lookup.resource_held(found) else found.with_immutable(True)
    binding = typing.scopes.bindings.get(node.value) if isinstance(node.value, nodes.Name) else None
    if binding is not None and frozen.is_known:
        typing.narrow(binding, frozen)
    typing.declare(node.name, frozen)


def give_back(typing: Typing, node: nodes.Return) -> None:
    wanted = typing.result
    actual = VOID if node.value is None else typing.infer(node.value, wanted)
    typing.returned[node] = actual
    if wanted is not None and typing.is_misfit(node.value or node, actual, wanted):
        first = next(iter(typing.returned))
        typing.fault("return", node.value or node, actual, wanted, None if first is node else first)
