"""Bounds on a result, which August ignores."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.contract.json.faults import removal
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.rules.rule import Rule

RESULT_BOUNDS = Rule(
    "descriptor/result-bounds",
    Severity.WARNING,
    """
    ## What it finds
    A result has a `minimum` or `maximum`, which is never enforced.

    ## Why it matters
    August checks the bounds of arguments only, so callers may rely on a limit that does not hold.

    ## Example
    ```diff
    --- native.abi.json
    -        "kind": "i64", "minimum": 0
    +        "kind": "i64"
    ```

    ## Fix
    Unsafe. The fix removes the bound, which `aug-lsp test --audit` then no longer tests. Check the result in the
    wrapper instead.
    """,
)


def check_result_bounds(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    found = descriptor_of(snapshot, package)
    if found is None:
        return
    document = found.document
    for entry in found.entries.functions:
        for key, bound in (("minimum", entry.result.minimum), ("maximum", entry.result.maximum)):
            if bound is not None:
                pointer = (*entry.pointer, "result", key)
                message = f"`{key}` does nothing on a result: only arguments are checked against their bounds"
                yield RESULT_BOUNDS.at(document.locate_key(pointer), message, fixes=[removal(document, pointer)])
