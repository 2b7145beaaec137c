"""Looks up functions, fields, methods and supertypes in any file. It reads outlines, never bodies."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Builtin, Form, Meaning, Symbol
from aug_lsp.semantics.types import builtins
from aug_lsp.semantics.types.outline import Entry, outline, outline_entry
from aug_lsp.semantics.types.signatures import Field, Key, Shape, Signature
from aug_lsp.semantics.types.types import NULL, NUMBERS, UNTYPED, Type, substitute, variable

_NO_ENTRY = Entry()
_EMPTY_SHAPE = Shape()
_UNKNOWN_SHAPE = Shape(parents=(UNTYPED,), complete=False)

Method = tuple[Signature, dict[str, Type]]
"""A method, and what the variables of the type that declares it stand for."""


class Lookup:
    """Caches its answers, so it must not outlive its snapshot or the query that made it."""

    def __init__(self, snapshot: Snapshot, home: Path | None = None) -> None:
        self.snapshot = snapshot
        self._home = home
        self._own = outline(snapshot, home) if home else {}
        self._entries: dict[Symbol, Entry] = {}
        self._lineages: dict[Type, list[Type]] = {}
        self._argument_fits: dict[tuple[Type, Type, bool], bool | None] = {}

    def entry(self, symbol: Symbol) -> Entry:
        found = self._entries.get(symbol)
        if found is None:
            found = self._own.get(symbol.name) if self.is_home(symbol) else outline_entry(self.snapshot, symbol)
            found = self._entries[symbol] = found or _NO_ENTRY
        return found

    def assume(self, symbol: Symbol, entry: Entry) -> None:
        """Overrides a symbol's entry, for code that differs from the snapshot's, such as a repaired line."""
        self._entries[symbol] = entry

    def is_home(self, symbol: Symbol) -> bool:
        return symbol.path is self._home or symbol.path == self._home

    def follow_forwards(self, symbol: Symbol) -> Symbol:
        """The end of a chain of `forward` lines. That is itself a `forward` if its target is unknown or in a circle."""
        seen = {symbol}
        while (target := self.entry(symbol).forwards_to) is not None and target not in seen:
            seen.add(target)
            symbol = target
        return symbol

    def function(self, meaning: Meaning | None) -> Signature | None:
        """The signature that a call of this name has to match. For a `forward`, that of its target."""
        if not isinstance(meaning, Symbol):
            return builtins.FUNCTIONS.get(meaning.name) if isinstance(meaning, Builtin) else None
        if meaning.form is not Form.FORWARD:
            return self.entry(meaning).signature
        target = self.follow_forwards(meaning)
        return self.entry(target).signature if target.form is Form.FUNCTION else None

    def signature(self, key: Key) -> Signature | None:
        return self.shape(key.symbol).methods.get(key.member) if key.member else self.function(key.symbol)

    def shape(self, symbol: Symbol) -> Shape:
        return self.entry(symbol).shape or _UNKNOWN_SHAPE

    def shape_of(self, type_: Type) -> Shape:
        if type_.symbol is not None:
            return _EMPTY_SHAPE if type_.is_resource else self.shape(type_.symbol)
        return builtins.SHAPES.get(type_.builtin or "", _EMPTY_SHAPE) if type_.is_known else _UNKNOWN_SHAPE

    def lineage(self, type_: Type) -> list[Type]:
        """The type itself, then its supertypes, depth first. `UNTYPED` stands for any that are unknown."""
        if type_ not in self._lineages:
            found: dict[Symbol | str, Type] = {}
            pending = list(reversed(type_.bounds)) if type_.bounds is not None else [type_]
            while pending:
                current = pending.pop()
                if (current.symbol or current.name) in found:
                    continue
                found[current.symbol or current.name] = current
                shape = self.shape_of(current)
                pending += (substitute(parent, shape.bindings(current)) for parent in reversed(shape.parents))
            self._lineages[type_] = list(found.values())
        return self._lineages[type_]

    def fields(self, type_: Type) -> Iterator[Field]:
        shape = self.shape_of(type_)
        bindings = shape.bindings(type_)
        for field in shape.fields:
            yield structs.replace(field, type=substitute(field.type, bindings)) if bindings else field

    def field(self, type_: Type, name: str) -> Field | None:
        return next((field for field in self.fields(type_) if field.name == name), None)

    def resource_held(self, type_: Type) -> Type | None:
        """The first resource type found in this type, its arguments or its fields, at any depth."""
        seen: set[Symbol | None] = set()
        pending = [type_]
        while pending:
            part = pending.pop()
            if part.is_resource:
                return part
            if part.symbol is None:
                pending += part.arguments
            elif part.symbol not in seen:
                seen.add(part.symbol)
                pending += (field.type for field in self.fields(part))
        return None

    def method(self, type_: Type, name: str) -> Method | None:
        """The method that a call on this type reaches. A class inherits only interface methods that have a body."""
        needs_body = type_.symbol is not None and not is_abstract(type_.symbol)
        return self._nearest_method(self.lineage(type_), name, needs_body)

    def promised(self, type_: Type, name: str) -> Method | None:
        """The interface's method that a class's method of this name implements."""
        return self._nearest_method(self.lineage(type_)[1:], name, needs_body=False)

    def members(self, type_: Type) -> dict[str, Field | Signature]:
        """Every field and method, inherited ones included, with the type's arguments filled in."""
        found: dict[str, Field | Signature] = {field.name: field for field in self.fields(type_)}
        for name in self.method_names(type_):
            if method := self.method(type_, name) or self.promised(type_, name):
                signature, bindings = method
                own = {parameter: variable(parameter) for parameter in signature.variables}
                found.setdefault(name, signature.specialised(bindings | own))
        return found

    def method_names(self, type_: Type) -> list[str]:
        return list(dict.fromkeys(name for owner in self.lineage(type_) for name in self.shape_of(owner).methods))

    def _nearest_method(self, owners: list[Type], name: str, needs_body: bool) -> Method | None:
        """The first owner's method, unless a later owner extends that one and overrides it."""
        nearest: Method | None = None
        declarer: Symbol | None = None
        for owner in owners:
            shape = self.shape_of(owner)
            found = shape.methods.get(name)
            if found is not None and (found.has_body or not needs_body or not found.checked):
                if nearest is None or any(parent.symbol == declarer for parent in self.lineage(owner)):
                    nearest, declarer = (found, shape.bindings(owner)), owner.symbol
                if declarer is None or not is_abstract(declarer):
                    break
            elif not shape.complete:
                break
        return nearest

    def fits(self, actual: Type, wanted: Type, literal: bool = False) -> bool | None:
        """Whether a value of type `actual` can be used as `wanted`; None if that cannot be known.

        Optionality is ignored, except for `null` itself. The items of a `literal` collection may widen one by one.
        """
        if not actual.is_known or not wanted.is_known:
            return None
        if actual is NULL:
            return wanted.optional or (None if wanted.bounds is not None else False)
        if actual.name == wanted.name and actual.symbol == wanted.symbol:
            return self._arguments_fit(actual, wanted, literal) if actual.arguments or wanted.arguments else True
        if _is_open(actual) or _is_open(wanted):
            return None
        if actual.builtin in NUMBERS and wanted.builtin in NUMBERS:
            return NUMBERS.index(actual.name) <= NUMBERS.index(wanted.name)
        if wanted.builtin != "Error" and (wanted.symbol is None or not is_abstract(wanted.symbol)):
            return False
        lineage = self.lineage(actual)
        if any(parent.name == wanted.name and parent.symbol == wanted.symbol for parent in lineage):
            return None if wanted.arguments else True
        return False if all(parent.is_known for parent in lineage) else None

    def _arguments_fit(self, actual: Type, wanted: Type, literal: bool) -> bool | None:
        """Caches `_compare_arguments`, which compares in both directions and so would double its work per level."""
        key = actual, wanted, literal
        if key not in self._argument_fits:
            self._argument_fits[key] = self._compare_arguments(actual, wanted, literal)
        return self._argument_fits[key]

    def _compare_arguments(self, actual: Type, wanted: Type, literal: bool) -> bool | None:
        if len(actual.arguments) != len(wanted.arguments):
            return None
        verdicts = set()
        for given, asked in zip(actual.arguments, wanted.arguments, strict=True):
            forward = self.fits(given, asked, literal)
            if literal or actual.name == "Tuple" or forward == (backward := self.fits(asked, given)):
                verdicts.add(forward)
            else:
                # Built-in collections are invariant. A declared type may have variance, which is not tracked.
                verdicts.add(False if actual.builtin and None not in (forward, backward) else None)
        return False if False in verdicts else None if None in verdicts else True


def is_abstract(symbol: Symbol) -> bool:
    return symbol.form in (Form.INTERFACE, Form.CAPABILITY)


def _is_open(type_: Type) -> bool:
    """True for a choice, a type variable or `Data`, whose possible concrete types are not tracked."""
    is_choice = type_.symbol is not None and type_.symbol.form is Form.CHOICE
    return is_choice or type_.bounds is not None or type_.builtin == "Data"
