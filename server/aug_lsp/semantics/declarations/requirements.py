"""The methods that interfaces require, and how a method differs from a requirement."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from aug_lsp.base.graphs import components
from aug_lsp.base.grouping import grouped
from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.declarations.literals import default_texts
from aug_lsp.semantics.names.symbols import Symbol, declared
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.signatures import Key, Parameter, Signature
from aug_lsp.semantics.types.types import Type, same_type, substitute, variable


class Method(Struct, frozen=True):
    """A method as one class or interface sees it."""

    key: Key
    signature: Signature
    bindings: dict[str, Type]
    """What the type parameters of the type that declares it stand for."""


class Difference(Struct, frozen=True):
    """The first way in which a method breaks a requirement. Both sides are worded to follow the method's name."""

    part: Literal["type-parameters", "parameters", "parameter", "returns", "unless", "uses", "changes"]
    here: str
    there: str
    index: int = 0
    """The position of a parameter."""
    wanted: Type | None = None
    """The required type of that parameter, or of the result."""
    spelling: str | None = None
    """That parameter or `returns` clause, as the method would have to write it."""
    source: Key | None = None
    """The function that a surplus use comes from."""


def is_interface(type_: Type) -> bool:
    return is_abstract(type_.symbol) if type_.symbol else type_.builtin in ("Error", "Data")


@query
def inheritance_cycles(snapshot: Snapshot, path: Path) -> tuple[tuple[Symbol, ...], ...]:
    """The groups of a file's interfaces that extend one another. A cycle through several files is an import cycle."""
    lookup = Lookup(snapshot, path)

    def parents(child: Symbol) -> list[Symbol]:
        found = (parent.symbol for parent in lookup.shape(child).parents)
        return [symbol for symbol in found if symbol and is_abstract(symbol) and lookup.is_home(symbol)]

    interfaces = filter(is_abstract, declared(snapshot, path).symbols())
    groups = components(interfaces, parents)
    return tuple(tuple(group) for group in groups if len(group) > 1 or group[0] in parents(group[0]))


def required_methods(lookup: Lookup, parents: Iterable[Type]) -> dict[str, list[Method]]:
    """What the interfaces require, by name. Within one of them, a redeclared method hides the one it inherits."""
    found: dict[str, list[Method]] = {}
    for parent in filter(is_interface, parents):
        offered = (method for owner in lookup.lineage(parent) for method in declared_methods(lookup, owner))
        for name, methods in grouped(offered, lambda method: method.signature.name).items():
            visible = _nearest_declarers(lookup, parent, name) if len(methods) > 1 else None
            found.setdefault(name, []).extend(m for m in methods if visible is None or m.key.symbol in visible)
    return found


def declared_methods(lookup: Lookup, owner: Type) -> Iterator[Method]:
    shape = lookup.shape_of(owner)
    bindings = shape.bindings(owner)
    return (Method(signature.key, signature, bindings) for signature in shape.methods.values() if signature.key)


def _nearest_declarers(lookup: Lookup, interface: Type, name: str) -> set[Symbol]:
    found, seen = set(), set()
    pending = [interface.symbol]
    while pending:
        symbol = pending.pop()
        if symbol is None or symbol in seen:
            continue
        seen.add(symbol)
        if name in lookup.shape(symbol).methods:
            found.add(symbol)
        else:
            pending += (parent.symbol for parent in lookup.shape(symbol).parents)
    return found


def difference(contracts: Contracts, method: Method, required: Method) -> Difference | None:
    """None if the method keeps the requirement, or if that cannot be known."""
    ours, theirs = method.signature, required.signature
    if not (ours.checked and theirs.checked):
        return None
    if len(ours.variables) != len(theirs.variables):
        return Difference("type-parameters", _variables(ours), _variables(theirs))
    # The two may name their own type parameters differently.
    shared = [variable(name, bounds) for name, bounds in zip(ours.variables, ours.constraints, strict=True)]
    method = Method(method.key, ours, method.bindings | dict(zip(ours.variables, shared, strict=True)))
    required = Method(required.key, theirs, required.bindings | dict(zip(theirs.variables, shared, strict=True)))
    steps = (_bound_differences, _parameter_differences, _result_differences, _effect_differences, _error_differences)
    return next((found for step in steps for found in step(contracts, method, required)), None)


