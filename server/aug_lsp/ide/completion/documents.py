"""Completion in the descriptor and the manifest: what the schema allows, and what the package has to offer."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.codegen.entries import EntryWriter, NotDescribable
from aug_lsp.codegen.symbols import choose_symbols
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import value_at
from aug_lsp.contract.json.scanner import Scanner
from aug_lsp.contract.json.schema import Family, Key, help_at
from aug_lsp.ide.completion.json_spot import Spot, spot_at
from aug_lsp.ide.completion.offers import Offers
from aug_lsp.ide.completion.snippets import literal
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.names.in_descriptor import texts_in
from aug_lsp.ide.results import Completion, Completions, ItemKind
from aug_lsp.project.layout import DESCRIPTOR, EXPORT
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot, read_or_empty
from aug_lsp.semantics.names.symbols import Form, Symbol, declaration
from aug_lsp.semantics.native.bindings import by_identity
from aug_lsp.semantics.native.differences import effect_texts
from aug_lsp.semantics.native.prototypes import header_functions
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import ERROR, Type
from aug_lsp.syntax import nodes

_FORM_OF_LIST = {"functions": Form.EXTERN, "resources": Form.RESOURCE}
_NEXT_IS_A_SIBLING = re.compile(r'\s*["{]')

Suggestion = tuple[Any, str]
"""A JSON value, and a few words about it."""


def complete_json(snapshot: Snapshot, path: Path, offset: int) -> Completions | None:
    document = _scanned(snapshot, path)
    spot = spot_at(document, offset)
    if spot is None:
        return None
    family: Family = "descriptor" if path.name == DESCRIPTOR else "manifest"
    explained = help_at(family, spot.pointer, document.value)
    start, end = spot.token
    offers = Offers(document.text[start:offset].lstrip('"'))
    quote = '"' * document.text.startswith('"', start, end)
    comma = "," if _NEXT_IS_A_SIBLING.match(document.text, end) else ""

    def key_item(name: str, key: Key) -> Completion:
        text = json.dumps(name) + (
            "" if spot.has_colon else _after_key(family, (*spot.pointer, name), document.value, comma)
        )
        about = Page().prose(key.description).text_if_any()
        return Completion(name, ItemKind.PROPERTY, "required" * key.required, text, None, quote + name, about)

    def value_item(label: str, suggestion: Suggestion) -> Completion:
        return Completion(label, ItemKind.VALUE, suggestion[1], json.dumps(suggestion[0]) + comma, None, quote + label)

    if explained is None:
        return None
    if spot.is_key:
        present = set(value_at(document.value, spot.pointer) or ()) - {document.text[start:end].strip('"')}
        keys = sorted((key for key in explained.keys if key.name not in present), key=lambda key: not key.required)
        offers.add(((key.name, key) for key in keys), key_item)
    elif family == "descriptor" and len(spot.pointer) == 2:
        _offer_entries(offers, snapshot, path, spot, comma)
    else:
        own = _from_package(snapshot, path, spot.pointer) if family == "descriptor" else None
        suggestions = own or ((item.value, item.description.replace("`", "")) for item in explained.values)
        offers.add(((_label(item[0]), item) for item in suggestions), value_item)
    return offers.finish(start, end)


@query
def _scanned(snapshot: Snapshot, path: Path) -> Scanner:
    return Scanner(read_or_empty(snapshot, path).data, tolerant=True)


def _after_key(family: Family, pointer: Pointer, root: Any, comma: str) -> str:
    """The text to insert after a key: a colon, and the value too if the schema allows only one."""
    explained = help_at(family, pointer, root)
    is_fixed = explained and len(explained.values) == 1 and pointer[-1] != "resource"
    return f": {json.dumps(explained.values[0].value)}{comma}" if explained and is_fixed else ": "


def _offer_entries(offers: Offers, snapshot: Snapshot, path: Path, spot: Spot, comma: str) -> None:
    """A whole entry for each declaration that lacks one."""
    indentation = read_or_empty(snapshot, path).indentation(spot.token[0])
    # The text around the cursor is rarely valid JSON, so the entries come from the tolerant scan.
    mended = read_descriptor(Source(path, json.dumps(_scanned(snapshot, path).value).encode()))
    symbols = choose_symbols(snapshot, package_of(snapshot, path), mended.entries)

    def whole_entry(identity: str, symbol: Symbol) -> Completion | None:
        writer, node = EntryWriter(snapshot, symbol.path, symbols), declaration(snapshot, symbol)
        try:
            entry = writer.entry(node) if isinstance(node, nodes.Extern | nodes.Resource) else None
        except NotDescribable:
            return None
        step = "\t" if "\t" in indentation else indentation[: len(indentation) // 2] or "  "
        text = json.dumps(entry, indent=step) + comma
        indented = text.replace("\n", f"\n{indentation}")
        return Completion(identity, ItemKind.STRUCT, "the entry for this declaration", indented, snippet=literal(text))

    offers.add(_undescribed(snapshot, path, spot.pointer[0]).items(), whole_entry)


def _from_package(snapshot: Snapshot, path: Path, pointer: Pointer) -> Iterator[Suggestion] | None:
    package, root = package_of(snapshot, path), _scanned(snapshot, path).value
    entry = value_at(root, pointer[:2])
    if not isinstance(entry, dict):
        return None
    match pointer[2:]:
        case ("module",):
            wanted = {identity.rpartition(".")[0] for identity in _undescribed(snapshot, path, pointer[0])}
            names = sorted(_module_names(snapshot, package), key=lambda name: name not in wanted)
            return ((name, "module") for name in names)
        case ("name",):
            parts = (identity.rpartition(".") for identity in _undescribed(snapshot, path, pointer[0]))
            return ((name, f"in {module}.aug") for module, _, name in parts if entry.get("module", module) == module)
        case ("symbol",) | ("release",) | ("result", "release"):
            return iter(_c_functions(snapshot, path, pointer[-1] == "release"))
        case ("error",):
            return ((identity, "error class") for identity in _native_names(snapshot, package, Form.CLASS))
        case ("result", "resource") | ("params", int(), "resource"):
            listed = dict.fromkeys([*_listed(root, "resources"), *_native_names(snapshot, package, Form.RESOURCE)])
            return ((identity, "resource") for identity in listed)
    symbol = _native_names(snapshot, package, Form.EXTERN).get(f"{entry.get('module')}.{entry.get('name')}")
    return _from_declaration(declaration(snapshot, symbol), pointer[2:]) if symbol else None


def _from_declaration(node: nodes.Declaration, inner: Pointer) -> Iterator[Suggestion] | None:
    if not isinstance(node, nodes.Extern):
        return None
    labels = [item.name.text for item in parameters_in(node)]
    match inner:
        case ("params", int(index), "name"):
            texts = labels[index:] + labels[:index]
        case ("uses", int()):
            texts = effect_texts(node.signature.uses)
        case ("changes", int()):
            texts = effect_texts(node.signature.changes) or [
                item.name.text for item in parameters_in(node) if item.ownership
            ]
        case _:
            return None
    return ((text, f"as in {node.name.text}") for text in texts)


@query
def _c_functions(snapshot: Snapshot, path: Path, is_release: bool) -> list[Suggestion]:
    """The header's functions, likeliest first: those that no entry uses yet, and `void` ones for a release."""
    used = {text for _, text in texts_in(_scanned(snapshot, path).value)}
    functions = header_functions(snapshot, path.parent)

    def misfit(name: str) -> tuple[bool, bool]:
        return (is_release and not functions[name].startswith("void ")), name in used

    return [(name, functions[name]) for name in sorted(functions, key=misfit)]


