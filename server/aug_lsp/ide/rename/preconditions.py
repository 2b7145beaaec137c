"""Finds why a target cannot be renamed at all: its name is fixed, or some of its uses cannot be found."""

from collections.abc import Iterable, Iterator

from aug_lsp.base.text import Source
from aug_lsp.ide.hover.page import shown_path
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.in_source import resolvers_mentioning
from aug_lsp.ide.names.occurrences import Found, files_to_search, found_everywhere, search_word
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import (
    CSymbol,
    Input,
    Local,
    Member,
    ModulePath,
    Occurrence,
    Role,
    Target,
    callable_of,
    home_of,
    node_of,
)
from aug_lsp.project.layout import DESCRIPTOR, EXPORT
from aug_lsp.project.native import descriptor, entries
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Builtin, Form, Symbol, declared
from aug_lsp.semantics.native.bindings import function_entry, identity_of, module_entries
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk


def fixed_name(snapshot: Snapshot, target: Target) -> str | None:
    if isinstance(target, Builtin):
        return f"`{target.name}` is built into August."
    if isinstance(target, ModulePath):
        return "Rename the file or folder itself; the imports, exports and descriptor will follow."
    package = package_of(snapshot, home_of(target))
    if not package.is_editable:
        where = "the standard library" if package.kind == "standard" else "an installed package"
        return f"`{target.name}` belongs to {where}, which is never edited."
    if isinstance(target, CSymbol):
        return _made_by_macro(snapshot, target)
    if isinstance(target, Symbol):
        is_plain = target.form is Form.EXTERN and function_entry(snapshot, target) is None
        if is_plain and module_entries(snapshot, target.path).complete:
            return f"`{target.name}` has no descriptor entry, so its name is the C symbol that it calls."
        return None
    return None if isinstance(target, Local) else _promised_name(snapshot, package, target)


def doubtful_use(snapshot: Snapshot, target: Target, uses: list[Found], packages: list[Package]) -> str | None:
    if isinstance(target, Builtin | ModulePath):
        return None
    word = search_word(target)
    if isinstance(target, Local):
        resolvers = dict.fromkeys(use.resolver for use in uses if use.resolver)
        reasons = (reason for resolver in resolvers for reason in _doubts(snapshot, target, resolver))
        return next(reasons, None)
    for path in files_to_search(snapshot, target, packages):
        source = read(snapshot, path)
        if not isinstance(source, Source):
            if not source.missing:
                return f"{path.name} cannot be read, and may use `{target.name}`: {source.reason}."
        elif path.suffix == ".aug" and word.encode() in source.data.replace(b"\0", b""):
            if not declared(snapshot, path).complete:
                return f"{path.name} mentions `{word}` but cannot be parsed; mend it first."
            for resolver in resolvers_mentioning(snapshot, path, word):
                if reason := next(_doubts(snapshot, target, resolver), None):
                    return reason
        elif path.name == DESCRIPTOR and word.encode() in source.data:
            described = descriptor(snapshot, path.parent)
            if described and not described.entries.complete:
                return f"{DESCRIPTOR} mentions `{word}` but cannot be read in full; mend it first."
    return _given_without_a_label(snapshot, target, packages) if isinstance(target, Input) else None


def place_of(snapshot: Snapshot, source: Source, offset: int) -> str:
    return f"{shown_path(package_of(snapshot, source.path).root, source.path)}:{source.lines.line_at(offset) + 1}"


def _made_by_macro(snapshot: Snapshot, symbol: CSymbol) -> str | None:
    for prototype in in_c.prototypes(snapshot, symbol.root).get(symbol.name, ()):
        if not prototype.is_literal:
            return f"A macro builds `{symbol.name}` at {place_of(snapshot, prototype.source, prototype.name.start)}."
        if not prototype.source.path.is_relative_to(symbol.root):
            return f"`{symbol.name}` is declared in {prototype.source.path}, outside the package."
    return None


