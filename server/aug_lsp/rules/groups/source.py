"""Syntax, names and imports, and the files that configure a project."""

from aug_lsp.rules.imports import cycles, export_lines, import_lines, undefined
from aug_lsp.rules.manifest import settings
from aug_lsp.rules.rule import Checks
from aug_lsp.rules.syntax import parse_errors, unreadable

CHECKS = Checks(
    of_module=(
        unreadable.check_readable,
        parse_errors.check_syntax,
        parse_errors.check_placement,
        import_lines.check_imports,
        export_lines.check_exports,
        undefined.check_types,
        settings.check_ignore_comments,
    ),
    of_package=(unreadable.check_tree, import_lines.check_installed, cycles.check_cycles, settings.check_configuration),
)
