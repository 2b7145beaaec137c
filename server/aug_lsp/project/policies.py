"""The rules that a project sets itself in main.yaml, and that the compiler then enforces."""

import re
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.layout import CONFIGURATION
from aug_lsp.project.main_yaml import block_lines, unquoted
from aug_lsp.project.snapshot import Snapshot, read

_DEPENDENCY_RULE = r"([\w./*-]+)\s*+:\s*+([\w./*, -]*)"


class DependencyRule(Struct, frozen=True):
    """One item of `module_dependencies`: the folders that match `owner` import only from `allowed`."""

    owner: str
    allowed: tuple[str, ...]
    location: Location


class Policies(Struct, frozen=True):
    strict_modules: Location | None = None
    """Where it is switched on."""
    dependency_rules: tuple[DependencyRule, ...] = ()
    required_comments: tuple[str, Location] | None = None
    """`public` or `all`, and where that is written."""


@query
def policies(snapshot: Snapshot, root: Path) -> Policies:
    source = read(snapshot, root / CONFIGURATION)
    if not isinstance(source, Source):
        return Policies()

    def line(number: int) -> Location:
        return Location(source.path, source.lines.start(number), source.lines.end(number))

    strict, rules, comments = None, [], None
    for number, section, text in block_lines(source):
        key, _, value = (unquoted(part.strip()) for part in text.partition(":"))
        if (section, key, value) == ("", "strict_modules", "true"):
            strict = line(number)
        elif (section, key) == ("spec", "require_comments") and value in ("public", "all"):
            comments = value, line(number)
        elif section == "module_dependencies" and (rule := re.fullmatch(_DEPENDENCY_RULE, unquoted(text[1:].strip()))):
            allowed = tuple(filter(None, map(str.strip, rule[2].split(","))))
            rules.append(DependencyRule(rule[1], allowed, line(number)))
    return Policies(strict, tuple(rules), comments)


def matches(pattern: str, folder: str) -> bool:
    """`*` matches any folder, and `a/*` matches `a` and everything below it."""
    return pattern in ("*", folder) or (pattern.endswith("/*") and f"{folder}/".startswith(pattern[:-1]))
