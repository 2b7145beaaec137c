"""Follows docs/tutorial.md as its reader would: `console` blocks are run, and `diff` blocks are typed in."""

import json
import re
import shlex
import subprocess

from support.projects import write
from support.tools import REPOSITORY, require, run_cli, unavailable

FINDING = re.compile(r"(?:error|warning)(\[\w+/)")
BLOCKS = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", (REPOSITORY / "docs/tutorial.md").read_text())


def run_commands(block, folder):
    """Returns the folder that the reader is in afterwards. Of a finding, only the family has to be as shown."""
    for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", block)[1:]):
        program, *arguments = shlex.split(command)
        if program == "cd":
            folder /= arguments[0]
            continue
        assert program == "aug-lsp"
        done = run_cli(*arguments, cwd=folder)
        output = done.stdout + done.stderr
        assert done.returncode == any(map(FINDING.match, shown)), f"{command}\n{output}"
        for line in shown:
            assert (found[1] if (found := FINDING.match(line)) else line) in output, f"{command}\n{output}"
    return folder


def type_in(block, folder):
    heading, _, hunks = block.partition("\n")
    path = folder / heading.removeprefix("--- ")
    for hunk in hunks.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other) for other in "+-")
        assert path.read_text().count(old) == 1, f"{old}\nis not once in\n{path.read_text()}"
        write(path, path.read_text().replace(old, new))


def files_of(root):
    texts = {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}
    manifest = json.loads(texts["aug-package.json"])
    del manifest["native"]["artifacts"]  # `init` describes the machine that it runs on.
    return texts | {"aug-package.json": manifest}


def test_following_the_tutorial_gives_the_example(tmp_path):
    if subprocess.run([require("pkg-config"), "--exists", "libzstd"]).returncode:
        unavailable("libzstd-dev is not installed")
    folder = tmp_path
    for language, block in BLOCKS:
        if language == "console":
            folder = run_commands(block, folder)
        else:
            assert language == "diff"
            type_in(block, folder)
    assert files_of(folder) == files_of(REPOSITORY / "examples/zstd")


def test_the_reader_writes_at_most_sixty_lines():
    written = [
        line for language, block in BLOCKS if language == "diff" for line in block.splitlines() if line[0] == "+"
    ]
    assert 0 < len(written) <= 60
