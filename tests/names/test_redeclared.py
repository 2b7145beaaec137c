"""Which forms may reuse a visible name. The verdicts are the compiler's."""

import pytest

from support.projects import check
from support.running import output


def in_library(code):
    return check(f"--- src/use.aug\n{code}", functions=[])


def test_waiting_for_two_tasks_cannot_bind_a_name_that_exists():
    (finding,) = in_library("""seven() returns int { return 7 }
f():
    x = 0
    scope:
        p = start seven()
        q = start seven()
        wait for p and q as x and y
#                           ^ name/redeclared: `x` is already a local
""")
    assert [note.message for note in finding.related] == ["first declared here"]


def test_waiting_for_one_task_assigns_a_name_that_exists():
    code = "x = 0\nscope:\n    p = start seven()\n    wait for p as x\nprint(value=x)\n"
    assert output(code, "seven() returns int { return 7 }\n") == "7"
    in_library("seven() returns int { return 7 }\nf() { x = 0; scope { p = start seven(); wait for p as x } }\n")


def test_a_pattern_cannot_bind_a_name_of_an_outer_block():
    in_library("""f():
    a = 1
    if true:
        (a, b) = ("x", 2)
#        ^ name/redeclared: `a` is already a local
""")


def test_parameters_and_fields_are_taken_too():
    in_library("""interface Counts { }
Counter(int total) implements Counts:
    add(int step):
        int total = 1
#           ^^^^^ name/redeclared: already a field
        for step in [1] { pass }
#           ^^^^ name/redeclared: already a parameter
""")


@pytest.mark.parametrize(
    "code",
    [
        'f() { if true { a = 1 }\n(a, b) = ("x", 2) }',
        "f() { for a in [1] { pass }\nfor a in [2] { pass } }",
        "f(int a) { try { pass } catch Error a { pass } }",
        "f(int a) { lock Shared(value=[1]) as a { pass } }",
        "interface Rule { apply(int a) returns int }\nf(int a) { Rule same = (int a) => a }",
        "interface I { }\nThing(int a) implements I { set(int a) { pass } }",
        "interface I { }\nThing() implements I { }\n"
        "test Thing c { when w { it one { Thing c = Thing() }\nit two { c = Thing() } } }",
    ],
)
def test_a_legal_reuse_is_not_reported(code):
    in_library(code + "\n")


def test_a_type_parameter_ends_with_its_method():
    in_library("""interface Maker:
    same<T>(T value) returns T
    other(T value)
#         ^ import/undefined: `T`
""")
