"""Hover, completion and rename know whatever the typed model knows."""

import pytest

from aug_lsp.ide.completion import complete
from aug_lsp.ide.hover.hover import hover
from aug_lsp.ide.rename.rename import rename
from aug_lsp.ide.results import Refusal
from support.editing import open_at, save, shown
from support.projects import findings

TYPES = """--- main.aug
--- lib.aug
record Point(int across, int down)
record Line(Point first, Point last)
record Cell<T implements Data>(T value)
interface Measure { of(Point point) returns int }
same<T>(T value) returns T { return value }
origin() { return Point(across=0, down=0) }
use(Point p, optional Point maybe, List<Point> points, Map<string, Point> named, Line line, Cell<Point> cell):
    """


def in_body(tmp_path, code):
    return open_at(tmp_path, TYPES + code + "\n")


@pytest.mark.parametrize(
    ("code", "place", "type_"),
    [
        ("x = p.across ‸* 1.5", "p.across * 1.5", "float"),
        ("x = ‸[q.down for q in points]", "[q.down for q in points]", "List<int>"),
        ("x = same(value=[p]‸)", "same(value=[p])", "List<Point>"),
        ("x = named['a'‸]", "named['a']", "optional Point"),
        ("x = maybe other‸wise p", "maybe otherwise p", "Point"),
        ("x = 'te‸xt'", "'text'", "string"),
        ("x = ‸not true", "not true", "bool"),
        ("pass\n// >>> 1 ‸+ 2", "1 + 2", "int"),
    ],
)
def test_hover_shows_the_type_of_an_expression(tmp_path, code, place, type_):
    found = hover(*in_body(tmp_path, code))
    assert (shown(found.location).partition(" ")[2], found.text.plain.strip()) == (place, type_)


@pytest.mark.parametrize("code", ["x = missing() ‸+ missing()", "x = [1, // a com‸ment\n 2]", "x = 1  ‸  + 2"])
def test_hover_is_silent_on_the_unknown_and_between_tokens(tmp_path, code):
    assert hover(*in_body(tmp_path, code)) is None


@pytest.mark.parametrize(
    ("code", "differs"),
    [
        ("if maybe != null { x = may‸be }", True),
        ("x = cell.val‸ue", True),
        ("x = may‸be", False),
        ("line.fi‸rst", False),
    ],
)
def test_hover_adds_a_type_that_is_more_exact_here(tmp_path, code, differs):
    assert ("Here it is" in hover(*in_body(tmp_path, code)).text.plain) == differs


@pytest.mark.parametrize(
    "code",
    [
        "x = same(value=origin()).‸",
        "x = (maybe otherwise p).‸",
        "x = (p with (down=1)).‸",
        "x = [line][0].first.‸",
        "x = cell.value.a‸ +",
        "x = [q.‸ for q in points]",
        "x = [q for q in points if q.‸",
        "Measure m = (Point point) => point.‸",
        "x = match maybe { when null { 0 } when some q { q.‸ } }",
        "x = (match maybe { when null { p } when some q { q } }).‸",
        "for (key, q) in named { same(value=q.‸",
        "scope { x = (wait for start origin()).‸ }",
        "x = $'{origin().‸}'",
        "if origin().‸",
        "pass\nWalker() implements Measure:\n    of(Point point):\n        self.later().‸\n    later() returns Point:\n"
        "        return origin()",
    ],
)
def test_members_complete_after_any_expression(tmp_path, code):
    labels = [item.label for item in complete(*in_body(tmp_path, code)).items]
    assert labels[0] == "across"


@pytest.mark.parametrize(
    "code",
    [
        "return same(value=origin()).across + cell.value.across + (maybe otherwise p).across",
        "return [q.across for q in points if q.across > 0]",
        "Measure m = (Point point) => point.across",
        "return match maybe { when null { 0 } when some q { q.across } }",
        "{first: {across}} = line\n    return across",
        "for {across: a} in points { pass }",
        "return [a for (key, {across: a}) in named]",
        "return same(value=p) with (across=1)",
    ],
)
def test_rename_finds_a_field_behind_any_expression(tmp_path, code):
    place = open_at(tmp_path, TYPES.replace("int across", "int ‸across") + code + "\n")
    edits = rename(*place, "east")
    assert not isinstance(edits, Refusal), edits.reason
    save(edits)
    assert findings(place[1].parent) == []
