"""Damaged reports and damaged debug information give less, and never an error."""

import random
import subprocess

import pytest

from aug_lsp.base.text import Location
from aug_lsp.contract.binary import frames
from aug_lsp.contract.binary.dwarf import DebugFile
from aug_lsp.contract.binary.frames import Symbolizer
from aug_lsp.contract.binary.mangling import readable
from aug_lsp.evaluation import last_words
from aug_lsp.evaluation.deaths import Death
from aug_lsp.evaluation.last_words import read_last_words
from aug_lsp.ffi.crashes import CrashRecord
from aug_lsp.process.supervisor import TAIL_BYTES
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.eval.failures import CRASH
from support.projects import write
from support.systems import linux_only
from support.tools import require
from support.work import calls_made

ADDRESS = b"""\
unfinished line==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc 0x7f01 bp 0x7f sp 0x7f
READ of size 8 at 0x6020 thread T1
    #0 0x7f01 (/my (old) work/libdemo.so+0x11a0)
    #1 0x7f02 (/lib/libffi.so.8+0x6f79)

0x6020 is located 0 bytes inside of 8-byte region [0x6020,0x6028)
freed by thread T0 here:
    #0 0x7f03 (/lib/libasan.so.8+0xb76a8)

Thread T1 created by T0 here:
    #0 0x7f04 (/lib/libasan.so.8+0x49726)

SUMMARY: AddressSanitizer: heap-use-after-free
"""
UNDEFINED = b"demo.c:3:9: runtime error: load of misaligned address 0x55d1 for type 'int'\n    #0 0x7f (/l.so+0x11)\n"
PANIC = b"\nthread '<unnamed>' (9) panicked at src/lib.rs:2:5:\nboom\nnote: run with `RUST_BACKTRACE=1`\n"
EXCEPTION = b"terminate called after throwing an instance of 'int'\n"


def read(text):
    return read_last_words(text, is_sanitized=True, has_aborted=True)


def mutated(data, chance, start=0, end=None):
    changed = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        changed[chance.randrange(start, end or len(data))] = chance.choice([0, 10, 255, chance.randrange(256)])
    return bytes(changed)


def test_a_report_gives_the_stacks_of_the_access_and_the_block():
    assert read(ADDRESS).stacks == (
        ("it read 8 bytes", (("/my (old) work/libdemo.so", 0x11A0), ("/lib/libffi.so.8", 0x6F79))),
        ("it was freed", (("/lib/libasan.so.8", 0xB76A8),)),
    )
    assert read(UNDEFINED).cause.endswith("(load of misaligned address for type 'int')")


@pytest.mark.parametrize("report", [ADDRESS, UNDEFINED, PANIC, EXCEPTION], ids=["address", "undefined", "panic", "C++"])
def test_a_cut_or_mutated_report_still_gives_a_finding(tmp_path, report):
    chance, record, snapshot = random.Random(1), CrashRecord(), Snapshot()
    finding = CRASH.at(Location(write(tmp_path / "main.aug", ""), 0, 0), "it died")
    cuts = [part for at in range(len(report)) for part in (report[:at], report[at:])]
    for text in [*cuts, *(mutated(report, chance) for _ in range(500))]:
        death = Death(-6, text, record, is_sanitized=True)
        assert death.cause.startswith("the process ")
        assert death.with_places(finding, snapshot).location == finding.location
    assert Death(-6, report, record, is_sanitized=True).is_explained


@pytest.mark.parametrize("report", [ADDRESS, UNDEFINED, PANIC, EXCEPTION], ids=["address", "undefined", "panic", "C++"])
def test_colour_line_ends_and_a_progress_line_change_nothing(report):
    coloured = b"".join(b"\x1b[1m\x1b[31m%b\x1b[0m\n" % line for line in report.splitlines())
    for text in (coloured, report.replace(b"\n", b"\r\n"), b"50% done\r" * 200 + report):
        assert read(text) == read(report)


@pytest.mark.parametrize("noise", [b"\nworker 2: done\n", b"\nworker 2: "])
def test_another_threads_output_between_the_frames_loses_none(noise):
    assert read(ADDRESS.replace(b"\n    #", noise + b"    #")) == read(ADDRESS)


def test_only_the_end_of_the_output_and_a_limited_stack_are_read():
    assert read(ADDRESS + b"x" * TAIL_BYTES) is None
    [(_, stack)] = read(UNDEFINED + b"    #1 0x7f (/l.so+0x12)\n" * 5000).stacks
    assert len(stack) == 64


