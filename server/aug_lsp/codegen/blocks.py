"""Edits that put statements into a new block, in the project's style."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from aug_lsp.base.diagnostics import Fix
from aug_lsp.base.edits import Edit, insert, replace_range
from aug_lsp.base.text import Source
from aug_lsp.codegen.style import BlockStyle, block_style, configured_style
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import nodes_at, walk

_MOST_STATEMENTS = 50
_START = attrgetter("start")

Clause = tuple[str, str]
"""The header of a further block, and its one statement."""


def wrap(
    snapshot: Snapshot, module: nodes.Module, inner: nodes.Node, header: str, clauses: Sequence[Clause] = ()
) -> list[Edit]:
    """Puts a block around the statement with `inner` and the later ones that use its locals. Empty if it cannot."""
    source, (following, block) = module.source, _statement(module, inner) or ((), None)
    statements = _with_dependants(source, following)
    if not statements:
        return []
    start, end = statements[0].start, statements[-1].end
    after = source.data[end : source.line_end(end)]
    if after.lstrip().startswith(b";"):
        end += after.index(b";") + 1
        after = after[after.index(b";") + 1 :]
    is_alone = source.begins_line(start) and _is_only_comment(after)
    if not is_alone or _has_long_text(source, statements):
        tail = "".join(f" {title} {{ {statement} }}" for title, statement in clauses)
        return [insert(source, start, f"{header} {{ "), insert(source, end, f" }}{tail}")]
    indent, style = source.indentation(start), _style_at(snapshot, source, start, block)
    step, braces = style.step, style.braces
    line_start, end = source.line_start(start), end + len(after)
    lines = source.data[line_start:end].decode("utf-8", "surrogateescape").replace("\r\n", "\n").split("\n")
    body = "\n".join(step + line if line.strip() else line for line in lines)
    text = f"{indent}{header} {{\n{body}\n{indent}}}" if braces else f"{indent}{header}:\n{body}"
    return [replace_range(source, line_start, end, text + _clauses(clauses, indent, step, braces))]


def wrapping_fix(snapshot: Snapshot, module: nodes.Module, inner: nodes.Node, header: str) -> Fix:
    return Fix(f"Wrap in `{header}`", tuple(wrap(snapshot, module, inner, header)))


def add_clauses(module: nodes.Module, statement: nodes.Try, clauses: Sequence[Clause]) -> list[Edit]:
    """Adds clauses to a `try`, after its last `catch`."""
    last = statement.catches[-1].body if statement.catches else statement.body
    return _add_after(module.source, statement, last, clauses)


def add_arms(module: nodes.Module, statement: nodes.Match, arms: Sequence[Clause]) -> list[Edit]:
    """Adds arms to a `match`, after its last one."""
    return _add_after(module.source, statement.arms[-1], statement.arms[-1].body, arms) if statement.arms else []


def _add_after(source: Source, header: nodes.Node, last: nodes.Block, clauses: Sequence[Clause]) -> list[Edit]:
    """Adds blocks after `last`, in its style and as far indented as `header`."""
    indent, step = source.indentation(header.start), _step(source, header.start)
    if last.braces:
        return [insert(source, last.end, _clauses(clauses, indent, step, braces=True))]
    step = source.indentation(last.statements[0].start).removeprefix(indent) if last.statements else step
    end = source.line_end(last.end)
    is_last_on_line = _is_only_comment(source.data[last.end : end].lstrip(b"; \t"))
    return [insert(source, end, _clauses(clauses, indent, step, braces=False))] if is_last_on_line else []


def enclosing_try(module: nodes.Module, inner: nodes.Node) -> nodes.Try | None:
    around = (node for node in reversed(nodes_at(module, inner.start)) if isinstance(node, nodes.Try))
    return next((node for node in around if node.body.start <= inner.start < node.body.end), None)


def enclosing_scope(module: nodes.Module, inner: nodes.Node) -> nodes.Scope | None:
    return next((node for node in reversed(nodes_at(module, inner.start)) if isinstance(node, nodes.Scope)), None)


def _style_at(snapshot: Snapshot, source: Source, offset: int, block: nodes.Block | None) -> BlockStyle:
    """main.yaml's style, else that of the block, or at the top level that of the package."""
    around = BlockStyle((block or block_style(snapshot, source.path)).braces, _step(source, offset))
    style = configured_style(snapshot, package_of(snapshot, source.path).root, around)
    # An indented line keeps its kind of indentation, so that tabs and spaces are never mixed.
    return BlockStyle(style.braces, around.step) if source.indentation(offset) else style


