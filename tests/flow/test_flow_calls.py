"""`unsafe`, labels, argument types and bounds."""

import pytest

from support.flow import API, PACKAGE, check_twins, check_use, lay_out_boxes, notes
from support.projects import apply_fix, check, edit, findings, lay_out, underlined, write

CBRT = "extern C cbrt(float x) returns float\n"


def test_an_extern_needs_unsafe_and_the_block_ends_it():
    check_twins(
        """
        extern C cbrt(float x) returns float
        twice() returns float:
            float first = 0.0
            unsafe:
                if true:
                    first = cbrt(x=8)
            return first + cbrt(x=8)
        #                  ^^^^ call/unsafe: only be called inside `unsafe`
        """,
        "first + cbrt(x=8)",
        "first",
        fixed="unsafe:\n        return first + cbrt(x=8)",
    )


def test_a_closure_does_not_inherit_unsafe():
    check_twins(
        """
        extern C cbrt(float x) returns float
        root(float x) returns float { return x / 3.0 }
        interface Curve { at(float x) returns float }
        make():
            unsafe:
                Curve curve = (float x) => cbrt(x=x)
        #                                  ^^^^ call/unsafe: closure
        """,
        "cbrt(x=x)",
        "root(x)",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "f():\n  a = cbrt(x=1) // one\n  b = a\n\n  c = b\n  d = 4\n",
            "f():\n  unsafe:\n    a = cbrt(x=1) // one\n    b = a\n\n    c = b\n  d = 4\n",
        ),
        ("f():\r\n\tcbrt(\r\n\t\tx=1)\r\n", "f():\r\n\tunsafe:\r\n\t\tcbrt(\r\n\t\t\tx=1)\r\n"),
        ("f() {\n    cbrt(x=1)\n}\n", "f() {\n    unsafe {\n        cbrt(x=1)\n    }\n}\n"),
        ("f() { a = 1; cbrt(x=a); b = 2 }\n", "f() { a = 1; unsafe { cbrt(x=a); } b = 2 }\n"),
        ('f():\n    cbrt(x="a\n  b".length())', 'f():\n    unsafe { cbrt(x="a\n  b".length()) }'),
        ("f():\n    (cbrt(x=1))\n", "f():\n    unsafe:\n        (cbrt(x=1))\n"),
    ],
)
def test_wrapping_keeps_the_style_the_text_and_the_locals(tmp_path, before, after):
    root = lay_out(tmp_path, "--- main.aug\n")
    path = write(root / "roots.aug", CBRT + before if "\r" not in before else CBRT.replace("\n", "\r\n") + before)
    [finding] = findings(root)
    apply_fix(finding.fixes[0])
    assert path.read_bytes().decode().endswith(after)
    assert findings(root) == []


def test_a_misspelt_label_is_one_finding_with_a_safe_fix():
    [finding] = check_twins(
        """
        top(borrow Box box):
            fill(box, cuont=3)
        #             ^^^^^ call/label: did you mean `count`?
        """,
        "cuont",
        "count",
        fixed="fill(box, count=3)",
    )
    assert finding.fixes[0].safe
    assert notes(finding) == ["declared as `fill(borrow Box box, int count)`"]


def test_positional_arguments_are_labelled_together():
    [finding] = check_use(
        """
        top(borrow Box crate):
            fill(crate, 3)
        #        ^^^^^ call/label: `fill` has no parameter `crate`
        """,
        fixed="fill(box=crate, count=3)",
    )
    assert not finding.fixes[0].safe


def test_missing_repeated_and_injected_arguments():
    check_use(
        """
        interface Log { pass }
        note(resolve Log log, int level, optional int code, int depth = 1) { pass }
        top(resolve Log log):
            note(level=1)
            note(depth=2)
        #   ^^^^ call/label: lacks the argument `level`
            note(level=1, level=2)
        #                 ^^^^^ call/label: given twice
            note(level=1, log)
        #                 ^^^ call/label: `resolve` input
            c_int(80)
        #         ^^ call/label: such as `value=`
        """
    )


