"""What is built on macOS can be linked and debugged. Clang and ld64.lld stand in for Apple's tools."""

import sys

import pytest

from aug_lsp.build.linking import LinkInputs, link_library
from aug_lsp.contract.binary.reader import read_binary
from aug_lsp.tracing.compiling import compile_reproducer
from support.building import built, counter_package
from support.projects import write
from support.tools import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="imitates macOS with Linux's tools")

SYSTEM_STUB = """--- !tapi-tbd
tbd-version: 4
targets: [arm64-macos]
install-name: /usr/lib/libSystem.B.dylib
exports: [{targets: [arm64-macos], symbols: [dyld_stub_binder]}]
...
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    root, system = counter_package(tmp_path / "counter"), tmp_path / "system"
    for name in ("System", "m", "pthread"):
        write(system / f"lib{name}.tbd", SYSTEM_STUB)
    require("dsymutil")
    monkeypatch.setenv("CC", f"{require('clang')} --target=arm64-apple-macos14 -ffreestanding")
    monkeypatch.setenv("LDFLAGS", f"-fuse-ld=lld -L{system}")
    monkeypatch.setattr(sys, "platform", "darwin")
    return built(root)[0]


def test_a_program_will_find_a_built_library_by_its_name(library):
    (image,) = read_binary(library).images
    assert image.offers("demo_count_v1")
    assert image.loading.own_name == f"@rpath/{library.name}" == "@rpath/libcounter.dylib"


def test_a_program_will_find_a_library_that_joins_others_by_its_name(library, tmp_path):
    link_library(LinkInputs(shared=(library,)), tmp_path / "joined.dylib")
    (image,) = read_binary(tmp_path / "joined.dylib").images
    assert image.loading.own_name == "@rpath/joined.dylib"


def test_a_reproducer_keeps_its_debug_information(library, tmp_path):
    source = "long demo_count_v1(void);\nint main(void) { long counted_here = demo_count_v1(); return counted_here; }\n"
    program = compile_reproducer(source, tmp_path / "repro.c", [library])
    assert program.needs == {library: ["demo_count_v1"]}
    assert b"counted_here" not in program.data
    assert b"counted_here" in program.debug_data
    assert bytes(tmp_path) in program.debug_data
