"""An entry's `status` and `error`. The descriptor's reader finds the faults."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

ERROR_ENTRY = Rule(
    "error/entry",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `status`, `error` and result do not go together.

    Status `i32` means that the function can fail, and needs an `error` written as `module.Class`. Status `direct` means
    that it cannot: it has no `error`, and returns a scalar or nothing.

    ## Why it matters
    The status decides the C prototype, and the compiler refuses an entry that contradicts it.

    ## Example
    ```diff
    --- native.abi.json
    -      "status": "direct",
    +      "status": "i32",
    ```

    ## Fix
    Sometimes safe. The fixes change the status or the error. Only a change of spelling is safe: a new status changes
    the C prototype.
    """,
)
