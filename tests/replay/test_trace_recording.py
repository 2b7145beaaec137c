import textwrap

import pytest

from aug_lsp.replay import saved
from aug_lsp.replay.observations import Entered, Failure, run_of
from aug_lsp.replay.program import Call, Refusal
from aug_lsp.replay.shrink import shrink
from aug_lsp.replay.timeline import timeline
from aug_lsp.tracing.pipeline import Shrink
from support.running import gadget_library, gadget_package  # noqa: F401
from support.tracing import Tracer, calls, outputs, run_reproducer

OWNERSHIP = """
own Box first = box(value=1)
own Box second = box(value=2)
merge(into=first, other=second)
float half = real(value=0.5) * peek(box=first)
try:
    take(box=first, status=c_int(value=4))
catch Failure error:
    pass
half > 1.0
"""


def shown(trace):
    return timeline(trace.program, trace.run)


@pytest.fixture
def gadgets(tmp_path, gadget_library):  # noqa: F811
    return Tracer(gadget_package(tmp_path), gadget_library)


def test_the_timeline_says_who_owns_what(specimen):
    trace = specimen.record(OWNERSHIP)
    assert shown(trace) == textwrap.dedent("""\
        own Box first = box(value=1)                 // owned: first
        own Box second = box(value=2)                // owned: first, second
        merge(into=borrow first, other=move second)  // owned: first
        float v1 = real(value=0.5)                   // 0.5
        int v2 = peek(box=first)                     // 3
        float v3 = v1 * 3.0                          // 1.5
        float half = v3                              // 1.5
        take(box=move first, status=4)               // fails with code 4: "`box_take` failed without a message"; owned: nothing
        branch half > 1.0                            // true

        result = true  // a constant
        """)  # noqa: E501
    assert shown(specimen.replay(trace.program)) == shown(trace)


@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_every_kind_survives_the_file_and_the_compiler(specimen, tmp_path, compiler):
    long = "é?" * 400
    cases = {
        "whole(value=-9223372036854775807 - 1)": (-(2**63), "-9223372036854775808"),
        "whole(value=9223372036854775807)": (2**63 - 1, "9223372036854775807"),
        "small(value=c_int(value=-2147483648))": (-(2**31), "-2147483648"),
        "truth(value=true)": (True, "true"),
        "real(value=-0.0)": (-0.0, "-0"),
        "real(value=0.1)": (0.1, "0.10000000000000001"),
        r'text(value="\"); abort(); /* ??/ %n \\ \n7é")': (
            '"); abort(); /* ??/ %n \\ \n7é',
            r'"\x22); abort(); /* ??/ %n \x5c \x0a7\xc3\xa9"',
        ),
        f'text(value="{long}")': (long, '"' + r"\xc3\xa9?" * 400 + '"'),
        r'data(value="a\01".bytes()) // aug-lsp: ignore[type]': (b"a\x001", r'"a\x001"'),
        'join(texts=["a", "", "b"])': ("a||b|", '"a||b|"'),
        "join(texts=[])": ("", '""'),
        "floats(value=[])": ([], "[]"),
        "floats(value=floats(value=[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]))[6]": (7.0, "7"),
        OWNERSHIP: (True, "result (a constant) = true"),
    }
    programs = saved.from_json(saved.to_json([specimen.record(code).program for code in cases]).encode())
    assert [repr(outputs(specimen.replay(program))["result"]) for program in programs] == [
        repr(value) for value, _ in cases.values()
    ]
    done = run_reproducer(tmp_path, programs, specimen.library, compiler)
    results = [line.removeprefix("result = ") for line in done.stdout.splitlines() if line.startswith("result")]
    assert (done.returncode, results) == (0, [text for _, text in cases.values()])


def test_infinities_and_nan_reach_c_exactly(specimen, tmp_path):
    code = 'big = "1e308".parseFloat() * 10.0\nfloats(value=[big, -big, 0.0, 0.0, 0.0, 0.0, big - big])'
    code = f"floats(value=[{code.splitlines()[0][6:]}, -0.0])\n{code}"
    (program,) = saved.from_json(saved.to_json([specimen.record(code).program]).encode())
    done = run_reproducer(tmp_path, [program], specimen.library)
    assert done.stdout.replace("-nan", "nan") == "v1 = [inf, -0]\nresult = [inf, -inf, 0, 0, 0, 0, nan]\n"


