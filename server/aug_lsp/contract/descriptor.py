"""Reads `native.abi.json`: every entry that can be understood, and every fault that the compiler would reject."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor_faults import descriptor_faults
from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.kinds import Kind, Ownership

_KINDS = {kind.value: kind for kind in Kind}
_OWNERSHIPS = {ownership.value: ownership for ownership in Ownership}
_SOUND = frozenset[str]()
_UNREADABLE_VIEW = View(Kind.I64, faulty=frozenset({"name", "kind"}))


class Descriptor(Struct, frozen=True):
    document: JsonDocument
    entries: Entries
    faults: tuple[Fault, ...]


def read_descriptor(source: Source) -> Descriptor:
    document = JsonDocument(source)
    faults = descriptor_faults(document)
    return Descriptor(document, _EntryReader(faults).entries(document.value), faults)


class _EntryReader:
    """Builds entries from a validated document. A value that no fault is about has the shape that the schema gives."""

    def __init__(self, faults: Iterable[Fault]) -> None:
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
        functions = tuple(self._function(*found) for found in self._identified(root, "functions"))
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
