"""How a declaration differs from its entry. A part of the entry that is itself faulty is not compared."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.contract.entries import FunctionEntry, View
from aug_lsp.contract.kinds import FORMS, MODIFIER_OF_OWNERSHIP, OWNERSHIP_OF_MODIFIER, Kind, Ownership
from aug_lsp.semantics.names.symbols import Form, Names, Symbol, Unknown
from aug_lsp.syntax import nodes

MeaningOf: TypeAlias = Callable[[str], Symbol | Literal[Unknown.UNKNOWN] | None]
"""Resolves a descriptor's `module.Name` to its declaration."""
_ABOUT_THE_TYPE = frozenset({"kind", "resource"})


class Pair(Struct, frozen=True):
    """A parameter and the index of its view."""

    parameter: nodes.Parameter
    index: int


class MissingParameters(Struct, frozen=True):
    """The entry's parameters at `indices` are not declared."""

    indices: tuple[int, ...]
    pairs: tuple[Pair, ...]


class ExtraParameters(Struct, frozen=True):
    """These declared parameters are not in the entry."""

    parameters: tuple[nodes.Parameter, ...]
    pairs: tuple[Pair, ...]


class WrongOrder(Struct, frozen=True):
    pairs: tuple[Pair, ...]


class WrongLabel(Pair, frozen=True):
    """The parameter has another name than its view."""


class WrongParameterType(Pair, frozen=True):
    """The parameter's type is not that of its view's kind or resource."""


class WrongParameterOwnership(Pair, frozen=True):
    """The parameter's `own` or `borrow` does not match its view's `ownership`."""


class WrongResultType(Struct, frozen=True):
    """The `returns` type is not that of the entry's result."""


class WrongResultOwnership(Struct, frozen=True):
    """A resource is returned without `own`, or something else with it."""


class WrongUnless(Struct, frozen=True):
    """The `unless` clause does not name exactly the entry's `error`."""


class WrongEffects(Struct, frozen=True):
    clause: Literal["uses", "changes"]


class ForbiddenPart(Struct, frozen=True):
    """Something that no entry can describe."""

    node: nodes.Node
    """A type parameter, an annotation or the keyword `resolve`."""


Difference: TypeAlias = (
    MissingParameters | ExtraParameters | WrongOrder | WrongLabel | WrongParameterType | WrongParameterOwnership
    | WrongResultType | WrongResultOwnership | WrongUnless | WrongEffects | ForbiddenPart
)  # fmt: skip


def compare(node: nodes.Extern, entry: FunctionEntry, names: Names, meaning_of: MeaningOf) -> tuple[Difference, ...]:
    signature = node.signature
    found: list[Difference] = []
    found += map(ForbiddenPart, (*node.annotations, *signature.type_parameters[:1]))
    for parameter in signature.parameters.items:
        if parameter.resolve:
            found.append(ForbiddenPart(parameter.resolve))
    if "params" not in entry.faulty:
        found += _compare_parameters(signature.parameters.items, entry.params, names, meaning_of)
    if "result" not in entry.faulty:
        found += _compare_result(signature.returns, entry.result, names, meaning_of)
    if not entry.faulty & {"error", "status"} and _unless_differs(signature.unless, entry.error, names, meaning_of):
        found.append(WrongUnless())
    if not (signature.uses or signature.changes or entry.uses or entry.changes):
        return tuple(found)
    if "uses" not in entry.faulty and sorted(effect_texts(signature.uses)) != sorted(entry.uses):
        found.append(WrongEffects("uses"))
    if "changes" not in entry.faulty and _changes_differ(signature.changes, entry, found):
        found.append(WrongEffects("changes"))
    return tuple(found)


def august_type(view: View) -> str:
    """The type that a declaration must have for this view."""
    return FORMS[view.kind].august or (view.resource or "").rpartition(".")[2]


def modifier(view: View) -> str | None:
    """The word that a declaration must put before this parameter's type."""
    return MODIFIER_OF_OWNERSHIP[view.ownership] if view.ownership and view.kind is Kind.RESOURCE else None


def written_ownership(parameter: nodes.Parameter) -> Ownership:
    """What an entry would have to say of this parameter, were it a resource."""
    return OWNERSHIP_OF_MODIFIER[parameter.ownership.text if parameter.ownership else None]


def spelling(type_name: nodes.TypeName) -> str:
    """A type without what the compiler ignores when it compares one with a kind: `optional` and `immutable`."""
    if not type_name.arguments:
        return type_name.name.text
    return f"{type_name.name.text}<{', '.join(map(spelling, type_name.arguments))}>"


def effect_texts(clause: nodes.Effects | None) -> list[str]:
    return [path.text for path in clause.paths] if clause else []