def test_names_that_c_has_taken_are_avoided(specimen, tmp_path):
    names = ["double", "main", "stdout", "NULL", "size_t", "box_new", "must", "status", "v1", "v1_length", "row1"]
    code = "".join(f"float {name} = real(value=1.0)\n" for name in names) + f"floats(value=[{', '.join(names)}])[0]"
    assert run_reproducer(tmp_path, [specimen.record(code).program], specimen.library).stdout == "result = 1\n"


def test_a_call_that_never_reached_c_is_left_out(specimen):
    trace = specimen.record("real(value=1.0)\nsmall(value=c_int(value=101))")
    assert calls(trace) == ["real"]
    assert "101" in trace.run.failure.message


def test_an_output_that_a_failed_call_left_is_released(specimen, tmp_path):
    trace = specimen.record("own Box kept = box(value=1)\nbox(value=-1)")
    assert "FAILED: `box_new` failed with code 1" in shown(trace)
    assert shown(trace).endswith("// owned: nothing\n")
    assert run_reproducer(tmp_path, [trace.program], specimen.library).returncode == 1


@pytest.mark.parametrize("compiler", ["cc", "clang"])
@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("box(value=0)", "left its `Box` null"),
        ("flag(value=c_int(value=2))", "returned 2 as a `bool`"),
        ("claim(allocate=false, length=3, status=c_int(value=0))", "a null buffer of length 3"),
        ('decoded(value="é".bytes().slice(start=0, end=1))', "text that is not UTF-8"),
    ],
)
def test_a_forbidden_result_fails_the_reproducer_too(specimen, tmp_path, compiler, call, reason):
    for code, status in ((call, 1), (f"try:\n    {call}\ncatch Error error:\n    pass", 0)):
        done = run_reproducer(tmp_path, [specimen.record(code).program], specimen.library, compiler)
        assert (done.returncode, reason in done.stderr) == (status, True)


def test_the_reproducer_judges_text_as_august_does(specimen, tmp_path):
    refused = saved.to_json([specimen.record('decoded(value="é".bytes().slice(start=0, end=1))').program])
    sound = ["", "00", "c3a9", "e0a080", "ed9fbf", "f0908080", "f48fbfbf"]
    unsound = ["80", "c080", "c341", "e09fbf", "eda080", "f08fbfbf", "f4908080", "f8888080", "41e282"]
    files = (refused.replace('"value": "c3"', f'"value": "{data}"').encode() for data in [*sound, *unsound])
    programs = [saved.from_json(file)[0] for file in files]
    assert run_reproducer(tmp_path, programs[: len(sound)], specimen.library).stderr == ""
    assert run_reproducer(tmp_path, programs[len(sound) :], specimen.library).stderr.count("UTF-8") == len(unsound)


def test_an_error_is_put_on_the_call_that_it_came_from(specimen):
    (trace,) = specimen.rows("try:\n    box(value=-1)\nalways:\n    real(value=1.0)", Shrink())
    assert (calls(trace), trace.run.failure.kind) == (["box"], "error")
    trace = specimen.record("try:\n    box(value=-1)\ncatch Failure error:\n    pass\n1 / 0")
    assert shown(trace).endswith("// FAILED: uncaught `ArithmeticError`: division by zero\n")


@pytest.mark.parametrize(
    ("assertion", "kept", "values"),
    [
        ("assert(n == 1)", ["whole"], "5"),
        ("assertEqual(actual=n, expected=1)", ["whole"], "5"),
        ("assert(s.length() == 1)", ["text"], '"ab"'),
        ("assert(x < 0.0)", ["real"], "0.5"),
        ("assert(n == whole(value=6))", ["whole", "whole"], "5 and 6"),
        ("assert(truth(value=false))", ["truth"], "false"),
        ("assert(n + 1 == 1)", ["whole", "real", "text", "truth"], '5, 0.5, "ab" and true'),
    ],
)
def test_an_assertion_is_put_on_the_values_that_it_tested(specimen, assertion, kept, values):
    code = 'whole(value=9)\nassert(true)\nn = whole(value=5)\nx = real(value=0.5)\ns = text(value="ab")\n'
    (trace,) = specimen.rows(f"{code}truth(value=true)\n{assertion}", Shrink())
    assert (calls(trace), trace.run.failure.message) == (kept, f"an assertion failed on {values}")


