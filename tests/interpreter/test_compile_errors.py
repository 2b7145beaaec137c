"""Running stops with the checker's finding at code that would not compile, and only there."""

import json

import pytest

from support.projects import underlined, write
from support.running import application, evaluate, output, run_cases, run_code, said
from support.tools import run_cli

LIBRARY = """
import absent from nowhere
interface Sized { size() returns int }
sound() { return 1 }
faulty(bool rarely = false) returns int:
    if rarely { return "text" }
    return 1
/** @param absent Nothing. */
documented() { return 1 }
Bag(int count) implements Sized:
    size() returns int { return count }
    broken() { return cuont }
Hollow() implements Sized { pass }
overruled(bool rarely = false) returns int:
    if rarely { return "text" } // aug-lsp: ignore[type/mismatch]
    return 1
"""
SUITE = """
test sound:
    when group:
        it first { assert(faulty() == 1) }
        it second { assert(faulty() > 0) }
        it untouched { assert(sound() == 1) }
        it mistyped { int n = "one"; assert(true) }
    when badly_set_up:
        string s = 1
        it spoilt { assert(true) }
"""


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("sound() + Bag(count=2).size() + overruled()", "4"),
        ("if false { faulty() }\n1", "1"),
        ("faulty()", "type/mismatch"),
        ("try { faulty() } catch Error error { 0 }", "type/mismatch"),
        ("documented()", "doc/mismatch"),
        ("Bag(count=2).broken()", "import/undefined"),
        ("Hollow()", "interface/missing-method"),
        ("absent()", "import/unknown-module"),
        ("int n = 1.5", "type/mismatch"),
        ("string s = sound()", "type/mismatch"),
        ("import range from august.collections\nrange(end='3')", "call/argument-type"),
        ("own Bag a = Bag(count=1); own Bag b = a; a.size()", "ownership/use-after-move"),
    ],
)
def test_only_code_that_is_reached_must_compile(code, told):
    assert evaluate(code, LIBRARY).partition(":")[0] == told


def test_a_snippet_may_print_throw_and_call_externs_but_main_may_not_skip_unsafe():
    library, code = "extern C labs(int n) returns int", "print(value=labs(n=-4)); assert(true); [1][0]"
    with application(library=library) as root:
        result = run_code(root / "lib.aug", code)
    assert (result.output, said(result)) == ("4\n", "1")
    assert output("print(value=1); labs(n=-4)", library).startswith("call/unsafe: ")


def test_an_example_is_checked_in_place():
    with application(library=LIBRARY + "// >>> n = sound()\n// >>> n.size()\n") as root:
        (result,) = run_cases(root / "lib.aug").values()
        assert [(finding.code, underlined(finding)) for finding in result.findings] == [("name/no-member", "size")]


def test_other_cases_still_run_and_each_cause_is_shown_as_checking_shows_it_once(tmp_path):
    write(tmp_path / "main.aug", "")
    write(tmp_path / "lib.aug", LIBRARY + SUITE)
    tested, checked = (json.loads(run_cli(name, "--format", "json", cwd=tmp_path).stdout) for name in ("test", "check"))
    assert [case["status"] for case in tested["cases"]] == ["failed", "failed", "passed", "failed", "failed"]
    assert [finding["code"] for finding in tested["diagnostics"]] == ["type/mismatch"] * 3
    assert tested["diagnostics"][0]["related"].pop()["message"] == "reached from here"
    assert all(finding in checked["diagnostics"] for finding in tested["diagnostics"])
