"""Externs, resources and error classes against their entries."""

from aug_lsp.rules.declarations import effects, error_classes, externs, mismatches, providers, unpaired
from aug_lsp.rules.rule import Checks

CHECKS = Checks(
    of_module=(
        mismatches.check_bindings,
        externs.check_externs,
        externs.check_duplicates,
        effects.check_effect_paths,
        error_classes.check_shapes,
    ),
    of_package=(unpaired.check_unpaired, error_classes.check_identities, providers.check_providers),
)
