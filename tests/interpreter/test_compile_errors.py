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


DECLARATIONS = """
import Absent from nowhere
import one and absent from other
import Far from other
interface Twice { size(int a, int a) returns int }
interface Heir extends Twice { pass }
interface Lazy:
    size() returns int { return 1 }
    rare() returns int { return "text" }
Idle() implements Lazy { pass }
Square() implements Twice { size(int a, int a) returns int { return 1 } }
choice Either from int and Idle
/** @param absent Nothing. */
extern C labs(int n) returns int
interceptor Wrap():
    around() returns int:
        if false { return "text" }
        return next()
[Wrap]
wrapped() { return 1 }
again() { return 1 }
again() { return 2 }
ofHeir(optional Heir value) { return 1 }
ofFar(optional Far value) { return 1 }
ofEither(optional Either value) { return 1 }
ofAbsent(optional Absent value) { return 1 }
labelled(int Twice) { return Twice }
"""
OTHER = "one() { return 1 }\ninterface Far { get() returns Nothing }\n"


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("one() + Idle().size() + labelled(Twice=1) // Twice", "3"),
        ("Idle().rare()", "type/mismatch"),
        ("ofHeir(value=null)", "declaration/duplicate"),
        ("optional Twice none = null", "declaration/duplicate"),
        ("ofFar(value=null)", "import/undefined"),
        ("ofEither(value=null)", "declaration/choice"),
        ("ofAbsent(value=null)", "import/unknown-module"),
        ("labs(n=1)", "doc/mismatch"),
        ("wrapped()", "type/mismatch"),
        ("again()", "symbol/duplicate-declaration"),
    ],
)
def test_a_declaration_that_is_never_entered_is_reached_by_its_name(code, told):
    with application(library=DECLARATIONS, other=OTHER) as root:
        assert said(run_code(root / "lib.aug", code)).partition(":")[0] == told


def test_an_error_in_an_interface_fails_only_the_cases_that_need_it():
    suite = """
    import Far from other
    f() { return 1 }
    Near() implements Far { get() { return 1 } }
    test f:
        when g:
            it builds { Near(); assert(true) }
            it names { optional Far far = null; assert(true) }
            it apart { assert(f() == 1) }
    """
    with application(library=suite, other=OTHER) as root:
        results = run_cases(root / "lib.aug")
        assert [result.status for result in results.values()] == ["failed", "failed", "passed"]
        (finding,) = results["names"].findings
        assert (underlined(finding), underlined(finding.related[-1])) == ("Nothing", "Far")


@pytest.mark.parametrize(
    "faulty",
    [
        "f(bool rarely = false) returns int { if not rarely { return 1 } }",
        "f(bool rarely = false) returns int { if rarely { return cuont }; return 1 }",
        "f(int n = 1.5) { return 1 }",
        "/** @param absent Nothing. */\nf() { return 1 }",
        "f() { int n = 1; int n = 1; return n }",
        "interface I { size() returns int }\nHollow() implements I { pass }\nf() { Hollow(); return 1 }",
        "interface I:\n    size(int int int)\nf(optional I i) { return 1 }",
    ],
)
def test_a_syntax_error_elsewhere_in_the_file_hides_no_error_from_a_case(faulty):
    call = "f(i=null)" if "optional" in faulty else "f()"
    suite = f"""
sound() {{ return 1 }}
damaged():
    x = = 1
test sound:
    when g:
        it calls {{ assert({call} == 1) }}
        it mistyped {{ if false {{ int n = "one" }}; assert(true) }}
        it apart {{ assert(sound() == 1) }}
"""
    with application(library=faulty + suite) as root:
        results = run_cases(root / "lib.aug")
    assert [said(results[name]).partition("/")[0] for name in ("calls", "mistyped")] == ["syntax", "syntax"]
    assert results["apart"].status == "passed"


@pytest.mark.parametrize(
    ("file", "code", "told"),
    [("lib", "ping()", "import/cycle"), ("other", "back()", "import/cycle"), ("lib", "alone()", "1")],
)
def test_an_import_along_a_cycle_does_not_compile(file, code, told):
    library = "import pong from other\nping() { return pong() }\nalone() { return 1 }\n"
    other = "import alone from lib\npong() { return 1 }\nback() { return alone() }\n"
    with application(library=library, other=other) as root:
        assert said(run_code(root / f"{file}.aug", code)).partition(":")[0] == told