def test_constructors_methods_and_forwards_have_labels_too():
    check_use(
        """
        interface Sized { grown(int by) returns int { return by } }
        Pile(int _count, int start to _first) implements Sized { pass }
        import measure from relay
        top(Box box):
            pile = Pile(count=1, start=2)
            pile.grown(by=measure(box))
            pile.grown(bye=1)
        #              ^^^ call/label: `Sized.grown` has no parameter `bye`
            measure()
        #   ^^^^^^^ call/label: `box`
        --- src/relay.aug
        import size from api
        forward measure to size
        """
    )


@pytest.mark.parametrize(
    ("wanted", "right", "wrong", "actual"),
    [
        ("int", "c_int(value=1)", "1.5", "float"),
        ("float", "1 + 2", "1 < 2", "bool"),
        ("Bytes", '"a".bytes()', '$"{1}"', "string"),
        ("List<float>", "[1, 2]", "whole", "List<int>"),
        ("List<float>", "[n for n in whole]", '["a"]', "List<string>"),
        ("Map<string, float>", '{"a": 1}', "{1: 1}", "Map<int, int>"),
        ("string", "pair[1]", "pair[0]", "int"),
        ("int", "same(value=1)", 'same(value="a")', "string"),
        ("int", "inferred().length()", "inferred()", "string"),
        ("Error", "IndexError()", "Point(x=1)", "Point"),
        ("int", "Point(x=1).x", "null", "null"),
        ("Box", "open()", "whole.length()", "int"),
    ],
)
def test_argument_types(wanted, right, wrong, actual):
    check_twins(
        f"""
        record Point(int x)
        same<T>(T value) returns T {{ return value }}
        take({wanted} of) {{ pass }}
        top(List<int> whole, Tuple<int, string> pair):
            take(of={wrong})
        #           {"^" * len(wrong)} call/argument-type: but this is `{actual}`
        inferred() {{ return "text" }}
        """,
        f"of={wrong}",
        f"of={right}",
    )


def test_an_int_is_converted_to_c_int():
    check_use(
        """
        top(int zone):
            clock(zone)
        #         ^^^^ call/argument-type: takes `c_int`
        """,
        fixed="clock(zone=c_int(value=zone))",
    )


def test_bounds_reach_through_wrappers_to_the_descriptor():
    found = check_use(
        """
        outer(borrow Box box, int items) { inner(box, n=items) }
        inner(borrow Box box, int n) { fill(box, count=n) }
        top(borrow Box box):
            outer(box, items=1)
            outer(box, items=9)
            outer(box, items=10)
        #                    ^^ call/bounds: above the maximum of 9 for `count` of `_fill`
            fill(box, count=-1)
        #                   ^^ call/bounds: below the minimum of 1
            clock(zone=c_int(value=25))
        #                          ^^ call/bounds: maximum of 24
        """
    )
    assert [note.location.path.name for finding in found for note in finding.related] == ["native.abi.json"] * 3


@pytest.mark.parametrize(
    "body",
    [
        "if n < 10 { fill(box, count=n) }",
        "if n > 9 { return } fill(box, count=n)",
        "n = 5; fill(box, count=n)",
        "fill(box, count=n - 1)",
        "try { fill(box, count=n) } catch BoxError error { pass }",
    ],
)
def test_a_wrapper_that_may_spare_the_extern_has_no_bounds(body):
    check_use(f"guarded(borrow Box box, int n) {{ {body} }}\ntop(borrow Box box) {{ guarded(box, n=10) }}\n")


def test_a_test_may_provoke_a_bound():
    check_use(
        """
        top() { pass }
        test top:
            when full:
                own Box box = open()
                it refuses:
                    try { fill(box, count=10) } catch BoxError error { assert(true) }
                it forgets:
                    fill(box, count=10)
        #                           ^^ call/bounds
        """
    )


