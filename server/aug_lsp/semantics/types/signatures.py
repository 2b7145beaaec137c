"""Signatures and shapes of declarations. They hold no positions, so moving code does not invalidate them."""

from typing import Literal, TypeAlias

from msgspec import Struct, structs

from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.types.types import VOID, Bindings, Type, substitute

Passing: TypeAlias = Literal["own", "borrow", "unknown"] | None


class Key(Struct, frozen=True, cache_hash=True):
    """Identifies a function, an extern or a constructor; or, with `member`, a method or a field."""

    symbol: Symbol
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.symbol.name}.{self.member}" if self.member else self.symbol.name


class Limit(Struct, frozen=True):
    """A `minimum` or a `maximum`, and the extern's parameter that has it."""

    value: int
    extern: Symbol
    label: str


class Bounds(Struct, frozen=True):
    lower: Limit | None = None
    upper: Limit | None = None

    def within(self, other: "Bounds") -> "Bounds":
        """The intersection of two ranges."""
        return Bounds(
            max(filter(None, (self.lower, other.lower)), key=lambda limit: limit.value, default=None),
            min(filter(None, (self.upper, other.upper)), key=lambda limit: limit.value, default=None),
        )

    def broken_by(self, value: int) -> Limit | None:
        if self.lower and value < self.lower.value:
            return self.lower
        return self.upper if self.upper and value > self.upper.value else None


class Parameter(Struct, frozen=True):
    label: str
    type: Type
    ownership: Passing = None
    required: bool = True
    injected: bool = False
    bounds: Bounds | None = None
    """Set only for an extern. The bounds of a wrapper's parameter are inferred."""
    positional: bool = False
    """True if it takes an argument without a label, as in `assert(x > 0)`."""
    variadic: bool = False
    """True if it takes any number of arguments, as in `List<int>(1, 2)`."""
    has_default: bool = False

    def __str__(self) -> str:
        modifier = "resolve" if self.injected else self.ownership if self.ownership != "unknown" else None
        name = f"{self.label}…" if self.variadic else self.label
        return " ".join(filter(None, (modifier, str(self.type) if self.type.is_known else None, name)))


class Signature(Struct, frozen=True):
    name: str
    key: Key | None
    """None for a built-in."""
    parameters: tuple[Parameter, ...]
    result: Type | None
    """None if it is inferred from the body."""
    unless: tuple[Type, ...] | None = ()
    """The errors; None if they are inferred from the body. `UNTYPED` among them means that there may be others."""
    owned: bool | None = False
    """Whether the caller owns the result; None when that is in doubt."""
    variables: tuple[str, ...] = ()
    is_extern: bool = False
    has_body: bool = False
    intercepted: bool = False
    has_effect: bool = False
    """True if the header shows an outside effect. A body may have one even if this is false."""
    checked: bool = True
    """False if the parameters are in doubt, so that calls are not checked against them."""
    mutates: bool = False
    """True for a built-in method that changes its receiver."""
    constraints: tuple[tuple[Type, ...], ...] = ()
    """The bounds of each of `variables`. Empty for a built-in."""
    is_endpoint: bool = False
    has_changes: bool = False
    """True if the header has a `changes` clause."""

    def __str__(self) -> str:
        header = f"{self.name}({', '.join(map(str, self.parameters))})"
        if self.result is not None and self.result.is_known and self.result != VOID:
            header += f" returns {'own ' if self.owned else ''}{self.result}"
        errors = [str(error) for error in self.unless or () if error.is_known]
        return f"{header} unless {' and '.join(errors)}" if errors else header

    @property
    def fixed_errors(self) -> tuple[Type, ...] | None:
        """The errors of a call, or None if the body or an interceptor adds to them."""
        return None if self.intercepted else self.unless

    def specialised(self, bindings: Bindings) -> "Signature":
        return structs.replace(
            self,
            parameters=tuple(structs.replace(item, type=substitute(item.type, bindings)) for item in self.parameters),
            result=self.result and substitute(self.result, bindings),
            unless=self.unless and tuple(substitute(error, bindings) for error in self.unless),
        )


class Field(Struct, frozen=True):
    name: str
    key: Key | None
    """None for the field of a built-in type."""
    type: Type
    owned: bool = False
    mutable: bool = False
    injected: bool = False
    unless: tuple[Type, ...] = ()
    """The errors that reading it can throw."""

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Shape(Struct, frozen=True):
    """The members and supertypes of a class, record, interceptor, interface, choice or built-in type."""

    variables: tuple[str, ...] = ()
    parents: tuple[Type, ...] = ()
    fields: tuple[Field, ...] = ()
    methods: dict[str, Signature] = {}
    options: tuple[Type, ...] = ()
    annotated: bool = False
    complete: bool = True
    """False if a member did not parse, so that one may be missing."""
    constraints: tuple[tuple[Type, ...], ...] = ()
    """The bounds of each of `variables`. Empty for a built-in."""
    variance: tuple[str | None, ...] = ()
    """For an interface, the `in` or `out` of each of `variables`."""

    def bindings(self, type_: Type) -> dict[str, Type]:
        return {name: type_.argument(index) for index, name in enumerate(self.variables)}
