"""The rules about declarations stay incremental and linear, and a plain package does not even import them."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.project.snapshot import Snapshot
from support.projects import TENSOR, findings, lay_out, write
from support.work import calls_made

PROJECT = """
--- parts/export.aug
export Clock from contracts
export Timed from contracts
export Parts from contracts
export tick from contracts
internal Fixed from contracts
--- parts/contracts.aug
interface Clock:
    now(int zone = 0) returns int
Fixed() implements Clock:
    now(int zone = 0):
        return 1
interceptor Timed(resolve Clock clock):
    around(int size) returns int:
        return next(size=1)
composition Parts:
    implement Clock with Fixed
tick():
    return 1
--- lib.aug
import Clock and Timed and tick from parts
/** @return the same */
forward tock to tick
Slow() implements Clock:
    now(int zone = 0) returns int:
        return 2
/** @param size any */
[Timed]
work(int size, resolve Clock clock) returns int:
    return size
--- main.aug
import Parts from parts
import work from lib
include Parts
work(size=1)
"""
SWAPS = [
    ("zone = 0", "zone = 1"),
    ("returns int", "returns float"),
    ("return 1", "return"),
    ("return 1", "throw FileError()"),
    ("next(size=1)", "next(size=1.5)"),
    ("next(size=1)", "next() + next()"),
    ("int size", "float size"),
    ("int size", "int count"),
    ("with Fixed", "with Fixed scoped"),
    ("Fixed()", "Fixed(resolve Clock inner)"),
    ("export Clock", "internal Clock"),
    ("interface Clock", "interface Clock<T>"),
    ("tick()", "tick<T>()"),
    ("now(", "later("),
    ("\n", "\n\n"),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("declarations"), PROJECT)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(SWAPS), st.integers(0, 3), st.booleans()), min_size=2, max_size=6))
def test_incremental_findings_equal_fresh_ones(root, edits):
    originals = {path: path.read_text() for path in sorted(root.rglob("*.aug"))}
    texts, snapshot = dict(originals), Snapshot()
    assert findings(root, snapshot) == []
    for (old, new), number, starts_over in edits:
        holders = [path for path, text in originals.items() if old in text]
        path = holders[number % len(holders)]
        texts[path] = (originals if starts_over else texts)[path].replace(old, new, 1)
        snapshot.set_buffer(path, texts[path].encode())
        fresh = Snapshot()
        for path, text in texts.items():
            fresh.set_buffer(path, text.encode())
        assert findings(root, snapshot) == findings(root, fresh)


def test_moving_code_checks_no_other_file_again(root):
    snapshot, checked = Snapshot(), set()
    findings(root, snapshot)
    snapshot.before_computing = lambda query, arguments: query == "module_findings" and checked.add(arguments[0])
    path = root / "parts/contracts.aug"
    snapshot.set_buffer(path, b"\n\n" + path.read_bytes())
    assert findings(root, snapshot) == []
    assert checked == {path}


def repeated(template, size):
    return "".join(template.replace("#+", f"{n + 1:04}").replace("#", f"{n:04}") + "\n" for n in range(size))


def one_large_interface(size):
    methods = repeated("    m#(int a = 1) { pass }", size)
    return "", f"interface I {{\n{repeated('    m#(int a = 1)', size)}}}\nA() implements I {{\n{methods}}}"


def many_mismatches(size):
    return "", repeated("interface I# { m(int a) }\nA#() implements I# { m(float a) { pass } }", size)


def a_chain_of_bindings(size):
    main = "import everything from lib\n" + repeated("implement I# with A#", size) + repeated("resolve J# to x#", size)
    return main, repeated(
        "interface I# {}\nA#(resolve I#+ other) implements I# {}", size
    ) + f"interface I{size:04} {{}}"


def many_annotations(size):
    return "", "interceptor T { around(int a) { next() } }\n" + repeated("/** @param b */ [T] f#(int a) { pass }", size)


def many_written_types(size):
    return "", repeated("record R#<T implements Data>(T a, R#<int, int> b)", size)


def many_tasks(size):
    starts, waits = repeated("t# = start count(items)", size), repeated("wait for t#", size)
    return "", f"count(List<int> items) {{ pass }}\nrun(List<int> items) {{ scope {{\n{starts}{waits}}} }}"


@pytest.mark.parametrize(
    "project",
    [one_large_interface, many_mismatches, a_chain_of_bindings, many_annotations, many_written_types, many_tasks],
)
def test_work_grows_in_proportion(tmp_path, project):
    def work(size):
        for name, text in zip(("main.aug", "lib.aug"), project(size), strict=True):
            write(tmp_path / str(size) / name, text)
        return calls_made(lambda: findings(tmp_path / str(size)))[0]

    work(2)
    assert work(400) < 2.3 * work(200)


def test_a_plain_package_imports_only_the_rules_that_it_needs():
    code = (
        "import sys, pathlib; from support.projects import findings; findings(pathlib.Path(sys.argv[1]));"
        "print(*sys.modules)"
    )
    tests = TENSOR.parents[1] / "tests"
    printed = subprocess.run([sys.executable, "-c", code, TENSOR], cwd=tests, capture_output=True, check=True).stdout
    families = ("declaration", "interface", "interceptor", "injection", "test", "doc")
    loaded = {
        name for name in printed.decode().split() if name.startswith(tuple(f"aug_lsp.rules.{f}." for f in families))
    }
    assert loaded == {"aug_lsp.rules.declaration.headers", "aug_lsp.rules.test.suites"}
