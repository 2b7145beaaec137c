"""Which headers are a package's, and what they may include."""

import os

import pytest

from aug_lsp.project.snapshot import Snapshot
from support.native_side import (
    COUNT,
    LINUX,
    MACOS,
    NAME,
    WINDOWS,
    WRONG_COUNT,
    codes,
    counters,
    native_findings,
)
from support.projects import edit, underlined, write
from support.systems import make_link, make_pipe


def test_system_headers_hide_no_drift_and_cause_no_finding(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, MACOS, WINDOWS))
    system = """\
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sys/cdefs.h>
__BEGIN_DECLS
#endif
#ifdef __APPLE__
#include <TargetConditionals.h>
#endif
#if !defined(DEMO_STATIC) && (TARGET_OS_OSX || !defined(__APPLE__))
void other(time_t when, struct timespec *limit, size_t size);
"""
    write(root / NAME, f"{system}{COUNT}#endif\n")
    assert codes(root) == []
    write(root / NAME, f"{system}{WRONG_COUNT}#endif\n")
    assert codes(root) == ["header/prototype"]
    write(root / NAME, f"{system}int demo_count_v2(void);\n#endif\n")
    assert codes(root) == ["header/undeclared"]


def test_a_projects_own_header_may_have_a_system_headers_name(tmp_path):
    root = counters(tmp_path, "count")
    write(root / "native/include/time.h", "typedef int ticks;\n")
    write(root / "native/demo.h", '#include "time.h"\nticks demo_count_v1(void);\n')
    assert codes(root) == ["header/prototype"]


@pytest.mark.parametrize(
    "declared",
    ["int demo_cuont_v1(void);", "typedef struct e aug_native_error_v1; int former(aug_native_error_v1 *);"],
)
def test_a_header_whose_every_symbol_has_drifted_is_still_the_packages(tmp_path, declared):
    root = counters(tmp_path, "count")
    write(root / NAME, declared)
    assert codes(root) == ["header/undeclared"]


def test_settings_supply_what_a_condition_needs(tmp_path):
    root = counters(tmp_path, "count")
    branches = "#if WIDE && VENDOR\nlong demo_count_v1(void);\n#else\nint demo_count_v1(void);\n#endif\n"
    write(root / NAME, f"#include <vendor.h>\n{branches}")
    write(root / "third/vendor.h", "#define VENDOR 1\n")
    assert codes(root) == ["header/unchecked"]
    write(root / "aug-lsp.toml", 'include = "third"\n')
    assert codes(root) == ["header/prototype"]
    write(root / "aug-lsp.toml", 'include = "third"\ndefine = "WIDE=1"\n')
    assert codes(root) == []


def test_each_target_takes_its_own_branch(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, WINDOWS))
    write(root / NAME, "#ifdef _WIN32\n__declspec(dllexport)\n#endif\nlong demo_count_v1(void);\n")
    (found,) = native_findings(root)
    assert found.message.endswith(f"(on {WINDOWS})")


def test_includes_may_climb_repeat_and_come_from_macros(tmp_path):
    root = counters(tmp_path, "count")
    write(root / "native/types.h", "#pragma once\nstruct once { int n; };\ntypedef int wide;\n")
    write(root / "native/include/more.inc", '#include "../include/../types.h"\n')
    write(root / NAME, '#define MORE "more.inc"\n#include MORE\n#include "../types.h"\nwide demo_count_v1(void);\n')
    (found,) = native_findings(root)
    assert "returns `wide` (`int`)" in found.message


def test_a_header_that_needs_its_includer_is_read_through_it(tmp_path):
    root = counters(tmp_path, "count")
    write(root / NAME, 'typedef long wide;\n#include "part.h"\n')
    write(root / "native/include/part.h", "wide demo_count_v1(void);\n")
    assert codes(root) == []
    edit(root / NAME, "long", "short")
    assert codes(root) == ["header/prototype"]


