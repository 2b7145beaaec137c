"""Ignore comments that name no rule."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.catalogue import selector_fault
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.selection import ignore_comments

IGNORE_COMMENT = Rule(
    "syntax/ignore-comment",
    Severity.WARNING,
    """
    ## What it finds
    An ignore comment names a rule that does not exist, so it silences nothing.

    ## Why it matters
    The finding that the comment was written for is still reported.

    ## Example
    ```diff
    --- src/extra.aug
    -// aug-lsp: ignore[symbol/plain]
    +// aug-lsp: ignore[symbol/plain-ffi]
     extern C _abs(c_int value) returns c_int
    ```

    ## Fix
    None. `aug-lsp explain` lists the codes.
    """,
)


def check_ignore_comments(context: Context) -> Iterator[Diagnostic]:
    for comment in ignore_comments(context.snapshot, context.path):
        for complaint in filter(None, map(selector_fault, comment.selectors)):
            yield IGNORE_COMMENT.at(comment.location, complaint)
