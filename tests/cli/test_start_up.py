"""A small check is nearly all start-up, so these tests hold down what it imports and starts."""

import subprocess
import sys

import pytest

from aug_lsp.contract.header import isolation
from support.native_side import COUNT, NAME, WRONG_COUNT, codes, counters
from support.projects import write
from support.systems import runs_code

MOST_OWN_MODULES = 190
SLOW_TO_IMPORT = {
    *("argparse", "dataclasses", "hashlib", "inspect", "logging", "shutil", "subprocess", "tempfile", "tomllib"),
    *("clang", "ctypes", "elftools", "jsonschema", "lsprotocol", "macholib", "pefile", "pygls", "rapidfuzz"),
}
FOR_FINDINGS = ("aug_lsp.codegen.c.", "aug_lsp.codegen.entries", "aug_lsp.rules.header", "aug_lsp.rules.library")
FOR_NATIVE_CODE = (
    *("aug_lsp.contract.binary", "aug_lsp.contract.header", "aug_lsp.process", "aug_lsp.project.native_code"),
    *("aug_lsp.semantics.native.definitions", "aug_lsp.semantics.native.headers"),
)
PROGRAM = """
import sys
before = set(sys.modules)
from aug_lsp.cli.main import main
assert main() == 0
print(*sys.modules.keys() - before, file=sys.stderr)
"""
SPY = """
import sys
from aug_lsp.cli.main import main
from aug_lsp.process.worker import Worker

def spy(method, later_module):
    def spied(*arguments, original=getattr(Worker, method), **keywords):
        print("late" if later_module in sys.modules else "early", file=sys.stderr)
        original(*arguments, **keywords)

    setattr(Worker, method, spied)

spy("__init__", "aug_lsp.project.packages")
spy("send", "aug_lsp.rules.check")
assert main() == 0
"""


def clean_check(root):
    """The summary of a check that finds nothing, and the modules that it imports."""
    ran = subprocess.run([sys.executable, "-c", PROGRAM, "--check", root], check=True, capture_output=True, text=True)
    assert "no problems" in ran.stdout
    return ran.stdout, set(ran.stderr.split())


def starting_with(prefixes, modules):
    return sorted(name for name in modules if name.startswith(prefixes))


def test_a_package_without_native_code_imports_nothing_for_it(tmp_path):
    _, imported = clean_check(counters(tmp_path, "count"))
    assert imported & SLOW_TO_IMPORT == set()
    assert starting_with((*FOR_NATIVE_CODE, *FOR_FINDINGS), imported) == []
    assert 0 < len(starting_with("aug_lsp", imported)) <= MOST_OWN_MODULES


@pytest.mark.parametrize(
    ("file", "text", "compared"),
    [(NAME, COUNT, "1 header"), ("native/adapter.c", COUNT.replace(";", " { return 0; }"), "1 definition")],
    ids=["header", "adapter"],
)
def test_native_code_that_agrees_imports_none_of_its_rules(tmp_path, file, text, compared):
    root = counters(tmp_path, "count")
    write(root / file, text)
    summary, imported = clean_check(root)
    assert compared in summary
    assert starting_with(FOR_FINDINGS, imported) == []
    assert "clang" not in imported


@pytest.mark.parametrize(
    ("file", "text"), [(NAME, COUNT), ("native/adapter.c", COUNT.replace(";", " { return 0; }"))], ids=["header", "c"]
)
def test_libclang_starts_and_gets_its_one_request_before_the_slow_imports(tmp_path, file, text):
    root = counters(tmp_path, "count")
    write(root / file, text)
    ran = subprocess.run([sys.executable, "-c", SPY, "--check", root], check=True, capture_output=True, text=True)
    assert ran.stderr.split() == ["early", "early"]


def test_libclang_starts_again_after_it_was_let_go(tmp_path):
    root = counters(tmp_path, "count")
    write(root / NAME, COUNT)
    assert codes(root) == []
    first = isolation._child.worker.process
    isolation.stop_early()
    write(root / NAME, WRONG_COUNT)
    assert codes(root) == ["header/prototype"]
    assert first.returncode is not None


@runs_code
def test_the_editors_helper_imports_the_checks_of_examples_for_its_children():
    program = "import sys; from aug_lsp.evaluation.helper import serve; serve(); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program], input="", check=True, capture_output=True, text=True)
    assert "aug_lsp.rules.body_faults" in ran.stdout.split()
