"""Externs, resources and error classes against their entries."""

from aug_lsp.rules.common import mismatches
from aug_lsp.rules.effect import clauses
from aug_lsp.rules.error import classes
from aug_lsp.rules.rule import Checks
from aug_lsp.rules.signature import externs
from aug_lsp.rules.symbol import providers, unpaired

CHECKS = Checks(
    of_module=(
        mismatches.check_bindings,
        externs.check_externs,
        externs.check_duplicates,
        clauses.check_effect_paths,
        classes.check_shapes,
    ),
    of_package=(unpaired.check_unpaired, classes.check_identities, providers.check_providers),
)
