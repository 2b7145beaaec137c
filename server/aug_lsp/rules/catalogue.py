"""Every rule, for `explain`, the rule reference and the validation of selectors."""

import re
from functools import cache
from importlib import import_module

from aug_lsp import rules
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.rules.families import FAMILIES
from aug_lsp.rules.rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    """Every module-level `Rule` in this package, keyed by code and ordered by family. It imports them all."""
    import pkgutil

    modules = (import_module(found.name) for found in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."))
    found = {value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    order = list(FAMILIES)
    ordered = sorted(found, key=lambda rule: (order.index(rule.code.partition("/")[0]), rule.code))
    by_code = {rule.code: rule for rule in ordered}
    if len(by_code) < len(ordered):
        raise ValueError("two rules share a code")
    return by_code


def selector_fault(text: str) -> str | None:
    """The message for an unknown code or family in `select`, `ignore` or an ignore comment; None if it is valid."""
    if text in FAMILIES or text in all_rules():
        return None
    same_name = next((code for code in all_rules() if code.endswith(f"/{text}")), None)
    advice = did_you_mean(same_name or closest(text, [*FAMILIES, *all_rules()])) or "; `aug-lsp explain` lists them"
    return f"`{text}` is neither a rule's code nor a family{advice}"


def page(rule: Rule) -> str:
    from inspect import cleandoc

    return cleandoc(rule.manual)


def sections(rule: Rule) -> dict[str, str]:
    """The text under each heading of the rule's page."""
    parts = re.split(r"(?m)^## (.+)\n", page(rule))
    return {heading: text.strip() for heading, text in zip(parts[1::2], parts[2::2], strict=True)}


def summary(rule: Rule) -> str:
    return sections(rule)["What it finds"].partition("\n")[0]
