"""`breaking` on a project in a git submodule."""

import shutil

import pytest

from support.contracts import ADD, changed
from support.projects import copy_example, write
from support.tools import git, run_cli

D = "native.abi.json"
BROKEN = changed(D, {(*ADD, "params", 0, "ownership"): "consume"})


def commit(folder):
    git("add", "-A", cwd=folder)
    git("commit", "-m", "Work", cwd=folder)


def repository(folder, submodule=None, at=None):
    folder.mkdir(exist_ok=True)
    git("init", cwd=folder)
    if submodule:
        git("-c", "protocol.file.allow=always", "submodule", "add", submodule, at, cwd=folder)
        git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive", cwd=folder)
    commit(folder)
    return folder


def outcome(*arguments, cwd):
    done = run_cli("breaking", "--against", *arguments, cwd=cwd)
    return done.returncode, (done.stdout + done.stderr).splitlines()[-1]


def one_break(revision):
    return 1, f"Compared 1 package with {revision}: 1 binary break."


def break_it(project):
    write(project / D, BROKEN)
    commit(project)


@pytest.fixture
def outer(tmp_path):
    """Has the tag `outer-1`, and a submodule with the tag `inner-1`."""
    inner = repository(copy_example(tmp_path / "inner"))
    git("tag", "inner-1", cwd=inner)
    outer = repository(tmp_path / "outer", inner, "vendor/ténsor")
    git("tag", "outer-1", cwd=outer)
    return outer


@pytest.fixture
def project(outer):
    return outer / "vendor/ténsor"


def test_a_submodule_is_compared_with_the_commit_that_was_pinned(outer, project):
    assert outcome("outer-1", cwd=outer) == (0, "Compared 1 package with outer-1: no breaking changes.")
    break_it(project)
    assert outcome("HEAD", cwd=outer) == outcome("HEAD", project, cwd=outer) == one_break("HEAD")
    assert outcome("HEAD", outer, cwd=outer.parent) == one_break("HEAD")
    assert outcome("HEAD", cwd=project)[0] == 0
    commit(outer)
    assert outcome("HEAD", cwd=outer)[0] == 0
    for tag in ("outer-1", "inner-1"):
        assert outcome(tag, cwd=outer) == outcome(tag, cwd=project) == one_break(tag)


def test_a_submodule_of_a_submodule(tmp_path, outer):
    top = repository(tmp_path / "top", outer, "middle")
    break_it(top / "middle/vendor/ténsor")
    commit(top / "middle")
    assert outcome("HEAD", cwd=top) == one_break("HEAD")


def test_a_submodule_at_a_new_path(outer, project):
    break_it(project)
    git("mv", project, "moved", cwd=outer)
    assert outcome("HEAD", cwd=outer) == one_break("HEAD")


def test_a_folder_that_became_a_submodule_and_a_new_submodule(tmp_path):
    inner = repository(copy_example(tmp_path / "inner"))
    break_it(inner)
    outer = repository(copy_example(tmp_path / "outer/p").parent)
    git("rm", "-r", "p", cwd=outer)
    repository(outer, inner, "p")
    assert outcome("HEAD~", cwd=outer) == one_break("HEAD~")
    repository(outer, inner, "q")
    assert outcome("HEAD~", "q", cwd=outer) == (0, f"q/{D} is new since HEAD~, so it breaks nothing.")


def test_a_pinned_commit_that_was_not_fetched_is_named(outer, project):
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},vendor/ténsor", cwd=outer)
    git("commit", "-m", "Work", cwd=outer)
    status, text = outcome("HEAD", cwd=outer)
    assert (status, f"git fetch origin {'1' * 40}" in text) == (2, True)


def test_a_former_submodule_does_not_pass_as_new(outer, project):
    git("rm", project, cwd=outer)
    write(copy_example(project) / D, BROKEN)
    status, text = outcome("HEAD", cwd=outer)
    assert (status, "vendor/ténsor was a submodule" in text) == (2, True)


def test_a_submodule_that_is_not_checked_out_is_named(outer, project):
    shutil.rmtree(project)
    project.mkdir()
    remark = "The submodule vendor/ténsor is not checked out, so it was not compared."
    assert remark in run_cli("breaking", "--against", "HEAD", cwd=outer).stdout
    assert remark in run_cli("breaking", "--against", "HEAD", project, cwd=outer).stdout
    assert remark not in run_cli("breaking", "--against", "HEAD", "--exclude", "vendor", cwd=outer).stdout


def test_no_program_that_a_repository_configures_is_run(tmp_path, outer, project):
    monitor = write(tmp_path / "monitor", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    monitor.chmod(0o755)
    for folder in (outer, project):
        git("config", "core.fsmonitor", monitor, cwd=folder)
    assert outcome("HEAD", cwd=outer)[0] == 0
    assert not (tmp_path / "ran").exists()
    git("status", cwd=outer)
    assert (tmp_path / "ran").exists()
