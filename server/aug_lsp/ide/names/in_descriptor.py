"""The August names and C symbols that a descriptor and the settings mention."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.codegen.entries import is_module_name
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.ide.names.targets import CSymbol, Input, Member, ModulePath, Occurrence, Role, Target, labels_of, node_of
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.native import descriptor_file
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings_file
from aug_lsp.project.snapshot import Snapshot, is_file, read
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.bindings import resolve_identity
from aug_lsp.syntax import nodes

_JSON_CHARACTER = re.compile(rb"\\u....|\\.|[^\x80-\xbf][\x80-\xbf]*")
_SETTING_WORD = re.compile(rb"#[^\n]*|([\w/.]+)")

Part = tuple[int, str, Role, Target | None]
"""A name inside a string: where it begins, its text, its role and its meaning."""


def texts_in(value: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, str]]:
    """Every string in a JSON value."""
    steps = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in steps:
        if isinstance(child, str):
            yield (*pointer, step), child
        elif isinstance(child, dict | list):
            yield from texts_in(child, (*pointer, step))


@query
def descriptor_texts(snapshot: Snapshot, path: Path) -> dict[str, list[Pointer]]:
    """Each string in a descriptor, with its places."""
    described = descriptor_file(snapshot, path)
    places: dict[str, list[Pointer]] = {}
    for pointer, text in texts_in(described and described.document.value):
        places.setdefault(text, []).append(pointer)
    return places


def names_in_value(snapshot: Snapshot, package: Package, document: JsonDocument, pointer: Pointer) -> list[Occurrence]:
    text = document.get(pointer)
    parts = list(_parts(snapshot, package, document, pointer, text)) if isinstance(text, str) and text.isascii() else []
    if not parts:
        return []
    place = document.locate(pointer)
    # A character may be written as an escape.
    offsets = [found.start() for found in _JSON_CHARACTER.finditer(document.source.data, place.start + 1, place.end)]
    return [Occurrence(offsets[at], offsets[at + len(word)], word, role, target) for at, word, role, target in parts]


def names_in_settings(snapshot: Snapshot, package: Package) -> Iterator[Occurrence]:
    source, chosen = read(snapshot, package.root / SETTINGS), settings_file(snapshot, package.root).settings
    named = {*chosen.viewers, *chosen.viewers.values(), *chosen.audit_exempt}
    for found in _SETTING_WORD.finditer(source.data if isinstance(source, Source) and named else b""):
        text = (found[1] or b"").decode()
        if text in named:
            symbol: Part = (0, text, Role.MENTIONED, CSymbol(package.root, text))
            for at, word, role, target in _identity(snapshot, package, text) if "." in text else [symbol]:
                yield Occurrence(found.start() + at, found.start() + at + len(word), word, role, target)


def _parts(snapshot: Snapshot, package: Package, document: JsonDocument, pointer: Pointer, text: str) -> Iterator[Part]:
    if len(pointer) < 3 or pointer[0] not in ("functions", "resources") or not text:
        return
    match pointer[2:]:
        case ("module",):
            yield 0, text, Role.MENTIONED, _module(snapshot, package, text)
        case ("symbol",) | ("release",) | ("result", "release"):
            yield 0, text, Role.DESCRIBED, CSymbol(package.root, text)
        case ("error",) | ("result", "resource") | ("params", int(), "resource"):
            yield from _identity(snapshot, package, text)
        case ("name",):
            yield 0, text, Role.DESCRIBED, _declared(snapshot, package, document, pointer)
        case ("params", int(), "name") if owner := _declared(snapshot, package, document, pointer):
            yield 0, text, Role.DESCRIBED, Input(owner, None, text) if text in labels_of(snapshot, owner) else None
        case ("uses" | "changes", int()) if owner := _declared(snapshot, package, document, pointer):
            yield from _effect(snapshot, owner, text)


def _declared(snapshot: Snapshot, package: Package, document: JsonDocument, pointer: Pointer) -> Symbol | None:
    entry = document.get(pointer[:2])
    return _symbol(snapshot, package, f"{entry.get('module')}.{entry.get('name')}")


def _identity(snapshot: Snapshot, package: Package, text: str) -> Iterator[Part]:
    module_name, _, name = text.rpartition(".")
    if module_name and name:
        yield 0, module_name, Role.MENTIONED, _module(snapshot, package, module_name)
        yield len(module_name) + 1, name, Role.MENTIONED, _symbol(snapshot, package, text)


def _effect(snapshot: Snapshot, owner: Symbol, text: str) -> Iterator[Part]:
    first, second, *_ = [*text.split("."), ""]
    names, after = scope(snapshot, owner.path), len(first) + 1
    if first in labels_of(snapshot, owner):
        yield 0, first, Role.MENTIONED, Input(owner, None, first)
    elif first == "C" and isinstance(extern := names.get(second), Symbol):
        yield after, second, Role.MENTIONED, extern
    elif isinstance(capability := names.get(first), Symbol):
        yield 0, first, Role.MENTIONED, capability
        if isinstance(node_of(snapshot, Member(capability, second)), nodes.Function):
            yield after, second, Role.MENTIONED, Member(capability, second)


def _module(snapshot: Snapshot, package: Package, name: str) -> ModulePath | None:
    path: Path = package.module_path(name)
    return ModulePath(path) if is_module_name(name) and is_file(snapshot, path) else None


def _symbol(snapshot: Snapshot, package: Package, identity: str) -> Symbol | None:
    is_usable = is_module_name(identity.rpartition(".")[0])
    found = resolve_identity(snapshot, package, identity) if is_usable else None
    return found if isinstance(found, Symbol) else None
