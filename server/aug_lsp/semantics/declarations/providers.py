"""The bindings that `implement` and `include` lines set up, and what each one depends on."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from aug_lsp.base.graphs import components
from aug_lsp.base.memo import query
from aug_lsp.base.wording import Vocabulary
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import CLASS_FORMS, UNKNOWN, Form, Symbol, declarations
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.signatures import Parameter
from aug_lsp.semantics.types.types import UNTYPED, Type, TypeScope
from aug_lsp.syntax import nodes


class Implementation(Struct, frozen=True):
    """One `implement` line, without its position."""

    key: str
    """Bindings are found by the spelling of their key, whether or not it names a type."""
    key_type: Type | None
    """None for a key that is only a name."""
    target: Type
    lifetime: str | None
    mutable: bool

    @property
    def offered(self) -> Type:
        """The type that `resolve` gives."""
        if self.key_type is None:
            return self.target
        return self.key_type if self.key_type.symbol and is_abstract(self.key_type.symbol) else UNTYPED


class Provider(Struct, eq=False):
    """A binding of one program or one test group."""

    line: Implementation
    node: nodes.Implement | nodes.Include
    position: int
    """For an `include`, which of the composition's lines it is."""
    inputs: tuple[Parameter, ...] = ()
    """The parameters of its class's constructor."""
    state: str | None = None
    """What makes it mutable, worded to follow its name."""
    scoped: "Provider | None" = None
    """The `scoped` binding that it is or depends on."""

    @property
    def lifetime(self) -> str:
        return self.line.lifetime or ("fresh" if self.state else "shared")


class Providers(Struct, eq=False, dict=True):
    by_key: dict[str, Provider] = {}
    repeated: list[Provider] = []
    cycles: list[list[Provider]] = []
    complete: bool = True
    """False if an `include` is unknown or wrong, so that any key may be bound."""

    @cached_property
    def keys(self) -> Vocabulary:
        return Vocabulary(self.by_key)

    def dependencies(self, provider: Provider) -> list[Provider]:
        keys = (key_of(item.type) for item in provider.inputs if item.injected)
        return [self.by_key[key] for key in keys if key in self.by_key]


def key_of(type_: Type) -> str | None:
    """The key that provides a type; None if a part of the type is unknown."""
    return str(type_.with_optional(False)) if type_.is_complete else None


def is_class(type_: Type) -> bool:
    return type_.symbol is not None and type_.symbol.form in CLASS_FORMS


def providers(contracts: Contracts, lines: Iterable[nodes.Implement | nodes.Include]) -> Providers:
    found = Providers()
    for provider in _listed(contracts, lines, found):
        if found.by_key.setdefault(provider.line.key, provider) is not provider:
            found.repeated.append(provider)
        elif is_class(provider.line.target):
            _describe(contracts, provider)
    for group in components(found.by_key.values(), found.dependencies):
        if len(group) > 1 or group[0] in found.dependencies(group[0]):
            found.cycles.append(group)
        for provider in group:
            provider.scoped = provider if provider.line.lifetime == "scoped" else None
            for other in found.dependencies(provider):
                provider.scoped = provider.scoped or other.scoped
                if other.state and not provider.state:
                    provider.state = f"depends on the mutable `{other.line.key}`"
    return found


def _listed(
    contracts: Contracts, lines: Iterable[nodes.Implement | nodes.Include], found: Providers
) -> Iterator[Provider]:
    types = TypeScope(scope(contracts.snapshot, contracts.path))
    for node in lines:
        if isinstance(node, nodes.Implement):
            yield Provider(_implementation(types, node), node, 0)
            continue
        meaning = types.names.get(node.name.text)
        if isinstance(meaning, Symbol) and meaning.form is Form.COMPOSITION:
            included = _composition(contracts.snapshot, meaning)
            yield from (Provider(line, node, position) for position, line in enumerate(included))
        else:
            found.complete = False


@query
def _composition(snapshot: Snapshot, symbol: Symbol) -> tuple[Implementation, ...]:
    node, types = declarations(snapshot, symbol.path).get(symbol.name), TypeScope(scope(snapshot, symbol.path))
    return tuple(_implementation(types, line) for line in node.bindings) if isinstance(node, nodes.Composition) else ()


def _implementation(types: TypeScope, node: nodes.Implement) -> Implementation:
    meaning = types.names.get(node.key.name.text)
    is_type = meaning is UNKNOWN or (meaning is not None and (is_abstract(meaning) or meaning.form in CLASS_FORMS))
    return Implementation(
        spelt(node.key),
        types.resolve(node.key) if is_type else None,
        types.resolve(node.implementation),
        node.lifetime.text if node.lifetime else None,
        node.mutable is not None,
    )


def _describe(contracts: Contracts, provider: Provider) -> None:
    target = provider.line.target
    shape, constructor = contracts.lookup.shape_of(target), contracts.lookup.function(target.symbol)
    if constructor is not None:
        provider.inputs = constructor.specialised(shape.bindings(target)).parameters
    provider.state = state_of(contracts, target)


def state_of(contracts: Contracts, target: Type) -> str | None:
    """What makes a class mutable, apart from its dependencies, worded to follow its name."""
    shape = contracts.lookup.shape_of(target)
    for field in shape.fields:
        word = "mutable" if field.mutable else "own" if field.owned else field.type.builtin
        if word in ("mutable", "own", "Shared"):
            return f"has the `{word}` field `{field.name}`"
    for name, method in shape.methods.items():
        if "self" in contracts.effects(method).changed_inputs:
            return f"changes itself in `{name}`"
    return None