def _clauses(clauses: Sequence[Clause], indent: str, step: str, braces: bool) -> str:
    if braces:
        return "".join(f" {title} {{\n{indent}{step}{statement}\n{indent}}}" for title, statement in clauses)
    return "".join(f"\n{indent}{title}:\n{indent}{step}{statement}" for title, statement in clauses)


def _statement(module: nodes.Module, inner: nodes.Node) -> tuple[Sequence[nodes.Node], nodes.Block | None] | None:
    """The innermost statement with those that follow it, and their block if they are in one."""
    path = nodes_at(module, inner.start)
    for parent, node in reversed(list(zip([None, *path], path, strict=False))):
        if not isinstance(node, nodes.Statement):
            continue
        if isinstance(parent, nodes.Block):
            return parent.statements[parent.statements.index(node) :], parent
        if parent is None:
            return module.items[module.items.index(node) :], None
        # In a group's setup, the cases need whatever it declares.
        return ([node], None) if isinstance(node, nodes.Evaluate) else None
    return None


def _with_dependants(source: Source, statements: Sequence[nodes.Node]) -> Sequence[nodes.Node]:
    """The first statement, and those up to the last use of a local that they declare. Empty if that is too many."""
    count = 1
    for index, statement in enumerate(statements[: _MOST_STATEMENTS + 1]):
        if index == count:
            break
        for name in _declared(statement):
            mention = _last_mention(source, name.encode(), statement.end, statements[-1].end)
            count = max(count, bisect_right(statements, mention, key=_START))
        if count > _MOST_STATEMENTS or not isinstance(statement, nodes.Statement):
            return ()
    return statements[:count]


def _last_mention(source: Source, word: bytes, start: int, end: int) -> int:
    """The offset of the last `word`, or -1. A match in a comment or a string only makes the block longer."""
    data = source.data
    while (found := data.rfind(word, start, end)) >= 0:
        neighbours = data[found - 1 : found] + data[found + len(word) : found + len(word) + 1]
        if not re.search(rb"\w", neighbours):
            break
        end = found + len(word) - 1
    return found


def _declared(statement: nodes.Node) -> set[str]:
    targets: Sequence[nodes.Node] = ()
    match statement:
        case nodes.Declare() | nodes.Freeze() | nodes.Resolve():
            targets = (statement.name,)
        case nodes.Assign(target=nodes.Name()):
            targets = (statement.target,)
        case nodes.Destructure():
            targets = list(walk(statement.pattern))
        case nodes.WaitInto():
            targets = statement.names
    return {node.text for node in targets if isinstance(node, nodes.Name)}


def _is_only_comment(rest_of_line: bytes) -> bool:
    return not rest_of_line.strip() or rest_of_line.lstrip().startswith((b"#", b"//"))


def _has_long_text(source: Source, statements: Sequence[nodes.Node]) -> bool:
    """Whether indenting the lines would change a string or markup."""
    texts = nodes.Constant | nodes.Interpolation | nodes.Markup
    inside = (node for statement in statements for node in walk(statement) if isinstance(node, texts))
    return any(b"\n" in source.data[node.start : node.end] for node in inside)


def _step(source: Source, offset: int) -> str:
    """One level of indentation, as the nearest lines above have it."""
    own = source.indentation(offset)
    if "\t" in own or (not own and b"\n\t" in source.data):
        return "\t"
    for line in reversed(range(source.lines.line_at(offset) if own else 0)):
        outer = source.indentation(source.lines.start(line))
        if source.lines.text(line).strip() and len(outer) < len(own):
            return own[len(outer) :]
    return "    "
