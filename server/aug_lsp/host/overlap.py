"""The findings that the language's own extension gives as well, because its compiler reports them."""

from aug_lsp.base.diagnostics import Diagnostic, Severity

_FAMILIES = {"syntax", "import", "symbol", "signature", "ownership", "thread", "error", "effect", "call"}
# The compiler has no such limit.
_OURS_ALONE = {"syntax/too-deep"}


def is_compiler_finding(finding: Diagnostic) -> bool:
    """Findings in JSON stay: the compiler puts those on a file's first line, which does not show what is wrong."""
    return (
        finding.severity is Severity.ERROR
        and finding.location.path.suffix == ".aug"
        and finding.family in _FAMILIES
        and finding.code not in _OURS_ALONE
    )
