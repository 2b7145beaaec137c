"""Every rule, for `explain`, the rule reference and the validation of selectors."""

import pkgutil
from functools import cache
from importlib import import_module
from inspect import cleandoc

from aug_lsp import rules
from aug_lsp.rules.families import FAMILIES
from aug_lsp.rules.rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    """By code, in the order of their families. A rule is any module-level `Rule` in this package."""
    modules = (import_module(found.name) for found in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."))
    found = {value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    order = list(FAMILIES)
    ordered = sorted(found, key=lambda rule: (order.index(rule.code.partition("/")[0]), rule.code))
    by_code = {rule.code: rule for rule in ordered}
    if len(by_code) < len(ordered):
        raise ValueError("two rules share a code")
    return by_code


def is_selector(text: str) -> bool:
    return text in FAMILIES or text in all_rules()


def selectors() -> list[str]:
    return [*FAMILIES, *all_rules()]


def page(rule: Rule) -> str:
    return cleandoc(rule.manual)


def summary(rule: Rule) -> str:
    return " ".join(page(rule).partition("\n\n")[0].split())
