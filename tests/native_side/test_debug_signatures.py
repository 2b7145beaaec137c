"""The signatures in a library's DWARF against the descriptor."""

import random
import re
import struct
import tarfile
import zlib

import pytest
from elftools.elf.elffile import ELFFile

from aug_lsp.contract.binary import scanning
from aug_lsp.contract.binary.signatures import read_signatures
from aug_lsp.ide.hover.hover import hover
from aug_lsp.project.snapshot import Snapshot
from support.adapters import ADAPTER, DRIFTS, HARMLESS, SOURCE, books
from support.native_side import codes, native_findings, tool
from support.projects import write
from support.systems import builds_for_x86_linux
from support.work import peak_bytes

pytestmark = builds_for_x86_linux

SYMBOLS = set(re.findall(r"demo_\w+", ADAPTER))
NARROW = ADAPTER.replace("int64_t count", "int32_t count")
RUST = """
#![no_std]
use core::{ffi::c_void, mem::MaybeUninit, ptr::NonNull};
#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }
#[repr(C)] pub struct Failure { code: i32, length: u32, message: [u8; 512] }
pub struct Book(i64, i64);
#[repr(transparent)] pub struct Count(i64);
#[no_mangle] pub extern "C" fn demo_scale_v1(count: Count, _: f64) -> i64 { count.0 }
#[export_name = "demo_open_v1"]
pub extern "C" fn open(_t: *const u8, _n: usize, _o: &mut Option<NonNull<Book>>, _e: *mut Failure) -> i32 { 2 }
#[no_mangle]
pub extern "C" fn demo_mark_v1(_b: Option<&Book>, _p: *const c_void, _o: &mut MaybeUninit<i64>, _e: &mut Failure) -> i32
{ 3 }
#[no_mangle] pub extern "C" fn demo_book_release_v1(book: &mut Book) { book.0 = book.1 }
#[no_mangle] pub extern "C" fn demo_pen_release_v1(_: *mut c_void) {}
"""


def built(root, text, command="cc -g"):
    """Builds from outside native/, so that only the library shows the signatures."""
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\n')
    compiler, *flags = command.split()
    if compiler == "rustc":
        flags += ["--crate-type=cdylib", "-Cpanic=abort"]
    else:
        text = f'#include <stddef.h>\nextern "C" {{\n{text}}}' if "-xc++" in flags else f"#include <stddef.h>\n{text}"
        flags = ["-xc", *flags, "-shared", "-fPIC"]
    tool(compiler, *flags, "-", "-o", root / "libdemo.so", input=text)
    return root / "libdemo.so"


@pytest.mark.parametrize(("right", "wrong", "place"), DRIFTS)
def test_a_drift_is_one_error(tmp_path, right, wrong, place):
    root = books(tmp_path)
    built(root, ADAPTER.replace(right, wrong))
    assert codes(root) == ["library/signature"]


def test_what_leaves_the_call_alone_is_not_reported(tmp_path):
    root = books(tmp_path)
    for right, other in HARMLESS:
        built(root, ADAPTER.replace(right, other))
        assert codes(root) == [], other


@pytest.mark.parametrize(
    "command",
    [
        "cc -g3 -O2",
        "cc -gdwarf-2",
        "cc -gdwarf-4 -gz",
        "cc -g -gdwarf64",
        "cc -g -O2 -flto",
        "cc -g -xc++ -O2",
        "cc -gdwarf-4 -xc++ -fdebug-types-section",
        "clang -g -O2 -ffunction-sections",
        "clang -gdwarf-4 -xc++",
    ],
)
def test_compilers_and_formats(tmp_path, command):
    root = books(tmp_path)
    built(root, NARROW, command)
    (found,) = native_findings(root)
    assert found.message == (
        "`demo_scale_v1` in libdemo.so takes `int32_t` for `count`, but the descriptor calls for `int64_t`"
    )


@pytest.mark.parametrize(
    "command", ["cc", "cc -g1", "cc -g1 -xc++", "clang -gline-tables-only", "rustc -Cdebuginfo=1", "rustc -g -O"]
)
def test_a_right_library_is_quiet_with_any_amount_of_debug_information(tmp_path, command):
    root = books(tmp_path)
    built(root, RUST if "rustc" in command else ADAPTER, command)
    assert codes(root) == []


@pytest.mark.parametrize("command", ["rustc -g", "rustc -g -O"])
def test_rust(tmp_path, command):
    root = books(tmp_path)
    library = built(root, RUST.replace("_n: usize", "_n: u32").replace("Uninit<i64>", "Uninit<i32>"), command)
    assert read_signatures(library, SYMBOLS).functions.keys() == SYMBOLS
    first, second = sorted(found.message for found in native_findings(root))
    assert "MaybeUninit<i32>" in first
    assert "takes `u32` (`uint32_t`) for the length of `title`" in second


