"""How one declaration changed between two versions of a package, in words."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec import structs

from aug_lsp.base.wording import counted, with_article
from aug_lsp.rules.breaking.offer import Offer
from aug_lsp.semantics.names.symbols import FUNCTION_FORMS, Form, Symbol, is_private
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.signatures import Field, Key, Parameter, Signature
from aug_lsp.semantics.types.types import UNTYPED, VOID, Type, applied, variable

Change: TypeAlias = tuple[Key, str]
"""The present declaration or member that it is about, and what happened."""

_DEMANDS = (None, "borrow", "own")
"""How a parameter takes its argument. Each way asks more of the caller than the one before."""


class Comparison:
    """Compares declarations. A type is the same as long as its name is, whichever file declares it."""

    def __init__(self, old: Offer, new: Offer) -> None:
        self._old, self._new = old, new
        self._variables: dict[str, str] = {}
        self.met_unknown = False
        """Set when something could not be compared."""
        self.types_met: dict[Symbol, Symbol] = {}
        """The package's own types that the compared declarations mention, each with its present symbol."""

    def declaration(self, was: Symbol, now: Symbol) -> Iterator[Change]:
        if was.form is not now.form and now.form not in _equivalent_forms(was.form):
            yield Key(now), f"it was {with_article(was.form)} and is now {with_article(now.form)}"
            return
        before, after = self._old.lookup.function(was), self._new.lookup.function(now)
        if before and after:
            self._variables = {}
            yield from ((Key(now), change) for change in self._signature(before, after, is_exact=False))
        elif before or after:
            self.met_unknown = True
        yield from self.shape(was, now)

    def shape(self, was: Symbol, now: Symbol) -> Iterator[Change]:
        """Changes to a type's supertypes, options, fields and methods."""
        old, new = self._old.lookup, self._new.lookup
        before, after = old.entry(was).shape, new.entry(now).shape
        if before is None or after is None:
            return
        if len(before.variables) != len(after.variables):
            if old.function(was) is None:
                yield Key(now), _other_type_parameters(before.variables, after.variables)
            return
        old_type = applied(was.name, map(variable, before.variables), was)
        new_type = applied(now.name, map(variable, after.variables), now)
        parents = new.lineage(new_type)
        is_whole = all(new.shape_of(parent).complete for parent in parents)
        self.met_unknown |= not is_whole
        self._variables = outer = dict(zip(before.variables, after.variables, strict=True))
        nameable = (parent for parent in old.lineage(old_type)[1:] if self._old.can_name(parent.symbol))
        is_implemented = is_abstract(now) and self._old.can_name(was)
        for parent in self._absent(nameable, parents[1:]):
            yield Key(now), f"it no longer {'extends' if is_abstract(now) else 'implements'} `{parent}`"
        for option in self._absent(before.options, after.options):
            yield Key(now), f"`{option}` is no longer one of its options"
        kept = {str(self._carried(option)) for option in before.options}
        for option in after.options if "?" not in kept else ():
            if option.is_known and str(option) not in kept:
                yield Key(now), f"it has the new option `{option}`, which a `match` must handle"
        earlier, present = old.members(old_type), new.members(new_type)
        for name, member in earlier.items():
            self._variables = outer
            if is_private(name) or (name not in present and not is_whole):
                continue
            changes = self._member(name, member, present.get(name), is_implemented)
            yield from ((Key(now, name), change) for change in changes)
        if is_implemented and all(old.shape_of(parent).complete for parent in old.lineage(old_type)):
            for name, member in present.items():
                if _must_be_defined(member) and not _must_be_defined(earlier.get(name)):
                    yield Key(now, name), f"every class that implements it must now define `{name}`"

    def _member(
        self, name: str, was: Field | Signature, now: Field | Signature | None, is_exact: bool
    ) -> Iterator[str]:
        if isinstance(was, Signature) and isinstance(now, Signature):
            yield from (f"in `{name}`, {change}" for change in self._signature(was, now, is_exact))
        elif isinstance(was, Field) and isinstance(now, Field):
            if self._differs(was.type, now.type):
                yield f"its field `{name}` was `{was.type}` and is now `{now.type}`"
            if was.mutable and not now.mutable:
                yield f"its field `{name}` is no longer `mutable`"
        else:
            yield f"its {'field' if isinstance(was, Field) else 'method'} `{name}` was removed"

    def _signature(self, was: Signature, now: Signature, is_exact: bool) -> Iterator[str]:
        """With `is_exact`, users implement it as well as call it, so that it may not even become more lenient."""
        if not was.checked or not now.checked:
            self.met_unknown = True
            return
        if len(was.variables) != len(now.variables):
            yield _other_type_parameters(was.variables, now.variables)
            return
        self._variables = self._variables | dict(zip(was.variables, now.variables, strict=True))
        was, now = self._old.completed(was), self._new.completed(now)
        yield from self._parameters(was, now, is_exact)
        yield from self._result(was, now, is_exact)
        yield from self._errors(was.unless or (), now.unless or (), is_exact)

    def _parameters(self, was: Signature, now: Signature, is_exact: bool) -> Iterator[str]:
        before, after = ({item.label: item for item in each.parameters if not item.injected} for each in (was, now))
        gone = [label for label in before if label not in after]
        added = [label for label, item in after.items() if label not in before and (item.required or is_exact)]
        if len(gone) == len(added) == 1:
            yield f"the label `{gone[0]}` is now `{added[0]}`"
        else:
            yield from (f"the parameter `{label}` was removed" for label in gone)
            for label in added:
                yield f"it has the new {'required ' if after[label].required else ''}parameter `{label}`"
        for label in before:
            if label in after:
                yield from self._parameter(before[label], after[label], is_exact)
        resolved = {str(self._carried(item.type)) for item in was.parameters if item.injected}
        for item in now.parameters:
            if item.injected and item.type.is_known and resolved.isdisjoint({str(item.type), "?"}):
                yield f"it now resolves `{item.type}`, which the application must bind"

    def _parameter(self, was: Parameter, now: Parameter, is_exact: bool) -> Iterator[str]:
        if self._differs(was.type, now.type) and (is_exact or self._fits(self._carried(was.type), now.type) is False):
            yield f"`{now.label}` was `{was.type}` and is now `{now.type}`"
        elif now.required and not was.required:
            yield f"`{now.label}` is now required"
        if was.ownership not in _DEMANDS or now.ownership not in _DEMANDS or was.ownership == now.ownership:
            return
        if is_exact or _DEMANDS.index(now.ownership) > _DEMANDS.index(was.ownership):
            before, after = (f"`{way}`" if way else "only read" for way in (was.ownership, now.ownership))
            yield f"`{now.label}` was {before} and is now {after}"

    def _result(self, was: Signature, now: Signature, is_exact: bool) -> Iterator[str]:
        before, after = was.result or UNTYPED, now.result or UNTYPED
        if before == VOID and not is_exact:
            return
        # A narrower result breaks too, since callers' variables take their types from it. Never being null does not.
        if self._differs(before, after.with_optional(after.optional or (before.optional and not is_exact))):
            yield f"it returned `{before}` and now returns `{after}`"
        elif None not in (was.owned, now.owned) and was.owned != now.owned:
            yield f"its result is {'now' if now.owned else 'no longer'} `own`"

    def _errors(self, was: tuple[Type, ...], now: tuple[Type, ...], is_exact: bool) -> Iterator[str]:
        self.met_unknown |= UNTYPED in now
        handled = [self._carried(error) for error in was]
        for error in now:
            verdicts = {str(error) == str(other) or self._fits(error, other) for other in handled}
            if error.is_known and verdicts <= {False}:
                yield f"it can now raise `{error}`"
        for error in self._absent(was, now) if is_exact else ():
            yield f"it may no longer raise `{error}`"

    def _absent(self, earlier: Iterable[Type], present: Iterable[Type]) -> list[Type]:
        """The earlier types that are certainly not among the present ones."""
        shown = {str(type_) for type_ in present}
        if any("?" in text for text in shown):
            return []
        return [type_ for type_ in earlier if "?" not in str(type_) and str(self._carried(type_)) not in shown]

    def _differs(self, was: Type, now: Type) -> bool:
        before, after = str(self._carried(was)), str(now)
        if "?" in before + after:
            self.met_unknown = True
            return False
        if before == after:
            self._note_types(was)
        return before != after

    def _fits(self, actual: Type, wanted: Type) -> bool | None:
        verdict = False if actual.optional and not wanted.optional else self._new.lookup.fits(actual, wanted)
        self.met_unknown |= verdict is None
        return verdict

    def _carried(self, type_: Type) -> Type:
        """An earlier type as the present version would write it."""
        if type_.bounds is not None:
            return structs.replace(type_, name=self._variables.get(type_.name, type_.name))
        symbol = type_.symbol and (self._successor(type_.symbol) or type_.symbol)
        return structs.replace(type_, symbol=symbol, arguments=tuple(map(self._carried, type_.arguments)))

    def _successor(self, symbol: Symbol) -> Symbol | None:
        """What one of the package's own earlier declarations has become."""
        return (
            self._new.find(self._old.package.module_name(symbol.path), symbol.name) if self._old.owns(symbol) else None
        )

    def _note_types(self, type_: Type) -> None:
        if type_.symbol and (successor := self._successor(type_.symbol)):
            self.types_met[type_.symbol] = successor
        for argument in type_.arguments:
            self._note_types(argument)


def _equivalent_forms(form: Form) -> tuple[Form, ...]:
    """The other forms that a declaration may take without its users noticing."""
    return (Form.FUNCTION, Form.FORWARD) if form in FUNCTION_FORMS else ()


def _must_be_defined(member: Field | Signature | None) -> bool:
    return isinstance(member, Signature) and not member.has_body


def _other_type_parameters(was: tuple[str, ...], now: tuple[str, ...]) -> str:
    return f"it had {counted(len(was), 'type parameter')} and now has {len(now)}"
