"""Infers the type arguments of a call from its arguments, and checks them against their bounds."""

from collections.abc import Iterable

from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import FAULTY, NULL, Type, same_type


class Solver:
    """Finds types for some variables. There is no widening: each place must give a variable the same type."""

    def __init__(self, lookup: Lookup, variables: Iterable[str]) -> None:
        self._lookup = lookup
        self._variables = frozenset(variables)
        self.found: dict[str, Type] = {}
        self._guesses: dict[str, Type] = {}
        """What `null` or an unknown value gave a variable. It counts only if nothing else gives one."""

    def is_open(self, pattern: Type) -> bool:
        """True if the pattern has a variable that no place has given a type yet."""
        return bool((pattern.variables() & self._variables) - self.found.keys())

    @property
    def solution(self) -> dict[str, Type]:
        return self._guesses | self.found

    def learn(self, pattern: Type, actual: Type) -> tuple[str, Type, Type] | None:
        """Matches a type against a pattern. Returns the first conflict: a variable, its earlier type and this one."""
        if actual is FAULTY:
            self.found |= dict.fromkeys(pattern.variables() & self._variables, FAULTY)
        elif not actual.is_known:
            self._guesses |= dict.fromkeys(pattern.variables() & self._variables, actual)
        elif pattern.bounds is not None and pattern.name in self._variables:
            return self._bind(pattern.name, actual.with_optional(False) if pattern.optional else actual)
        elif pattern.arguments:
            return self._learn_arguments(pattern, actual)
        return None

    def _bind(self, name: str, actual: Type) -> tuple[str, Type, Type] | None:
        if actual is NULL:
            self._guesses.setdefault(name, NULL)
            return None
        earlier = self.found.setdefault(name, actual)
        if same_type(earlier, actual) is not False:
            return None
        self.found[name] = FAULTY
        return name, earlier, actual

    def _learn_arguments(self, pattern: Type, actual: Type) -> tuple[str, Type, Type] | None:
        view = next(iter(self._lookup.supertypes_like(actual, pattern)), None)
        if view is None or len(view.arguments) != len(pattern.arguments):
            unknown = next((parent for parent in self._lookup.lineage(actual) if not parent.is_known), None)
            return self.learn(pattern, unknown) if unknown else None
        conflicts = [self.learn(part, given) for part, given in zip(pattern.arguments, view.arguments, strict=True)]
        return next(filter(None, conflicts), None)


def can_be_bound(bound: Type) -> bool:
    """A bound must be an interface or a choice."""
    is_builtin_interface = bound.builtin in ("Data", "Error")
    return not bound.is_known or is_builtin_interface or bound.form in (Form.INTERFACE, Form.CAPABILITY, Form.CHOICE)
