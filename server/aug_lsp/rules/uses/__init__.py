"""Calls, moves, threads and errors, followed from a declaration to every use."""

from aug_lsp.rules.rule import Checks

CHECKS = Checks()
