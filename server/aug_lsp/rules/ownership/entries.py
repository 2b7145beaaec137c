"""An entry's `ownership` and `retainsInputs`. The descriptor's reader finds the faults."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

OWNERSHIP_ENTRY = Rule(
    "ownership/entry",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `ownership` or `retainsInputs` is wrong, missing or out of place.

    A resource parameter needs `read`, `borrow` or `consume`; August's `own` is called `consume` here. Nothing else has
    an `ownership`. `retainsInputs` is always false.

    ## Why it matters
    August decides from these keys who frees a value, and the compiler refuses a wrong one. C must copy whatever it
    needs after the call.

    ## Example
    ```diff
    --- native.abi.json
    -      "retainsInputs": true
    +      "retainsInputs": false
    ```

    ## Fix
    Sometimes safe. The fix writes an allowed value or removes the key. Unless it only changes a spelling, check that
    the C code agrees.
    """,
)
