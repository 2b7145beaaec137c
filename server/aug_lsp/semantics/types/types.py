"""Represents types. A type that cannot be worked out is `UNTYPED`, and no check reports anything about it."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from msgspec import Struct, structs

from aug_lsp.semantics.names.symbols import BUILTIN_TYPES, Form, Names, Symbol
from aug_lsp.syntax import nodes

# Each line like `b = (a, a)` doubles a type, so their size needs a limit.
_MOST_PARTS = 64
NOT_TYPES = (Form.FUNCTION, Form.EXTERN, Form.FORWARD, Form.COMPOSITION)


class Type(Struct, frozen=True, cache_hash=True):
    name: str
    symbol: Symbol | None = None
    """None for a built-in type or a type variable."""
    arguments: "tuple[Type, ...]" = ()
    optional: bool = False
    bounds: "tuple[Type, ...] | None" = None
    """The bounds of a type variable, possibly empty. None for any other type."""
    size: int = 1

    def __str__(self) -> str:
        arguments = f"<{', '.join(map(str, self.arguments))}>" if self.arguments else ""
        return f"{'optional ' if self.optional else ''}{self.name}{arguments}"

    @property
    def is_known(self) -> bool:
        return self.name != "?"

    @property
    def is_resource(self) -> bool:
        return self.symbol is not None and self.symbol.form is Form.RESOURCE

    @property
    def builtin(self) -> str | None:
        """The name, if it is that of a built-in type."""
        return self.name if self.symbol is None and self.bounds is None and self.name != "?" else None

    def argument(self, index: int) -> "Type":
        return self.arguments[index] if 0 <= index < len(self.arguments) else UNTYPED

    def with_optional(self, optional: bool) -> "Type":
        return self if optional == self.optional or not self.is_known else structs.replace(self, optional=optional)

    def resource_inside(self) -> "Type | None":
        if self.is_resource:
            return self
        return next(filter(None, map(Type.resource_inside, self.arguments)), None) if self.arguments else None


Bindings: TypeAlias = Mapping[str, Type]
"""What each type variable stands for."""

UNTYPED = Type("?")
NULL = Type("null")
BUILTIN = {name: Type(name) for name in BUILTIN_TYPES}
INT, C_INT, FLOAT, BOOL, STRING, VOID, ERROR = (
    BUILTIN[name] for name in ("int", "c_int", "float", "bool", "string", "void", "Error")
)
NUMBERS = ("c_int", "int", "float")
"""The numeric types. Each one widens implicitly to those after it."""
SCALARS = frozenset({*NUMBERS, "bool", "string"})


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
    return applied(type_.name, arguments, type_.symbol).with_optional(type_.optional)


def infer(pattern: Type, actual: Type, bindings: dict[str, Type]) -> None:
    """Binds the variables in `pattern` to the matching parts of `actual`, or to `UNTYPED` on a conflict."""
    if pattern.bounds is not None:
        found = UNTYPED if actual is NULL else actual.with_optional(actual.optional and not pattern.optional)
        bindings[pattern.name] = found if bindings.get(pattern.name, found) == found else UNTYPED
    elif pattern.arguments:
        same = pattern.name == actual.name and pattern.symbol == actual.symbol
        for index, argument in enumerate(pattern.arguments):
            infer(argument, actual.argument(index) if same else UNTYPED, bindings)


def common_type(types: Iterable[Type]) -> Type:
    """The type that covers several collection items, match arms or returned values; else `UNTYPED`."""
    found, optional = None, False
    for type_ in types:
        optional = optional or type_.optional or type_ is NULL
        if type_ is NULL:
            continue
        plain = type_.with_optional(False)
        if found is None or found == plain:
            found = plain
        elif {found.builtin, plain.builtin} == {"int", "float"}:
            found = FLOAT
        else:
            return UNTYPED
    return UNTYPED if found is None else found.with_optional(optional)


class TypeScope:
    """Resolves written type names, given a file's names and the type variables in scope."""

    def __init__(self, names: Names, variables: Bindings | None = None) -> None:
        self.names = names
        self.variables = variables or {}
        self._plain: dict[str, Type] = dict(self.variables)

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
            found = applied(found.name, map(self.resolve, written.arguments), found.symbol)
        return found.with_optional(True) if written.optional else found

    def _named(self, name: str) -> Type:
        if name in BUILTIN:
            return BUILTIN[name]
        symbol = self.names.get(name)
        return Type(name, symbol) if isinstance(symbol, Symbol) and symbol.form not in NOT_TYPES else UNTYPED
