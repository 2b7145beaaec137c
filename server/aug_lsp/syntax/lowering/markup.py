"""Markup, of which only the code in its holes is kept."""

from aug_lsp.base.edits import replace
from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.builders import Table, Takes
from aug_lsp.syntax.lowering.context import Context
from aug_lsp.syntax.words import BEFORE_MARKUP


class Hole(n.Node, frozen=True):
    """Code in braces, in markup or in an interpolated string."""

    value: n.Expression


class _Tag(n.Node, frozen=True):
    name: str
    holes: tuple[n.Expression, ...]


def _tag(_cx: Context, start: int, end: int, name: n.Name | None = None, *holes: Hole) -> _Tag:
    return _Tag(start, end, name.text if name else "", tuple([hole.value for hole in holes]))


def _attribute(_cx: Context, _start: int, _end: int, value: Hole | n.Constant | None = None) -> Hole | None:
    return value if isinstance(value, Hole) else None


def _element(cx: Context, start: int, end: int, opening: _Tag, *rest: Hole | n.Markup | _Tag) -> n.Markup:
    holes = list(opening.holes)
    for part in rest:
        if isinstance(part, Hole):
            holes.append(part.value)
        elif isinstance(part, n.Markup):
            holes += part.holes
            cx.doubtful_markup.discard(part)
        elif part.name != opening.name:
            cx.problems.append(wrong_closing_tag(cx.source, part, opening.name, part.name))
    markup = n.Markup(start, end, tuple(holes))
    before = cx.text[max(start - 80, 0) : start].rstrip()
    if not before.endswith(BEFORE_MARKUP) or before.endswith(("==", "!=", "<=", ">=")):
        cx.doubtful_markup.add(markup)
    return markup


def wrong_closing_tag(source: Source, tag: n.Node, opened: str, closed: str) -> n.Problem:
    wanted = f"</{opened}>"
    message = f"expected `{wanted}` to close `<{opened}>`, found `</{closed}>`"
    return n.Problem("invalid", tag.start, tag.end, message, f"Change to `{wanted}`", (replace(source, tag, wanted),))


MARKUP: Table = {
    "element": _element,
    "opening_tag": _tag,
    "closing_tag": _tag,
    "self_closing_tag": _tag,
    "tag_name": (n.Name, Takes.TEXT),
    "attribute": _attribute,
    "attribute_name": None,
    "markup_text": None,
    "hole": Hole,
}
