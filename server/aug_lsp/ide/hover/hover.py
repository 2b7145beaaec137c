"""Finds what is under the pointer, in any file of a package, and builds its hover."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.codegen.august import declaration_text
from aug_lsp.contract.entries import Entry, Pointer, ResourceEntry
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.schema import Family, help_at
from aug_lsp.ide.cursor import read_cursor
from aug_lsp.ide.hover import declarations
from aug_lsp.ide.hover.expressions import expression_hover, with_type_here
from aug_lsp.ide.hover.native import add_contract, release_page
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.names.occurrences import Found, found_at
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import CSymbol, Input, Local, Member, ModulePath, Role
from aug_lsp.ide.results import Hover, Text
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import descriptor_file, manifest
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Builtin, Symbol
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.native.bindings import resolve_identity
from aug_lsp.semantics.native.unpaired import form_of_entry
from aug_lsp.semantics.types.builtins import FUNCTIONS
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import nodes_at


def hover(snapshot: Snapshot, path: Path, offset: int) -> Hover | None:
    for found in found_at(snapshot, path, offset):
        if text := _about_name(snapshot, found):
            return Hover(found.location, with_type_here(text, found))
    if path.suffix == ".aug":
        return _in_native_declaration(snapshot, path, offset) or expression_hover(snapshot, path, offset)
    if path.name == DESCRIPTOR and (described := descriptor_file(snapshot, path)):
        return _in_descriptor(snapshot, described.document, offset)
    if path.name == MANIFEST and (package := manifest(snapshot, path.parent)):
        return _from_schema("manifest", package.document, offset)
    return None


def _in_native_declaration(snapshot: Snapshot, path: Path, offset: int) -> Hover | None:
    """On a keyword or built-in type in a native declaration, shows the enclosing parameter or declaration."""
    parsed = module(snapshot, path)
    around = nodes_at(parsed, offset)
    if not around or not isinstance(item := around[0], nodes.Extern | nodes.Resource):
        return None
    cursor = read_cursor(parsed, offset)
    if cursor is None or cursor.word_start == cursor.word_end:
        return None
    name = next((node.name for node in around if isinstance(node, nodes.Parameter)), item.name)
    texts = (_about_name(snapshot, found) for found in found_at(snapshot, path, name.start))
    text = next(texts, None)
    return Hover(Location(path, cursor.word_start, cursor.word_end), text) if text else None


def _about_name(snapshot: Snapshot, found: Found) -> Text | None:
    target = found.occurrence.target
    if isinstance(target, Local):
        return _local_page(target, found.resolver).text_if_any() if found.resolver else None
    if isinstance(target, Builtin):
        return _builtin_page(found).text_if_any()
    return _about(snapshot, target) if target else None


@query
def _about(snapshot: Snapshot, target: Symbol | Member | Input | ModulePath | CSymbol) -> Text | None:
    match target:
        case Input():
            return declarations.parameter_page(snapshot, target).text_if_any()
        case ModulePath():
            return declarations.module_page(snapshot, target.path).text_if_any()
        case CSymbol():
            return _symbol_page(snapshot, target).text_if_any()
    return declarations.declaration_page(snapshot, target).text_if_any()


def _builtin_page(found: Found) -> Page:
    """Shows a built-in's signature. For a member, the receiver's type arguments are filled in."""
    name, resolver = found.occurrence, found.resolver
    signature: object = FUNCTIONS.get(name.text) if name.role is Role.CALLEE else None
    if name.role is Role.MEMBER and resolver is not None:
        for node in nodes_at(resolver.parsed, name.start):
            if isinstance(node, nodes.Member) and node.end == name.end:
                signature = resolver.lookup.members(resolver.types.of(node.receiver)).get(name.text)
    return Page().code(declarations.LANGUAGE, str(signature)) if signature else Page()


def _local_page(local: Local, resolver: Resolver) -> Page:
    variable = resolver.binding_of(local)
    if variable is None or variable.kind is BindingKind.TYPE_PARAMETER:
        return Page().prose(f"The type parameter `{local.name}`.")
    known = resolver.types.of(variable.name)
    written = variable.written_type and resolver.parsed.source.text(variable.written_type)
    if not written and not known.is_known:
        return Page()
    is_owned = variable.name in resolver.types.owned
    page = Page().code(declarations.LANGUAGE, f"{'own ' * is_owned}{written or known} {local.name}")
    return page.prose("Released when its block ends, unless it is moved first." if is_owned else None)


def _symbol_page(snapshot: Snapshot, symbol: CSymbol) -> Page:
    described = descriptor_file(snapshot, symbol.root / DESCRIPTOR)
    if described is None:
        return Page()
    entry = next((entry for entry in described.entries.functions if entry.symbol == symbol.name), None)
    return _entry_page(snapshot, symbol.root, entry) if entry else release_page(snapshot, symbol)


def _entry_page(snapshot: Snapshot, root: Path, entry: Entry) -> Page:
    """The page of an entry's declaration. If it has none, shows the declaration that the entry needs."""
    package = package_of(snapshot, root / DESCRIPTOR)
    symbol = resolve_identity(snapshot, package, entry.identity) if package.kind != "loose" else None
    if isinstance(symbol, Symbol) and symbol.form is form_of_entry(entry):
        return declarations.declaration_page(snapshot, symbol)
    page = Page()
    if isinstance(entry, ResourceEntry) or entry.is_sound:
        page.code(declarations.LANGUAGE, declaration_text(entry))
    return add_contract(page, snapshot, root, entry)


def _in_descriptor(snapshot: Snapshot, document: JsonDocument, offset: int) -> Hover | None:
    path = document.source.path
    pointer, is_key = document.pointer_at(offset) or ((), False)
    described = descriptor_file(snapshot, path)
    is_brace = document.source.data[offset : offset + 1] in (b"{", b"}")
    if described and not is_key and (pointer[2:] == ("name",) or (len(pointer) == 2 and is_brace)):
        entry = described.entries.at(pointer)
        if entry and (text := _entry_page(snapshot, path.parent, entry).text_if_any()):
            return Hover(document.locate(pointer) if pointer[2:] else Location(path, offset, offset + 1), text)
    return _from_schema("descriptor", document, offset)


def _from_schema(family: Family, document: JsonDocument, offset: int) -> Hover | None:
    place = document.pointer_at(offset)
    if place is None:
        return None
    pointer, is_key = place
    value = document.get(pointer)
    location = document.locate_key(pointer) if is_key else document.locate(pointer)
    if (not is_key and isinstance(value, dict | list)) or not location.start <= offset <= location.end:
        return None
    text = _schema_page(family, document, pointer, is_key).text_if_any()
    return Hover(location, text) if text else None


def _schema_page(family: Family, document: JsonDocument, pointer: Pointer, is_key: bool) -> Page:
    """Explains a key and lists its allowed values, or explains the value that was chosen."""
    explained = help_at(family, pointer, document.value)
    if explained is None:
        return Page()
    choices = [choice for choice in explained.values if choice.description]
    if is_key:
        return Page().prose(explained.description).facts(f"`{item.value}`: {item.description}" for item in choices)
    chosen = next((choice for choice in choices if choice.value == document.get(pointer)), None)
    return Page().prose(chosen.description if chosen else explained.description)
