"""A library gets what the system's loader would give it, and one that cannot load is one error."""

import ctypes
import json
import os
import platform
import subprocess
import sys

import pytest

from aug_lsp.evaluation.evaluator import Evaluator
from aug_lsp.evaluation.results import Policy, Request
from aug_lsp.host.skipped_cases import obstacles
from support.projects import described, lay_out, write
from support.running import run_code, said
from support.specimen import build_library
from support.tools import run_cli

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc's loader")

# The system's zlib gives 13 for this.
BOUND = "long compressBound(long); long demo_answer_v1(void) { return compressBound(0); }"
OWN_ZLIB = "long compressBound(long size) { return 42; }"
API = """
extern C answer() returns int
asked() returns int { unsafe { return answer() } }

// >>> asked()
// 42

// >>> asked() + 1
// 43

// >>> 20 + 21
// 41
"""


@pytest.fixture(autouse=True, scope="module")
def _python_has_zlib():
    ctypes.CDLL("libz.so.1")


@pytest.fixture
def api(tmp_path):
    root = lay_out(tmp_path.resolve(), functions=[described("api.answer", "i64")], resources=[])
    write(root / "aug-lsp.toml", 'library = "out/libdemo.so"')
    return write(root / "src/api.aug", API)


def built(api, name, code, *inputs):
    output = api.parents[1] / "out" / name
    source = write(output.with_name(f"{name}.c"), code)
    return build_library(output, source, f"-Wl,-soname,{name},-rpath,$ORIGIN,--no-as-needed", *inputs)


def report(api, *arguments):
    done = run_cli(*arguments, "--format", "json", cwd=api.parents[1])
    printed = json.loads(done.stdout)
    return done.returncode, [found["code"] for found in printed["diagnostics"]], printed


def running_commands(api):
    """The last one replays a trace, which is saved now."""
    root = api.parents[1]
    write(root / "saved.json", run_cli("trace", api, "asked()", "--emit", "json", cwd=root).stdout)
    return [("eval", api, "asked()"), ("trace", api, "asked()"), ("trace", "saved.json")]


def python(api, program):
    """Runs it in a process of its own, with the package's folder as its working directory."""
    return subprocess.run([sys.executable, "-c", program], cwd=api.parents[1], capture_output=True, text=True)


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_an_undefined_symbol_is_one_error_although_an_example_passes(api, binding):
    built(api, "libdemo.so", BOUND, f"-Wl,-z,{binding}")
    status, codes, printed = report(api, "test")
    assert (status, codes) == (1, ["eval/unloadable"])
    assert "`out/libdemo.so` uses `compressBound`" in printed["diagnostics"][0]["message"]
    assert [case["status"] for case in printed["cases"]] == ["failed", "failed", "passed"]


def test_a_missing_dependency_fails_every_command(api):
    inner = built(api, "libinner.so", OWN_ZLIB)
    built(api, "libdemo.so", BOUND, inner)
    root = api.parents[1]
    commands = running_commands(api)
    inner.unlink()
    for command in commands:
        done = run_cli(*command, cwd=root)
        assert (done.returncode, (done.stdout + done.stderr).count("needs `libinner.so`")) == (1, 1), command


def test_a_crash_while_loading_is_said_once(api):
    built(api, "libdemo.so", "__attribute__((constructor)) void loaded(void) { __builtin_trap(); }")
    assert report(api, "test")[:2] == (1, ["eval/crash"])


def test_the_editor_says_it_once_and_follows_a_rebuild(api):
    request = Request(api, policy=Policy(frozenset({built(api, "libdemo.so", BOUND)})))
    evaluator = Evaluator()
    try:
        found = [finding for result in evaluator.evaluate(request) for finding in result.findings]
        assert [(each.finding.code, each.is_news) for each in obstacles(found, [])] == [
            ("eval/unloadable", True),
            ("eval/unloadable", False),
        ]
        built(api, "libdemo.so", BOUND, built(api, "libz.so.1", OWN_ZLIB))
        assert [(result.status, result.findings) for result in evaluator.evaluate(request)] == [("passed", ())] * 3
    finally:
        evaluator.close()


