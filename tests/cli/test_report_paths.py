"""Where the paths of each format start, and what GitHub needs of a SARIF rule."""

import re

import pytest

from aug_lsp.cli.formats.sarif import _rule
from aug_lsp.rules.catalogue import all_rules, summary
from support.projects import copy_example, write
from support.tools import git, run_cli


def paths(format_name, *arguments, cwd, env=None):
    text = run_cli("--check", "--select", "ownership", "--format", format_name, *arguments, cwd=cwd, env=env).stdout
    return set(re.findall(r'(?:"uri": "|"path": "|file=|%0A)([^\s",:]+\.(?:aug|json))', text))


@pytest.mark.parametrize(
    ("folder", "named"), [("clone", "."), ("clone/packages/p", "."), ("clone/packages/p/src", ".."), (".", "clone")]
)
def test_sarif_and_github_paths_start_at_the_repositorys_root(tmp_path, folder, named):
    copy_example(tmp_path / "clone/packages/p", "drifted")
    git("init", cwd=tmp_path / "clone")
    both = {"packages/p/src/api.aug", "packages/p/native.abi.json"}
    assert paths("github", named, cwd=tmp_path / folder) == both
    assert paths("sarif", named, cwd=tmp_path / folder) == {*both, "packages/p/aug-package.json"}


def test_json_paths_stay_relative_to_the_working_directory(tmp_path):
    git("init", cwd=tmp_path)
    assert paths("json", cwd=copy_example(tmp_path / "p", "drifted")) == {"src/api.aug", "native.abi.json"}


def test_a_file_in_a_submodule_keeps_the_submodules_folder(tmp_path):
    git("init", cwd=tmp_path)
    write(copy_example(tmp_path / "p", "drifted") / ".git", "gitdir: ../.git/modules/p\n")
    assert paths("github", cwd=tmp_path) == {"p/src/api.aug", "p/native.abi.json"}


def test_a_checkout_without_git_starts_at_the_workspace(tmp_path):
    project = copy_example(tmp_path / "p", "drifted")
    assert "p/src/api.aug" in paths("github", cwd=project, env={"GITHUB_WORKSPACE": str(tmp_path)})


def test_every_sarif_rule_has_a_full_description_that_github_takes():
    for code, rule in all_rules().items():
        text = _rule(code)["fullDescription"]["text"]
        assert text.startswith(summary(rule)), code
        assert len(text) <= 1024, code
        assert "```" not in text, code
