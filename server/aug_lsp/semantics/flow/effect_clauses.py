"""Resolves written `uses` and `changes` clauses to the capability operations, externs and inputs that they name."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Symbol
from aug_lsp.semantics.native.bindings import deviations
from aug_lsp.semantics.types.headers import Header, function_headers
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import (
    NOT_TYPES,
    UNTYPED,
    Bindings,
    Type,
    TypeScope,
    any_of,
    applied,
    same_type,
    substitute,
)
from aug_lsp.syntax import nodes


class Use(Struct, frozen=True):
    """An operation of a capability, or a call of plain C."""

    operation: str
    capability: Type | None = None
    extern: Symbol | None = None

    def __str__(self) -> str:
        return f"{self.capability or 'C'}.{self.operation}"

    def specialised(self, bindings: Bindings | None) -> "Use":
        if bindings is None or self.capability is None or not self.capability.arguments:
            return self
        return Use(self.operation, substitute(self.capability, bindings))

    def same_as(self, other: "Use") -> bool | None:
        if self.operation != other.operation or self.capability is None or other.capability is None:
            return self == other
        return same_type(self.capability, other.capability)


class Effects(Struct, frozen=True):
    """What a call of a function does besides giving its result. It has no offsets."""

    uses: dict[Use, Key] = {}
    """Each use, with the function whose header introduces it."""
    changes: frozenset[str] = frozenset()
    """Paths that start with `self` or with the label of a parameter."""
    complete: bool = True
    """False if unknown code may add more."""

    def allows_use(self, use: Use) -> bool | None:
        if use in self.uses:
            return True
        return any_of([*map(use.same_as, self.uses), False if self.complete else None])

    def allows_change(self, path: str) -> bool:
        return any(path == own or path.startswith(f"{own}.") for own in self.changes)

    @property
    def changed_inputs(self) -> set[str]:
        return {path.partition(".")[0] for path in self.changes}


NO_EFFECTS = Effects()
UNKNOWN_EFFECTS = Effects(complete=False)


class BadUse(Struct, frozen=True):
    """An item of `uses` that names nothing."""

    problem: Literal["no-extern", "no-source", "no-field", "no-capability", "no-operation"]
    word: nodes.Name
    type: Type = UNTYPED


@query
def written_effects(snapshot: Snapshot, path: Path) -> Mapping[Key, Effects]:
    """What the headers in a file say. A function that writes nothing, and is not plain C, is left out."""
    reader, found = ClauseReader(snapshot, path), {}
    for header in function_headers(snapshot, path):
        clauses = header.node.signature
        if clauses.uses or clauses.changes or isinstance(header.node, nodes.Extern):
            effects = reader.effects(header)
            if effects != NO_EFFECTS:
                found[header.key] = effects
    return found


class ClauseReader:
    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.lookup = Lookup(snapshot, path)
        self._names = scope(snapshot, path)
        self._deviations = deviations(snapshot, path)

    def effects(self, header: Header) -> Effects:
        key, node, clauses = header.key, header.node, header.node.signature
        signature, name = self.lookup.signature(key), key.symbol.name
        if signature is None or (not key.member and name in self._deviations.differences):
            return UNKNOWN_EFFECTS
        uses: dict[Use, Key] = {}
        is_plain_c = isinstance(node, nodes.Extern) and (
            not clauses.uses if node.value_abi else name in self._deviations.unlisted
        )
        if is_plain_c and signature.has_effect:
            uses[Use(name, extern=key.symbol)] = key
        complete = True
        for path in clauses.uses.paths if clauses.uses else ():
            named = self.resolve(header, path)
            if isinstance(named, list):
                uses.update(dict.fromkeys(named, key))
            else:
                complete = False
        paths = clauses.changes.paths if clauses.changes else ()
        changes = frozenset(path.text for path in paths if can_change(header, signature, path.parts[0].text))
        return Effects(uses, changes, complete and all(path.text in changes for path in paths))

    def resolve(self, header: Header, path: nodes.EffectPath) -> list[Use] | BadUse | None:
        """What an item of `uses` stands for: the operation in each capability that has it. None if unknown."""
        if len(path.parts) < 2:
            return None
        first, *fields, operation = path.parts
        if first.text == "C" and not fields:
            target = self._names.get(operation.text)
            if isinstance(target, Symbol) and target.form is Form.EXTERN:
                return [Use(target.name, extern=target)]
            return None if target is UNKNOWN else BadUse("no-extern", operation)
        source, word = self._source(header, first.text), first
        if source is None:
            return BadUse("no-source", first)
        for word in fields:
            field = self.lookup.field(source, word.text)
            if field is None:
                return BadUse("no-field", word, source) if self.lookup.shape_of(source).complete else None
            source = field.type
        lineage = self.lookup.lineage(source.with_optional(False))
        if source.form not in NOT_TYPES and not all(self.lookup.shape_of(part).complete for part in lineage):
            return None
        capabilities = [part for part in lineage if part.form is Form.CAPABILITY]
        uses = [Use(operation.text, part) for part in capabilities if self.lookup.method(part, operation.text)]
        if uses:
            return uses
        return (
            BadUse("no-operation", operation, capabilities[0])
            if capabilities
            else BadUse("no-capability", word, source)
        )

    def _source(self, header: Header, name: str) -> Type | None:
        """The type of the parameter, field or `self` that has this name; else the type that has it."""
        outer = TypeScope(self._names).inside(header.owner.type_parameters if header.owner else ())
        types = outer.inside(header.node.signature.type_parameters)
        for parameter in header.node.signature.parameters.items:
            if parameter.name.text == name:
                return types.resolve(parameter.type)
        if header.owner is not None:
            own = applied(header.owner.name.text, outer.variables.values(), header.key.symbol)
            if name == "self":
                return own
            if field := self.lookup.field(own, name):
                return field.type
            if header.owner.broken:
                return UNTYPED
        meaning = lookup(self._names, name)
        if not isinstance(meaning, Symbol):
            return UNTYPED if meaning is UNKNOWN else None
        if meaning.form in NOT_TYPES:
            return Type(name, meaning)
        # A generic capability is written without arguments, and takes the variables in scope that have its own names.
        return applied(name, _named(types, self.lookup.shape(meaning).variables), meaning)


def can_change(header: Header, signature: Signature, name: str) -> bool:
    """True if `changes` may name this: `self` in a method, or a `borrow` or `own` parameter."""
    if name == "self":
        return header.owner is not None or isinstance(header.node, nodes.Extern)
    return any(parameter.label == name and parameter.ownership for parameter in signature.parameters)


def _named(types: TypeScope, variables: Iterable[str]) -> list[Type]:
    return [types.variables.get(name, UNTYPED) for name in variables]
