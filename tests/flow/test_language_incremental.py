"""After any edits, the rules of the language find what a fresh check finds, also where the cause is in another file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.project.snapshot import Snapshot
from support.projects import findings, lay_out

PROJECT = """
--- base.aug
record Round(int radius)
record Square(int side)
record Flat(int side)
choice Shape from Round and Square
interface Meter:
    read() returns int
interface Step:
    apply(int value) returns int
interceptor Same:
    around(int n) returns int { return next() }
Dial() implements Meter:
    read() returns int { return 1 }
leaf() { return 1 }
plain(int value) returns int { return value }
look(List<int> items) returns int { return items.length() }
made() { return [1] }
--- use.aug
import everything from base
Gauge() implements Meter:
    read() returns int { return leaf() }
area(Shape shape) returns int:
    return match shape { when Round r { r.radius } when Square s { s.side } }
/** @return The count. */
counted() { return leaf() }
[Same]
echo(int n) returns int { return n }
tell(resolve Meter meter) returns int { return meter.read() }
stepped() returns int:
    Step step = plain
    return step.apply(value=1)
grown() returns int:
    items = made()
    borrow items { items.append(value=2) }
    scope:
        job = start look(items)
        return wait for job
limited() returns int unless FileError { return leaf() }
record Holder(Round inner)
test area:
    when shapes:
        it round { assertEqual(actual=area(shape=Round(radius=1)), expected=leaf()) }
--- main.aug
import Meter and Dial from base
import tell from use
implement Meter with Dial
print(value=tell())
"""
# Each edit of base.aug, and a family in which it causes a finding in another file.
SWAPS = [
    ("leaf() { return 1 }", "leaf() { return 'one' }", "type"),
    ("leaf() { return 1 }", "leaf() { return 'one' }", "test"),
    ("leaf() { return 1 }", "leaf() { pass }", "doc"),
    ("int radius", "int diameter", "name"),
    ("Round and Square", "Round and Square and Flat", "control"),
    ("    read() returns int\n", "    read() returns int\n    reset()\n", "interface"),
    ("around(int n)", "around(string n)", "interceptor"),
    ("Dial() implements", "Dial(int start) implements", "injection"),
    ("record Round(int radius)", "Round(int radius) implements Step { apply(int value) { return 1 } }", "declaration"),
    ("{ return value }", "{ return 1 / value }", "effect"),
    ("leaf() { return 1 }", "leaf() { return [1][0] }", "error"),
    ("look(List", "look(borrow List", "ownership"),
]  # fmt: skip
FILES = ["base.aug", "use.aug", "main.aug"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("language"), PROJECT)


def compared(root, snapshot, name, text):
    """The findings after an edit, which must be those of a fresh check."""
    snapshot.set_buffer(root / name, text.encode())
    fresh = Snapshot()
    fresh.buffers.update(snapshot.buffers)
    found = findings(root, snapshot)
    assert found == findings(root, fresh)
    return found


@pytest.mark.parametrize(("old", "new", "family"), SWAPS, ids=[swap[2] for swap in SWAPS])
def test_a_finding_in_another_file_comes_and_goes(root, old, new, family):
    snapshot, text = Snapshot(), (root / "base.aug").read_text()
    assert findings(root, snapshot) == []
    found = compared(root, snapshot, "base.aug", text.replace(old, new, 1))
    assert family in {finding.family for finding in found if finding.location.path.name != "base.aug"}
    assert compared(root, snapshot, "base.aug", text) == []


@settings(max_examples=25)
@given(st.lists(st.sampled_from(SWAPS) | st.tuples(st.sampled_from(FILES), st.integers(0, 40)), min_size=3, max_size=8))
def test_any_edits_give_the_findings_of_a_fresh_check(root, edits):
    """An edit makes or undoes a swap, or deletes a line."""
    snapshot, texts = Snapshot(), {name: (root / name).read_text() for name in FILES}
    findings(root, snapshot)
    for edit in edits:
        if edit in SWAPS:
            name, (old, new, _) = "base.aug", edit
            texts[name] = texts[name].replace(*((new, old) if new in texts[name] else (old, new)), 1)
        else:
            name, lines = edit[0], texts[edit[0]].splitlines(True) or [""]
            del lines[edit[1] % len(lines)]
            texts[name] = "".join(lines)
        compared(root, snapshot, name, texts[name])
