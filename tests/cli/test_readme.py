import re
import shlex
import sys

import pytest

from support.manual import elided
from support.tools import REPOSITORY, require, run_cli

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


@pytest.mark.skipif(sys.platform != "linux", reason="native frames need Linux")
def test_the_readme_shows_what_its_commands_print():
    session = (REPOSITORY / "README.md").read_text().split("```console\n")[1].partition("```")[0]
    command, _, shown = session.removeprefix("$ aug-lsp ").partition("\n")
    require("cc")
    done = run_cli(*shlex.split(command), cwd=REPOSITORY)
    assert done.returncode == 1
    assert re.fullmatch(elided(shown), done.stdout), done.stdout


def test_the_demo_s_fault_escapes_a_plain_test():
    require("cc")
    assert run_cli("test", "--strict", "examples/ports", cwd=REPOSITORY).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
