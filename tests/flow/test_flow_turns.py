"""Aliases that arise only on a later turn of a loop. In each case `[[text|code]]` marks the one finding."""

import pytest

from support.flow import check_marked, lay_out_boxes, notes
from support.projects import findings
from support.work import calls_made

HELPERS = """
pour(borrow List<int> into, List<int> other) { into.append(value=other.length()) }
count(List<int> list) returns int { return list.length() }
"""


def function(body):
    return f"top(List<int> given, bool more) {{ a = [1]; b = [2]; c = [3]; {body} }}"


@pytest.mark.parametrize(
    "body",
    [
        "for n in [1, 2] { borrow a { [[b|ownership/still-lent]].length() } b = a }",
        "while more { borrow a { [[b|ownership/still-lent]].length() } b = a }",
        "for n in [1, 2] { borrow a { [[c|ownership/still-lent]].length() } c = b; b = a }",
        "for n in [1, 2] { borrow a { [[b|ownership/still-lent]].length() } if more { b = a; continue } }",
        "for n in [1, 2] { borrow a { [[b|ownership/still-lent]].length() } while more { b = a } }",
        "for n in [1, 2] { borrow a { [[b|ownership/still-lent]].length() } b = a; borrow a { pass } }",
        "for n in [1, 2] { borrow [[b|ownership/read-only]] { b.append(value=n) } b = given }",
        "for n in [1, 2] { borrow a { pour(into=a, other=[[b|ownership/still-lent]]) } b = a }",
        "while more { borrow [[b|ownership/read-only]] { b.append(value=1) } b = given }",
        "for n in [1, 2] { borrow [[b|ownership/read-only]] { b.append(value=n) } d = [n]; freeze d as e; b = e }",
        # The compiler forgets what a variable held before a `for`, but not before a `while`.
        "while more { borrow a { [[b|ownership/still-lent]].length() } t = a; a = b; b = t }",
        "for n in [1, 2] { borrow a { b.length() } t = a; a = b; b = t }",
    ],
)
def test_a_later_turn_is_checked(body):
    for finding in check_marked(HELPERS, function(body)):
        assert notes(finding)[-1] == "an earlier turn of this loop has given a variable another value"


@pytest.mark.parametrize(
    "body",
    [
        "for n in [1, 2] { borrow a { b.length() } b = a; break }",
        "for n in [1, 2] { borrow a { b.length() } if more { b = a; break } }",
        "for n in [1, 2] { borrow a { b.length() } if more { b = a; return } }",
        "for n in [1, 2] { b = [n]; borrow a { b.length() } b = a }",
        "while more { borrow b { b.append(value=1) } b = [1] }",
        "while more { d = [1]; borrow d { d.append(value=1) } freeze d as e; b = e; b.length() }",
        "while more { d = a; d = b; borrow c { d.length() } }",
        "scope { t = start count(list=a); for n in [1] { wait for t; borrow a { pass } t = start count(list=given) } }",
        "for n in [1, 2] { b = a; borrow a { [[b|ownership/still-lent]].length() } }",
    ],
)
def test_what_a_later_turn_leaves_as_it_is(body):
    for finding in check_marked(HELPERS, function(body)):
        assert not any("earlier turn" in note for note in notes(finding))


def test_the_work_does_not_multiply_with_each_nested_loop(tmp_path):
    def work(depth):
        body = "while more { a = b; b = c; c = a; " * depth + "} " * depth
        root = lay_out_boxes(tmp_path / str(depth), HELPERS + function(body))
        count, found = calls_made(lambda: findings(root))
        assert found == []
        return count

    work(1)  # The first check imports the rules.
    assert work(16) < 4 * work(8)
