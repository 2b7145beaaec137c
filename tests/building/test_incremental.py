"""Only what changed is built again."""

import ctypes
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from aug_lsp.base.text import Location
from aug_lsp.build.builder import build
from aug_lsp.build.cache import last_built
from aug_lsp.build.progress import Progress
from aug_lsp.build.recipe import Recipe, Variant
from aug_lsp.evaluation.results import Cancelled
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.project.sources import matching_sources
from support.building import SOURCES, built, counter_package
from support.projects import edit, write
from support.tools import require

EVERYTHING = ["count.c", "extra.c", "libdemo.so"]


def count(library):
    return ctypes.CDLL(str(library)).demo_count_v1()


@pytest.fixture
def root(tmp_path):
    return counter_package(tmp_path / "a $folder, #é" / "demo")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_edit_rebuilds_only_what_it_reaches(root, compiler, monkeypatch):
    monkeypatch.setenv("CC", require(compiler))
    before = sorted(root.rglob("*"))
    library, steps = built(root)
    assert (count(library), steps, sorted(root.rglob("*"))) == (42, EVERYTHING, before)
    assert b".debug_info" in library.read_bytes()
    assert built(root) == (library, [])
    header = root / "native/include/base.h"
    saved = header.stat()
    edit(header, "40", "50")
    os.utime(header, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    library, steps = built(root)
    assert (count(library), steps) == (52, ["count.c", "libdemo.so"])
    assert last_built(root).read_bytes() == library.read_bytes()


def test_a_new_header_that_hides_another_is_noticed(root):
    built(root)
    write(root / "native/src/unrelated.h", "")
    assert built(root)[1] == []
    write(root / "native/src/base.h", "#define BASE 1\n")
    assert count(built(root)[0]) == 3


def test_flags_and_variants_have_their_own_entries(root):
    write(root / "native/src/extra.c", "int extra(void) { return EXTRA; }\n")
    write(root / "aug-lsp.toml", SOURCES + 'define = ["EXTRA=3"]')
    plain = built(root)[0]
    other, steps = built(root, Variant("other", ("-UEXTRA", "-DEXTRA=4")))
    assert (count(plain), count(other), steps) == (43, 44, EVERYTHING)
    assert built(root) == (plain, [])
    assert last_built(root).read_bytes() == plain.read_bytes()
    edit(root / "aug-lsp.toml", "=3", "=5")
    assert count(built(root)[0]) == 45


def test_a_file_saved_while_it_is_compiled_is_compiled_again(root, tmp_path, monkeypatch):
    # A quick compiler could end within the tick of the file system's clock in which it began.
    save = "sleep 0.05; sed -i.old s/2/7/ native/src/extra.c"
    script = f'#!/bin/sh\ncc "$@" || exit\ncase "$*" in *extra.c*) {save};; esac\n'
    write(tmp_path / "saving-cc", script).chmod(0o755)
    monkeypatch.setenv("CC", str(tmp_path / "saving-cc"))
    assert [count(built(root)[0]) for _ in range(2)] == [42, 47]


def test_a_damaged_cache_is_repaired(root):
    library = built(root)[0]
    for path in (library, *library.parents[1].glob("count*.o"), *library.parents[1].glob("extra*.record")):
        path.write_bytes(b"damaged")
    assert count(built(root)[0]) == 42


def test_a_changed_archive_is_linked_again(root):
    source = (root / "native/src/extra.c").rename(root / "extra.c")
    write(root / "aug-lsp.toml", SOURCES + 'link = ["./libextra.a"]')
    for number in (3, 4):
        write(source, f"int extra(void) {{ return {number}; }}\n")
        subprocess.run("cc -fPIC -c extra.c && ar rc libextra.a extra.o", shell=True, cwd=root, check=True)
        assert count(built(root)[0]) == 40 + number


def test_builds_at_the_same_time_do_the_work_once(root):
    with ThreadPoolExecutor(3) as pool:
        libraries, steps = zip(*pool.map(built, [root] * 3), strict=True)
    assert len(set(libraries)) == 1
    assert [step for own in steps for step in own if "." in step] == EVERYTHING


def test_a_cancelled_command_is_killed(root):
    started = threading.Event()
    recipe = Recipe(root, Location(root, 0, 0), "sleep 100")
    with pytest.raises(Cancelled):
        build(recipe, progress=Progress(lambda _: started.set(), started.is_set))


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*", ["a.c", "b.cpp"]),
        ("**/*.c", ["a.c", "c.c"]),
        ("x/**", ["c.c"]),
        ("x/../?.cpp", ["b.cpp"]),
        ("x/[y]/c.c", ["c.c"]),
        ("absent/*.c", []),
    ],
)
def test_globs(tmp_path, glob, expected):
    for name in ("a.c", "a.h", "b.cpp", ".#a.c", "x/[y]/c.c", ".hidden/d.c"):
        write(tmp_path / name, "")
    (tmp_path / "x/loop").symlink_to(tmp_path)
    assert [path.name for path in matching_sources(Snapshot(), tmp_path, glob)] == expected
