"""The process in which libclang runs, and when it is asked."""

import threading

import pytest

from aug_lsp.contract.header import budget, isolation
from aug_lsp.project.header_search import expect_headers
from aug_lsp.project.snapshot import Snapshot
from support.native_side import (
    COUNT,
    LINUX,
    MACOS,
    NAME,
    WRONG_COUNT,
    codes,
    counters,
    native_findings,
)
from support.projects import write


def test_libclang_may_be_started_ahead(tmp_path):
    root = counters(tmp_path, "count")
    isolation._stop()
    expect_headers(Snapshot(), root)
    assert isolation._child is None
    write(root / NAME, WRONG_COUNT)
    expect_headers(Snapshot(), root)
    early = isolation._child
    assert (codes(root), early is not None, isolation._child) == (["header/prototype"], True, early)


@pytest.mark.parametrize(
    "text",
    [
        "int deep = " + "!" * 500_000 + "1;",
        "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60)) + "#define M60\nM0",
    ],
    ids=["stack overflow", "endless expansion"],
)
def test_a_header_that_defeats_libclang_is_unchecked_and_the_next_is_read(tmp_path, monkeypatch, text):
    root = counters(tmp_path, "count")
    write(root / NAME, f"{text}\n{COUNT}")
    with monkeypatch.context() as patch:
        patch.setattr(budget, "SECONDS", 0.5)
        (found,) = native_findings(root)
    assert "libclang" in found.message
    write(root / NAME, WRONG_COUNT)
    assert codes(root) == ["header/prototype"]


def test_headers_are_read_from_a_second_thread(tmp_path):
    root, results = counters(tmp_path, "count"), []
    write(root / NAME, WRONG_COUNT)
    isolation._stop()
    thread = threading.Thread(target=lambda: results.extend(codes(root)))
    thread.start()
    thread.join()
    assert results == ["header/prototype"]


def test_unsaved_text_counts_and_only_a_headers_change_parses_it_again(tmp_path):
    root, snapshot, computed = counters(tmp_path, "count", targets=(LINUX, MACOS)), Snapshot(), []
    write(root / NAME, '#include "types.h"\nwide demo_count_v1(void);\n')
    types = write(root / "native/include/types.h", "#include <stdint.h>\ntypedef int64_t wide;\n")
    snapshot.before_computing = lambda name, _: computed.append(name)
    assert (codes(root, snapshot), computed.count("header_unit")) == ([], 2)
    computed.clear()
    snapshot.set_buffer(root / "src/api.aug", b"// typed\n")
    assert codes(root, snapshot) == []
    assert not [name for name in computed if "header" in name and name != "headers"]  # That one is about August.
    snapshot.set_buffer(root / "native.abi.json", (root / "native.abi.json").read_bytes().replace(b"i64", b"f64"))
    assert (codes(root, snapshot), computed.count("header_unit")) == (["header/prototype"], 0)
    snapshot.set_buffer(types, b"typedef double wide;\n")
    assert (codes(root, snapshot), computed.count("header_unit")) == ([], 2)
