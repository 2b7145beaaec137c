"""Syntax, names and imports, and the files that configure a project."""

from aug_lsp.rules.rule import Checks
from aug_lsp.rules.source import configuration, cycles, exports, files, imports, syntax, undefined

CHECKS = Checks(
    of_module=(
        files.check_readable,
        syntax.check_syntax,
        syntax.check_placement,
        imports.check_imports,
        exports.check_exports,
        undefined.check_types,
        configuration.check_ignore_comments,
    ),
    of_package=(files.check_tree, imports.check_installed, cycles.check_cycles, configuration.check_configuration),
)