def _compare_parameters(
    parameters: tuple[nodes.Parameter, ...], views: tuple[View, ...], names: Names, meaning_of: MeaningOf
) -> Iterator[Difference]:
    pairs: Iterable[tuple[int, nodes.Parameter]] = enumerate(parameters)
    if [parameter.name.text for parameter in parameters] != [view.name for view in views]:
        aligned = _align(parameters, views)
        yield from _compare_lists(parameters, len(views), tuple(aligned))
        pairs = ((pair.index, pair.parameter) for pair in aligned)
    for index, parameter in pairs:
        view = views[index]
        if parameter.name.text != view.name and "name" not in view.faulty:
            yield WrongLabel(parameter, index)
        if view.faulty & _ABOUT_THE_TYPE:
            continue
        written = parameter.ownership.text if parameter.ownership else None
        if _type_differs(parameter.type, view, names, meaning_of):
            yield WrongParameterType(parameter, index)
            if not _names_a_resource(parameter.type, view, names):
                continue
        if written != modifier(view) and "ownership" not in view.faulty:
            yield WrongParameterOwnership(parameter, index)


def _compare_lists(
    parameters: tuple[nodes.Parameter, ...], views: int, pairs: tuple[Pair, ...]
) -> Iterator[Difference]:
    indices, paired = [pair.index for pair in pairs], {pair.parameter for pair in pairs}
    if len(pairs) < views:
        yield MissingParameters(tuple(sorted(set(range(views)).difference(indices))), pairs)
    if extra := tuple(item for item in parameters if item not in paired and not item.resolve):
        yield ExtraParameters(extra, pairs)
    if indices != sorted(indices):
        yield WrongOrder(pairs)


def _align(parameters: tuple[nodes.Parameter, ...], views: tuple[View, ...]) -> list[Pair]:
    """Pair by label, then by type, then by position, so that one slip does not shift every later parameter."""
    chosen: dict[nodes.Parameter, int] = {}

    def pair_equal(of_parameter: Callable[[nodes.Parameter], str], of_view: Callable[[View], str]) -> None:
        taken = set(chosen.values())
        waiting: dict[str, list[int]] = {}
        for index in reversed(range(len(views))):
            if index not in taken:
                waiting.setdefault(of_view(views[index]), []).append(index)
        for parameter in parameters:
            if parameter not in chosen and waiting.get(of_parameter(parameter)):
                chosen[parameter] = waiting[of_parameter(parameter)].pop()

    pair_equal(lambda parameter: parameter.name.text, lambda view: view.name)
    if len(parameters) != len(views):
        pair_equal(lambda parameter: spelling(parameter.type), august_type)
    pair_equal(lambda _: "", lambda _: "")
    return [Pair(parameter, chosen[parameter]) for parameter in parameters if parameter in chosen]


def _compare_result(
    returns: nodes.Returns | None, view: View, names: Names, meaning_of: MeaningOf
) -> Iterator[Difference]:
    if view.faulty & _ABOUT_THE_TYPE:
        return
    if _type_differs(returns.type, view, names, meaning_of) if returns else view.kind is not Kind.VOID:
        yield WrongResultType()
        if returns is None or not _names_a_resource(returns.type, view, names):
            return
    if returns and (returns.own is not None) != (view.kind is Kind.RESOURCE):
        yield WrongResultOwnership()


def _type_differs(written: nodes.TypeName, view: View, names: Names, meaning_of: MeaningOf) -> bool:
    if written.optional or spelling(written) != august_type(view):
        return True
    return view.resource is not None and _is_another(names.get(written.name.text), meaning_of(view.resource))


def _names_a_resource(written: nodes.TypeName, view: View, names: Names) -> bool:
    """Whether both sides are resources. Only then is ownership compared although the types differ."""
    symbol = names.get(written.name.text)
    return view.kind is Kind.RESOURCE and isinstance(symbol, Symbol) and symbol.form is Form.RESOURCE


def _unless_differs(unless: nodes.Unless | None, error: str | None, names: Names, meaning_of: MeaningOf) -> bool:
    if unless is None or error is None:
        return (unless is None) != (error is None)
    if len(unless.types) != 1:
        return True
    # An `error` that names no class is one fault of the descriptor, not one of each declaration.
    wanted = meaning_of(error)
    if not isinstance(wanted, Symbol):
        return False
    written = unless.types[0]
    return written.optional or written.name.text != wanted.name or _is_another(names.get(wanted.name), wanted)


def _changes_differ(clause: nodes.Effects | None, entry: FunctionEntry, found: list[Difference]) -> bool:
    """Whether the `changes` clauses differ. A name that only follows a wrong label is not reported again."""
    relabelled = {item.parameter.name.text: entry.params[item.index].name for item in found if type(item) is WrongLabel}
    written = effect_texts(clause)
    as_described = [
        relabelled.get(first, first) + dot + rest for first, dot, rest in (t.partition(".") for t in written)
    ]
    return sorted(entry.changes) not in (sorted(written), sorted(as_described))


def _is_another(written: Symbol | Unknown | None, wanted: Symbol | Unknown | None) -> bool:
    return isinstance(written, Symbol) and isinstance(wanted, Symbol) and written != wanted
