"""Finding and running test cases and examples."""

import textwrap

import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.interpreter.testing.cases import cases_in, write_expected
from aug_lsp.project.snapshot import Snapshot, read
from support.projects import apply_fix, underlined, write
from support.running import application, run_cases, said

SUITE = """
import Console and SystemConsole from august.io
record Point(int x, Tuple<int, int> rest)
_twice(int n) { return n * 2 }
greet(resolve Console console) { console.write(value="hello") }
fixture three() { return 3 }
// aug-lsp: ignore[test/assertion]
check(int n) { assert(n > 0) }

test _twice:
    when "odd: (ones)/é":
        implement Console with SystemConsole
        base = three()
        assert(base == 3)
        it passes:
            greet()
            assertEqual(actual=_twice(n=base), expected=6)
        it rows for (n, wanted) in [(1, 2), (base, 7), (1 / 0, 0)]:
            assert(condition=_twice(n) == wanted)
        it single for n in [(4,)]:
            assert(n == 4)
        it idle:
            pass
        it mistaken:
            try { assert([1].size) } catch Error error { pass }
        it swallowed:
            try { assert(base > 1 and base < 2 and 1 / 0 == 0) } catch Error error { pass }
            always { print(value="cleanup") }
        it lists:
            assert([base] == [base])
        it records:
            assertEqual(actual=Point(x=1, rest=(2, 3)), expected=Point(x=1, rest=(2, 4)))
        it helped:
            check(n=-1)
        it leaves:
            assert(true)
            exit(status=0) // aug-lsp: ignore[effect/outside-main]
"""


@pytest.fixture(scope="module")
def suite():
    with application(library=SUITE) as root:
        yield run_cases(root / "lib.aug")


def test_each_suite_of_a_generic_class_has_ids_of_its_own(tmp_path):
    suites = (f"test Slot<{types}> s {{ when g {{ it c {{}} }} }}\n" for types in ("int", "Map<int, optional int>"))
    ids = [case.id for case in cases_in(Snapshot(), write(tmp_path / "lib.aug", "".join(suites)))]
    assert ids == ["lib.aug:Slot%3Cint%3E:g:c", "lib.aug:Slot%3CMap%3Cint%2Coptional%20int%3E%3E:g:c"]


def test_ids_follow_the_compiler(suite):
    assert suite["passes"].id == "lib.aug:_twice:odd%3A%20(ones)%2F%C3%A9:passes"
    assert [name for name in suite if name.startswith("rows")] == ["rows:1", "rows:2", "rows:3"]


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("passes", None),
        ("rows:1", None),
        ("single:1", None),
        ("rows:2", "eval/assertion: assertion failed: `6 == 7`"),
        ("rows:3", "eval/uncaught-error: uncaught `ArithmeticError`: division by zero"),
        ("idle", "eval/no-assertion: the case ran no assertion after its setup"),
        ("mistaken", "name/no-member: `List<int>` has no field `size`"),
        ("swallowed", "eval/assertion: assertion failed: `3 > 1 and 3 < 2 and 1 / 0 == 0`"),
        ("lists", "eval/assertion: assertion failed: `[3] == [3]`; a `List` equals only itself, whatever it holds"),
        (
            "records",
            "eval/assertion: assertion failed: expected `Point(x=1, rest=(2, 4))`, but got `Point(x=1, rest=(2, 3))`; "
            "at `$.rest[1]`, `3` is not `4`",
        ),
        ("leaves", "eval/crash: `exit` ended the case, with status 0"),
    ],
)
def test_case(suite, name, told):
    assert (suite[name].status, said(suite[name])) == ("failed" if told else "passed", told)


def test_output_is_kept_with_its_case(suite):
    assert suite["passes"].output == "hello\n"
    assert suite["swallowed"].findings[0].help == "the output was:\ncleanup"


def test_a_failure_is_placed_in_the_case_with_the_deeper_place_as_a_note(suite):
    (finding,) = suite["helped"].findings
    assert underlined(finding) == "check(n=-1)"
    assert [(underlined(note), note.message) for note in finding.related] == [
        ("assert(n > 0)", "the assertion is here"),
        ("n", "this is `-1`"),
    ]


def test_a_syntax_error_costs_only_its_case():
    text = """
    f() { return 1 }
    test f:
        when g:
            it bad:
                x = = 1
            it good:
                assert(true)
    """
    with application(library=text) as root:
        results = run_cases(root / "lib.aug")
    assert said(results["bad"]).startswith("syntax/invalid: expected an expression")
    assert results["good"].status == "passed"


def test_locals_show_their_last_values_and_literals_show_nothing():
    text = """
    f(int n) { return n + 1 }
    test f:
        when g:
            it counts:
                total = 0
                (a, b) = (f(n=1), "x")
                while total < 1000:
                    total = f(n=total)
                assert(true)
    """
    with application(library=text) as root:
        values = run_cases(root / "lib.aug")["counts"].values
        assert [(underlined(value), value.text) for value in values] == [("a", "2"), ("b", '"x"'), ("total", "1000")]


def examples(text):
    with application(library="error Oops(int code)\nf(int n) { return 10 / n }\n" + textwrap.dedent(text)) as root:
        results = run_cases(root / "lib.aug").values()
    return [said(result) or [value.full_text for value in result.values] for result in results]


def test_adjacent_lines_share_a_scope_and_others_do_not():
    text = """
    // >>> x = f(n=5)
    // 2
    // >>> for n in [1, 2]:
    // >>>     x = x + n
    // >>> x; x * 2
    // 10
    //
    // Prose, and then another example.
    // >>> x
    g() { pass } // >>> not an example
    """
    assert examples(text) == [["2", "5", "5", "10"], "import/undefined: there is no variable `x` here"]


def test_an_error_may_be_the_expected_value():
    text = """
    // >>> throw Oops(code=1)
    // Oops(code=1)
    // >>> f(n=0)
    // ArithmeticError()
    // >>> f(n=10)
    // aug-lsp: ignore[eval/example]

    // >>> f(n=0)
    // 10
    """
    assert examples(text) == [
        ["Oops(code=1)", "ArithmeticError()", "1"],
        "eval/uncaught-error: uncaught `ArithmeticError`: division by zero",
    ]


def test_each_wrong_expectation_is_reported():
    assert examples("// >>> f(n=1)\n// 11\n// >>> print(value=1)\n// 1\n") == [
        "eval/example: the example gives `10`, not `11`\neval/example: the example gives no value, but `1` is expected"
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_results_are_written_into_the_comment(tmp_path, ending):
    text = "\ufeff// >>> 'é' + 'x'\n// \"old\"  \nf():\n\t// >>> 1 + 1\n\tpass\n".replace("\n", ending)
    path = write(tmp_path.resolve() / "alone.aug", text)
    first, second = run_cases(path).values()
    snapshot = Snapshot()
    edit = write_expected(read(snapshot, path), cases_in(snapshot, path)[1].lines[0], second.values[0].full_text)
    write(path, apply_edits(path.read_bytes(), [edit]))
    apply_fix(first.findings[0].fixes[0])
    assert path.read_bytes().decode() == text.replace("old", "éx").replace("1 + 1", f"1 + 1{ending}\t// 2")
    assert [result.status for result in run_cases(path).values()] == ["passed", "passed"]
