"""A crash shows where it happened in C, C++ and Rust."""

import json
import shutil
import subprocess

import pytest

from support.crashing import built, crash_of, native_notes
from support.projects import write
from support.systems import glibc_only
from support.tools import AUG_LSP, require, run_cli

pytestmark = glibc_only("native frames need glibc")

C = r"""
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
volatile int *volatile nowhere;
void (*volatile no_function)(void);
static inline int peek(void) {
    return *nowhere; // peek
}
__attribute__((noinline)) static int64_t descend(volatile int64_t *above) {
    volatile int64_t here[64] = {*above}; return descend(here) + here[1]; } // descend
static void *apart(void *unused) {
    return (void *)(intptr_t)peek(); // apart
}
int64_t demo_act_v1(int64_t how) {
    pthread_t thread;
    if (how == 1) return peek() + 1; // act
    if (how == 2) abort(); // abort
    assert(how != 3); // assert
    if (how == 4) no_function(); // call
    if (how == 5) return descend(&how);
    if (how == 6) pthread_create(&thread, NULL, apart, NULL), pthread_join(thread, NULL);
    if (how == 7) { memset((char *)__builtin_frame_address(0), 0x41, 64); abort(); } // smash
    return 0;
}
int32_t demo_text_v1(char **out, uint64_t *length, void *error) {
    *out = strdup("text");
    *length = 4;
    return 0;
}
void demo_utf8_release_v1(char *text) { free(text - 1); } // release
"""
PEEKED = [("it crashed here, in `peek`", "peek"), ("called from here, in `demo_act_v1`", "act")]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return built(tmp_path_factory.mktemp("crash"), "demo.c", C, "cc", "-g", "-pthread")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-g", "-O2 -gdwarf-5", "-O2 -gdwarf-4 -ffunction-sections", "-O2 -g -gz"])
def test_a_crash_has_its_lines_whether_calls_are_inlined_or_not(tmp_path, compiler, flags):
    assert native_notes(crash_of(built(tmp_path, "demo.c", C, compiler, *flags.split()), "act(how=1)")) == PEEKED


@pytest.mark.parametrize(
    ("how", "cause", "notes"),
    [
        (2, "an abort (SIGABRT)", [("it aborted inside `abort`, called from here, in `demo_act_v1`", "abort")]),
        (4, "a segmentation fault (SIGSEGV)", [("it crashed here, in `demo_act_v1`", "call")]),
        (6, "a segmentation fault (SIGSEGV)", [PEEKED[0], ("called from here, in `apart`", "apart")]),
        (7, "an abort (SIGABRT)", [("it aborted inside `abort`, called from here, in `demo_act_v1`", "smash")]),
    ],
)
def test_each_kind_of_crash_keeps_its_signal_and_has_its_place(root, how, cause, notes):
    finding = crash_of(root, f"act(how={how})")
    assert finding.message == f"the process died of {cause} in the native function `act`"
    assert native_notes(finding) == notes


def test_a_failed_assertion_is_quoted(root):
    finding = crash_of(root, "act(how=3)")
    assert finding.message == "the process died of a failed C assertion (`how != 3`) in the native function `act`"
    assert [line for _, line in native_notes(finding)] == ["assert"]


def test_endless_recursion_is_shown_once(root):
    notes = native_notes(crash_of(root, "act(how=5)"))
    assert 1 <= len(notes) <= 2
    assert notes[-1][0].endswith("in `descend`")


def test_a_release_is_named_even_if_it_ends_in_a_tail_call(tmp_path):
    finding = crash_of(built(tmp_path, "demo.c", C, "cc", "-O2"), "text()")
    assert finding.message.endswith("in the release function `demo_utf8_release_v1`, on the result of `text`")


def test_a_trace_and_its_replay_name_the_release(root, tmp_path):
    recorded = run_cli("trace", "src/api.aug", "text()", "--emit=json", cwd=root)
    assert "native/demo.c:" in recorded.stderr
    replayed = run_cli("trace", write(tmp_path / "saved.json", recorded.stdout), cwd=root)
    assert "native/demo.c:33:" in replayed.stderr
    for shown in (replayed.stderr, run_cli("trace", "src/api.aug", "text()", "--shrink", cwd=root).stdout):
        assert "(SIGABRT) in `demo_utf8_release_v1`" in shown


def test_the_line_is_a_related_location_of_the_report(root):
    (finding,) = json.loads(run_cli("test", "--format=json", cwd=root).stdout)["diagnostics"]
    assert [(note["path"], note["start"]["line"]) for note in finding["related"][1:]] == [
        ("native/demo.c", 10),
        ("native/demo.c", 19),
    ]


def test_without_debug_information_the_functions_are_named(tmp_path):
    finding = crash_of(built(tmp_path, "demo.c", C, "cc"), "act(how=1)")
    assert native_notes(finding) == []
    # qemu prints a line of its own about the signal.
    assert finding.help.partition("\nthe output was:\nqemu: ")[0] == (
        "it crashed in `peek` (libdemo.so), called from `demo_act_v1` (libdemo.so); "
        "build with `-g` for their files and lines"
    )


