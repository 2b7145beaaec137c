"""Finds why a new name is invalid, or conflicts with an existing one."""

from collections.abc import Iterator

from aug_lsp.base.text import Source
from aug_lsp.codegen.c.header import KEYWORDS
from aug_lsp.ide.hover.page import shown_path
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.occurrences import Found, modules_around
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import CSymbol, Input, Member, Role, Target, callable_of, labels_of, node_of
from aug_lsp.ide.rename.preconditions import place_of
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.semantics.names.imports import SiblingFile, import_source, scope
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, Builtin, Form, Symbol, is_private
from aug_lsp.semantics.names.variables import BindingKind
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.types.definitions import members_in
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import RESERVED, is_word


def invalid_name(target: Target, name: str) -> str | None:
    if not is_word(name):
        return f"`{name}` is not a name: use ASCII letters, digits and `_`, and do not begin with a digit."
    if isinstance(target, CSymbol):
        return f"`{name}` is a reserved word in C or C++." if name in KEYWORDS else None
    if name in RESERVED or name in ("self", "next"):
        return f"`{name}` is a reserved word."
    if isinstance(target, Symbol) and name in BUILTIN_NAMES:
        return f"`{name}` is built into August."
    if isinstance(target, Symbol) and target.form is Form.EXTERN and name in ("value", "resource"):
        return f"After `extern C`, the word `{name}` begins another kind of declaration."
    return None


def clash(snapshot: Snapshot, target: Target, name: str, uses: list[Found]) -> str | None:
    return next(_clashes(snapshot, target, name, uses), None)


def _clashes(snapshot: Snapshot, target: Target, name: str, uses: list[Found]) -> Iterator[str]:
    match target:
        case CSymbol():
            yield from _among_c_symbols(snapshot, target, name)
        case Symbol():
            yield from _among_declarations(snapshot, target, name, uses)
        case Input() if name in labels_of(snapshot, callable_of(target)):
            yield f"`{target.method or target.owner.name}` already has a parameter `{name}`."
        case Member():
            yield from _among_members(snapshot, target, name, uses)
    for resolver in dict.fromkeys(use.resolver for use in uses if use.resolver):
        yield from _in_scopes(snapshot, resolver, target, name)


def _among_c_symbols(snapshot: Snapshot, symbol: CSymbol, name: str) -> Iterator[str]:
    if name in descriptor_symbols(snapshot, symbol.root):
        yield f"The descriptor already has a symbol `{name}`."
    for path in in_c.native_files(snapshot, symbol.root):
        source = read(snapshot, path)
        # A file that has only the new name was already renamed by hand.
        if isinstance(source, Source) and any(in_c.mentions_in(source, symbol)):
            for other in in_c.mentions_in(source, CSymbol(symbol.root, name)):
                yield f"`{name}` is already in use at {place_of(snapshot, source, other.start)}."


def _among_declarations(snapshot: Snapshot, symbol: Symbol, name: str, uses: list[Found]) -> Iterator[str]:
    package = package_of(snapshot, symbol.path)
    if not name[0].isupper() and any(use.occurrence.role is Role.TAG for use in uses):
        yield f"`{symbol.name}` is used as a tag, so its name must begin with a capital."
    for use in uses:
        if is_private(name) and use.resolver and use.path != symbol.path:
            place = place_of(snapshot, use.resolver.parsed.source, use.occurrence.start)
            yield f"A name that begins with `_` is private to its file, but `{symbol.name}` is used at {place}."
    for path in modules_around(snapshot, package):
        names, parsed = scope(snapshot, path).known, module(snapshot, path)
        if path.name == EXPORT:
            listed = {item.name.text for item in parsed.items if isinstance(item, nodes.Export) and item.sibling}
            is_taken = name in listed and any(use.path == path and use.occurrence.text == symbol.name for use in uses)
        else:
            is_taken = name in names and (
                names.get(symbol.name) == symbol or _will_import(snapshot, parsed, symbol, name)
            )
        if is_taken:
            yield f"`{name}` already means something else in {shown_path(package.root, path)}."
    described = module_entries(snapshot, symbol.path)
    group = (described.resources if symbol.form is Form.RESOURCE else described.functions).keys()
    if name in group and symbol.name in group:
        yield f"The descriptor already has an entry `{name}` in this module."


def _will_import(snapshot: Snapshot, parsed: nodes.Module, symbol: Symbol, name: str) -> bool:
    """True if the file would gain the renamed symbol through `import everything`."""
    imports = (item for item in parsed.items if isinstance(item, nodes.Import) and not item.names)
    sources = (import_source(snapshot, parsed.source.path, item) for item in imports)
    return not is_private(name) and SiblingFile(symbol.path) in sources


def _among_members(snapshot: Snapshot, member: Member, name: str, uses: list[Found]) -> Iterator[str]:
    owner = member.owner
    labelled = labels_of(snapshot, owner).get(name.removeprefix("_"))
    is_labelled = isinstance(node_of(snapshot, member), nodes.Parameter) and labelled and labelled[0] != member
    is_inherited = Lookup(snapshot).promised(Type(owner.name, owner), name) is not None
    if name in members_in(node_of(snapshot, owner)) or is_labelled or is_inherited or name == "drop":
        yield f"`{name}` already has a meaning in `{owner.name}`."
    for use in uses:
        if is_private(name) and use.occurrence.role is Role.MEMBER and use.resolver and use.resolver.owner != owner:
            place = place_of(snapshot, use.resolver.parsed.source, use.occurrence.start)
            yield f"A name that begins with `_` is private to its class, but `{member.name}` is used at {place}."


def _in_scopes(snapshot: Snapshot, resolver: Resolver, target: Target, name: str) -> Iterator[str]:
    """Conflicts in which the new name would hide another variable or declaration, or be hidden by one."""
    source = resolver.parsed.source
    for of_types, roles in ((False, (Role.VALUE, Role.EFFECT)), (True, (Role.TYPE,))):
        holders = [item for item in resolver.variables if (item.kind is BindingKind.TYPE_PARAMETER) == of_types]
        own = [(item.start, item.end) for item in holders if resolver.variables[item] == target]
        if isinstance(target, Symbol):
            own = [(at.start, at.end) for at in resolver.occurrences if at.target == target and at.role in roles]
        others = [(item.start, item.end, item.name.start) for item in holders if item.name.text == name]
        hidden = (at for at in resolver.occurrences if at.text == name and at.role in roles)
        others += [(at.start, at.end, at.start) for at in hidden if isinstance(at.target, Symbol | Builtin | None)]
        for start, end, named_at in others:
            if any(own_start <= end and start <= own_end for own_start, own_end in own):
                yield f"`{name}` already means something else at {place_of(snapshot, source, named_at)}."
