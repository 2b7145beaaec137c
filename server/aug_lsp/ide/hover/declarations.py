"""Builds the hover of an August declaration: its header, its doc comment, then its contract or inferred facts."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.base.wording import some_of
from aug_lsp.ide.hover import entry_facts
from aug_lsp.ide.hover.inferred_facts import facts_of, inferred_bounds, inferred_facts
from aug_lsp.ide.hover.native import add_contract
from aug_lsp.ide.hover.page import Page, shown_path
from aug_lsp.ide.names.targets import Input, Member, callable_of, home_of, key_of, labels_of, node_of
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.native import entries
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import exports
from aug_lsp.semantics.names.symbols import Symbol, declared
from aug_lsp.semantics.native.bindings import bindings, function_entry, identity_of, module_entries, resource_entry
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import VOID
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import Doc, doc_comment
from aug_lsp.syntax.words import COMMENT_PATTERN, STRING_PATTERN

LANGUAGE = "augscript"
_LONGEST_HEADER = 600
_PASSING = {
    "own": "Takes over `{}`; the caller cannot use it again.",
    "borrow": "May change `{}`; the caller keeps it.",
}


def declaration_page(snapshot: Snapshot, target: Symbol | Member) -> Page:
    owner = key_of(target).symbol
    node, parsed = node_of(snapshot, target), module(snapshot, owner.path)
    if node is None:
        return Page()
    page = Page().code(LANGUAGE, header(parsed.source, node) + _inferred_result(snapshot, target, node))
    if isinstance(node, nodes.Parameter):
        return page.prose(f"A field of `{owner.name}`.").prose(_tag_text(doc_of(snapshot, owner), node.name.text))
    add_doc(page, doc_comment(parsed, node))
    if isinstance(node, nodes.Forward):
        target = owner = Lookup(snapshot).follow_forwards(owner)
        node = node_of(snapshot, target)
    package = package_of(snapshot, owner.path)
    if isinstance(node, nodes.Extern):
        _add_extern(page, snapshot, owner, node)
    elif isinstance(node, nodes.Function):
        page.facts(function_facts(snapshot, target, node))
    elif resource := resource_entry(snapshot, owner):
        add_contract(page, snapshot, package.root, resource)
    elif isinstance(node, nodes.Class) and (identity := identity_of(package, owner)):
        page.facts(entry_facts.error_class_facts(identity, entries(snapshot, package.root)))
    return page


def function_facts(snapshot: Snapshot, callee: Symbol | Member, node: nodes.Function) -> list[str | None]:
    facts = facts_of(snapshot, callee) if node.body else None
    passing = [_passing(item) for item in parameters_in(node)]
    if facts is None:
        return passing
    returns, result = node.signature.returns, facts.result.symbol
    resource = resource_entry(snapshot, result) if result else None
    owned = entry_facts.owned_result(resource) if returns and returns.own else None
    inferred = inferred_facts(snapshot, facts, has_unless=node.signature.unless is not None)
    return [*passing, owned, *inferred_bounds(snapshot, callee).values(), *inferred]


def parameter_page(snapshot: Snapshot, target: Input) -> Page:
    callee = callable_of(target)
    labelled = labels_of(snapshot, callee).get(target.name)
    if labelled is None:
        return Page()
    page = Page().code(LANGUAGE, header(module(snapshot, target.owner.path).source, labelled[1]))
    return add_parameter_notes(page, snapshot, callee, target.name)


def add_parameter_notes(page: Page, snapshot: Snapshot, callee: Symbol | Member, label: str) -> Page:
    page.prose(_tag_text(doc_of(snapshot, callee), label))
    entry = function_entry(snapshot, callee) if isinstance(callee, Symbol) else None
    if entry is not None:
        views = (view for view in entry.params if view.name == label)
        return page.facts(fact for view in views for fact in entry_facts.parameter_facts(entry, view))
    labelled = labels_of(snapshot, callee).get(label)
    return page.facts([labelled and _passing(labelled[1]), inferred_bounds(snapshot, callee).get(label)])


def module_page(snapshot: Snapshot, path: Path) -> Page:
    is_file = path.suffix == ".aug"
    names = declared(snapshot, path) if is_file else exports(snapshot, path)
    offered = [symbol.name for symbol in names.public()]
    file = path if is_file else path / EXPORT
    package = package_of(snapshot, file)
    whose = " of the installed package" if package.installed_in else ""
    return Page().prose(
        f"`{shown_path(package.root, file)}`{whose} offers {some_of(offered) if offered else 'no names'}."
    )


def doc_of(snapshot: Snapshot, target: Symbol | Member) -> Doc | None:
    node = node_of(snapshot, target)
    return doc_comment(module(snapshot, home_of(target)), node) if node else None


def add_doc(page: Page, doc: Doc | None) -> None:
    if doc is not None:
        for paragraph in (doc.text, *_tag_lines(doc)):
            page.prose(paragraph)


def header(source: Source, node: nodes.Node) -> str:
    """The text of a declaration without its body, comments and line breaks."""
    end = node.end
    if isinstance(node, nodes.Function):
        end = node.signature.end
    elif isinstance(node, nodes.Field | nodes.Composition):
        end = node.name.end
    elif isinstance(node, nodes.Class):
        end = max(part.end for part in (node.name, node.header, node.unless, *node.implements) if part)
    elif isinstance(node, nodes.Interface):
        closing = source.data.find(b">", node.type_parameters[-1].end) + 1 if node.type_parameters else 0
        end = max(closing, *(part.end for part in (node.name, *node.extends)))
    text = source.text(nodes.Node(node.start, end))
    if "\n" in text or "/*" in text:
        text = re.sub(f"({STRING_PATTERN})|{COMMENT_PATTERN}", lambda found: found[1] or " ", text)
        text = re.sub(r"(?<=\() |,? (?=\))", "", " ".join(text.split()))
    return text if len(text) <= _LONGEST_HEADER else f"{text[:_LONGEST_HEADER]}…"


def _add_extern(page: Page, snapshot: Snapshot, symbol: Symbol, node: nodes.Extern) -> None:
    binding = bindings(snapshot, symbol.path).get(symbol.name)
    if binding is not None:
        if binding.differences:
            page.prose("This declaration differs from its descriptor entry. The entry says:")
        add_contract(page, snapshot, package_of(snapshot, symbol.path).root, binding.entry)
    elif node.value_abi:
        page.prose("An entry of the compiler's own runtime. Call it inside `unsafe`, and never on a worker.")
    elif module_entries(snapshot, symbol.path).complete:
        plain = f"No descriptor entry describes it, so it is a plain call of the C function `{symbol.name}`."
        page.prose(f"{plain} Call it inside `unsafe`, and never on a worker.")


def _inferred_result(snapshot: Snapshot, target: Symbol | Member, node: nodes.Node) -> str:
    is_inferred = isinstance(node, nodes.Function) and node.body and node.signature.returns is None
    facts = facts_of(snapshot, target) if is_inferred else None
    return f" returns {facts.result}" if facts and facts.result.is_known and facts.result != VOID else ""


def _passing(parameter: nodes.Parameter) -> str | None:
    return _PASSING[parameter.ownership.text].format(parameter.name.text) if parameter.ownership else None


def _tag_text(doc: Doc | None, label: str) -> str | None:
    tag = doc and doc.tag("param", label)
    return tag.text if tag else None


def _tag_lines(doc: Doc) -> Iterator[str]:
    for tag in doc.tags:
        subject = f"`{tag.subject}`" if tag.subject else ""
        title = subject if tag.name == "param" else f"{tag.name.capitalize()} {subject}".strip()
        yield f"{title}: {tag.text}" if tag.text else title
