"""Who calls a function, and what it calls. Below an extern comes its C symbol, and below a resource its release."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Location
from aug_lsp.ide.hover.inferred_facts import symbols_behind
from aug_lsp.ide.names.in_source import item_resolver
from aug_lsp.ide.names.occurrences import found_everywhere
from aug_lsp.ide.names.targets import CSymbol, Member, Occurrence, Role, Target, home_of, node_of
from aug_lsp.ide.navigation import declarations_of, native_places, target_at
from aug_lsp.ide.outline import KIND_OF_FORM
from aug_lsp.ide.results import ItemKind
from aug_lsp.project.packages import Package, module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Form, Symbol, form_of
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import item_index

_ARGUMENTS_AHEAD = re.compile(rb"\s*[(<]")


class CallItem(Struct, frozen=True):
    name: str
    kind: ItemKind
    detail: str
    location: Location
    name_location: Location
    target: Symbol | Member | CSymbol | None
    """None for code that nothing can call: a suite of tests, or a file's statements."""


Calls = dict[CallItem, list[Location]]
"""The other end of some calls, with their places in the caller."""


def callable_at(snapshot: Snapshot, path: Path, offset: int) -> CallItem | None:
    return next((_item(snapshot, target) for target in target_at(snapshot, path, offset)), None)


def caller_at(snapshot: Snapshot, path: Path, offset: int) -> CallItem | None:
    """The function, method, class, suite or top-level code around an offset. None in a comment between them."""
    parsed = module(snapshot, path)
    index = item_index(parsed, offset)
    if index < 0 or offset >= (node := parsed.items[index]).end:
        return None
    if isinstance(node, nodes.Declaration):
        owner = Symbol(path, node.name.text, form_of(node))
        methods = node.methods if isinstance(node, nodes.Class | nodes.Interface) else ()
        inner = (Member(owner, method.name.text) for method in methods if method.start <= offset < method.end)
        return _item(snapshot, next(inner, None) or owner)
    if isinstance(node, nodes.TestSuite):
        whole, title = Location(path, node.start, node.end), Location(path, node.start, node.subject.end)
        return CallItem(f"test {node.subject.name.text}", ItemKind.TEST, path.name, whole, title, None)
    if not isinstance(node, nodes.Statement):
        return None
    statements = [item for item in parsed.items if isinstance(item, nodes.Statement)]
    whole = Location(path, statements[0].start, statements[-1].end)
    return CallItem(path.name, ItemKind.MODULE, "", whole, Location(path, whole.start, whole.start), None)


def incoming_calls(snapshot: Snapshot, callee: CallItem, others: Iterable[Package] = ()) -> Calls:
    """`others` are more projects that may call it."""
    if callee.target is None:
        return {}
    if isinstance(callee.target, CSymbol):
        declared = (_item(snapshot, symbol) for symbol in declarations_of(snapshot, callee.target, releases=True))
        return {item: [item.name_location] for item in declared if item}
    calls: Calls = {}
    for found in found_everywhere(snapshot, callee.target, [package_of(snapshot, callee.location.path), *others]):
        is_call = found.resolver and _is_call(found.resolver.parsed, found.occurrence)
        if is_call and (caller := caller_at(snapshot, found.path, found.occurrence.start)):
            calls.setdefault(caller, []).append(found.location)
    return calls


def outgoing_calls(snapshot: Snapshot, caller: CallItem) -> Calls:
    if isinstance(caller.target, CSymbol):
        return {}
    if isinstance(caller.target, Symbol) and caller.target.form in (Form.EXTERN, Form.RESOURCE):
        in_c = (_item(snapshot, symbol) for symbol in symbols_behind(snapshot, caller.target))
        return {item: [caller.name_location] for item in in_c if item}
    path = caller.location.path
    parsed = module(snapshot, path)
    calls: Calls = {}
    for name in item_resolver(snapshot, parsed, item_index(parsed, caller.name_location.start)).occurrences:
        callee = _item(snapshot, name.target) if _is_call(parsed, name) else None
        if callee and (caller.target is None or caller_at(snapshot, path, name.start) == caller):
            calls.setdefault(callee, []).append(Location(path, name.start, name.end))
    return calls


def _is_call(parsed: nodes.Module, name: Occurrence) -> bool:
    if name.role is Role.MEMBER:
        return _ARGUMENTS_AHEAD.match(parsed.source.data, name.end) is not None
    return name.role in (Role.CALLEE, Role.TAG)


def _item(snapshot: Snapshot, target: Target | None) -> CallItem | None:
    if isinstance(target, CSymbol):
        places = native_places(snapshot, target)
        return next(
            (CallItem(target.name, ItemKind.FUNCTION, f"C, {at.path.name}", at, at, target) for at in places), None
        )
    if not isinstance(target, Symbol | Member):
        return None
    node, path = node_of(snapshot, target), home_of(target)
    if not isinstance(node, nodes.Function | nodes.Extern | nodes.Forward | nodes.Class | nodes.Resource):
        return None
    if isinstance(target, Member):
        name, kind = f"{target.owner.name}.{target.name}", ItemKind.METHOD
    else:
        name, kind = target.name, KIND_OF_FORM[target.form]
    detail = f"extern C, {path.name}" if isinstance(node, nodes.Extern | nodes.Resource) else path.name
    whole, named_at = Location(path, node.start, node.end), Location(path, node.name.start, node.name.end)
    return CallItem(name, kind, detail, whole, named_at, target)
