"""Patterns mean what they mean to git, and none takes long."""

import random
import subprocess
from itertools import product
from pathlib import Path

import pytest

from aug_lsp.project.discovery import packages_under
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot
from support.projects import write
from support.systems import linux_only
from support.tools import capped, git, require, run_cli
from support.work import calls_made

FOLDERS = ["a", "ab", "a/b", "a/b/a", "ab/a", "a/ab"]
FILES = ["ba", "aab", "c1", "-", "]", "[", "a b", "a ", "*", "#a", "!a", "A"]
NAMES = [
    *("a", "b", "ab", "ba", "*", "*", "**", "**", "***", "?", "??", "a*", "*a", "*a*b", "*b*", "b**a", "a?b", ""),
    *("[ab]", "[!a]", "[^a]*", "[a-c]*", "[c-a]1", "[]]", "[!]]", "[a-]", "[\\]]", "[[]", "[", "[]", "a[/]b"),
    *("c[[:digit:]]", "[[:upper:][:punct:]]", "[[:nothing:]]", "a[[:space:]]b", "\\*", "\\a", "a\\", "a ", "a\\ "),
    *("#a", "\\#a", "\\!a", " a"),
]


def test_the_same_paths_are_ignored_as_by_git(tmp_path):
    chance = random.Random(1)

    def line():
        names = "/".join(chance.choices(NAMES[: chance.choice([17, None])], k=chance.choice([1, 1, 2, 2, 3, 4])))
        return chance.choice(["", "", "!"]) + chance.choice(["", "", "/"]) + names + chance.choice(["", "", "/"])

    git("init", cwd=tmp_path)
    files = [*FILES, *map("/".join, product(FOLDERS, FILES))]
    rules = [(name,) for name in NAMES] + [tuple(line() for _ in range(chance.randint(1, 4))) for _ in range(300)]
    for number, lines in enumerate(rules):
        write(tmp_path / f"{number}/.gitignore", "\n".join(lines) + "\n")
    asked = "".join(f"{number}/{file}\0" for number in range(len(rules)) for file in files)
    command = [require("git"), "check-ignore", "--no-index", "--stdin", "-z"]
    done = subprocess.run(command, cwd=tmp_path, input=asked, capture_output=True, text=True, check=True)
    by_git = set(done.stdout.split("\0"))
    assert len(by_git) > len(rules)
    for number, lines in enumerate(rules):
        patterns = Patterns(Path(), lines)
        skipped = {Path(folder) for folder in FOLDERS if patterns.own_verdict(Path(folder), is_folder=True)}
        ours = {file for file in files if patterns.own_verdict(Path(file)) or skipped & set(Path(file).parents)}
        assert ours == {file for file in files if f"{number}/{file}" in by_git}, lines


def test_an_excluded_folder_covers_the_files_that_no_line_keeps():
    patterns = Patterns(Path("/p"), ("made/", "!made/kept.aug"))
    names = ("made/deep/a.aug", "made/kept.aug", "a.aug")
    assert [patterns.verdict(Path("/p", name)) for name in names] == [True, False, None]


def test_keeping_a_folder_does_not_keep_what_an_outer_file_ignores_in_it(tmp_path):
    write(tmp_path / ".gitignore", "*.aug\n")
    write(tmp_path / "a/.gitignore", "!b\n")
    write(tmp_path / "a/b/loose.aug", "")
    assert packages_under(Snapshot(), tmp_path) == ()


@pytest.mark.parametrize("pattern", ["*a" * 30 + "*[b]", "**/*a*/" * 15 + "[b]"])
@pytest.mark.parametrize("place", [".gitignore", "aug-lsp.toml", "--exclude"])
@linux_only("the path is longer than other systems allow")
def test_a_line_of_many_stars_ends(tmp_path, pattern, place):
    write(tmp_path.joinpath(*["a" * 60] * 40, "main.aug"), "import x from absent\n")
    if place != "--exclude":
        write(tmp_path / place, pattern if place == ".gitignore" else f'exclude = "{pattern}"')
    options = [place, pattern] if place == "--exclude" else []
    assert "import/unknown-module" in run_cli("--check", *options, cwd=tmp_path, preexec_fn=capped).stdout


@pytest.mark.parametrize("line", ["made{}.aug", "*.x{}", "src/**/made{}_*"])
def test_lines_and_files_add_up_rather_than_multiply(tmp_path, line):
    def work(size):
        root = tmp_path / str(size)
        write(root / ".gitignore", "".join(line.format(number) + "\n" for number in range(size)))
        for name in ["main", *(f"file{number}" for number in range(size))]:
            write(root / f"src/{name}.aug", "")
        return calls_made(lambda: packages_under(Snapshot(), root))[0]

    assert work(400) < 4.5 * work(100)
