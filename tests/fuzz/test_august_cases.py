"""Programs written as August cases, and shrinking's simpler values."""

import math
from pathlib import Path

import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.base.text import Source
from aug_lsp.codegen.style import BlockStyle
from aug_lsp.codegen.suites import add_group, groups_for
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.native import entries
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay import saved
from aug_lsp.replay.program import Call, Constant, Program, Refusal
from aug_lsp.replay.to_august import as_test_group
from aug_lsp.syntax.parser import parse
from support.auditing import direct, package
from support.tools import run_cli

FLOATS = [math.inf, -math.inf, -0.0, 1e300, 5e-324, 0.1, -(2.0**63), 1e-7, math.nan]
ARGUMENTS = [
    (Kind.I64, -(2**63)),
    (Kind.I32, -(2**31)),
    (Kind.BOOL, True),
    (Kind.UTF8, 'a"\\n\né{x}\x01'),
    (Kind.BYTES, b"\1\xc3\xa9"),
    (Kind.UTF8_LIST, ["", "b"]),
    (Kind.F64_LIST, FLOATS),
]
CODE = """
int64_t demo_take_v1() { return 0; }
int64_t demo_pick_v1(const char *text, uint64_t size, int64_t at) {
    return at > 40 && size > 2 ? *(volatile int *)0 : 0;
}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    take = direct("take", **{f"p{at}": kind.value for at, (kind, _) in enumerate(ARGUMENTS)})
    functions = [take, direct("pick", text="utf8", at="i64")]
    return package(tmp_path_factory.mktemp("cases"), CODE, functions, {"plain": "subject()"})


def calling(root, arguments):
    constants = [Constant(kind, value, out=number) for number, (kind, value) in enumerate(arguments, 1)]
    call = Call("api.take", out=99, args=tuple(step.out for step in constants))
    return Program(entries(Snapshot(), root), (*constants, call))


@pytest.mark.parametrize("braces", [False, True])
def test_a_written_case_passes_the_same_values(root, braces):
    title = f"braces_{braces}"
    module = root / "src/api.aug"
    declarations = module.read_text().partition("test take")[0]
    style = BlockStyle(braces)
    group = as_test_group(calling(root, ARGUMENTS), "fuzzed", title, style)
    module.write_text(declarations + style.block("test take", group) + "\n")
    done = run_cli("trace", f"src/api.aug:take:fuzzed:{title}", "--library", "libdemo.so", "--emit", "json", cwd=root)
    [program] = saved.from_json(done.stdout.encode())
    passed = [program.constants.get(value) for value in program.calls[0].args]
    assert repr(passed) == repr([value for _, value in ARGUMENTS])


@pytest.mark.parametrize(
    ("unspellable", "reason"),
    [({Kind.BYTES: b"\xff"}, "not UTF-8"), ({Kind.BYTES: b"\0"}, "NUL"), ({Kind.UTF8_LIST: ["a\0"]}, "NUL")],
)
def test_values_that_august_cannot_spell_are_refused(root, unspellable, reason):
    arguments = [(kind, unspellable.get(kind, value)) for kind, value in ARGUMENTS]
    with pytest.raises(Refusal, match=reason):
        as_test_group(calling(root, arguments), "fuzzed", "title", BlockStyle())


def test_a_trace_s_values_are_shrunk(root):
    done = run_cli(
        "trace", "src/api.aug", 'pick(text="orchard", at=900)', "--library", "libdemo.so", "--shrink", cwd=root
    )
    assert 'pick(text="aaa", at=41)' in done.stdout


@pytest.mark.parametrize(
    ("braces", "rest"),
    [
        (False, ""),
        (False, "\ntest f:\n  when old:\n    it runs:\n      assert(true)  // Always.\n\ng():\n  pass\n"),
        (False, "\r\ntest f:\r\n    when old:\r\n        it runs:\r\n            assert(true)"),
        (True, "\ntest f { when old { it runs { assert(true) } } }\n"),
    ],
)
def test_added_groups_share_their_function_s_one_suite(braces, rest):
    style, data = BlockStyle(braces), f"f():\n    pass{rest}".encode()
    for name in ("first", "second"):
        group = style.block(f"when {name}", style.block("it runs", "assert(true)"))
        data = apply_edits(data, [add_group(parse(Source(Path("a.aug"), data)), "f", group, style)])
    parsed = parse(Source(Path("a.aug"), data))
    assert not parsed.problems
    assert data.count(b"test f") == 1
    assert [group.title.text for group in groups_for(parsed, "f")] == ["old"] * bool(rest) + ["first", "second"]
    assert (b"assert(true)  // Always." in data) == ("Always" in rest)
