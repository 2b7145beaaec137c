"""Syntax, names and imports."""

from aug_lsp.rules.rule import Checks

CHECKS = Checks()
