"""The rules that a project sets itself in main.yaml, and that the compiler then enforces."""

import re
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.snapshot import Snapshot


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
    configured = configuration(snapshot, root)
    strict, comments = configured.first("strict_modules"), configured.first("spec", "require_comments")
    rules = []
    for item in configured.items("module_dependencies"):
        from aug_lsp.project.main_yaml_keys import DEPENDENCY_RULE

        if rule := re.fullmatch(DEPENDENCY_RULE.pattern, item.text):
            allowed = tuple(filter(None, map(str.strip, rule[2].split(","))))
            rules.append(DependencyRule(rule[1], allowed, item.location))
    return Policies(
        strict.location if strict and strict.text == "true" else None,
        tuple(rules),
        (comments.text, comments.location) if comments and comments.text in ("public", "all") else None,
    )


def matches(pattern: str, folder: str) -> bool:
    """`*` matches any folder, and `a/*` matches `a` and everything below it."""
    return pattern in ("*", folder) or (pattern.endswith("/*") and f"{folder}/".startswith(pattern[:-1]))
