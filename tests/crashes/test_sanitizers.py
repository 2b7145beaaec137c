"""`--sanitize`, and libraries that their authors built with sanitizers."""

import json

import pytest

from aug_lsp.evaluation.results import CannotEvaluate, Policy
from aug_lsp.evaluation.session import Session
from aug_lsp.project.snapshot import Snapshot
from support.crashing import built, crash_of, native_notes, package
from support.projects import write
from support.running import run_code, said
from support.systems import glibc_only
from support.tools import require, run_cli

pytestmark = glibc_only("sanitizers need glibc")

C = r"""
#include <stdint.h>
#include <stdlib.h>
int64_t demo_act_v1(int64_t how) {
    char local[4] = {0};
    char *block = calloc(4, 1); // allocated
    if (how == 1) local[how + 3] = 1; // local
    if (how == 3) block[4] = 1; // past
    free(block); // freed
    if (how == 2) return block[0]; // used
    if (how == 4) return INT64_MAX - 1 + how; // sum
    if (how == 5) return *(volatile int *)(how + 3); // wild
    return local[0];
}
int32_t demo_text_v1(char **out, uint64_t *length, void *error) {
    *out = calloc(4, 1); // short
    *length = 64;
    return 0;
}
void demo_utf8_release_v1(char *text) { free(text); }
"""
CPP = r"""
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
extern "C" int64_t demo_act_v1(int64_t how) {
    try { throw std::runtime_error("caught"); } catch (const std::exception &) {}
    if (how == 1) std::free(new char[4]); // mismatch
    return 0;
}
"""
INSIDE = ", in `demo_act_v1`"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("name", "code", "line"), [("demo.c", C, 7), ("demo.cpp", CPP, 7)], ids=["C", "C++"])
def test_sanitize_builds_the_sources_and_reports_the_line(tmp_path, compiler, name, code, line):
    root = package(tmp_path, name, code)
    write(root / "aug-lsp.toml", f'sources = ["native/{name}"]\ntimeout = 60\n')
    done = run_cli("test", "--sanitize", "--format=json", cwd=root, env={"CC": require(compiler)})
    report = json.loads(done.stdout)
    assert [case["status"] for case in report["cases"]] == ["passed", "failed"]
    (finding,) = report["diagnostics"]
    assert "Sanitizer (" in finding["message"]
    assert (finding["related"][1]["path"], finding["related"][1]["start"]["line"]) == (f"native/{name}", line)


@pytest.mark.parametrize("build", ["gcc", "clang", "clang -shared-libasan"])
def test_an_authors_address_sanitizer_shows_all_three_places(tmp_path, build):
    root = built(tmp_path, "demo.c", C, *build.split(), "-g", "-fsanitize=address")
    finding = crash_of(root, "act(how=2)")
    assert finding.message == (
        "the process was stopped by AddressSanitizer (heap-use-after-free) in the native function `act`"
    )
    assert finding.help == "the address is 0 bytes inside of 4-byte region"
    assert native_notes(finding) == [
        (f"it read 1 byte here{INSIDE}", "used"),
        (f"it was freed inside `free`, called from here{INSIDE}", "freed"),
        (f"it was allocated inside `calloc`, called from here{INSIDE}", "allocated"),
    ]
    assert crash_of(root, "act(how=1)").help == "the access overflows the local variable 'local'"
    assert native_notes(crash_of(root, "act(how=5)")) == [(f"it crashed here{INSIDE}", "wild")]
    copied = crash_of(root, "text()")
    assert copied.help.endswith("it read 64 bytes outside the library, as when August copies a result")
    assert [line for _, line in native_notes(copied)] == ["short"]


@pytest.mark.parametrize("build", ["gcc -g", "clang -g", "gcc -s"])
def test_undefined_behaviour_fails_a_case_that_would_have_passed(tmp_path, build):
    root = built(tmp_path, "demo.c", C, *build.split(), "-fsanitize=undefined")
    assert said(run_code(root / "src/api.aug", "act(how=0)")) == "0"
    finding = crash_of(root, "act(how=4)")
    assert "UndefinedBehaviorSanitizer (signed integer overflow: " in finding.message
    assert [line for _, line in native_notes(finding)] == ["sum"]


def test_a_report_is_read_when_the_output_is_streamed_and_the_users_options_differ(tmp_path):
    root = built(tmp_path, "demo.c", C, "gcc", "-g", "-fsanitize=address")
    options = {"ASAN_OPTIONS": "symbolize=1:color=always:abort_on_error=1:log_path=elsewhere"}
    done = run_cli("eval", "src/api.aug", "act(how=3)", cwd=root, env=options)
    assert done.returncode == 1
    assert "native/demo.c:8:" in done.stdout
    assert "it wrote 1 byte here" in done.stdout


def test_a_trace_can_be_sanitized(tmp_path):
    root = package(tmp_path, "demo.c", C)
    done = run_cli("trace", "src/api.aug", "act(how=2)", "--shrink", "--sanitize", "--sources=native/demo.c", cwd=root)
    assert "AddressSanitizer (heap-use-after-free) in `demo_act_v1`" in done.stdout


def test_a_sanitized_case_runs_under_a_debugger(tmp_path):
    root = built(tmp_path, "demo.c", C, "gcc", "-g", "-fsanitize=address")
    done = run_cli("test", "--case=calmly", "--debugger", f"{require('gdb')} -batch -nx -ex run", cwd=root)
    assert "src/api.aug:subject:called:calmly passed" in done.stderr


def test_sanitize_refuses_a_library_that_it_cannot_rebuild(tmp_path):
    done = run_cli("test", "--sanitize", cwd=built(tmp_path, "demo.c", C, "cc"))
    assert done.returncode == 2
    assert "--sanitize applies to a library that aug-lsp compiles; set `sources`" in done.stderr


def test_thread_sanitizer_is_refused_with_the_reason(tmp_path):
    root = built(tmp_path, "demo.c", C, "gcc", "-fsanitize=thread")
    with pytest.raises(CannotEvaluate, match="was built with ThreadSanitizer"):
        run_code(root / "src/api.aug", "act(how=0)")


def test_nothing_is_preloaded_for_a_library_without_consent(tmp_path):
    root = built(tmp_path, "demo.c", C, "gcc", "-fsanitize=address")
    module, library = root / "src/api.aug", root / "libdemo.so"
    assert Session(Snapshot(), Policy()).sanitizer_runtimes(module) == {}
    assert "libasan" in Session(Snapshot(), Policy(frozenset({library}))).sanitizer_runtimes(module)[library][0]


def test_an_audit_of_a_sanitized_library_reports_once_and_says_what_it_cannot_see(tmp_path):
    root = built(tmp_path, "demo.c", C, "gcc", "-g", "-fsanitize=address")
    report = json.loads(run_cli("test", "--audit", "--format=json", cwd=root).stdout)
    assert [finding["code"] for finding in report["diagnostics"]] == ["eval/crash"]
    assert "leaks (a sanitizer's allocator is in use)" in report["audit"]["unavailable"]
