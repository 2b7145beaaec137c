import os
import re
import subprocess
import sys

import pytest
from msgspec.structs import replace

from aug_lsp.contract.entries import Entries
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi.errors import NativeContractError, Unavailable
from aug_lsp.ffi.library import open_library
from aug_lsp.ffi.load_errors import loading_failure
from support.specimen import BOX, ENTRIES, bind, build_library, counter, entry, view
from support.tools import require

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses the options of Linux's linker")


def source(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def reason(*paths):
    with pytest.raises(Unavailable) as raised:
        open_library(paths)
    return str(raised.value)


def test_a_symbol_of_a_dependency_is_not_the_librarys(library):
    with pytest.raises(Unavailable, match=re.escape("`getpid` is not exported by the library `libspecimen.so`")):
        bind(library, "getpid", [], "i32", "direct")


def test_a_function_is_refused_when_its_release_is_absent(library):
    with pytest.raises(Unavailable, match="`free` is not exported"):
        bind(library, "echo_bytes", ["bytes"], view("bytes", release="free"))


def test_a_faulty_entry_is_refused(library):
    with pytest.raises(Unavailable, match="entry for `box_new` has an error"):
        library.bind(replace(entry("box_new"), faulty=frozenset({"params"})), ENTRIES)
    with pytest.raises(Unavailable, match=r"resource `api\.Box` is missing"):
        library.bind(entry("box_new", ["i64"], BOX), Entries())


def test_a_handle_stays_with_its_library(library, specimen_path, tmp_path):
    (tmp_path / "libtwin.so").write_bytes(specimen_path.read_bytes())
    box = bind(library, "box_new", ["i64"], BOX)(1)
    twin = open_library([tmp_path / "libtwin.so"])
    with pytest.raises(NativeContractError, match="of another library"):
        bind(twin, "box_value", ["read"], "i64", "direct")(box)
    assert counter(twin, "live_boxes") == 0
    box.release()


def test_files_that_are_no_library(specimen_path, tmp_path):
    os.mkfifo(tmp_path / "pipe.so")
    (tmp_path / "short.so").write_bytes(specimen_path.read_bytes()[:5000])
    assert reason(tmp_path / "absent.so").endswith("absent.so` does not exist")
    assert reason(tmp_path / "pipe.so").endswith("is not a file")
    assert "cut short" in reason(tmp_path / "short.so")
    assert "is not an ELF, Mach-O or PE library" in reason(source(tmp_path, "text.so", "words\n" * 50))


def test_a_static_archive(tmp_path):
    code = source(tmp_path, "one.c", "int one(void) { return 1; }")
    subprocess.run([require("cc"), "-c", code], cwd=tmp_path, check=True)
    subprocess.run([require("ar"), "rcs", "libone.a", "one.o"], cwd=tmp_path, check=True)
    assert re.search(r"is a static archive.* as with `cc ", reason(tmp_path / "libone.a"))


@linux_only
@pytest.mark.parametrize(("target", "name"), [("arm64-apple-macos14", "macOS arm64"), ("riscv64-linux-gnu", "Linux")])
def test_a_library_for_another_target(tmp_path, target, name):
    require("ld.lld")
    code = source(tmp_path, "one.c", "int one(void) { return 1; }")
    flags = ["-fuse-ld=lld", "-nostdlib", "-shared", f"--target={target}"]
    subprocess.run([require("clang"), *flags, code, "-o", tmp_path / "libone.so"], check=True)
    assert re.search(rf"is built for {name}.*`cc -shared -fPIC", reason(tmp_path / "libone.so"))


@linux_only
def test_a_missing_dependency_is_named_and_may_be_given_in_any_order(tmp_path):
    inner = source(tmp_path, "inner.c", "long inner(void) { return 41; }")
    outer = source(tmp_path, "outer.c", "long inner(void); long outer(void) { return inner() + 1; }")
    assert "uses `inner`, which nothing defines" in reason(build_library(tmp_path / "libunlinked.so", outer))
    inner = build_library(tmp_path / "libinner.so", inner, "-Wl,-soname,libinner.so")
    outer = build_library(tmp_path / "libouter.so", outer, inner)
    assert "needs `libinner.so`, which was not found" in reason(outer)
    both = open_library([outer, inner])
    assert (counter(both, "outer"), counter(both, "inner")) == (42, 41)


@pytest.mark.parametrize(
    ("complaint", "said"),
    [
        ("Library not loaded: @rpath/libcore.dylib\n  Referenced from: <1> /a", "needs `@rpath/libcore.dylib`, "),
        ("symbol not found in flat namespace '_core'", "uses `core`, "),
        ("Symbol not found: _core\n  Referenced from: <1> /a\n  Expected in:     <2> /b", "uses `core`, "),
    ],
)
def test_the_complaints_of_dyld_are_reworded(tmp_path, complaint, said):
    path = build_library(tmp_path / "libone.so", source(tmp_path, "one.c", "int one(void) { return 1; }"))
    assert said in str(loading_failure(path, OSError(f"dlopen({path}, 0x0006): {complaint}")))


def test_plain_externs_come_from_the_library_or_the_system(library):
    is_longer = library.bind_plain("plain_is_longer", [Kind.UTF8, Kind.I32], Kind.BOOL)
    assert [is_longer("é", 1), is_longer("é", 2)] == [True, False]
    assert library.bind_plain("pow", [Kind.F64, Kind.F64], Kind.F64)(2, 0.5) == 2**0.5
    assert library.bind_plain("llabs", [Kind.I64], Kind.I64)(-(2**40)) == 2**40
    with pytest.raises(NativeContractError, match="`argument 1` must be `string`, but is null"):
        is_longer(None, 1)


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        (("Py_IsInitialized", [], Kind.I32), "is not a function of"),
        (("getenv", [Kind.UTF8], Kind.UTF8), "cannot return `string`"),
        (("strlen", [Kind.BYTES], Kind.I64), "cannot take `Bytes`"),
    ],
)
def test_plain_externs_that_cannot_be_called(library, signature, message):
    with pytest.raises(Unavailable, match=message):
        library.bind_plain(*signature)


def test_c_output_can_be_flushed_to_keep_its_place():
    program = """if True:
        from aug_lsp.contract.kinds import Kind
        from aug_lsp.ffi.plain import bind_plain
        from aug_lsp.ffi.runtime import flush_c_output
        bind_plain("puts", [Kind.UTF8], Kind.I32)("from C")
        flush_c_output()
        print("from Python", flush=True)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "from C\nfrom Python\n"
