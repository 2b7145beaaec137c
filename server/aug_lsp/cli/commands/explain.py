"""`aug-lsp explain`, and the rule reference that is made from the same text."""

import argparse
import sys
from collections.abc import Iterator

from aug_lsp.cli.exit_status import CLEAN, CannotRun
from aug_lsp.cli.terminal import Palette
from aug_lsp.rules import catalogue
from aug_lsp.rules.families import FAMILIES
from aug_lsp.rules.rule import Rule

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the pages in server/aug_lsp/rules. Edit those. -->

An **error** is rejected by the August compiler or by `aug bind header`, or is certain to fail at link or run time. A
**warning** compiles and is probably a mistake. An **info** says that something could not be checked, and never fails
a run. `aug-lsp explain CODE` prints any of these pages.

The examples are changes to [examples/tensor](../examples/tensor): the `-` lines have the fault, and the `+` lines
mend it. `--fix` applies **safe** fixes. An **unsafe** fix may change what the code means, so it needs `--unsafe-fixes`
or your choice in an editor. Not every finding of a rule has its fix.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="a code or a family; without one, lists every rule")
    parser.add_argument("--all", action="store_true", help="print every page, as one Markdown document")


def run(arguments: argparse.Namespace) -> int:
    rules = catalogue.all_rules()
    if arguments.all:
        lines = _reference()
    elif arguments.code in rules:
        lines = _page(rules[arguments.code])
    elif arguments.code is None or arguments.code in FAMILIES:
        lines = _index([rule for family in FAMILIES if arguments.code in (None, family) for rule in _of(family)])
    else:
        raise CannotRun(catalogue.selector_fault(arguments.code))
    print(*lines, sep="\n")
    return CLEAN


def _page(rule: Rule) -> Iterator[str]:
    palette = Palette(sys.stdout)
    yield f"{palette.paint('bold', rule.code)} ({rule.severity})\n"
    in_example = False
    for line in catalogue.page(rule).splitlines():
        if line.startswith("```"):
            in_example = not in_example
        elif in_example:
            style = "bold" if line.startswith("--- ") else {"-": "red", "+": "green"}.get(line[:1])
            yield f"    {palette.paint(style, line) if style else line}".rstrip()
        elif line.startswith("## "):
            yield palette.paint("bold", line.removeprefix("## "))
        else:
            yield f"  {line}".rstrip()


def _index(rules: list[Rule]) -> Iterator[str]:
    width = max((len(rule.code) for rule in rules), default=0)
    return (f"{rule.code:<{width}}  {rule.severity:<7}  {catalogue.summary(rule)}" for rule in rules)


def _reference() -> Iterator[str]:
    yield _INTRODUCTION
    yield "| Family | About |\n|---|---|"
    yield from (f"| [{family}](#{family}) | {about} |" for family, about in FAMILIES.items())
    for family in FAMILIES:
        yield f"\n## {family}"
        for rule in _of(family):
            yield f"\n### {rule.code}\n\nSeverity: {rule.severity}"
            yield from (f"\n#### {heading}\n\n{text}" for heading, text in catalogue.sections(rule).items())


def _of(family: str) -> list[Rule]:
    return [rule for code, rule in catalogue.all_rules().items() if code.startswith(f"{family}/")]
