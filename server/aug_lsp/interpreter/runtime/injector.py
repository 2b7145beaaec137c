"""Dependency injection: bindings and their lifetimes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.exceptions import Invalid, Stop, Unsupported
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import Class, Input
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Symbol, declaration
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


class Key(Struct, frozen=True):
    """What a binding is looked up by: an interface with its type arguments, or a plain name."""

    name: str
    symbol: Symbol | None
    arguments: "tuple[Key | None, ...]"
    """None for a type parameter, which is erased."""

    def fits(self, wanted: "Key") -> bool:
        return (self.name, self.symbol) == (wanted.name, wanted.symbol) and all(
            ours is None or theirs is None or ours.fits(theirs)
            for ours, theirs in zip(self.arguments, wanted.arguments, strict=False)
        )


class _Binding(Struct, frozen=True, eq=False):
    key: Key
    origin: Origin
    node: nodes.Implement


class Injector:
    def __init__(self, definitions: Definitions, scheduler: Scheduler) -> None:
        self._definitions = definitions
        self._scheduler = scheduler
        self._bindings: list[_Binding] = []
        self._stateful: dict[_Binding, bool] = {}
        self._shared: dict[Any, Any] = {}
        self._visiting: set[_Binding] = set()

    def bind(self, origin: Origin, items: Iterable[nodes.Implement | nodes.Include]) -> None:
        """Registers a program's bindings, and builds the shared instances."""
        for item in items:
            if isinstance(item, nodes.Implement):
                self._bindings.append(_Binding(key_of_type(origin, item.key), origin, item))
                continue
            symbol = origin.require(item.name)
            node = declaration(self._definitions.snapshot, symbol) if isinstance(symbol, Symbol) else None
            if not isinstance(symbol, Symbol) or not isinstance(node, nodes.Composition):
                raise Invalid(f"`{item.name.text}` is not a composition", origin.locate(item.name))
            home = self._definitions.origin(symbol.path)
            self._bindings += [_Binding(key_of_type(home, part.key), home, part) for part in node.bindings]
        for binding in self._bindings:
            if self._lifetime(binding) == "shared":
                self._instance(binding, binding.origin.locate(binding.node))

    def resolve(self, key: Key, place: Location) -> Any:
        return self._instance(self._find(key, place), place)

    def _find(self, key: Key, place: Location) -> _Binding:
        found = [binding for binding in self._bindings if binding.key.fits(key)]
        if not found:
            raise Invalid(f"nothing is bound to `{key.name}`; add `implement {key.name} with ...`", place)
        if len(found) > 1 and None in key.arguments:
            raise Unsupported(
                f"choosing a binding of `{key.name}` by an inferred type argument is not supported", place
            )
        if len(found) > 1:
            raise Invalid(f"`{key.name}` is bound more than once", place)
        return found[0]

    def _instance(self, binding: _Binding, place: Location) -> Any:
        lifetime, scopes = self._lifetime(binding), self._scheduler.current.scopes
        if lifetime == "scoped" and not scopes:
            raise Invalid(f"`{binding.key.name}` is scoped, and so needs an enclosing `scope`", place)
        kept = self._shared if lifetime == "shared" else scopes[-1].instances if lifetime == "scoped" else {}
        if binding not in kept:
            dependencies = [self._instance(item, place) for item in self._dependencies(binding)]
            try:
                kept[binding] = self._class(binding).constructor.run(dependencies)
            except Stop as stop:
                stop.trace.append(place)
                raise
        return kept[binding]

    def _class(self, binding: _Binding) -> Class:
        return self._definitions.class_of(self._symbol(binding))

    def _symbol(self, binding: _Binding) -> Symbol:
        name = binding.node.implementation.name
        symbol = binding.origin.require(name)
        if not isinstance(symbol, Symbol) or symbol.form is not Form.CLASS:
            raise Invalid(f"`{name.text}` is not a class", binding.origin.locate(name))
        return symbol

    def _dependencies(self, binding: _Binding) -> list[_Binding]:
        cls, place = self._class(binding), binding.origin.locate(binding.node)
        if not all(item.is_injected for item in cls.constructor.inputs):
            raise Invalid(f"`{cls.name}` is bound, so it can take only `resolve` inputs", place)
        given = _substitutions(binding.origin, cls.node, binding.node.implementation.arguments)
        return [self._find(key_of_input(self._definitions, item, given), place) for item in cls.constructor.inputs]

    def _lifetime(self, binding: _Binding) -> str:
        inferred = "fresh" if self._is_stateful(binding) else "shared"
        return binding.node.lifetime.text if binding.node.lifetime else inferred

    def _is_stateful(self, binding: _Binding) -> bool:
        if binding in self._stateful:
            return self._stateful[binding]
        if binding in self._visiting:
            raise Invalid(f"`{binding.key.name}` depends on itself", binding.origin.locate(binding.node))
        self._visiting.add(binding)
        inherits_state = [self._is_stateful(item) for item in self._dependencies(binding)]
        self._visiting.remove(binding)
        self._stateful[binding] = any(inherits_state) or self._has_state(self._symbol(binding))
        return self._stateful[binding]

    def _has_state(self, symbol: Symbol) -> bool:
        # Imported here, since most programs bind nothing.
        from aug_lsp.semantics.declarations.contracts import Contracts
        from aug_lsp.semantics.declarations.providers import state_of
        from aug_lsp.semantics.flow.inference import Inference

        contracts = Contracts(Inference(self._definitions.snapshot, symbol.path))
        return state_of(contracts, Type(symbol.name, symbol)) is not None


def compatible(definitions: Definitions, wanted: Input, offered: Sequence[Input]) -> list[Input]:
    """The offered inputs whose type is or extends the wanted type. One with the same label comes first."""
    key = key_of_input(definitions, wanted)

    def fits(item: Input) -> bool:
        own = key_of_input(definitions, item)
        supertypes = definitions.lookup.lineage(Type(own.name, own.symbol))[1:]
        return own.fits(key) or (key.symbol is not None and any(type_.symbol == key.symbol for type_ in supertypes))

    return sorted(filter(fits, offered), key=lambda item: item.label != wanted.label)


def key_of_input(definitions: Definitions, item: Input, given: Mapping[str, Key] = {}) -> Key:
    assert item.node is not None
    assert item.path is not None
    return key_of_type(definitions.origin(item.path), item.node.type, given)


def key_of_type(origin: Origin, written: nodes.TypeName, given: Mapping[str, Key] = {}) -> Key:
    name = written.name.text
    meaning = origin.meaning(name)
    if meaning is UNKNOWN:
        origin.require(written.name)
    arguments = tuple(
        given.get(item.name.text) or (key_of_type(origin, item, given) if origin.meaning(item.name.text) else None)
        for item in written.arguments
    )
    return Key(name, meaning if isinstance(meaning, Symbol) else None, arguments)


def _substitutions(origin: Origin, node: nodes.Class | None, arguments: Sequence[nodes.TypeName]) -> dict[str, Key]:
    parameters = node.type_parameters if node else ()
    return {
        item.name.text: key_of_type(origin, argument) for item, argument in zip(parameters, arguments, strict=False)
    }