def _bound_differences(_: Contracts, method: Method, required: Method) -> Iterator[Difference]:
    for name, *sides in zip(
        method.signature.variables, method.signature.constraints, required.signature.constraints, strict=True
    ):
        ours = [substitute(bound, method.bindings) for bound in sides[0]]
        theirs = [substitute(bound, required.bindings) for bound in sides[1]]
        if len(ours) != len(theirs) or False in map(same_type, ours, theirs):
            yield Difference("type-parameters", _bounds(name, ours), _bounds(name, theirs))


def _parameter_differences(contracts: Contracts, method: Method, required: Method) -> Iterator[Difference]:
    ours = method.signature.specialised(method.bindings).parameters
    theirs = required.signature.specialised(required.bindings).parameters
    labels, wanted_labels = [item.label for item in ours], [item.label for item in theirs]
    if len(ours) != len(theirs) or (labels != wanted_labels and sorted(labels) == sorted(wanted_labels)):
        yield Difference("parameters", _parameters(ours), _parameters(theirs))
        return
    for index, (own, wanted) in enumerate(zip(ours, theirs, strict=True)):
        default, wanted_default = _default(contracts, method, own), _default(contracts, required, wanted)
        is_same = (own.label, own.ownership, own.injected) == (wanted.label, wanted.ownership, wanted.injected)
        has_same_default = default == wanted_default or "" in (default, wanted_default)
        if not (is_same and has_same_default) or same_type(own.type, wanted.type) is False:
            here, there = _parameter(own, default), _parameter(wanted, wanted_default)
            spelling = None if wanted_default == "" or "\\" in there else there
            yield Difference("parameter", f"takes `{here}`", f"takes `{there}`", index, wanted.type, spelling)


def _default(contracts: Contracts, method: Method, parameter: Parameter) -> str | None:
    return default_texts(contracts.snapshot, method.key.symbol).get((method.signature.name, parameter.label))


def _result_differences(contracts: Contracts, method: Method, required: Method) -> Iterator[Difference]:
    ours = substitute(contracts.result(method.signature), method.bindings)
    theirs = substitute(contracts.result(required.signature), required.bindings)
    owned = method.signature.owned, required.signature.owned
    if same_type(ours, theirs) is False or (set(owned) == {True, False} and ours.is_known and theirs.is_known):
        clause = f"returns {'own ' if owned[1] else ''}{theirs}"
        yield Difference("returns", _result(ours, owned[0]), _result(theirs, owned[1]), wanted=theirs, spelling=clause)


def _effect_differences(contracts: Contracts, method: Method, required: Method) -> Iterator[Difference]:
    ours, theirs = contracts.effects(method.signature), contracts.effects(required.signature)
    allowed = structs.replace(theirs, uses={use.specialised(required.bindings): by for use, by in theirs.uses.items()})
    for use, source in ours.uses.items():
        if allowed.allows_use(use := use.specialised(method.bindings)) is False:
            there = f"uses {_listed(sorted(map(str, allowed.uses)))}" if allowed.uses else "has no `uses`"
            yield Difference("uses", f"uses `{use}`", there, source=source)
    for path in sorted(ours.changes) if theirs.complete else ():
        if not theirs.allows_change(path):
            there = f"changes only {_listed(sorted(theirs.changes))}" if theirs.changes else "has no `changes`"
            yield Difference("changes", f"changes `{path}`", there)


def _error_differences(contracts: Contracts, method: Method, required: Method) -> Iterator[Difference]:
    allowed = [substitute(error, required.bindings) for error in contracts.errors(required.signature)]
    for error in (substitute(error, method.bindings) for error in contracts.errors(method.signature)):
        if contracts.lookup.is_error(error) and all(contracts.lookup.fits(error, each) is False for each in allowed):
            there = f"allows only {_listed(allowed)}" if allowed else "allows no errors"
            yield Difference("unless", f"can throw `{error}`", there)


def _listed(items: Iterable[object]) -> str:
    return f"`{' and '.join(map(str, items))}`"


def _variables(signature: Signature) -> str:
    return f"declares `<{', '.join(signature.variables)}>`" if signature.variables else "has no type parameters"


def _bounds(name: str, bounds: list[Type]) -> str:
    return f"bounds `{name}` by {_listed(bounds)}" if bounds else f"gives `{name}` no bound"


def _parameters(parameters: tuple[Parameter, ...]) -> str:
    return f"takes `({', '.join(map(str, parameters))})`" if parameters else "takes no parameters"


def _parameter(parameter: Parameter, default: str | None) -> str:
    return f"{parameter} = {default}" if default else str(parameter)


def _result(type_: Type, owned: bool | None) -> str:
    return "returns nothing" if type_.builtin == "void" else f"returns `{'own ' if owned else ''}{type_}`"
