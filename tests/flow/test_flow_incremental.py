"""An edit re-checks what it must, gives what a fresh check gives, and big graphs cost what their size says."""

import gc
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.types.model import TypedBody
from support.contracts import TYPIST_EDITS, typed_in
from support.flow import lay_out_boxes
from support.projects import findings, lay_out

PROJECT = """
import step and Meter from middle
top(own Box box, Meter meter) returns int unless BoxError:
    try:
        step(box, n=9)
    catch IndexError error:
        return size(box)
    fill(box, count=meter.read())
    return 0
aside():
    scope:
        job = start worker work()
work() returns int:
    return leaf().length()
import leaf from bottom
--- src/middle.aug
import everything from api
import leaf from bottom
interface Meter:
    read() returns int
Dial(int value) implements Meter:
    read() returns int:
        return value
step(borrow Box box, int n):
    fill(box, count=n)
    return leaf()
--- src/bottom.aug
import everything from api
leaf():
    pass
    return "text"
--- src/apart.aug
import everything from api
alone() unless BoxError:
    open()
"""
FILES = ["src/use.aug", "src/middle.aug", "src/bottom.aug", "src/api.aug", "native.abi.json"]
SWAPS = [
    ("borrow Box", "own Box"),
    ("own Box", "Box"),
    ("pass", "throw IndexError()"),
    ("pass", "clock(zone=c_int(value=1))"),
    ("pass", "read_file(path='')"),
    ('"text"', "[1]"),
    ('"text"', "1"),
    ("count=n", "count=1"),
    ("int n", "int m"),
    ("n=9", "n=10"),
    ("return value", "return 1 / value"),
    ("leaf()", "leaf() unless FileError"),
    ("leaf", "leaves"),
    ("import everything from api", "import top from use\nimport everything from api"),
    ("int count", "float count"),
    ('"maximum": 9', '"maximum": 8'),
    ('"workerSafe": true', '"workerSafe": false'),
    ("interface", "capability"),
    ("leaf().length()", "Dial(value=1).read()"),
    ("step and", "Dial and step and"),
    ("\n", "\n\n"),
    (" unless BoxError", ""),
    ("extern C _clock", "extern C value _clock"),
    ("return value", "return clock(zone=c_int(value))"),
    ('return "text"', "return leaf()"),
    ('return "text"', 'if true { return null } return "text"'),
    ("return 0", "pass"),
    ("Meter meter", "optional Meter meter"),
    ("read() returns int\n", "read() returns string\n"),
    ("interface Meter:", "interface Meter<T>:"),
]
EDITS = st.one_of(
    st.tuples(st.just("swap"), st.sampled_from(SWAPS), st.integers(0, 7)),
    st.tuples(st.just("swap"), st.sampled_from(SWAPS), st.integers(0, 7)),
    st.tuples(st.sampled_from(["drop", "repeat", "cut", "undo"]), st.sampled_from(FILES[:4]), st.integers(0, 999)),
    st.tuples(st.sampled_from(TYPIST_EDITS), st.just(FILES[4]), st.integers(0, 9)),
)


def edited(texts, originals, kind, subject, number):
    """The name of a file and its new text."""
    if kind == "swap":
        name = (holders := [name for name in FILES if subject[0] in texts[name]] or FILES)[number % len(holders)]
        return name, texts[name].replace(*subject, 1)
    text = texts[subject]
    if kind in TYPIST_EDITS:
        return subject, typed_in(text, kind, number)
    lines = text.splitlines(True) or [""]
    line, offset = number % len(lines), number % (len(text) + 1)
    return subject, {
        "drop": "".join(lines[:line] + lines[line + 1 :]),
        "repeat": "".join(lines[: line + 1] + lines[line:]),
        "cut": text[:offset] + text[offset + 1 :],
        "undo": originals[subject],
    }[kind]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return lay_out_boxes(tmp_path_factory.mktemp("incremental"), PROJECT)


@settings(max_examples=25)
@given(st.lists(EDITS, min_size=4, max_size=10))
def test_incremental_findings_equal_fresh_ones(root, edits):
    originals = {name: (root / name).read_text() for name in FILES}
    texts, snapshot = dict(originals), Snapshot()
    assert findings(root, snapshot) == []
    for step in edits:
        name, text = edited(texts, originals, *step)
        texts[name] = text
        snapshot.set_buffer(root / name, text.encode())
        fresh = Snapshot()
        for name, text in texts.items():
            fresh.set_buffer(root / name, text.encode())
        assert findings(root, snapshot) == findings(root, fresh)