def test_a_separate_debug_file_is_read(tmp_path):
    root = books(tmp_path)
    built(root, NARROW)
    tool("objcopy", "--only-keep-debug", "libdemo.so", "demo.debug", cwd=root)
    tool("objcopy", "--strip-debug", "--add-gnu-debuglink=demo.debug", "libdemo.so", cwd=root)
    assert codes(root) == ["library/signature"]


def test_a_found_library_gives_one_warning_and_a_wrong_source_the_only_finding(tmp_path):
    root = books(tmp_path)
    found = root / ".aug-build/native/artifact/lib/libdemo.so"
    write(found, built(root, NARROW, "cc -g -Wl,-soname,libdemo.so").read_bytes())
    (root / "aug-lsp.toml").unlink()
    assert codes(root) == ["library/stale"]
    write(root / SOURCE, NARROW)
    assert [code for code in codes(root) if code != "library/outdated"] == ["header/definition"]


def section_range(library, name):
    with library.open("rb") as file:
        section = ELFFile(file).get_section_by_name(name)
        return range(section["sh_offset"], section["sh_offset"] + section["sh_size"])


@pytest.mark.parametrize("name", [".debug_info", ".debug_abbrev"])
@pytest.mark.parametrize("filler", [b"\xff", b"\0", b"A"])
@pytest.mark.parametrize("kept", [0, 40])
def test_damaged_debug_information_is_one_info(tmp_path, name, filler, kept):
    root = books(tmp_path)
    library = built(root, ADAPTER)
    data, span = library.read_bytes(), section_range(library, name)[kept:]
    write(library, data[: span.start] + filler * len(span) + data[span.stop :])
    assert codes(root) == ["library/debug-info"]


def test_mutated_debug_information_never_raises(tmp_path):
    library, chance = built(books(tmp_path), ADAPTER), random.Random(1)
    data, places = library.read_bytes(), [*section_range(library, ".debug_info")]
    outcomes = set()
    for at in chance.sample([*places, *section_range(library, ".debug_abbrev")], 80):
        write(library, data[:at] + chance.randbytes(2) + data[at + 2 :])
        outcomes.add(bool(read_signatures(library, SYMBOLS).problem))
    assert outcomes == {True, False}


@pytest.mark.parametrize(("size", "said"), [(0, "damaged"), (2**29 + 1, "limit of 512 MiB")])
def test_a_compressed_section_is_not_unpacked_past_its_size_or_the_limit(tmp_path, size, said):
    library = built(books(tmp_path), ADAPTER, "cc -g -gz")
    data = bytearray(library.read_bytes())
    with library.open("rb") as file:
        elf = ELFFile(file)
        header = elf["e_shoff"] + elf["e_shentsize"] * elf.get_section_index(".debug_info")
    section = struct.pack("<IxxxxQQ", 1, size, 1) + zlib.compress(bytes(2**25), 1)
    struct.pack_into("<QQ", data, header + 24, len(data), len(section))
    write(library, bytes(data + section))
    assert said in read_signatures(library, SYMBOLS).problem
    assert peak_bytes(lambda: read_signatures(library, SYMBOLS)) < 2**23


def test_the_limit_is_named(tmp_path, monkeypatch):
    root = books(tmp_path)
    built(root, ADAPTER)
    monkeypatch.setattr(scanning, "MOST_ENTRIES", 3)
    assert ["limit of 3 entries" in found.message for found in native_findings(root)] == [True]


def test_hover_says_what_the_debug_information_shows(tmp_path):
    root = books(tmp_path)
    built(root, NARROW)
    api = root / "src/api.aug"
    for name, words in [("_scale", "signature differs in"), ("_open", "signature was verified against")]:
        assert f"{words} the debug information" in hover(Snapshot(), api, api.read_text().index(name)).text.plain


def test_a_library_inside_an_archive_is_read_in_place(tmp_path):
    with tarfile.open(tmp_path / "demo.tar.gz", "w:gz") as archive:
        archive.add(built(books(tmp_path), NARROW), "lib/libdemo.so")
    found = read_signatures(tmp_path / "demo.tar.gz/lib/libdemo.so", SYMBOLS)
    assert [param.written for param in found.functions["demo_scale_v1"].params] == ["int32_t", "double"]


def test_units_of_two_compilers_are_each_read_by_their_own_abbreviations(tmp_path):
    objects = []
    for number, compiler in enumerate(["clang", "clang", "gcc", "clang"]):
        objects.append(tmp_path / f"{number}.o")
        text = f"void f{number}({', '.join(f'long p{each}' for each in range(number + 1))}) {{}}"
        tool(compiler, "-xc", "-g", "-fPIC", "-c", "-", "-o", objects[-1], input=text)
    tool("cc", "-shared", *objects, "-o", tmp_path / "libmixed.so")
    found = read_signatures(tmp_path / "libmixed.so", ["f0", "f1", "f2", "f3"]).functions
    assert {symbol: len(each.params) for symbol, each in found.items()} == {"f0": 1, "f1": 2, "f2": 3, "f3": 4}
