import re
import shlex

import pytest

from support.tools import REPOSITORY, run_cli

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_readme_shows_what_its_commands_print():
    session = (REPOSITORY / "README.md").read_text().split("```console\n")[1].partition("```")[0]
    _, *steps = re.split(r"(?m)^\$ aug-lsp ", session)
    assert len(steps) == 2
    for command, _, shown in (step.partition("\n") for step in steps):
        assert run_cli(*shlex.split(command), cwd=REPOSITORY).stdout == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
