"""Every manual page's example: the `-` side has the finding, and the `+` side is clean."""

import re

import pytest

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules import catalogue
from support.manual import assert_page_describes_fixes, fix_verdict
from support.projects import copy_example, findings, repin, write
from support.tools import REPOSITORY, run_cli

# Their examples need a build, a run or an earlier revision, and are tried beside their rules.
TRIED_ELSEWHERE = ("build/", "library", "breaking", "eval", "promise")
RULES = catalogue.all_rules()


def changes(rule):
    """For each file of the example: its name, its faulty lines and its mended lines."""
    for block in re.findall(r"(?ms)^```diff\n(.*?)^```", catalogue.page(rule)):
        parts = re.split(r"(?m)^--- (.+)\n", block)
        for name, body in zip(parts[1::2], parts[2::2], strict=True):
            yield name, *([line[1:] for line in body.splitlines() if line[:1] != other] for other in "+-")


def apply_side(root, rule, faulty):
    for name, before, after in changes(rule):
        path = root / name
        lines = path.read_text().splitlines() if path.exists() else []
        stripped, wanted = ([line.strip() for line in side] for side in (lines, after))
        at = next((at for at in range(len(lines)) if wanted and stripped[at : at + len(wanted)] == wanted), None)
        if at is None:
            lines += before if faulty else after
        elif faulty:
            lines[at : at + len(after)] = before
        write(path, "".join(f"{line}\n" for line in lines))
    if "digest" not in rule.code:
        repin(root)


@pytest.mark.parametrize(
    "code", [code for code, rule in RULES.items() if not code.startswith(TRIED_ELSEWHERE) and any(changes(rule))]
)
def test_the_example_shows_its_rule(tmp_path, code):
    faulty, mended = copy_example(tmp_path / "faulty"), copy_example(tmp_path / "mended")
    apply_side(faulty, RULES[code], faulty=True)
    apply_side(mended, RULES[code], faulty=False)
    assert_page_describes_fixes(code, findings(faulty))
    assert [item.message for item in findings(mended) if item.severity is Severity.ERROR or item.code == code] == []


@pytest.mark.parametrize("code", RULES)
def test_the_page_has_the_fixed_headings(code):
    page, sections = catalogue.page(RULES[code]), catalogue.sections(RULES[code])
    assert page.startswith("## What it finds\n")
    assert re.findall(r"(?m)^## (.+)", page) == ["What it finds", "Why it matters", "Example", "Fix"]
    assert all(sections.values())
    summary = sections["What it finds"].partition("\n\n")[0]
    assert "\n" not in summary
    assert summary.endswith(".")
    assert page.count("```diff") == sections["Example"].count("```diff")
    assert fix_verdict(code) == "None" or any(changes(RULES[code])), "a fix needs an example that shows it"


def test_the_rule_reference_is_current():
    printed = run_cli("explain", "--all", cwd=REPOSITORY).stdout
    assert (REPOSITORY / "docs/rules.md").read_text("utf-8") == printed, "run `make docs`"
