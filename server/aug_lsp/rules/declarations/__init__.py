"""Externs, resources and error classes against their entries."""

from aug_lsp.rules.rule import Checks

CHECKS = Checks()
