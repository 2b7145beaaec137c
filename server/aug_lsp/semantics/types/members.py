"""Looks up functions, members and supertypes in any file, and compares types. It reads outlines, never bodies."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Builtin, Form, Meaning, Symbol
from aug_lsp.semantics.types import builtins
from aug_lsp.semantics.types.outline import Entry, outline, outline_entry
from aug_lsp.semantics.types.signatures import Field, Key, Shape, Signature
from aug_lsp.semantics.types.types import (
    COLLECTIONS,
    ERROR,
    NULL,
    NUMBERS,
    SCALARS,
    UNTYPED,
    Type,
    all_of,
    any_of,
    same_head,
    same_type,
    substitute,
    variable,
)

_NO_ENTRY = Entry()
_EMPTY_SHAPE = Shape()
_UNKNOWN_SHAPE = Shape(parents=(UNTYPED,), complete=False)
_BUILTIN_DATA = SCALARS | {"null", "Data", "Bytes", "Json", "RsaPrivateKey", "RsaPublicKey"}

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
        self._fits: dict[tuple[Type, Type], bool | None] = {}
        self._data: dict[Type, bool | None] = {}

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

    def fits(self, actual: Type, wanted: Type) -> bool | None:
        """Whether a value of type `actual` can be used as `wanted`; None if that cannot be known."""
        if not actual.is_known or not wanted.is_known:
            return None
        if actual is wanted:
            return True
        key = actual, wanted
        if key not in self._fits:
            # Through `in` parameters a question can lead back to itself, and then has no answer.
            self._fits[key] = None
            self._fits[key] = self._compare(actual, wanted)
        return self._fits[key]

    def is_error(self, type_: Type) -> bool | None:
        """Whether it implements `Error`. Being optional makes no difference."""
        return self.fits(type_.with_optional(False), ERROR)

    def is_data(self, type_: Type) -> bool | None:
        """Whether it is a scalar, `Bytes` or `Json`, or a collection, record or choice of data."""
        if type_ not in self._data:
            self._data[type_] = all_of(self._data_verdicts(type_))
        return self._data[type_]

    def supertypes_like(self, type_: Type, head: Type) -> list[Type]:
        """The type's supertypes, itself included, that are `head` with any arguments."""
        found = [type_, *(type_.bounds or ())]
        for member in self.lineage(type_):
            shape = self.shape_of(member)
            found += (substitute(parent, shape.bindings(member)) for parent in shape.parents)
        return [parent for parent in found if same_head(parent, head)]

    def _compare(self, actual: Type, wanted: Type) -> bool | None:
        if actual is NULL:
            return wanted.is_nullable
        if (actual.optional and not wanted.optional) or (wanted.immutable and not actual.frozen):
            return False
        if wanted.builtin == "Data":
            return self.is_data(actual)
        if same_head(actual, wanted):
            return self._arguments_fit(actual, wanted)
        if actual.bounds is not None:
            # A variable that is bounded by another one is rare, and may be circular.
            return any_of(self.fits(bound, wanted) if bound.bounds is None else None for bound in actual.bounds)
        if actual.form is Form.CHOICE:
            return all_of(self.fits(option, wanted) for option in self._options(actual))
        if wanted.form is Form.CHOICE:
            return any_of(self.fits(actual.with_optional(False), option) for option in self._options(wanted))
        if actual.builtin in NUMBERS and wanted.builtin in NUMBERS:
            return NUMBERS.index(actual.name) <= NUMBERS.index(wanted.name)
        if wanted.builtin != "Error" and (wanted.symbol is None or not is_abstract(wanted.symbol)):
            return False
        verdicts = [self._arguments_fit(parent, wanted) for parent in self.supertypes_like(actual, wanted)]
        return any_of([*verdicts, *(None for parent in self.lineage(actual) if not parent.is_known)])

    def _options(self, choice: Type) -> list[Type]:
        """A choice's records. Anything else that it lists is reported there, and counts as unknown here."""
        options = self.shape_of(choice).options or (UNTYPED,)
        return [option if option.form is Form.RECORD else UNTYPED for option in options]

    def _arguments_fit(self, actual: Type, wanted: Type) -> bool | None:
        is_tuple = wanted.builtin == "Tuple"
        if len(actual.arguments) != len(wanted.arguments):
            return False if is_tuple else None
        variance = dict(enumerate(self.shape_of(wanted).variance))
        verdicts = []
        for index, (given, asked) in enumerate(zip(actual.arguments, wanted.arguments, strict=True)):
            if is_tuple or variance.get(index) == "out":
                verdicts.append(self.fits(given, asked))
            elif variance.get(index) == "in":
                verdicts.append(self.fits(asked, given))
            else:
                verdicts.append(same_type(given.with_immutable(True) if wanted.immutable else given, asked))
        return all_of(verdicts)

    def _data_verdicts(self, type_: Type) -> Iterator[bool | None]:
        """A verdict for each type that a value of `type_` can hold. Each record is looked into once."""
        seen: set[Symbol] = set()
        pending = [type_]
        while pending:
            part = pending.pop()
            if not part.is_known:
                yield None
            elif part.bounds is not None:
                yield any_of(b.builtin == "Data" or b.form is Form.CHOICE if b.is_known else None for b in part.bounds)
            elif part.builtin in COLLECTIONS:
                pending += part.arguments
            elif part.symbol is None or part.form not in (Form.RECORD, Form.CHOICE):
                yield part.builtin in _BUILTIN_DATA
            elif part.symbol not in seen:
                seen.add(part.symbol)
                pending += self._options(part) if part.form is Form.CHOICE else (f.type for f in self.fields(part))


def is_abstract(symbol: Symbol) -> bool:
    return symbol.form in (Form.INTERFACE, Form.CAPABILITY)
