"""No header is passed over in silence, and none is called missing when it is there."""

import ntpath
import os
import re

import pytest

from aug_lsp.contract.header.model import Include, Request
from aug_lsp.contract.header.standard import AUGUST_HEADER, STUBS
from aug_lsp.contract.header.virtual_files import TEXT_NAME, VirtualFiles
from aug_lsp.project import header_units
from aug_lsp.project.snapshot import MAX_FILE_BYTES
from support.native_side import (
    COUNT,
    LINUX,
    NAME,
    WINDOWS,
    WRONG_COUNT,
    codes,
    counters,
    native_findings,
    set_targets,
    tool,
)
from support.projects import described, edit, lay_out, write
from support.systems import make_link, make_pipe
from support.tools import run_cli

TOTAL = "#include <stdint.h>\nint64_t demo_total_v1(void);\n"
SPOILERS = {
    "larger than": lambda path: write(path, TOTAL + " " * MAX_FILE_BYTES),
    "a pipe": make_pipe,
    "too many levels": lambda path: make_link(path, path),
    "does not exist": lambda path: make_link(path, "gone.h"),
    "UTF-16": lambda path: write(path, TOTAL.encode("utf-16")),
}


def failing(root):
    """A package with one function, which takes the error record."""
    root = lay_out(root, functions=[described("api._run", "void", "contracts.DemoError")])
    set_targets(root, LINUX, WINDOWS)
    return root


@pytest.mark.parametrize("cause", SPOILERS)
@pytest.mark.parametrize("place", ["native/include", "native/src"])
@pytest.mark.parametrize("has_another", [False, True])
def test_a_header_that_cannot_be_read_is_one_info_and_its_symbols_are_not_missed(tmp_path, cause, place, has_another):
    root = counters(tmp_path, "count", "total", targets=(LINUX, WINDOWS))
    if has_another:
        write(root / NAME, COUNT)
    (root / place).mkdir(parents=True, exist_ok=True)
    SPOILERS[cause](root / place / "total.h")
    (found,) = native_findings(root)
    assert (found.code, cause in found.message) == ("header/unchecked", True)
    assert found.location.path.name == "total.h" or f"{place}/total.h" in found.message


@pytest.mark.parametrize(("opener", "name"), [("io.open", NAME), ("os.scandir", "native/include")])
def test_a_header_or_folder_without_permission_is_reported(tmp_path, monkeypatch, opener, name):
    root = counters(tmp_path, "count")
    write(root / NAME, WRONG_COUNT)
    real = open if opener == "io.open" else os.scandir

    def refuse(path, *arguments, **options):  # File modes do not stop root.
        if path == root / name:
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(opener, refuse)
    (found,) = native_findings(root)
    assert found.message == f"`{name}` was not checked, as it cannot be read: permission denied"


def test_an_unreadable_vendored_header_does_not_matter_once_every_symbol_is_declared(tmp_path):
    root = counters(tmp_path, "count")
    write(root / NAME, COUNT)
    (root / "native/vendor").mkdir()
    make_pipe(root / "native/vendor/pipe.h")
    assert codes(root) == []