def test_a_header_for_one_system_is_compared_for_that_one_alone(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, WINDOWS))
    write(root / NAME, '#ifdef _WIN32\n#include "on_windows.h"\n#else\n#include "on_linux.h"\n#endif\n')
    write(root / "native/include/a_wrapper.h", '#ifdef __cplusplus\n#include "demo.h"\n#endif\n')
    write(root / "native/include/on_windows.h", "long long demo_count_v1(void);\n")
    linux = write(root / "native/include/on_linux.h", "long demo_count_v1(void);\n")
    assert codes(root) == []
    edit(linux, "long", "int")
    assert codes(root) == ["header/prototype"]


@pytest.mark.parametrize("with_own", [True, False])
def test_other_peoples_headers_give_no_finding(tmp_path, with_own):
    root = counters(tmp_path, "count", "total")
    if with_own:
        write(root / NAME, COUNT + "int64_t demo_total_v1(void);\n")
    write(root / "native/vendor/zip.h", "#include <absent.h>\n#define J(a) a##_x\nthis is not C\n")
    write(root / "native/include/wrapper.h", "#include <vector>\nnamespace d { inline auto n = demo_count_v1(); }\n")
    write(root / "native/include/notes.h", "/* See demo_count_v1. */\nint other(void);\n")
    write(root / "native/src/private.h", '#include "config.h"\nstatic int n(void) { return demo_total_v1(); }\n')
    write(root / "native/binary.h", b"\xff\x00\xfe demo_ ##")
    assert codes(root) == []


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("pipe", "cannot be read: it is a pipe"),
        ("loop", "cannot be read: too many levels"),
        *((kind, "was not found") for kind in ("device", "folder", "secret", "link to a secret")),
    ],
)
def test_an_include_that_is_no_header_is_reported_with_the_cause(tmp_path, kind, said):
    root = counters(tmp_path / "package", "count")
    included, secret = root / "native/include/odd.inc", write(tmp_path / "token", "hunter2 x;\n")
    write(root / NAME, f'#include "{secret if kind == "secret" else included.name}"\n{COUNT}')
    make = {
        "pipe": lambda: make_pipe(included),
        "device": lambda: make_link(included, os.devnull),
        "loop": lambda: make_link(included, included),
        "folder": included.mkdir,
    }
    make.get(kind, lambda: make_link(included, secret))()
    (found,) = native_findings(root)
    assert said in found.message


def test_a_missing_symbol_does_not_send_vendored_headers_through_clang(tmp_path):
    root, snapshot, parsed = counters(tmp_path, "count", "total"), Snapshot(), set()
    write(root / NAME, COUNT)
    write(root / "native/include/ssl/ssl.h", "#define NAMED(name) ssl_##name\nint NAMED(total)(void);\n")
    snapshot.before_computing = lambda name, given: parsed.update(given[1:2] if name == "header_unit" else ())
    assert (codes(root, snapshot), parsed) == (["header/undeclared"], {root / NAME})


def test_a_vendored_header_need_not_declare_the_adapters_symbols(tmp_path):
    root = counters(tmp_path, "count", "total", "third")
    write(root / "native/vendor/lib.h", WRONG_COUNT)
    assert codes(root) == ["header/prototype"]


def test_a_named_header_that_is_gone_is_one_error(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, MACOS))
    write(root / "aug-lsp.toml", 'header = "gone.h"\n')
    (found,) = native_findings(root)
    assert (found.message, underlined(found)) == ("gone.h cannot be read: it does not exist", "header")


def test_a_prototype_outside_the_project_is_compared_but_not_edited(tmp_path):
    root = counters(tmp_path / "package", "count")
    write(tmp_path / "outer.h", WRONG_COUNT)
    write(root / "aug-lsp.toml", 'header = "../outer.h"\n')
    assert [(found.code, found.fixes) for found in native_findings(root)] == [("header/prototype", ())]


def test_errors_outside_the_project_are_not_quoted(tmp_path):
    root = counters(tmp_path / "package", "count")
    write(tmp_path / "outer.h", "#error hunter2\n")
    write(root / NAME, f'#include "../../../outer.h"\n{COUNT}')
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/unchecked", '"../../../outer.h"')
    assert "hunter2" not in repr(found)
