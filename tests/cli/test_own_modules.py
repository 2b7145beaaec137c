"""The short way to import our modules must never run other code than Python's own way would."""

import os
import py_compile
import shutil
import subprocess
import sys
from importlib.util import cache_from_source
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest

import aug_lsp
from support.projects import write

PROGRAM = """
import inspect, sys
import aug_lsp
from aug_lsp.cli import own_modules

aug_lsp.__path__.insert(0, sys.argv[1])
own_modules.install()
from aug_lsp.outer import inner

assert aug_lsp.outer.__path__ == [inner.__file__.removesuffix("inner.py")[:-1]]
assert inspect.getsource(inner).startswith("WORD")
print(inner.WORD, "short" if type(inner.__loader__).__module__ == own_modules.__name__ else "usual")
"""
COMMAND = """
import sys
from aug_lsp.cli import main

def report():
    import aug_lsp.base.text, msgspec.json
    print(*(type(each.__loader__).__module__ for each in (aug_lsp.base.text, msgspec.json)), file=sys.stderr)
    return 0

main.main = report
main.run_and_exit()
"""


def compiled(path, text, mode=PycInvalidationMode.TIMESTAMP):
    write(path, text)
    py_compile.compile(path, cache_from_source(path), doraise=True, invalidation_mode=mode)
    return path


@pytest.fixture
def source(tmp_path):
    compiled(tmp_path / "outer/__init__.py", "")
    return compiled(tmp_path / "outer/inner.py", "WORD = 'old' if __debug__ else 'optimised'\n")


def imported(source, *options):
    command = [sys.executable, "-B", *options, "-c", PROGRAM, source.parents[1]]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def edit(source, text, seconds_later):
    before = source.stat().st_mtime
    write(source, text)
    os.utime(source, (before + seconds_later,) * 2)


def test_fresh_bytecode_is_taken_the_short_way(source):
    assert imported(source) == "old short"


def test_a_moved_installation_names_its_files_rightly(source, tmp_path):
    compiled(source, "WORD = (lambda: 0).__code__.co_filename\n")
    moved = tmp_path / "moved/outer/inner.py"
    moved.parents[1].mkdir()
    source.parent.rename(moved.parent)
    assert imported(moved) == f"{moved} short"


def test_a_source_from_before_1970_is_left_to_python(source):
    os.utime(source, (-5, -5))
    assert imported(source) == "old usual"


def test_the_command_takes_the_short_way_for_its_own_modules_alone(tmp_path):
    shutil.copytree(Path(aug_lsp.__file__).parent, tmp_path / "aug_lsp", ignore=shutil.ignore_patterns("__pycache__"))
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    # The first run leaves bytecode for the second.
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", COMMAND], cwd=tmp_path, env=variables, capture_output=True)
    assert done.stderr.split() == [b"aug_lsp.cli.own_modules", b"_frozen_importlib_external"]


def test_a_source_with_another_time_is_compiled_anew(source):
    edit(source, source.read_text().replace("old", "new"), seconds_later=1)
    assert imported(source) == "new usual"


def test_a_source_with_another_size_is_compiled_anew(source):
    edit(source, "WORD = 'new'\n", seconds_later=0)
    assert imported(source) == "new usual"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"\0\0" + path.read_bytes()[2:])])
def test_missing_bytecode_or_that_of_another_python_is_left_to_python(source, damage):
    damage(Path(cache_from_source(source)))
    assert imported(source) == "old usual"


def test_bytecode_that_is_checked_by_its_hash_is_left_to_python(source):
    compiled(source, source.read_text(), PycInvalidationMode.CHECKED_HASH)
    edit(source, source.read_text().replace("old", "new"), seconds_later=0)
    assert imported(source) == "new usual"


def test_a_large_module_is_read_whole(source):
    compiled(source, f"WORD = len('{'x' * 200_000}')\n")
    assert imported(source) == "200000 usual"


def test_optimising_takes_other_bytecode(source):
    assert imported(source, "-O") == "optimised usual"


def test_bytecode_that_is_kept_elsewhere_is_left_to_python(source, tmp_path):
    assert imported(source, "-X", f"pycache_prefix={tmp_path / 'elsewhere'}") == "old usual"