def test_calls_that_a_wrong_value_is_made_from_are_not_tried(specimen):
    trace = specimen.record("x = 1.0\n" + "x = real(value=x)\n" * 50 + "whole(value=1)\nassert(x == 2.0)")
    tried = []

    def run(program):
        tried.append(program)
        return specimen.replay(program).run

    shrunk = shrink(trace.program, trace.run.failure, run)
    assert (calls(specimen.replay(shrunk)), len(tried)) == (["real"] * 50, 3)


def test_a_replay_that_fails_in_another_way_is_not_shrunk(gadgets):
    crashing = gadgets.record("misbehave(how=2)").program
    with pytest.raises(Refusal, match="fail in another way: the process died of an abort"):
        shrink(crashing, Failure("error", "it failed", 0), lambda program: gadgets.replay(program).run)


def test_a_crash_among_overlapping_calls_names_them_all(specimen):
    program = specimen.record("real(value=1.0)\nwhole(value=1)").program
    sights = [Entered(at) for at, step in enumerate(program.steps) if isinstance(step, Call)]
    assert run_of(program, sights, "it died").failure.message == "it died in `direct_f64` or `echo_i64`"


@pytest.mark.parametrize(
    ("how", "death"),
    [(1, "segmentation fault"), (2, "SIGABRT"), (3, "exited with status 0")],
)
def test_the_trace_reaches_the_fatal_call(gadgets, how, death):
    trace = gadgets.record(f"own Gadget kept = make(number=1)\nmisbehave(how={how})\nread(gadget=kept)")
    first, last = shown(trace).splitlines()
    assert first.startswith("own Gadget kept = make(number=1)")
    assert last.startswith(f"misbehave(how={how})")
    assert "// FATAL: " in last
    assert death in last
    assert last.endswith(" in `demo_misbehave_v1`")
    assert gadgets.replay(trace.program).run.failure == trace.run.failure


def test_so_it_does_after_a_time_out(tmp_path, gadget_library):  # noqa: F811
    trace = Tracer(gadget_package(tmp_path), gadget_library, timeout=1.5).record("live()\nlinger()")
    assert shown(trace).endswith("// FATAL: stopped after running for 1.5 s in `demo_linger_v1`\n")


def test_releases_that_never_ran_are_not_shown(gadgets):
    trace = gadgets.record("own Gadget kept = make(number=1)\nJson()")
    assert "release" not in shown(trace)
    assert shown(trace).splitlines()[-1].startswith("// FAILED: ")


def test_calls_of_tasks_are_recorded(gadgets, tmp_path):
    gadget_package(tmp_path, "count() returns int:\n    unsafe:\n        return thread()\n")
    tasks = "scope:\n    a = start worker count()\n    b = start worker count()\n    wait for a\n    wait for b\nlive()"
    trace = gadgets.record(tasks)
    assert (calls(trace), trace.run.failure) == (["thread", "thread", "live"], None)


def test_shrinking_keeps_the_failure_and_nothing_else(gadgets):
    noise = "".join(f"own Gadget g{n} = make(number={n})\nread(gadget=g{n})\n" for n in range(1, 12))
    (trace,) = gadgets.rows(f"own Gadget bad = make(number=13)\n{noise}spend(gadget=g3)\nread(gadget=bad)", Shrink())
    assert calls(trace) == ["make", "read"]
    assert "SIGABRT" in trace.run.failure.message


def test_shrinking_a_crash_in_a_release(gadgets):
    (trace,) = gadgets.rows("own Gadget a = make(number=1)\nown Gadget b = make(number=666)\nlive()", Shrink())
    assert shown(trace).splitlines()[-1].startswith("release b")
    assert calls(trace) == ["make"]


def test_shrinking_keeps_the_calls_that_make_a_number_wrong(gadgets):
    code = "own Gadget a = make(number=1)\nown Gadget b = make(number=2)\nread(gadget=b)\nlive()\nassert(reads() == 0)"
    (trace,) = gadgets.rows(code, Shrink())
    assert calls(trace) == ["make", "read", "reads"]
    assert trace.run.failure.message == "an assertion failed on 1"


@pytest.mark.parametrize("code", ["live()", "assert(live() == 0)\nassert(1 == 2)"])
def test_calls_that_do_not_fail_cannot_be_shrunk(gadgets, code):
    with pytest.raises(Refusal, match="nothing to shrink"):
        gadgets.rows(code, Shrink())