def test_an_extern_is_no_value_and_plain_c_holds_no_lock():
    check_use(
        """
        extern C cbrt(float x) returns float
        forward root to cbrt
        #               ^^^^ call/indirect: `forward`
        top(Shared<List<int>> guarded, Box box):
            curve = cbrt
        #           ^^^^ call/indirect: as a value
            lock guarded as items:
                size(box)
                unsafe { cbrt(x=1) }
        #                ^^^^ thread/under-lock
        """
    )


def test_an_undefined_function_is_reported_once(tmp_path):
    [finding] = findings(lay_out_boxes(tmp_path, "top(Box box) { sizze(box); sizze(box) }"))
    assert (finding.code, underlined(finding)) == ("import/undefined", "sizze")
    assert "did you mean `size`?" in finding.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_fill(borrow Box box, int count)", "_fill(borrow Box box, int amount)"),
        ("_fill(borrow Box box, int count)", "_fill(borrow Box box)"),
        ("_fill(borrow Box box, int count)", "_fill(borrow Box box, string count)"),
        ("_size(Box box) returns int\n", "_size(Box box, int extra) returns int\n"),
        ("_size(Box box) returns int\n", "_size(own Box box) returns int\n"),
        ("_size(Box box) returns int\n", "_size(Box box) returns int unless IndexError\n"),
        ("_open() returns own Box", "_open() returns Box"),
        ("extern C _size(", "extern C _sized("),
    ],
)
def test_a_mismatched_declaration_raises_nothing_at_its_callers(tmp_path, old, new):
    root = lay_out_boxes(tmp_path, "top() returns int unless BoxError { return size(box=open()) }")
    edit(root / "src/api.aug", old, new)
    found = findings(root)
    assert found
    lines = (root / "src/api.aug").read_bytes()
    for finding in found:
        if finding.location.path.suffix == ".aug":
            assert finding.location.path.name == "api.aug"
            assert finding.location.start < lines.index(b"\nopen()"), underlined(finding)


def test_nothing_follows_from_an_unknown_name():
    check(
        API
        + "--- src/use.aug\n"
        + "import Box and close from api\n"
        + 'import far and Far from "https://example.org/far"\n'
        + "#                       ^^^^^^^^^^^^^^^^^^^^^^^^^ import/not-installed\n"
        + "top(Far thing) unless IndexError:\n"
        + "    made = far(1, 2, nothing=thing.any())\n"
        + "    close(box=made)\n"
        + "    close(box=made)\n",
        **PACKAGE,
    )


def test_a_lock_rules_out_the_effects_that_a_wrapper_infers():
    found = check_use(
        """
        extern C cbrt(float x) returns float
        extern C value tick()
        extern C value pure half(int n) returns int
        capability Log { say() uses Log.say }
        Quiet() implements Log { say() { pass } }
        root() { unsafe { return cbrt(x=8) } }
        again(int n) { if n > 0 { again(n=n - 1) } root() }
        harmless(Box box) { harmless(box); size(box); unsafe { half(n=2) } }
        top(Shared<List<int>> guarded, Box box):
            lock guarded as items:
                again(n=1)
        #       ^^^^^ thread/under-lock: `again` has an outside effect
                harmless(box)
                Quiet().say()
        #               ^^^ thread/under-lock
                unsafe { tick() }
        #                ^^^^ thread/under-lock
            again(n=1)
        """
    )
    assert notes(found[0]) == ["the lock is taken here", "the effect comes from `cbrt`"]


def test_a_lock_rules_out_printing_tasks_and_other_locks():
    check(
        """
        --- work.aug
        count() { return 1 }
        --- main.aug
        import count from work
        guarded = Shared(value=[1])
        scope:
            early = start count()
            lock guarded as items:
                print(value=count())
        #       ^^^^^ thread/under-lock
                start count()
        #       ^^^^^ thread/under-lock: start a task
                wait for early
        #       ^^^^^^^^^^^^^^ thread/under-lock: wait for a task
                lock guarded as others { pass }
        #            ^^^^^^^ thread/under-lock: another lock
        """
    )


