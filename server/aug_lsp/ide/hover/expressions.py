"""Shows the type that an expression has where it stands."""

from pathlib import Path

from aug_lsp.base.text import Location
from aug_lsp.ide.hover.declarations import LANGUAGE
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.names.in_source import resolver_at
from aug_lsp.ide.names.occurrences import Found
from aug_lsp.ide.names.resolver import Resolver
from aug_lsp.ide.names.targets import Member, Role
from aug_lsp.ide.results import Hover, Text
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import nodes_at


def expression_hover(snapshot: Snapshot, path: Path, offset: int) -> Hover | None:
    """On a literal, an operator, a bracket or a keyword: the type of the innermost expression."""
    resolver = resolver_at(snapshot, path, offset)
    parsed = resolver.parsed
    if not parsed.source.data[offset : offset + 1].strip() or any(c.start <= offset < c.end for c in parsed.comments):
        return None
    around = [node for node in nodes_at(parsed, offset) if offset < node.end]
    if not around or not isinstance(node := around[-1], nodes.Expression):
        return None
    type_ = resolver.types.of(node)
    if not type_.is_known:
        return None
    return Hover(Location(path, node.start, node.end), Page().code(LANGUAGE, str(type_)).text())


def with_type_here(text: Text, found: Found) -> Text:
    """Adds the type of a use of a variable or field, if narrowing or type arguments make it more exact."""
    name, resolver = found.occurrence, found.resolver
    if resolver is None or name.role not in (Role.VALUE, Role.MEMBER):
        return text
    uses = (node for node in reversed(nodes_at(resolver.parsed, name.start)) if node.end == name.end)
    here = next((type_ for node in uses if (type_ := resolver.types.of(node)).is_known), UNTYPED)
    declared = _declared_type(resolver, found)
    if not (here.is_known and declared.is_known) or str(here) == str(declared):
        return text
    added = Page().prose(f"Here it is `{here}`.").text()
    return Text(f"{text.markdown}\n\n{added.markdown}", f"{text.plain}\n\n{added.plain}")


def _declared_type(resolver: Resolver, found: Found) -> Type:
    target = found.occurrence.target
    if isinstance(target, Member):
        fields = resolver.lookup.shape(target.owner).fields
        return next((field.type for field in fields if field.name == target.name), UNTYPED)
    variable = resolver.binding_of(target)
    return resolver.types.of(variable.name) if variable else UNTYPED
