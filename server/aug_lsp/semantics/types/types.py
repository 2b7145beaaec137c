"""Represents types. Nothing is reported about one that is not known: `UNTYPED`, `FAULTY` or `PENDING`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

from msgspec import Struct, structs

from aug_lsp.semantics.names.symbols import BUILTIN_TYPES, Form, Names, Symbol
from aug_lsp.syntax import nodes

# Each line like `b = (a, a)` doubles a type, so their size needs a limit.
_MOST_PARTS = 64
NOT_TYPES = (Form.FUNCTION, Form.EXTERN, Form.FORWARD, Form.COMPOSITION)


class Type(Struct, frozen=True, cache_hash=True, dict=True):
    """Few types are made and each is asked about very often, so the commonest answers are cached."""

    name: str
    symbol: Symbol | None = None
    """None for a built-in type or a type variable."""
    arguments: "tuple[Type, ...]" = ()
    optional: bool = False
    bounds: "tuple[Type, ...] | None" = None
    """The bounds of a type variable, possibly empty. None for any other type."""
    size: int = 1
    immutable: bool = False
    """True for a collection type with the qualifier `immutable`, which takes only frozen values."""
    frozen: bool = False
    """True for a collection that can no longer change. This describes a value, so `same_type` ignores it."""

    def __str__(self) -> str:
        arguments = f"<{', '.join(map(str, self.arguments))}>" if self.arguments else ""
        return f"{'optional ' if self.optional else ''}{'immutable ' if self.immutable else ''}{self.name}{arguments}"

    @cached_property
    def is_known(self) -> bool:
        return self.name[0] != "?"

    @cached_property
    def is_complete(self) -> bool:
        """True if it is known, and so are its arguments at every depth."""
        return self.is_known and all(argument.is_complete for argument in self.arguments)

    @property
    def is_nullable(self) -> bool:
        return self.optional or self is NULL

    @cached_property
    def form(self) -> Form | None:
        return self.symbol.form if self.symbol else None

    @cached_property
    def is_resource(self) -> bool:
        return self.symbol is not None and self.symbol.form is Form.RESOURCE

    @cached_property
    def builtin(self) -> str | None:
        """The name, if it is that of a built-in type."""
        return self.name if self.symbol is None and self.bounds is None and self.name[0] != "?" else None

    def argument(self, index: int) -> "Type":
        return self.arguments[index] if 0 <= index < len(self.arguments) else UNTYPED

    def with_optional(self, optional: bool) -> "Type":
        if optional == self.optional or not self.is_known or self is NULL:
            return self
        return structs.replace(self, optional=optional)

    def with_frozen(self, frozen: bool) -> "Type":
        is_unchanged = frozen == self.frozen or self.immutable or self.builtin not in COLLECTIONS
        return self if is_unchanged else structs.replace(self, frozen=frozen)

    def with_immutable(self, immutable: bool) -> "Type":
        """Adds or removes `immutable` on every collection in the type."""
        if not self.arguments:
            return self
        arguments = tuple(argument.with_immutable(immutable) for argument in self.arguments)
        qualified = immutable and self.builtin in COLLECTIONS
        return structs.replace(self, arguments=arguments, immutable=qualified, frozen=qualified)

    def contains(self, part: "Type") -> bool:
        return self == part or any(argument.contains(part) for argument in self.arguments)

    def variables(self) -> set[str]:
        """The names of the type variables in it."""
        return {self.name} if self.bounds is not None else set().union(*map(Type.variables, self.arguments))

    def resource_inside(self) -> "Type | None":
        if self.is_resource:
            return self
        return next(filter(None, map(Type.resource_inside, self.arguments)), None) if self.arguments else None


Bindings: TypeAlias = Mapping[str, Type]
"""What each type variable stands for."""

UNTYPED = Type("?")
"""The type of code that may well be right, but depends on something unknown, such as a missing package."""
FAULTY = Type("?faulty")
"""The type of code that is wrong. Its fault has been recorded, so its uses give no further one."""
PENDING = Type("?pending")
"""The result of a recursive call, while that result is still being inferred."""
NULL = Type("null")
BUILTIN = {name: Type(name) for name in BUILTIN_TYPES}
INT, C_INT, FLOAT, BOOL, STRING, VOID, ERROR = (
    BUILTIN[name] for name in ("int", "c_int", "float", "bool", "string", "void", "Error")
)
NUMBERS = ("c_int", "int", "float")
"""The numeric types. Each one widens implicitly to those after it."""
SCALARS = frozenset({*NUMBERS, "bool", "string"})
COLLECTIONS = frozenset({"List", "Set", "Map", "Tuple"})


def applied(name: str, arguments: Iterable[Type], symbol: Symbol | None = None) -> Type:
    given = tuple(arguments)
    size = 1 + sum(argument.size for argument in given)
    if size > _MOST_PARTS:
        given, size = (UNTYPED,) * len(given), 1 + len(given)
    return Type(name, symbol, given, size=size)


def variable(name: str, bounds: tuple[Type, ...] = ()) -> Type:
    return Type(name, bounds=bounds)


def substitute(type_: Type, bindings: Bindings) -> Type:
    """Replaces type variables with their bindings. An unbound variable becomes `UNTYPED`."""
    if type_.bounds is not None:
        bound = bindings.get(type_.name, UNTYPED)
        return bound.with_optional(True) if type_.optional else bound
    if not type_.arguments:
        return type_
    arguments = (substitute(argument, bindings) for argument in type_.arguments)
    found = applied(type_.name, arguments, type_.symbol).with_optional(type_.optional)
    return found.with_immutable(True) if type_.immutable else found.with_frozen(type_.frozen)


def same_type(first: Type, second: Type) -> bool | None:
    """Whether two types are equal, `optional` and `immutable` included; None if that cannot be known."""
    if not first.is_known or not second.is_known:
        return None
    if not same_head(first, second) or (first.optional, first.immutable) != (second.optional, second.immutable):
        return False
    if len(first.arguments) != len(second.arguments):
        # Any other type has a fixed number of arguments, and a wrong number is reported where it is written.
        return False if first.builtin == "Tuple" else None
    return all_of(map(same_type, first.arguments, second.arguments))


def same_head(first: Type, second: Type) -> bool:
    """True if two types are the same apart from their arguments and qualifiers."""
    return (
        first.name == second.name
        and first.symbol == second.symbol
        and (first.bounds is None) == (second.bounds is None)
    )


def all_of(verdicts: Iterable[bool | None]) -> bool | None:
    """`all` for verdicts that may be unknown."""
    found = set(verdicts)
    return False if False in found else None if None in found else True


def any_of(verdicts: Iterable[bool | None]) -> bool | None:
    """`any` for verdicts that may be unknown."""
    found = set(verdicts)
    return True if True in found else None if None in found else False


def first_unknown(*types: Type) -> Type | None:
    """The type of an expression that depends on these, if one is not known. `PENDING` gives way to the others."""
    unknown = [type_ for type_ in types if not type_.is_known]
    return next((type_ for type_ in unknown if type_ is not PENDING), PENDING) if unknown else None


class TypeScope:
    """Resolves written type names, given a file's names and the type variables in scope."""

    def __init__(self, names: Names, variables: Bindings | None = None) -> None:
        self.names = names
        self.variables = variables or {}
        self._plain: dict[str, Type] = dict(self.variables)
        self._applied: dict[tuple[Type, ...], Type] = {}

    def inside(self, parameters: tuple[nodes.TypeParameter, ...]) -> "TypeScope":
        if not parameters:
            return self
        # A bound may mention its own variable, so bounds are resolved with unbounded variables.
        unbounded = TypeScope(
            self.names, {**self.variables, **{p.name.text: variable(p.name.text) for p in parameters}}
        )
        bounded = {p.name.text: variable(p.name.text, tuple(map(unbounded.resolve, p.bounds))) for p in parameters}
        return TypeScope(self.names, {**self.variables, **bounded})

    def resolve(self, written: nodes.TypeName) -> Type:
        name = written.name.text
        found = self._plain.get(name)
        if found is None:
            found = self._plain[name] = self._named(name)
        if written.arguments and found.is_known and found.bounds is None:
            found = self._apply(found, *map(self.resolve, written.arguments))
        if written.immutable:
            found = found.with_immutable(True)
        return found.with_optional(True) if written.optional else found

    def _apply(self, *parts: Type) -> Type:
        """Equal types share one object, which saves comparing them. Two with unknown parts may differ, so do not."""
        found = self._applied.get(parts)
        if found is None:
            found = applied(parts[0].name, parts[1:], parts[0].symbol)
            if found.is_complete:
                self._applied[parts] = found
        return found

    def _named(self, name: str) -> Type:
        if name in BUILTIN:
            return BUILTIN[name]
        symbol = self.names.get(name)
        return Type(name, symbol) if isinstance(symbol, Symbol) and symbol.form not in NOT_TYPES else UNTYPED
