"""Names in a body that mean nothing."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.packages import package_of
from aug_lsp.rules.body_context import Context
from aug_lsp.rules.imports.undefined import UNDEFINED, undefined_name
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.syntax import nodes


def undefined(context: Context, fault: TypingFault) -> Iterator[Diagnostic]:
    name = fault.node
    assert isinstance(name, nodes.Name)
    ended = file_scopes(context.snapshot, context.path).free.get(name)
    if fault.problem == "undefined-callee":
        if _is_news(context, name.text):
            yield undefined_name(context.snapshot, context.path, name)
    # After a syntax error, a block may only seem to have ended.
    elif ended and not context.module.problems and ended.name not in context.undefined:
        context.undefined.add(ended.name)
        yield UNDEFINED.at(
            context.at(name),
            f"`{name.text}` ended with the block that declared it",
            related=context.note(ended.name, "declared here"),
            help="declare it before that block, or move this use into the block",
        )


def _is_news(context: Context, name: str) -> bool:
    """True the first time in a file, unless a finding on a type, an entry or an import already covers the name."""
    if name in context.undefined or package_of(context.snapshot, context.path).kind == "loose":
        return False
    context.undefined.add(name)
    if context.has_broken_import or name in context.type_words:
        return False
    return name not in module_entries(context.snapshot, context.path).functions
