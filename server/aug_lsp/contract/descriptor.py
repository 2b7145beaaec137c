"""Reads `native.abi.json`: every entry that can be understood, and every fault that the compiler would reject."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor_decoder import Function, Resource, Root
from aug_lsp.contract.descriptor_faults import descriptor_faults
from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.contract.json.decoding import decoded
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.json.violations import Violation, violations
from aug_lsp.contract.kinds import Kind, Ownership

_KINDS = {kind.value: kind for kind in Kind}
_OWNERSHIPS = {ownership.value: ownership for ownership in Ownership}
_SOUND = frozenset[str]()
_UNREADABLE_VIEW = View(Kind.I64, faulty=frozenset({"name", "kind"}))


class _Item(Struct, frozen=True, gc=False):
    """What an item of `functions` shows on its own. It holds for as long as the item's text stays the same."""

    value: Any
    violations: list[Violation]
    entry: FunctionEntry | None = None
    """None unless the item is valid and does not contradict itself."""
    resources: frozenset[str | None] = frozenset()
    """The `resource` of each of its views."""


class Descriptor(Struct, frozen=True):
    document: JsonDocument
    entries: Entries
    faults: tuple[Fault, ...]
    items: Mapping[int, _Item]
    """For the next reading: the items of `functions`, by the `id` of their values."""


def read_descriptor(source: Source, earlier: Descriptor | None = None) -> Descriptor:
    """Given an `earlier` reading of the file, reads only the entries whose text has changed, to the same result."""
    document = JsonDocument(source, earlier.document if earlier else None)
    known = earlier.items if earlier else {}
    if not document.has_value:
        return Descriptor(document, Entries(complete=False), descriptor_faults(document, [], ()), known)
    broken = [] if decoded(document.value, Root) else violations("descriptor", document.value)
    resources: set[str | None] = {None}
    for index, value in _listed(document, "resources"):
        if resource := decoded(value, Resource):
            resources.add(f"{resource.module}.{resource.name}")
        else:
            broken += (each.inside(("resources", index)) for each in violations("descriptor", value, "resource"))
    items: dict[int, _Item] = {}
    sound: dict[int, FunctionEntry] = {}
    for index, value in _listed(document, "functions"):
        item = known.get(id(value)) or _read_item(index, value)
        if item.entry is not None and item.entry.index != index:
            item = structs.replace(item, entry=structs.replace(item.entry, index=index))
        items[id(value)] = item
        if item.entry is not None and item.resources <= resources:
            sound[index] = item.entry
        else:
            broken += (each.inside(("functions", index)) for each in item.violations)
    faults = descriptor_faults(document, broken, sound)
    return Descriptor(document, _EntryReader(faults, sound).entries(document.value), faults, items)


def _listed(document: JsonDocument, key: str) -> Iterable[tuple[int, Any]]:
    items = document.get((key,))
    return enumerate(items if isinstance(items, list) else ())


def _read_item(index: int, value: Any) -> _Item:
    function = decoded(value, Function)
    if function is None:
        return _Item(value, violations("descriptor", value, "function"))
    entry = function.entry(index)
    labels, resources = set(), set()
    for view in (*entry.params, entry.result):
        if view.name in labels or (
            view.minimum is not None and view.maximum is not None and view.minimum > view.maximum
        ):
            return _Item(value, [])
        labels.add(view.name)
        resources.add(view.resource)
    return _Item(value, [], entry, frozenset(resources))


class _EntryReader:
    """Adds what can be understood of the faulty entries to the sound ones.

    A value that no fault is about has the shape that the schema gives.
    """

    def __init__(self, faults: Iterable[Fault], sound: Mapping[int, FunctionEntry]) -> None:
        self._sound = sound
        self._complete = True
        self._resources: set[str] = set()
        self._faulty: dict[Pointer, frozenset[str]] = defaultdict(frozenset)
        for pointer in (pointer for fault in faults for pointer in fault.about):
            # A bad item of `uses` or `changes` marks the whole list faulty; a bad parameter marks only its own view.
            if pointer[-2:-1] in (("uses",), ("changes",)):
                pointer = pointer[:-1]
            if pointer and isinstance(key := pointer[-1], str):
                self._faulty[pointer[:-1]] |= {key}

    def entries(self, root: Any) -> Entries:
        if not isinstance(root, dict):
            return Entries(complete=False)
        resources = tuple(
            ResourceEntry(index, item["module"], item["name"], item.get("release", ""), faulty)
            for index, item, faulty in self._identified(root, "resources")
        )
        self._resources = {resource.identity for resource in resources}
        found = self._identified(root, "functions")
        functions = tuple(
            self._sound.get(index) or self._function(index, item, faulty) for index, item, faulty in found
        )
        return Entries(resources, functions, self._complete)

    def _identified(self, root: dict[str, Any], key: str) -> Iterator[tuple[int, dict[str, Any], frozenset[str]]]:
        items = root.get(key)
        if not isinstance(items, list):
            self._complete = False
            return
        seen = set()
        for index, item in enumerate(items):
            item, faulty = self._sound_part(item if isinstance(item, dict) else {}, (key, index))
            # A repeated entry is most likely a copy that was meant for some other declaration.
            if "module" not in item or "name" not in item or (item["module"], item["name"]) in seen:
                self._complete = False
            else:
                seen.add((item["module"], item["name"]))
                yield index, item, faulty

    def _function(self, index: int, item: dict[str, Any], faulty: frozenset[str]) -> FunctionEntry:
        params = enumerate(item.get("params", ()))
        return FunctionEntry(
            index,
            item["module"],
            item["name"],
            item.get("symbol", ""),
            tuple([self._view(param, ("functions", index, "params", position)) for position, param in params]),
            self._view(item.get("result"), ("functions", index, "result")),
            item.get("status", "i32"),
            item.get("error"),
            tuple(item.get("uses", ())),
            tuple(item.get("changes", ())),
            item.get("workerSafe", False),
            faulty,
        )

    def _view(self, item: Any, pointer: Pointer) -> View:
        if not isinstance(item, dict):
            return _UNREADABLE_VIEW
        item, faulty = self._sound_part(item, pointer)
        if "kind" not in item:
            # Without a kind, nothing has checked whether the other keys belong here.
            return View(Kind.I64, item.get("name", ""), faulty=faulty)
        if "resource" in item and item["resource"] not in self._resources:
            # If the resource's own entry is broken, the fault is there, but this reference is unusable too.
            faulty |= {"resource"}
        return View(
            _KINDS[item["kind"]],
            item.get("name", ""),
            item.get("resource"),
            _OWNERSHIPS.get(item.get("ownership", "")),
            item.get("release"),
            item.get("releaseLength", False),
            item.get("minimum"),
            item.get("maximum"),
            faulty,
        )

    def _sound_part(self, item: dict[str, Any], pointer: Pointer) -> tuple[dict[str, Any], frozenset[str]]:
        faulty = self._faulty.get(pointer, _SOUND)
        return ({key: value for key, value in item.items() if key not in faulty} if faulty else item), faulty
