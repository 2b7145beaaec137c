"""The state of the inference of one body: its variables, what is narrowed, and the checks that every part shares."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from msgspec import Struct

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.symbols import Meaning
from aug_lsp.semantics.names.variables import Binding, BindingKind, Scopes
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.model import Problem, TypedBody, TypingFault
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import FAULTY, NULL, PENDING, UNTYPED, VOID, Type, TypeScope, first_unknown
from aug_lsp.syntax import nodes

Narrowing: TypeAlias = Mapping[Binding, Type]
"""The variables whose type at some point is more precise than their declared one. Treated as immutable."""


class FileContext:
    """What the bodies of one file share."""

    def __init__(self, snapshot: Snapshot, path: Path, scopes: Scopes, inferred_result: Callable[[Key], Type]) -> None:
        self.path = path
        self.scopes = scopes
        self.names = scope(snapshot, path)
        self.lookup = Lookup(snapshot, path)
        self.types = TypeScope(self.names)
        self._inferred_result = inferred_result
        self._callees: dict[str, tuple[Meaning | None, Signature | None]] = {}

    def callee(self, name: str) -> tuple[Meaning | None, Signature | None]:
        """What a called name means, and the signature that the call has to match."""
        if name not in self._callees:
            meaning = lookup(self.names, name)
            self._callees[name] = meaning, self.lookup.function(meaning)
        return self._callees[name]

    def result_of(self, callee: Signature) -> Type:
        return callee.result or (self._inferred_result(callee.key) if callee.key else UNTYPED)


class Loop(Struct):
    """What is narrowed at each `break` and `continue` of a loop."""

    breaks: list[Narrowing] = []
    continues: list[Narrowing] = []


class Typing:
    """`rules` holds the function for each kind of expression. It is passed in because those functions call `infer`."""

    def __init__(
        self,
        file: FileContext,
        body: TypedBody,
        types: TypeScope,
        rules: Mapping[type[nodes.Node], Callable[["Typing", Any, Type | None], Type]],
    ) -> None:
        self.file = file
        self.lookup = file.lookup
        self.scopes = file.scopes
        self.body = body
        self.types = types
        self._rules = rules

        self.declared: dict[Binding, Type] = {}
        self.narrowed: Narrowing = {}
        self.lost_in: dict[nodes.Node, set[Binding]] = {}
        """For each loop, the variables that are narrowed before it but not at the start of its next turn."""
        self.loop: Loop | None = None
        self.closure: nodes.Closure | None = None
        self.has_frozen = False
        """True after a `freeze`, which also freezes aliases that this pass does not track."""
        self.implemented: dict[str, nodes.TypeName] = {}
        """The class that each `implement` line in force binds to its key."""

        self.result: Type | None = VOID
        """What `return` must give. None while that is being inferred."""
        self.returned: dict[nodes.Return, Type] = {}
        self.next_result: Type = UNTYPED
        self.next_inputs: Mapping[str, Type] = {}
        self.fault_count = 0
        self._faults: set[tuple[str, nodes.Node]] = set()

    def infer(self, node: nodes.Expression, expected: Type | None = None) -> Type:
        """The type of an expression. `expected` only guides literals and closures: the caller checks the fit.

        None means that the place expects no type, and `UNTYPED` that it expects an unknown one.
        """
        found = self._rules[type(node)](self, node, expected)
        if found.bounds == ():
            # Inside a bound, as in `T implements Ordered<T>`, a variable has no bounds of its own.
            found = self.types.variables.get(found.name, found).with_optional(found.optional)
        self.body.types[node] = found
        return found

    def check(self, node: nodes.Expression, wanted: Type, problem: Problem, related: nodes.Node | Key | None) -> Type:
        """Infers an expression, and records a fault if it does not fit."""
        actual = self.infer(node, wanted)
        if self.is_misfit(node, actual, wanted):
            self.fault(problem, node, actual, wanted, related)
        return actual

    def is_misfit(self, node: nodes.Node, actual: Type, wanted: Type) -> bool:
        """True if the value certainly does not fit, and has no fault already. The caller records the fault."""
        if actual is wanted or self.lookup.fits(actual, wanted) is not False:
            return False
        if actual.contains(FAULTY) or wanted.contains(FAULTY):
            return False
        if self.may_be_frozen(node) and self.lookup.fits(actual.with_immutable(True), wanted) is not False:
            return False
        self.body.misfits.add(node)
        return True

    def may_be_frozen(self, node: nodes.Node) -> bool:
        """True if an earlier `freeze` may have reached this value through an alias."""
        binding = self.scopes.bindings.get(node) if isinstance(node, nodes.Name) else None
        return self.has_frozen and (binding is None or binding.kind is BindingKind.LOCAL)

    def fault(
        self,
        problem: Problem,
        node: nodes.Node,
        actual: Type = UNTYPED,
        wanted: Type = UNTYPED,
        related: nodes.Node | Key | None = None,
        words: Iterable[str] = (),
    ) -> Type:
        """Records a fault, and returns the type for the faulty expression."""
        self.fault_count += 1
        if self.is_first(problem, node):
            self.body.faults.append(TypingFault(problem, node, actual, wanted, related, tuple(words)))
        return FAULTY

    def is_first(self, problem: str, node: nodes.Node) -> bool:
        """True only the first time for a problem at a place. The body of a loop may be typed twice."""
        is_new = (problem, node) not in self._faults
        self._faults.add((problem, node))
        return is_new

    def resolve(self, written: nodes.TypeName) -> Type:
        found = self.body.types[written] = self.types.resolve(written)
        return found

    def declare(self, name: nodes.Name, type_: Type) -> None:
        binding = self.scopes.bindings[name]
        self.declared[binding] = self.body.types[name] = type_
        if binding in self.narrowed:
            self.narrow(binding, type_)

    def declared_type(self, name: nodes.Name, binding: Binding) -> Type:
        """The type that a variable or a bare field name is declared with."""
        if binding.kind is BindingKind.SELF:
            return self.body.owner or UNTYPED
        if binding.kind is not BindingKind.FIELD:
            return self.declared.get(binding, UNTYPED)
        field = self.lookup.field(self.body.owner, name.text) if self.body.owner else None
        if field is None:
            return UNTYPED
        self.body.fields[name] = field
        return field.type

    def narrow(self, binding: Binding, type_: Type) -> None:
        """Sets a variable's type from here to the end of the block."""
        if type_ != self.declared.get(binding):
            self.narrowed = {**self.narrowed, binding: type_}
        elif binding in self.narrowed:
            self.narrowed = {other: found for other, found in self.narrowed.items() if other is not binding}

    def assume(self, condition: nodes.Expression, truth: bool) -> None:
        """Narrows the locals and parameters that cannot be null when the condition has this value."""
        if type(condition) is nodes.Unary and condition.operator == "not":
            self.assume(condition.operand, not truth)
        elif type(condition) is nodes.Binary:
            left, right = condition.left, condition.right
            if condition.operator == ("and" if truth else "or"):
                self.assume(left, truth)
                self.assume(right, truth)
            elif condition.operator == ("!=" if truth else "=="):
                tested = left if is_null(right) else right if is_null(left) else None
                binding = self.scopes.bindings.get(tested) if isinstance(tested, nodes.Name) else None
                if binding is not None and binding in self.declared:
                    self.narrow(binding, self.narrowed.get(binding, self.declared[binding]).with_optional(False))

    def kept(self, before: Narrowing, ends: Iterable[Narrowing]) -> Narrowing:
        """What is narrowed after some blocks. What they gained ends with them, and what any of them lost stays lost."""
        for end in ends:
            if end is before:
                continue
            if lost := {binding for binding, _ in before.items() - end.items() if self._is_lost(binding, end)}:
                before = {binding: type_ for binding, type_ in before.items() if binding not in lost}
        return before

    def _is_lost(self, binding: Binding, end: Narrowing) -> bool:
        current = end.get(binding) or self.declared.get(binding)
        return current is not None and current.optional


def is_null(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Constant) and node.value is None


def widest(lookup: Lookup, types: Iterable[Type]) -> Type:
    """The type for several returned values or match arms: the first, widened by each later one that it fits.

    The caller checks that all of them fit it. A type that is not settled, such as that of `[]`, gives way to others.
    """
    given = list(types)
    if (unknown := first_unknown(*given)) not in (None, PENDING):
        return unknown or UNTYPED
    settled = [type_ for type_ in given if not type_.contains(PENDING) and not type_.contains(FAULTY)]
    if all(type_ is NULL for type_ in settled):
        settled = [type_ for type_ in given if type_.is_known] or given
    found = settled[0]
    for type_ in settled[1:]:
        if type_ is NULL or found is NULL:
            found = (type_ if found is NULL else found).with_optional(True)
        elif not (verdict := lookup.fits(type_, found)):
            reverse = lookup.fits(found, type_)
            if None in (verdict, reverse):
                return UNTYPED
            found = type_ if reverse else found
    return found