@pytest.mark.parametrize("spelling", [f"<{AUGUST_HEADER}>", f'"{AUGUST_HEADER}"'])
def test_augusts_own_header_supplies_the_error_record(tmp_path, spelling):
    root = failing(tmp_path)
    text = f"#include {spelling}\n#if AUG_NATIVE_ABI_VERSION == 1\nint32_t demo_run_v1(aug_native_error_v1 *);\n#endif"
    header = write(root / NAME, text)
    assert codes(root) == []
    edit(header, "aug_native_error_v1 *", "int *")
    assert codes(root) == ["header/prototype"]
    write(header, text)
    write(root / "native/include" / AUGUST_HEADER, (STUBS / AUGUST_HEADER).read_text().replace("[512]", "[64]"))
    assert codes(root) == ["header/error-record"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_generated_header_compiles_beside_augusts_own(tmp_path, order):
    root = failing(tmp_path / "package")
    generated = write(tmp_path / "generated.h", run_cli("generate", "header", cwd=root).stdout)
    includes = "".join(f'#include "{path}"\n' for path in [generated, STUBS / AUGUST_HEADER][::order])
    uses = "AUG_NATIVE_ABI_VERSION + AUG_NATIVE_ERROR_MESSAGE_CAPACITY + aug_native_cancelled_v1() + demo_run_v1(e)"
    user = write(tmp_path / "user.c", f"{includes}int use(aug_native_error_v1 *e) {{ return {uses}; }}\n")
    tool("clang", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-xc", user, "-xc++", user)


def test_on_windows_each_text_has_the_path_that_clang_builds_for_it():
    names = [Include("sub/a.h", True), Include("b.h", False), Include("D:/sdk/c.h", True)]
    request = Request((b"top", b"inner"), tuple((0, name, 1) for name in names), frozenset({"stdint.h"}), WINDOWS)
    files, link = VirtualFiles(ntpath), b'#include "C:/files/1/#text"\n'
    contents = files.contents(request)
    assert b"int64_t" in contents.pop(f"{files.standard_folder}\\stdint.h")
    assert contents == {
        "C:/files/0/#text": b"top",
        "C:/files/1/#text": b"inner",
        "C:/files/0\\sub/a.h": link,
        f"{files.linked_folder}\\b.h": link,
        "D:/sdk/c.h": link,
    }
    assert all(map(ntpath.isabs, (files.standard_folder, files.linked_folder)))
    assert re.fullmatch(TEXT_NAME, files.text_name(1))[1] == "1"


def test_more_than_a_thousand_includes_are_read_and_the_limit_is_named(tmp_path, monkeypatch):
    root = counters(tmp_path, "count")
    for number in range(1100):
        write(root / f"native/include/{number}.inc", f"typedef int type{number};\n")
    write(root / NAME, "".join(f'#include "{n}.inc"\n' for n in range(1100)) + "type1099 demo_count_v1(void);\n")
    assert codes(root) == ["header/prototype"]
    monkeypatch.setattr(header_units, "MOST_FILES", 1100)
    (found,) = native_findings(root)
    assert "more than the limit of 1,100 files" in found.message


def test_a_long_chain_of_computed_includes_is_followed(tmp_path):
    root = counters(tmp_path, "count")
    for number in range(8):
        write(root / f"native/include/{number}.inc", f'#define N{number} "{number + 1}.inc"\n#include N{number}\n')
    write(root / "native/include/8.inc", "typedef int last;\n")
    write(root / NAME, '#include "0.inc"\nlast demo_count_v1(void);\n')
    assert codes(root) == ["header/prototype"]


def test_includes_too_deep_for_us_are_not_called_invalid(tmp_path):
    root = counters(tmp_path, "count")
    for number in range(121):
        write(root / f"native/include/{number}.inc", f'#include "{number + 1}.inc"\n' * (number < 120))
    write(root / NAME, f'#include "0.inc"\n{COUNT}')
    assert codes(root) == ["header/unchecked"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (COUNT + TOTAL, "1 header,"),
        (COUNT + "#include <absent.h>\nwide demo_total_v1(void);\n", "1 header for 1 of 2 symbols,"),
        (f"{COUNT}#ifdef _WIN32\n{TOTAL}#endif\n", "1 header for 1 of 2 symbols,"),
        ("#include <absent.h>\nwide demo_count_v1(void);\n", "no header compared,"),
    ],
)
def test_the_summary_counts_only_what_was_compared(tmp_path, text, said):
    root = counters(tmp_path, "count", "total", targets=(LINUX, WINDOWS))
    write(root / NAME, text)
    done = run_cli("--check", cwd=root)
    assert said in done.stdout + done.stderr
