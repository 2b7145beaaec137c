"""Every rule, for `explain`, the rule reference and the validation of selectors."""

import pkgutil
from functools import cache
from importlib import import_module
from inspect import cleandoc

from aug_lsp import rules
from aug_lsp.rules.rule import Rule

FAMILIES = {
    "syntax": "August source that does not parse",
    "import": "Names that do not resolve",
    "descriptor": "native.abi.json on its own",
    "manifest": "aug-package.json and the other files that configure a project",
    "symbol": "An entry with no declaration, or the reverse; clashing symbols",
    "signature": "Count, labels, order and types against the entry",
    "ownership": "`own`, `borrow`, moves, and where a resource may be kept",
    "thread": "The thread rule, and what crosses to a worker",
    "error": "`unless`, the error class, and errors that escape",
    "effect": "`uses` and `changes`",
    "call": "`unsafe`, labels, argument types and bounds at a call",
    "header": "C prototypes against the descriptor",
    "library": "The built library's symbols and target",
    "breaking": "The descriptor against an earlier one",
    "eval": "What went wrong when the code ran",
    "promise": "A library that breaks a rule of the descriptor when it runs",
}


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