def test_a_local_ends_with_its_unsafe_block():
    check_twins(
        """
        twice(Box box) returns int:
            pass
            unsafe { n = size(box) }
            return n + n
        #          ^ import/undefined: `n` ended with the block
        """,
        "pass",
        "n = 0",
    )


def test_the_name_of_an_ended_local_may_mean_something_else():
    check_use(
        """
        interface Reading { read(int n) returns int }
        same(int n) { return n }
        Meter(int level) implements Reading:
            read(int n):
                for item in [1] { int same = item }
                item = 2
                Reading other = same
                return item + level
        """
    )


@pytest.mark.parametrize("argument", ["count", "copy", "[1].at(index=0)"])
def test_an_optional_argument_that_nothing_tested(argument):
    check_use(
        f"""
        top(borrow Box box, optional int count):
            copy = count
            fill(box, count=
              {argument})
        #     {"^" * len(argument)} call/argument-type: but this is `optional int`
        """
    )


@pytest.mark.parametrize(
    "body",
    [
        "if count != null { fill(box, count) }",
        "if null == count { return } fill(box, count)",
        "match count { when some n { fill(box, count) } when null { pass } }",
        "count = 1; fill(box, count)",
        "fill(box, count=count otherwise 1)",
        "if count != null { copy = count; fill(box, count=same(value=copy)) }",
        "same(value=count); top(box, count)",
    ],
)
def test_an_optional_argument_that_may_have_been_narrowed(body):
    check_use(f"same<T>(T value) returns T {{ return value }}\ntop(borrow Box box, optional int count) {{ {body} }}")


def test_arguments_are_held_to_written_type_arguments():
    check_use(
        """
        Cell<T>(T item) implements Error {}
        make():
            fitting = (Cell<float>(item=1), Cell<optional int>(item=null), Cell<List<float>>(item=[1]), Cell(item="x"))
            Cell<int>(item="x")
            #              ^^^ call/argument-type: takes `int`
        """
    )


def test_a_method_does_not_take_its_default_from_the_interface():
    check_use(
        """
        interface Greeter { greet(int times = 2) returns int }
        Plain() implements Greeter { greet(int times) returns int { return times } }
        #                                  ^^^^^^^^^ interface/mismatch: takes `int times = 2`
        top(Greeter greeter):
            greeter.greet()
            Plain().greet()
        #           ^^^^^ call/label: lacks the argument `times`
        """
    )


def test_the_arguments_of_built_ins_are_checked():
    check_use(
        """
        top(int first, optional bool flag):
            List<float>(first, 2.5)
            List<optional int>(null, first)
            Tuple<int, string>(first, "a")
            Map<string, int>()
            Map<string, int>(1, 2)
        #                    ^ call/label: takes no further argument
            Set<int>(items=1)
        #            ^^^^^ call/label: has no parameter `items`
            List<int>(1, "two")
        #                ^^^^^ call/argument-type
        test top:
            when called:
                it holds:
                    optional bool flag = true
                    assert(flag)
                    assert(condition=true)
                    assert(true, "why")
        #                        ^^^^^ call/label: takes no further argument
                    assertEqual(1, 1)
        #                       ^ call/label: such as `actual=`
        """
    )


@pytest.mark.parametrize(
    ("style", "before", "after"),
    [
        ("block_style: braces\nindentation: tabs", "cbrt(x=1)\n", "unsafe {\n\tcbrt(x=1)\n}\n"),
        ("block_style: braces\nindentation: tabs", "if true:\n  cbrt(x=1)\n", "  unsafe {\n    cbrt(x=1)\n  }\n"),
        ("block_style: indent", "if true {\n  cbrt(x=1)\n}\n", "  unsafe:\n    cbrt(x=1)\n}\n"),
    ],
)
def test_wrapping_follows_main_yaml(tmp_path, style, before, after):
    root = lay_out(tmp_path, f"--- main.yaml\n{style}\n--- roots.aug\n{CBRT}")
    path = write(root / "main.aug", "import cbrt from roots\n" + before)
    [finding] = findings(root)
    apply_fix(finding.fixes[0])
    assert path.read_text().endswith(after)
    assert findings(root) == []
