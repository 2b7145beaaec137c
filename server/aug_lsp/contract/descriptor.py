"""Reads `native.abi.json`: every entry that can be understood, and every fault that the compiler would reject."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs
from msgspec.json import encode

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor_decoder import Parameter, Root, decode_function, decode_resource
from aug_lsp.contract.descriptor_faults import descriptor_faults
from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry, View
from aug_lsp.contract.json.decoding import decoded
from aug_lsp.contract.json.document import JsonDocument, value_at
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.json.parser import parse
from aug_lsp.contract.json.violations import Violation, item_violations, violations
from aug_lsp.contract.kinds import Kind, Ownership

_KINDS = {kind.value: kind for kind in Kind}
_OWNERSHIPS = {ownership.value: ownership for ownership in Ownership}
_SOUND = frozenset[str]()
_UNREADABLE_VIEW = View(Kind.I64, faulty=frozenset({"name", "kind"}))


class _Item(Struct, frozen=True, gc=False):
    """What the text of one entry shows on its own."""

    entry: Any = None
    """Its `ResourceEntry` or `FunctionEntry`, if the decoder read it and it does not contradict itself."""
    needs: frozenset[str] = _SOUND
    """The resources that it names."""
    violations: tuple[Violation, ...] = ()


class Descriptor(Struct, frozen=True):
    document: JsonDocument
    entries: Entries
    faults: tuple[Fault, ...]
    items: Mapping[str, Mapping[bytes, _Item]]
    """For the next reading: the items of `resources` and of `functions`, by their text."""


def read_descriptor(source: Source, earlier: Descriptor | None = None) -> Descriptor:
    """Given an `earlier` reading of the file, reads only the entries whose text has changed, to the same result."""
    document = JsonDocument(source, earlier.document if earlier else None)
    known = earlier.items if earlier else {}
    if document.pieces is None and not document.has_value:
        return Descriptor(document, Entries(complete=False), descriptor_faults(document, [], ()), known)
    reader = _ItemReader(document, known)
    resources = reader.sound_entries("resources", set())
    functions = reader.sound_entries("functions", {entry.identity for entry in resources.values()})
    has_valid_root = decoded(reader.root, Root) is not None
    if document.pieces and has_valid_root and reader.is_all_sound:
        # The usual case needs neither the document's value nor a position.
        entries = Entries(tuple(resources.values()), tuple(functions.values()))
        return Descriptor(document, entries, (), reader.items)
    broken = reader.violations if has_valid_root else violations("descriptor", document.value) + reader.violations
    faults = descriptor_faults(document, broken, functions)
    return Descriptor(document, _EntryReader(faults, functions).entries(document.value), faults, reader.items)


class _ItemReader:
    def __init__(self, document: JsonDocument, known: Mapping[str, Mapping[bytes, _Item]]) -> None:
        self.root = document.pieces.skeleton if document.pieces else document.value
        self.items: dict[str, dict[bytes, _Item]] = {}
        self.violations: list[Violation] = []
        self.is_all_sound = True
        """Whether every entry so far is sound and listed once."""
        self._has_texts = document.pieces is not None
        self._known = known

    def sound_entries(self, key: str, resources: set[str]) -> dict[int, Any]:
        """The entries of one list that have no fault of their own and name only these resources, by index."""
        listed = value_at(self.root, (key,))
        texts = [] if not isinstance(listed, list) else listed if self._has_texts else list(map(encode, listed))
        known, sound = self._known.get(key, {}), {}
        self.items[key] = items = {}
        for index, text in enumerate(texts):
            item = known.get(text) or _read_item(key, index, text)
            if item.entry is not None and item.entry.index != index:
                item = _Item(structs.replace(item.entry, index=index), item.needs)
            items[text] = item
            if item.entry is not None and item.needs <= resources:
                sound[index] = item.entry
            else:
                self.violations += (violation.inside((key, index)) for violation in item.violations)
        self.is_all_sound &= len({(entry.module, entry.name) for entry in sound.values()}) == len(texts)
        return sound


def _read_item(key: str, index: int, text: bytes) -> _Item:
    decode = decode_function if key == "functions" else decode_resource
    entry = decode(text, index)
    if entry is None:
        value = parse(Source(Path(), text)).value
        if decode(encode(value), index) is not None:
            return _Item()
        of_params = item_violations("descriptor", value, ("params",), Parameter) if key == "functions" else ()
        return _Item(violations=(*violations("descriptor", value, key.removesuffix("s")), *of_params))
    if isinstance(entry, ResourceEntry):
        return _Item(entry)
    labels, needs = set(), set()
    for view in (*entry.params, entry.result):
        is_crossed = view.minimum is not None and view.maximum is not None and view.minimum > view.maximum
        if is_crossed or view.name in labels:
            return _Item()
        labels.add(view.name)
        if view.resource:
            needs.add(view.resource)
    return _Item(entry, frozenset(needs) or _SOUND)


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
