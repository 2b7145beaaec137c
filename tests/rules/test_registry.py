"""The layout of rules/: every check is registered, and every rule is in its family's folder."""

import re

from aug_lsp.rules import catalogue
from aug_lsp.rules.registry import MODULE_CHECKS, PACKAGE_CHECKS
from support.tools import REPOSITORY

FOLDER = REPOSITORY / "server/aug_lsp/rules"
SOURCES = {
    ".".join(path.relative_to(FOLDER).with_suffix("").parts): path.read_text("utf-8") for path in FOLDER.rglob("*.py")
}


def test_every_check_is_registered_once_in_the_list_for_its_subject():
    for checks, subject in ((MODULE_CHECKS, "context: Context"), (PACKAGE_CHECKS, r"snapshot: Snapshot, \w+: Package")):
        header = rf"(?m)^def (check_\w+)\(\s*{subject},?\s*\)"
        defined = [f"{module}:{name}" for module, text in SOURCES.items() for name in re.findall(header, text)]
        assert sorted(check.name for check in checks) == sorted(set(defined) - {"check:check_package"})


def test_every_rule_is_in_the_folder_of_its_family():
    folders = {
        code: module.partition(".")[0]
        for module, text in SOURCES.items()
        for code in re.findall(r'= Rule\(\s*"(.+?)"', text)
    }
    # `import` is a keyword, so no package can have that name.
    assert folders == {code: code.partition("/")[0].replace("import", "imports") for code in catalogue.all_rules()}
