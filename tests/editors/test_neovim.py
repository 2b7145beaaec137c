"""Headless neovim with the plugin, set up as docs/editors.md says. The steps are in neovim/*.lua."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.installing import build_tensor_library
from support.owning import OWNING
from support.peeking import peeking_package
from support.projects import copy_example, edit, findings, write
from support.shelf import shelf_package
from support.tools import AUG_LSP, REPOSITORY, require

SCRIPTS = Path(__file__).with_name("neovim")


@pytest.fixture
def run_neovim(tmp_path, tmp_path_factory):
    documented = (REPOSITORY / "docs/editors.md").read_text().split("```lua\n")[1].partition("```")[0]
    assert len(documented.splitlines()) <= 3
    env = {**os.environ, "PATH": f"{Path(AUG_LSP).parent}{os.pathsep}{os.environ['PATH']}"}
    env |= {"XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "cache"), "LUA_PATH": f"{SCRIPTS}/?.lua;;"}

    def run(script, root, clone=REPOSITORY):
        init = write(tmp_path / "init.lua", documented.replace("~/src/aug-lsp", str(clone)))
        command = [require("nvim"), "--headless", "-n", "-i", "NONE", "-u", init, "-l", SCRIPTS / script]
        done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "all steps passed" in done.stderr, done.stderr

    return run


def test_from_drifted_to_clean_with_live_values(tmp_path, run_neovim):
    root = copy_example(tmp_path / "drifted é", "drifted")
    run_neovim("editing.lua", root)
    assert '"name": "_total"' in (root / "native.abi.json").read_text()
    assert "return _total(tensor)" in (root / "src/api.aug").read_text()
    assert findings(root) == []


def test_the_plugin(tmp_path, run_neovim):
    root = copy_example(tmp_path / "tensor")
    for name in ("tsconfig.json", "native/adapter.c", "tools/helper.h", "../other/aug_x.h", "native/include/own.h"):
        write(root / name, "")
    build_tensor_library(root)
    run_neovim("plugin.lua", root)


def test_nothing_stays_stale_after_consent_rebuilds_and_crashes(tmp_path, run_neovim):
    copy_example(tmp_path / "drifted", "drifted")
    run_neovim("freshness.lua", shelf_package(tmp_path / "shelf"))


def test_building_auditing_fuzzing_and_repinning(tmp_path, run_neovim):
    run_neovim("native.lua", peeking_package(tmp_path / "peeking"))


def test_a_rename_follows_the_unsaved_text_of_native_code(tmp_path, run_neovim):
    root = copy_example(tmp_path / "tensor")
    write(root / "native/src/lib.rs", "// aug_torch_tensor_sum_v1\n")
    write(root / "native/exports.map", "{ global: aug_torch_tensor_sum_v1; };\n")
    files = [root / "native" / name for name in ("src/adapter.cpp", "src/lib.rs", "exports.map")]
    expected = [path.read_text().replace("aug_torch_tensor_sum_v1", "aug_again") for path in files]
    run_neovim("renaming.lua", root)
    assert [path.read_text() for path in files] == ["// later\nint unsaved;\n" + expected[0], *expected[1:]]
    assert findings(root) == []


def test_the_parser_is_built_again_when_any_of_its_sources_changes(tmp_path, tmp_path_factory, run_neovim):
    clone, cache = tmp_path / "a clone", tmp_path_factory.getbasetemp() / "cache"
    for folder in ("editors/nvim", "grammar/src"):
        shutil.copytree(REPOSITORY / folder, clone / folder)
    others = set(cache.rglob("*.so"))
    run_neovim("parser.lua", tmp_path, clone)
    (parser,) = set(cache.rglob("*.so")) - others
    first = parser.stat().st_ino
    run_neovim("parser.lua", tmp_path, clone)
    assert parser.stat().st_ino == first
    (clone / "grammar/src/layout.h").touch()
    run_neovim("parser.lua", tmp_path, clone)
    assert parser.stat().st_ino != first


def test_tokens_calls_and_placeholders(tmp_path, run_neovim):
    root = copy_example(tmp_path / "tensor")
    write(root / "src/owning.aug", OWNING)
    write(root / "src/more.aug", "extern C _twice(int n) returns int\n")
    edit(root / "native/include/aug_torch.h", "*values, uint64_t count", "*values, uint64_t values_length")
    run_neovim("calls.lua", root)