def test_a_library_that_was_built_elsewhere_finds_the_projects_sources(tmp_path):
    original = built(tmp_path / "there", "demo.c", C, "cc", "-g")
    moved = shutil.move(original, tmp_path.resolve() / "here")
    assert native_notes(crash_of(moved, "act(how=1)")) == PEEKED
    write(moved / "native/demo.c", "// another file of that name\n" * 40)
    finding = crash_of(moved, "act(how=1)")
    assert native_notes(finding) == []
    assert f"`peek` ({original}/native/demo.c:10)" in finding.help


def test_debug_information_may_be_in_a_file_beside_the_library(tmp_path):
    root = built(tmp_path, "demo.c", C, "cc", "-g")
    for words in ("--only-keep-debug libdemo.so demo.debug", "--strip-all --add-gnu-debuglink=demo.debug libdemo.so"):
        subprocess.run([require("objcopy"), *words.split()], cwd=root, check=True)
    assert native_notes(crash_of(root, "act(how=1)")) == PEEKED


def test_a_crash_in_a_constructor_has_its_line(tmp_path):
    code = C + "__attribute__((constructor)) static void start(void) { *nowhere = 1; } // start\n"
    finding = crash_of(built(tmp_path, "demo.c", code, "cc", "-g"), "act(how=0)")
    assert finding.message.endswith("while libdemo.so was being loaded")
    assert native_notes(finding) == [("it crashed here, in `start`", "start")]


CPP = r"""
#include <cstdint>
#include <vector>
namespace demo {
struct Shelf {
    std::vector<int> items{1};
    int take(int64_t at) { return items.at(at); } // take
};
}
extern "C" int64_t demo_act_v1(int64_t how) {
    return demo::Shelf().take(how); // act
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_escaping_exception_has_its_type_text_and_place(tmp_path, compiler):
    finding = crash_of(built(tmp_path, "demo.cpp", CPP, compiler, "-g"), "act(how=1)")
    assert "died of an uncaught C++ exception (`std::out_of_range`) in the native function `act`" in finding.message
    assert finding.help.startswith("it said: vector::_M_range_check")
    assert native_notes(finding) == [
        ("it was thrown inside `at`, called from here, in `take`", "take"),
        ("called from here, in `demo_act_v1`", "act"),
    ]


def test_cpp_names_are_readable_without_debug_information(tmp_path):
    finding = crash_of(built(tmp_path, "demo.cpp", CPP, "g++"), "act(how=1)")
    assert "`demo::Shelf::take` (libdemo.so), called from `demo_act_v1`" in finding.help


RUST = """
fn pick(at: i64) -> i64 {
    [0i64][at as usize] // pick
}
#[no_mangle]
pub unsafe extern "C" fn demo_act_v1(how: i64) -> i64 {
    if how == 2 {
        return std::ptr::read_volatile(8 as *const i64); // read
    }
    pick(how)
}
"""


@pytest.mark.parametrize("flags", [["-g"], ["-O", "-Cpanic=abort", "-Cstrip=symbols"]])
def test_a_rust_panic_has_its_text_and_place(tmp_path, flags):
    root = built(tmp_path, "demo.rs", RUST, "rustc", *flags)
    finding = crash_of(root, "act(how=1)")
    assert finding.message == "the process died of a Rust panic in the native function `act`"
    assert finding.help.startswith("it said: index out of bounds: the len is 1 but the index is 1\na panic must not")
    assert native_notes(finding) == [("it panicked here", "pick")]
    if "-g" in flags:
        assert [line for _, line in native_notes(crash_of(root, "act(how=2)"))] == ["read"]


@pytest.mark.parametrize(
    "debugger", ["gdb -batch -nx -ex 'break demo.c:10' -ex run -ex bt", "lldb -b -x -o 'b demo.c:10' -o run"]
)
def test_a_case_runs_under_a_debugger(root, debugger):
    require(debugger.split()[0])
    # Not `run_cli`, which takes a traceback from the debugger's own Python for ours.
    words = [AUG_LSP, "test", "--case=badly", "--debugger", debugger]
    done = subprocess.run(words, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert "return *nowhere; // peek" in done.stdout
    assert "reakpoint 1" in done.stdout


def test_the_debugger_needs_one_case_and_must_exist(root):
    several = run_cli("test", "--debugger=gdb", cwd=root)
    assert several.returncode == 2
    assert "found 2 cases; choose one, as with --case src/api.aug:subject:called:calmly" in several.stderr
    absent = run_cli("test", "--case=calmly", "--debugger=./absent", cwd=root)
    assert absent.returncode == 2
    assert "the debugger `./absent` did not start" in absent.stderr