def _promised_name(snapshot: Snapshot, package: Package, target: Input | Member) -> str | None:
    """Why a member or label must keep its name: an interface, an interceptor or the runtime relies on it."""
    owner, name = target.owner, target.name
    holder = callable_of(target) if isinstance(target, Input) else target
    node = node_of(snapshot, holder)
    if isinstance(holder, Member) and isinstance(node, nodes.Function):
        if holder.name in ("drop", "around"):
            return f"August itself calls `{holder.name}`, and relies on its name and labels."
        lookup, own = Lookup(snapshot), Type(owner.name, owner)
        is_shared = is_abstract(owner) or lookup.promised(own, holder.name)
        if is_shared or not all(parent.is_known for parent in lookup.lineage(own)):
            return f"`{holder.name}` belongs to an interface, whose implementations must all spell it alike."
    if isinstance(target, Input) and isinstance(node, nodes.Function) and node.form == "endpoint":
        return f"`{name}` is an input of an endpoint, so clients know it by that name."
    labelled = (
        node_of(snapshot, owner) if isinstance(node, nodes.Parameter) else node if isinstance(target, Input) else None
    )
    if isinstance(labelled, nodes.Function | nodes.Extern | nodes.Class) and labelled.annotations:
        return f"The interceptor `{labelled.annotations[0].name.text}` finds its inputs by their labels."
    identity = identity_of(package, owner)
    is_thrown_by_c = identity and any(entry.error == identity for entry in entries(snapshot, package.root).functions)
    if is_thrown_by_c and isinstance(node, nodes.Parameter):
        return "The error class of a native function must have the fields `code` and `message`."
    return None


def _doubts(snapshot: Snapshot, target: Symbol | Local | Input | Member | CSymbol, resolver: Resolver) -> Iterator[str]:
    source, spellings = resolver.parsed.source, {target.name, search_word(target)}
    for node in (node for item in resolver.items for node in walk(item)):
        if isinstance(node, nodes.Broken) and _may_use(snapshot, target, resolver, node):
            place = place_of(snapshot, source, node.start)
            yield f"The code at {place} mentions `{target.name}` but does not parse; mend it first."
        elif isinstance(node, nodes.Closure) and _is_parameter_of(node, target):
            yield f"`{target.name}` is a label of a callback, which must be that of the interface it stands for."
    unknown: Iterable[nodes.Name | Occurrence] = ()
    if isinstance(target, Member):
        is_field = not isinstance(node_of(snapshot, target), nodes.Function)
        replaced = (at.label or at.value for call in resolver.unmatched_copies for at in call.replacements if is_field)
        named = (item for item in resolver.occurrences if item.target is None and item.role is Role.MEMBER)
        unknown = [
            item for item in (*named, *replaced) if isinstance(item, nodes.Name | Occurrence) and item.text in spellings
        ]
    elif isinstance(target, Input) and target.method:
        callees = (call.callee for call in resolver.unmatched_calls)
        unknown = [at.name for at in callees if isinstance(at, nodes.Member) and at.name.text == target.method]
    for name in unknown:
        place = place_of(snapshot, source, name.start)
        yield f"The type before `{name.text}` at {place} is not known, so that may be a use too."


def _is_parameter_of(closure: nodes.Closure, target: Target) -> bool:
    return isinstance(target, Local) and any(item.name.start == target.start for item in closure.parameters.items)


def _may_use(
    snapshot: Snapshot, target: Symbol | Local | Input | Member | CSymbol, resolver: Resolver, broken: nodes.Broken
) -> bool:
    path = resolver.parsed.source.path
    if isinstance(target, Member):
        return not broken.words.isdisjoint((target.name, search_word(target)))
    if target.name not in broken.words:
        return False
    if isinstance(target, Symbol):
        meaning = scope(snapshot, path).get(target.name)
        return path.name == EXPORT or meaning == target or not isinstance(meaning, Symbol)
    if isinstance(target, Input):
        return resolver.owner == target.owner or (target.method or target.owner.name) in broken.words
    return True


def _given_without_a_label(snapshot: Snapshot, label: Input, packages: list[Package]) -> str | None:
    for use in found_everywhere(snapshot, label.owner, packages) if label.method is None else ():
        if use.occurrence.role is Role.TAG and label.name == "children":
            return f"`{label.owner.name}` is used as a tag, whose content arrives under the label `children`."
        if use.occurrence.role is Role.VALUE and use.resolver:
            place = place_of(snapshot, use.resolver.parsed.source, use.occurrence.start)
            return f"`{label.owner.name}` is a callback at {place}, so its labels must be those of the interface."
    return None