def test_its_own_copy_is_called_through_another_library(api):
    middle = "long compressBound(long); long middle(void) { return compressBound(0); }"
    middle = built(api, "libmiddle.so", middle, built(api, "libz.so.1", OWN_ZLIB))
    built(api, "libdemo.so", "long middle(void); long demo_answer_v1(void) { return middle(); }", middle)
    assert said(run_code(api, "asked()")) == "42"
    assert report(api, "test", "--audit")[:2] == (0, [])


def test_without_a_copy_of_its_own_it_calls_the_systems(api):
    built(api, "libdemo.so", BOUND, "-l:libz.so.1")
    assert said(run_code(api, "asked()")) == "13"


def test_it_may_need_a_newer_version_than_pythons(api):
    versions = write(api.parents[1] / "versions", "ZLIB_99 { global: *; };")
    built(api, "libdemo.so", BOUND, built(api, "libz.so.1", OWN_ZLIB, f"-Wl,--version-script={versions}"))
    assert said(run_code(api, "asked()")) == "42"
    done = python(api, "import ctypes; ctypes.CDLL('libz.so.1'); from aug_lsp import api; api.load('.')")
    assert "got `libz.so.1` from /" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_a_copy_whose_symbols_are_global_is_hidden_and_then_restored(api, style):
    theirs = built(api, "libshared.so", "long shared(void) { return 1; }", f"-Wl,--hash-style={style}")
    theirs.rename(api.parents[1] / theirs.name)
    own = built(api, "libshared.so", "long shared(void) { return 2; }")
    built(api, "libdemo.so", "long shared(void); long demo_answer_v1(void) { return shared(); }", own)
    program = """if True:
        import ctypes, pathlib
        from aug_lsp.ffi.library import open_library
        ctypes.CDLL("./libshared.so", ctypes.RTLD_GLOBAL)
        code = open_library([pathlib.Path("out/libdemo.so")], owns_process=True).code
        print(code.function("demo_answer_v1", ctypes.c_long)(), code.differences)
        print(ctypes.CDLL(None).shared(), ctypes.CDLL("libshared.so").shared())"""
    assert python(api, program).stdout == "2 ()\n1 1\n"


def test_what_only_python_can_find_is_not_found(api):
    inner = built(api, "libonlypython.so", OWN_ZLIB)
    built(api, "libdemo.so", BOUND, inner)
    ctypes.CDLL(inner.rename(api.parents[1] / inner.name), os.RTLD_LOCAL)
    assert "needs `libonlypython.so`, which was not found" in said(run_code(api, "asked()"))


def test_a_copy_that_cannot_be_replaced_is_one_warning(api):
    built(api, "libdemo.so", "long demo_answer_v1(void) { return 42; }", built(api, "libm.so.6", "int unused;"))
    status, codes, printed = report(api, "test", "--audit")
    assert (status, codes, "got `libm" in json.dumps(printed["audit"])) == (0, ["eval/other-dependency"], False)
    assert printed["diagnostics"][0]["message"].endswith(f"loader gives it {api.parents[1]}/out/libm.so.6")
    for command in running_commands(api):
        done = run_cli(*command, cwd=api.parents[1])
        assert (done.returncode, done.stderr.count("got `libm.so.6`"), "libm" in done.stdout) == (0, 1, False), command


def test_the_python_api_warns_that_it_gives_pythons_copy(api):
    built(api, "libdemo.so", BOUND, built(api, "libz.so.1", OWN_ZLIB))
    done = python(
        api, "import ctypes; ctypes.CDLL('libz.so.1'); from aug_lsp import api; print(api.load('.').answer())"
    )
    assert (done.stdout, "UserWarning: libdemo.so got `libz.so.1` from /" in done.stderr) == ("13\n", True)


def test_one_named_library_may_use_anothers_symbols(api):
    libraries = built(api, "libdemo.so", BOUND), built(api, "libcore.so", OWN_ZLIB)
    assert said(run_code(api, "asked()", libraries=libraries)) == "42"