@pytest.mark.parametrize(
    ("report", "start", "piece"),
    [(UNDEFINED, b"    #1 0x7f ", b"(/"), (PANIC, b"", b"thread 'a' panicked at ")],
    ids=["frame", "panic"],
)
def test_a_line_that_nearly_matches_in_many_places_is_read_once(monkeypatch, report, start, piece):
    """With the limits lifted, reading on from each piece would take hours."""
    monkeypatch.setattr(last_words, "TAIL_BYTES", 2**22)
    monkeypatch.setattr(last_words, "_LONGEST_LINE", 2**22)
    assert read(report + start + piece * (2**21 // len(piece))) == read(report)


def test_a_failed_assertion_of_macos_is_quoted():
    said = read(b"Assertion failed: (size(box) > 0), function act, file demo.c, line 7.\n")
    assert said.cause == "died of a failed C assertion (`size(box) > 0`)"


def test_text_that_only_looks_like_a_report_is_not_believed():
    assert read_last_words(ADDRESS + UNDEFINED + PANIC + EXCEPTION, is_sanitized=False, has_aborted=False) is None


def library_of(folder, compiler, units):
    code = "static inline int twice(int n) {{ return 2 * n; }}\nint f{0}(int *n) {{ return twice(*n) + {0}; }}\n"
    sources = [write(folder / f"unit{number}.c", code.format(number)) for number in range(units)]
    library = folder / "libunits.so"
    subprocess.run([require(compiler), "-shared", "-fPIC", "-g", "-O1", *sources, "-o", library], check=True)
    return library, DebugFile(library).sections[".dynsym"].get_symbol_by_name(f"f{units - 1}")[0]["st_value"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@linux_only("builds an ELF library")
def test_only_the_unit_with_the_address_is_read(tmp_path, compiler, monkeypatch):
    library, address = library_of(tmp_path, compiler, 4)
    opened, unit = [], frames.Unit
    monkeypatch.setattr(frames, "Unit", lambda raw: opened.append(raw) or unit(raw))
    symbolizer = Symbolizer(library)
    for offset in (0, 1):
        outermost = symbolizer.frames_at(address + offset)[-1]
        assert (outermost.function, outermost.path.name, outermost.line) == ("f3", "unit3.c", 2)
    assert len(opened) == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@linux_only("builds an ELF library")
def test_damaged_debug_information_still_leaves_a_frame(tmp_path, compiler):
    library, address = library_of(tmp_path, compiler, 1)
    data, chance, damaged = library.read_bytes(), random.Random(2), tmp_path / "damaged.so"
    sections = [section for name, section in DebugFile(library).sections.items() if name.startswith(".debug_")]
    for section in sections * 15:
        damaged.write_bytes(mutated(data, chance, section["sh_offset"], section["sh_offset"] + section["sh_size"]))
        assert Symbolizer(damaged).frames_at(address)[-1].function is not None
    for size in range(0, len(data), len(data) // 20):
        damaged.write_bytes(data[:size])
        assert len(Symbolizer(damaged).frames_at(address)) >= 1


@linux_only("builds an ELF library")
def test_a_line_table_that_counts_more_folders_than_it_holds_gives_no_lines(tmp_path):
    library, address = library_of(tmp_path, "gcc", 1)
    data, start = library.read_bytes(), DebugFile(library).sections[".debug_line"]["sh_offset"]
    folders = start + 17 + data[start + 17]
    write(library, data[:folders] + b"\0\xff\xff\x07" + data[folders + 4 :])  # No fields, and 131,071 folders.
    calls, frame = calls_made(lambda: Symbolizer(library).line_at(address))
    assert (frame.function, frame.path) == ("f0", None)
    assert calls < 100_000


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZNK4demo5Shelf4takeEl", "demo::Shelf::take"),
        ("_ZL4peek5Shelf", "peek"),
        ("_ZNSt6vectorIiE2atEm", "std::vector"),
        ("_ZN4demo4pick17h0123456789abcdefE", "demo::pick"),
        ("_RNvNtCs1a_4core9panicking5panic", "core::panicking::panic"),
        ("sum.cold", "sum"),
        ("_Z", "_Z"),
    ],
)
def test_symbols_become_readable(symbol, name):
    assert readable(symbol) == name