@query
def _undescribed(snapshot: Snapshot, path: Path, list_key: str | int) -> dict[str, Symbol]:
    form = _FORM_OF_LIST.get(str(list_key))
    listed = set(_listed(_scanned(snapshot, path).value, str(list_key)))
    declared_here = _native_names(snapshot, package_of(snapshot, path), form) if form else {}
    return {identity: symbol for identity, symbol in declared_here.items() if identity not in listed}


def _listed(root: Any, list_key: str) -> list[str]:
    listed = value_at(root, (list_key,))
    entries = (item for item in listed if isinstance(item, dict)) if isinstance(listed, list) else ()
    return [f"{item['module']}.{item['name']}" for item in entries if "module" in item and "name" in item]


@query
def _native_names(snapshot: Snapshot, package: Package, form: Form) -> dict[str, Symbol]:
    """The package's declarations of one form, by identity. Of the classes, only the errors."""
    lookup = Lookup(snapshot)
    return {
        identity: symbol
        for identity, symbol in by_identity(snapshot, package, form).items()
        if symbol.path.name != EXPORT and (form is not Form.CLASS or ERROR in lookup.lineage(Type(symbol.name, symbol)))
    }


@query
def _module_names(snapshot: Snapshot, package: Package) -> list[str]:
    return [package.module_name(path) for path in source_tree(snapshot, package).modules if path.name != EXPORT]


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
