"""August declarations from descriptor entries, and edits that keep the look of the code around them."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from types import UnionType

from aug_lsp.base.edits import Edit, insert, replace, replace_range
from aug_lsp.base.text import Source, Span
from aug_lsp.contract.entries import Entry, FunctionEntry, View
from aug_lsp.contract.kinds import Kind
from aug_lsp.semantics.native.differences import august_type, modifier
from aug_lsp.syntax import nodes
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.words import is_name

_CLAUSES = ("returns", "unless", "uses", "changes")


def extern_declaration(entry: FunctionEntry) -> str:
    clauses = (
        returns_clause(entry.result),
        unless_clause(entry),
        effects_clause("uses", entry.uses),
        effects_clause("changes", entry.changes),
    )
    header = f"extern C {entry.name}({', '.join(map(parameter_text, entry.params))})"
    return " ".join(filter(None, (header, *clauses)))


def declaration_text(entry: Entry) -> str:
    return extern_declaration(entry) if isinstance(entry, FunctionEntry) else f"extern C resource {entry.name}"


def parameter_text(view: View) -> str:
    return " ".join(filter(None, (modifier(view), august_type(view), view.name)))


def returns_clause(view: View) -> str | None:
    if view.kind is Kind.VOID:
        return None
    return f"returns {'own ' * (view.kind is Kind.RESOURCE)}{august_type(view)}"


def unless_clause(entry: FunctionEntry) -> str | None:
    return f"unless {entry.error.rpartition('.')[2]}" if entry.error else None


def effects_clause(keyword: str, paths: Sequence[str]) -> str | None:
    return f"{keyword} {' and '.join(paths)}" if paths else None


def can_declare(entry: Entry) -> bool:
    """Whether its declaration would parse. A descriptor allows any text as an effect, and reserved names."""
    if not isinstance(entry, FunctionEntry):
        return is_name(entry.name)
    words = (word for path in entry.uses + entry.changes for word in path.split("."))
    if not entry.is_sound or not all(word.isidentifier() for word in words):
        return False
    parsed = parse(Source(Path("declaration.aug"), extern_declaration(entry).encode()))
    return not parsed.problems and [type(item) for item in parsed.items] == [nodes.Extern]


def identities_used(entry: Entry) -> list[str]:
    """The resources and the error class that a declaration of this entry names."""
    if not isinstance(entry, FunctionEntry):
        return []
    resources = [view.resource for view in (*entry.params, entry.result)]
    return list(dict.fromkeys(filter(None, [*resources, entry.error])))


def set_clause(source: Source, signature: nodes.Signature, keyword: str, text: str | None) -> Edit:
    """Replaces, adds or removes a clause. A new one goes in the customary order."""
    clauses: dict[str, nodes.Node] = {name: node for name in _CLAUSES if (node := getattr(signature, name))}
    current = clauses.get(keyword)
    if current is not None and text is not None:
        return replace(source, current, text)
    if current is not None:
        before = max(node.end for node in (signature.parameters, *clauses.values()) if node.end <= current.start)
        has_comment = source.data[before : current.start].strip()
        return replace_range(source, current.start if has_comment else before, current.end, "")
    earlier = [clauses[name] for name in _CLAUSES[: _CLAUSES.index(keyword)] if name in clauses]
    offset = max(node.end for node in (signature.parameters, *earlier))
    return insert(source, offset, f"{_gap_before(source, next(iter(clauses.values()), None))}{text}" if text else "")


def remove_word(source: Source, word: Span) -> Edit:
    """Removes a word and the spaces after it."""
    end = word.end
    while source.data[end : end + 1] in (b" ", b"\t"):
        end += 1
    return replace_range(source, word.start, end, "")


def insert_parameters(
    source: Source, parameters: nodes.Parameters, after: nodes.Parameter | None, texts: Sequence[str]
) -> Edit:
    """Inserts parameters after `after`, or at the front of the list if that is None."""
    first = parameters.items[0] if parameters.items else None
    separator = f",{_gap_before(source, first)}"
    joined = separator.join(texts)
    if after is not None:
        return insert(source, after.end, separator + joined)
    return insert(source, first.start, joined + separator) if first else insert(source, parameters.start + 1, joined)


def remove_parameters(source: Source, parameters: nodes.Parameters, unwanted: Sequence[nodes.Parameter]) -> list[Edit]:
    items = parameters.items
    kept = [index for index, item in enumerate(items) if item not in unwanted]
    if not kept:
        return [replace_range(source, parameters.start + 1, parameters.end - 1, "")]
    inner = [index for index in range(kept[-1]) if items[index] in unwanted]
    edits = [replace_range(source, items[index].start, items[index + 1].start, "") for index in inner]
    if kept[-1] < len(items) - 1:
        edits.append(replace_range(source, items[kept[-1]].end, items[-1].end, ""))
    return edits


def add_declaration(module: nodes.Module, text: str) -> Edit:
    """Inserts a declaration under the file's last extern, else under its imports, else at its end."""
    if externs := items_of(module, nodes.Extern | nodes.Resource):
        return insert_line_below(module, externs[-1], text)
    if module.items:
        return insert_line_below(module, (items_of(module, nodes.Import) or module.items)[-1], f"\n{text}")
    return append_line(module.source, text)


@lru_cache(maxsize=2)
def items_of(module: nodes.Module, kind: type | UnionType) -> list[nodes.Item]:
    """The module's top-level items of one kind. Cached, because one file may be offered thousands of fixes."""
    return [item for item in module.items if isinstance(item, kind)]


def insert_line_below(module: nodes.Module, item: nodes.Node, text: str) -> Edit:
    """Inserts a line below a top-level item, and below any item or comment that starts on its last line."""
    lines = module.source.lines
    offset = lines.start(lines.line_at(item.end) + 1)
    while other := _around(module.items, offset) or _around(module.comments, offset):
        offset = lines.start(lines.line_at(other.end) + 1)
    if offset == len(module.source.data):
        return append_line(module.source, text)
    return insert(module.source, offset, f"{text}\n")


def append_line(source: Source, text: str) -> Edit:
    is_open = source.lines.start(len(source.lines) - 1) < len(source.data)
    return insert(source, len(source.data), "\n" * is_open + f"{text}\n")


def _around(ordered: Sequence[nodes.Node], offset: int) -> nodes.Node | None:
    before = bisect_left(ordered, offset, key=lambda node: node.start)
    return ordered[before - 1] if before and offset < ordered[before - 1].end else None


def _gap_before(source: Source, model: Span | None) -> str:
    """The whitespace to put before a new item: a line break if `model` starts its own line, else a space."""
    if model is not None and source.begins_line(model.start):
        return f"\n{source.indentation(model.start)}"
    return " "
