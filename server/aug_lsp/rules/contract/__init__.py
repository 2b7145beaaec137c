"""The descriptor and the manifest, each on its own and against the other."""

from aug_lsp.rules.rule import Checks

CHECKS = Checks()
