"""The symbols of one file, and those of a workspace."""

import heapq
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.base.text import Location, Source
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.entries import FunctionEntry, Pointer, ResourceEntry
from aug_lsp.ide.hover.declarations import header
from aug_lsp.ide.results import ItemKind, OutlineItem, WorkspaceSymbol
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import descriptor, descriptor_file
from aug_lsp.project.packages import Package, module, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Form, declarations, form_of
from aug_lsp.semantics.types.definitions import members_in
from aug_lsp.syntax import nodes

MAX_WORKSPACE_SYMBOLS = 200
KIND_OF_FORM = {
    Form.FUNCTION: ItemKind.FUNCTION,
    Form.EXTERN: ItemKind.FUNCTION,
    Form.FORWARD: ItemKind.FUNCTION,
    Form.RESOURCE: ItemKind.STRUCT,
    Form.CLASS: ItemKind.CLASS,
    Form.RECORD: ItemKind.STRUCT,
    Form.INTERCEPTOR: ItemKind.CLASS,
    Form.INTERFACE: ItemKind.INTERFACE,
    Form.CAPABILITY: ItemKind.INTERFACE,
    Form.CHOICE: ItemKind.ENUM,
    Form.COMPOSITION: ItemKind.MODULE,
}

_Candidate = tuple[str, ItemKind, str, Location | tuple[Descriptor, Pointer]]
"""A name, kind, container and place. A place in a descriptor is slow to find, so it stays a pointer until needed."""


def document_symbols(snapshot: Snapshot, path: Path) -> list[OutlineItem]:
    if path.suffix == ".aug":
        parsed = module(snapshot, path)
        return [found for item in parsed.items if (found := _outline(parsed.source, item))]
    described = descriptor_file(snapshot, path) if path.name == DESCRIPTOR else None
    if described is None:
        return []
    locate = described.document.locate
    return [
        OutlineItem(entry.identity, kind, symbol, locate(entry.pointer), locate((*entry.pointer, "name")))
        for entry, kind, _, symbol in _entries_of(described)
    ]


def workspace_symbols(snapshot: Snapshot, packages: Iterable[Package], query: str) -> list[WorkspaceSymbol]:
    """Declarations, methods and C symbols that hold the query's letters in order, the closest first."""
    wanted = query.strip().lower()
    pattern = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in wanted))

    def distance(candidate: _Candidate) -> tuple[bool, bool, int, str]:
        name = candidate[0].lower()
        return not name.lstrip("_").startswith(wanted), wanted not in name, len(name), name

    matching = (
        item for package in packages for item in _candidates(snapshot, package) if pattern.match(item[0].lower())
    )
    return [
        WorkspaceSymbol(name, kind, container, at if isinstance(at, Location) else at[0].document.locate(at[1]))
        for name, kind, container, at in heapq.nsmallest(MAX_WORKSPACE_SYMBOLS, matching, key=distance)
    ]


def _candidates(snapshot: Snapshot, package: Package) -> Iterator[_Candidate]:
    for path in source_tree(snapshot, package).modules:
        container = package.module_name(path)
        for name, node in declarations(snapshot, path).items():
            yield name, KIND_OF_FORM[form_of(node)], container, Location(path, node.name.start, node.name.end)
            for method in node.methods if isinstance(node, nodes.Class | nodes.Interface) else ():
                yield method.name.text, ItemKind.METHOD, name, Location(path, method.name.start, method.name.end)
    if package.kind != "loose" and (described := descriptor(snapshot, package.root)):
        for entry, _, key, symbol in _entries_of(described):
            if key not in entry.faulty:
                yield symbol, ItemKind.FUNCTION, entry.identity, (described, (*entry.pointer, key))


def _entries_of(described: Descriptor) -> Iterator[tuple[ResourceEntry | FunctionEntry, ItemKind, str, str]]:
    """Each entry with its icon, the key that holds its C symbol, and that symbol."""
    yield from ((entry, ItemKind.STRUCT, "release", entry.release) for entry in described.entries.resources)
    yield from ((entry, ItemKind.FUNCTION, "symbol", entry.symbol) for entry in described.entries.functions)


def _outline(source: Source, node: nodes.Node) -> OutlineItem | None:
    def item(name: nodes.Name, kind: ItemKind, inner: Iterable[nodes.Node] = (), title: str = "") -> OutlineItem:
        detail = "" if kind is ItemKind.TEST else _detail(source, node)
        children = tuple(filter(None, (_outline(source, child) for child in inner)))
        return OutlineItem(title or name.text, kind, detail, source.locate(node), source.locate(name), children)

    match node:
        case nodes.TestSuite():
            return item(node.subject.name, ItemKind.TEST, node.groups, f"test {node.subject.name.text}")
        case nodes.TestGroup():
            return item(node.title, ItemKind.TEST, node.cases, f"when {node.title.text}")
        case nodes.TestCase():
            return item(node.title, ItemKind.TEST, title=f"it {node.title.text}")
        case nodes.Parameter():
            return item(node.storage or node.name, ItemKind.FIELD)
        case nodes.Field():
            return item(node.name, ItemKind.FIELD)
        case nodes.Class() | nodes.Interface():
            holder = item(node.name, KIND_OF_FORM[form_of(node)], members_in(node).values())
            return structs.replace(holder, children=tuple(map(_as_member, holder.children)))
    return item(node.name, KIND_OF_FORM[form_of(node)]) if isinstance(node, nodes.Declaration) else None


def _as_member(child: OutlineItem) -> OutlineItem:
    return structs.replace(child, kind=ItemKind.METHOD) if child.kind is ItemKind.FUNCTION else child


def _detail(source: Source, node: nodes.Node) -> str:
    if isinstance(node, nodes.Function | nodes.Extern):
        return "extern C " * isinstance(node, nodes.Extern) + header(source, node.signature)
    if isinstance(node, nodes.Parameter | nodes.Field):
        return header(source, node.type)
    return form_of(node).value if isinstance(node, nodes.Declaration) else ""