def recomputed(root, name, old, new):
    """For one edit: the files whose bodies were walked again, those whose uses were checked again, and the findings."""
    snapshot, walks, checks = Snapshot(), set(), set()
    findings(root, snapshot)

    def note(query, arguments):
        if query == "walked":
            walks.add(arguments[0].stem)
        elif query == "module_findings":
            checks.add(arguments[0].stem)

    snapshot.before_computing = note
    snapshot.set_buffer(root / name, (root / name).read_text().replace(old, new, 1).encode())
    return walks, checks, [finding.code for finding in findings(root, snapshot)]


def test_an_edit_inside_a_body_checks_only_its_file(root):
    assert recomputed(root, "src/bottom.aug", "pass", "\n\n    count = 1 + 2") == ({"bottom"}, {"bottom"}, [])


def test_an_edit_frees_the_old_analysis_without_the_collector(root):
    def bodies():
        return sum(type(each) is TypedBody for each in gc.get_objects())

    snapshot, path = Snapshot(), root / "src/bottom.aug"
    findings(root, snapshot)
    gc.disable()
    try:
        before = bodies()
        snapshot.set_buffer(path, b"\n" + path.read_bytes())
        findings(root, snapshot)
        assert bodies() == before
    finally:
        gc.enable()


def test_a_new_error_reaches_the_callers_without_walking_them(root):
    walks, checks, codes = recomputed(root, "src/bottom.aug", "pass", "throw FileError()")
    assert (walks, codes) == ({"bottom"}, ["error/undeclared"])
    assert "use" in checks
    assert not {"apart", "api"} & checks


def test_a_changed_header_reaches_only_the_files_that_call_it(root):
    walks, _, _ = recomputed(root, "src/api.aug", "fill(borrow Box box, int count) {", "fill(borrow Box box, int n) {")
    assert walks == {"api", "middle", "use"}


def chain(size):
    return "".join(f"f{n}() {{ return f{n + 1}() }}\n" for n in range(size)) + f"f{size}() {{ return 1 / root() }}\n"


def tangle(size):
    calls = (f"f{n}() {{ f{(n + 1) % size}(); f{n * 7 % size}(); f{n // 2}(); 1 / root() }}\n" for n in range(size))
    return "".join(calls)


def nested_loops(size):
    opening, closing = "while true { try { " * (size // 10), " } always {} }" * (size // 10)
    return f"f0() {{ own List<int> items = [1]; {opening}items.length() / root(){closing} }}\n"


def many_starts(size):
    return chain(size) + "".join(f"s{n}() {{ scope {{ start worker f{n}() }} }}\n" for n in range(1, size))


def chain_of_files(size):
    links = (f"import f{n + 1} from m{n + 1}\nf{n}() {{ return f{n + 1}() }}\n--- m{n + 1}.aug\n" for n in range(size))
    return "".join(links) + f"import root from c\nf{size}() {{ return 1 / root() }}\n"


def lay_out_graph(folder, code):
    return lay_out(
        folder,
        "--- c.aug\nextern C rand() returns int\nroot() returns int { unsafe { return rand() } }\n"
        "--- main.aug\nimport f0 from m0\ntry { scope { start worker f0() } } catch ConcurrencyError e { pass }\n"
        f"--- m0.aug\nimport root from c\n{code}",
    )


def work(root):
    """How many calls the analysis of bodies makes, and the codes that it finds."""
    count = 0

    def tally(frame, event, _):
        nonlocal count
        count += "flow" in frame.f_code.co_filename or "infer" in frame.f_code.co_filename

    sys.setprofile(tally)
    try:
        codes = {finding.code for finding in findings(root)}
    finally:
        sys.setprofile(None)
    return count, codes


@pytest.mark.parametrize("graph", [chain, tangle, nested_loops, many_starts, chain_of_files])
def test_work_grows_in_proportion(tmp_path, graph):
    (small, _), (large, codes) = (work(lay_out_graph(tmp_path / str(size), graph(size))) for size in (100, 400))
    assert codes == {"error/unhandled", "thread/unsafe-on-worker"}
    assert small < large < 4.5 * small


@pytest.mark.parametrize(("graph", "size"), [(chain, 3000), (chain_of_files, 600)])
def test_a_long_chain_needs_no_deep_stack(tmp_path, graph, size):
    root, limit = lay_out_graph(tmp_path, graph(size)), sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    try:
        found = findings(root)
    finally:
        sys.setrecursionlimit(limit)
    assert [(finding.family, len(finding.related) < 12) for finding in found] == [("thread", True), ("error", True)]
