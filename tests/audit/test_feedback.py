"""Coverage and comparisons from real builds by gcc and clang."""

import ctypes
import os
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

import msgspec
import pytest
from msgspec import structs

from aug_lsp.audit.fuzz.feedback import Feedback, variant
from aug_lsp.base.text import Source
from aug_lsp.cli.sanitizing import sanitized_build
from aug_lsp.contract.binary.blocks import lines_of_blocks
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.results import Policy
from aug_lsp.evaluation.session import Session, code_job
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.project.packages import package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from support.building import counter_package
from support.projects import write
from support.tools import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives feedback")

PARSER = """\
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static int ready;
__attribute__((constructor)) static void start(void) {
    ready = 1;
}
int unused(void) { // never
    return 4; // never
}
int parse(const char *text, int64_t number) {
    int total = 0;
    if (text[0] == 'R')
        total += 1;
    else
        total += 2;
    if (strcmp(text, "secret") == 0) {
        total += unused(); // never
        goto done;
    }
    if (memcmp(text, "MAGIC", 5) == 0)
        return 9; // never
    switch (number) {
    case 0x1122334455:
        total += 5; // never
        break;
    case 7:
        total += 6;
        break;
    case 8:
        abort();
    }
    for (int at = 0; text[at] == 'a'; at++) {
        if (at > 99)
            continue;
        total += 1;
    }
done:
    return total;
}
"""
NEVER = [number for number, line in enumerate(PARSER.splitlines(), 1) if line.endswith("// never")]


def search(feedback, inputs, child):
    parse = child.library(package_of(child.snapshot, child.job.path)).code.function("parse", ctypes.c_int)
    assert feedback.attach()
    for text, number in inputs:
        feedback.begin()
        parse(text, ctypes.c_int64(number))
        child.attach(msgspec.json.encode([feedback.end(), feedback.compared()]) + b"\n")
    return Outcome()


class Searcher:
    def __init__(self, root, chosen):
        self.root, self.snapshot = counter_package(root), Snapshot()
        self.source = write(self.root / "native/src/parse.c", PARSER)
        self.session = Session(self.snapshot, Policy(trusted=True), builder=Builder(self.snapshot, chosen))
        self.job = code_job(self.root / "src/api.aug", Source(root / "<code>", b"count()"))
        assert self.session.prepare(self.job.path) == ()
        self.feedback = Feedback(settings(self.snapshot, self.root).libraries[0])

    def run(self, *inputs):
        """For each input, in one child: whether it was new, and what it compared."""
        result = self.session.run(structs.replace(self.job, work=partial(search, self.feedback, inputs)))
        kind = tuple[bool, list[tuple[bytes, bytes]]]
        return [msgspec.json.decode(line, type=kind) for line in result.extra.splitlines()]


@pytest.fixture(params=["gcc", "clang"])
def compiler(request, monkeypatch):
    monkeypatch.setenv("CC", require(request.param))


def test_new_code_is_new_once_across_children(compiler, tmp_path):
    searcher = Searcher(tmp_path, variant())
    texts = (b"hello", b"jello", b"Rello", b"aello", b"aallo", b"aalla")
    assert [is_new for is_new, _ in searcher.run(*((text, 0) for text in texts))] == [1, 0, 1, 1, 1, 0]
    assert [is_new for is_new, _ in searcher.run((b"hello", 0), (b"hello", 7))] == [False, True]
    assert searcher.session.run(searcher.job).result.text == "42"


def test_compared_values_are_those_of_the_last_program(compiler, tmp_path):
    _, (_, pairs) = Searcher(tmp_path, variant()).run((b"first", 1), (b"hello!", 3))
    wide = struct.pack("<q", 0x1122334455), struct.pack("<q", 3)
    assert {(b"R", b"h"), (b"secret", b"hello!"), (b"MAGIC", b"hello"), wide, (b"\7", b"\3")} <= set(pairs)
    assert (b"hello!", b"secret") in pairs
    assert not {(b"secret", b"first"), (b"h", b"R")} & set(pairs)


def test_the_lines_that_never_ran_count_constructors_and_crashes(compiler, tmp_path):
    searcher = Searcher(tmp_path, variant())
    assert len(searcher.run((b"Rello", 7), (b"aello", 0), (b"hello", 8))) == 2
    assert searcher.feedback.unreached(searcher.snapshot)[searcher.source] == NEVER


def test_a_sanitizer_does_not_take_the_hooks(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    ((is_new, pairs),) = Searcher(tmp_path, variant(sanitized_build())).run((b"hello", 0))
    assert is_new
    assert (b"secret", b"hello") in pairs


def test_a_sanitizer_s_own_constructor_does_not_count_for_the_last_line(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    source = write(tmp_path / "native/src/last.c", "int table[4];\nint last(int at) { return table[at]; }\n")
    searcher = Searcher(tmp_path, variant(sanitized_build()))
    searcher.run((b"hello", 0))
    assert searcher.feedback.unreached(searcher.snapshot)[source] == [2]


def test_blocks_are_found_in_code_for_arm(tmp_path):
    source = write(tmp_path / "a.c", "int other(int);\nint f(int x) {\n  if (x)\n    x = other(1);\n  return x;\n}\n")
    flags = ["--target=aarch64-linux-gnu", "-g", "-fPIC", "-fsanitize-coverage=trace-pc,no-prune", "-c"]
    subprocess.run([require("clang"), *flags, source, "-o", tmp_path / "a.o"], check=True)
    subprocess.run([require("ld.lld"), "-shared", tmp_path / "a.o", "-o", tmp_path / "a.so"], check=True)
    listing = subprocess.check_output([require("llvm-objdump"), "-d", tmp_path / "a.so"], text=True).splitlines()
    blocks = [int(line.split(":")[0], 16) + 4 for line in listing if "\tbl\t" in line and "trace_pc" in line]
    found = set(lines_of_blocks(tmp_path / "a.so", blocks[0]))
    assert {block for block, _, _ in found} == set(blocks)
    assert {path for _, path, _ in found} == {Path(source)}
    assert len({block for block, _, line in found if line == 4} - {blocks[0], blocks[-1]}) == 1
