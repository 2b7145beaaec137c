"""Compares what the manual shows and says with what the product does."""

import re

from aug_lsp.rules import catalogue

# For each opening of the section, the values of `Fix.safe` that it allows.
ALLOWED = {"None": set(), "Safe": {True}, "Unsafe": {False}, "Sometimes safe": {True, False}}


def elided(shown):
    """A pattern for output in which `...` stands for some lines, or for a part of one."""
    return re.escape(shown).replace(re.escape("...\n"), "(?:.*\n)+").replace(re.escape("..."), ".+")


def fix_verdict(code):
    verdict = catalogue.sections(catalogue.all_rules()[code])["Fix"].partition(".")[0]
    assert verdict in ALLOWED, f"the Fix section of {code} must open with one of {list(ALLOWED)}"
    return verdict


def assert_page_allows_fixes(finding):
    verdict = fix_verdict(finding.code)
    wrong = [fix for fix in finding.fixes if fix.safe not in ALLOWED[verdict]]
    assert not wrong, f"the page of {finding.code} says {verdict!r}, but it offers {wrong}"


def assert_page_describes_fixes(code, found):
    """`found` comes from the page's own example, which must offer a fix if the page says that there is one."""
    own = [finding for finding in found if finding.code == code]
    assert own, f"the example has no {code}"
    for finding in own:
        assert_page_allows_fixes(finding)
    assert any(finding.fixes for finding in own) == (fix_verdict(code) != "None")
