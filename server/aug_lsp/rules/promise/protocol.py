"""The rules for statuses, outputs and the host. `aug-lsp test --audit` reports them, with examples as in `calls`."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

IGNORED_ERROR = Rule(
    "promise/ignored-error",
    Severity.ERROR,
    """
    ## What it finds
    A function put a code or a message in its error record, and then returned the status 0.

    ## Why it matters
    August goes by the status alone, so the program carries on as if the call had worked.

    ## Example
    ```diff
    --- adapter.c
    -    if (count == 3) fail(error, "an item is not finite");
    +    if (!all_finite) return fail(error, "an item is not finite");
    ```

    ## Fix
    None. Return the failure, or clear the record if the function recovered.
    """,
)
EMPTY_ERROR = Rule(
    "promise/empty-error",
    Severity.WARNING,
    """
    ## What it finds
    A function failed, and set neither the code nor the message of its error record.

    ## Why it matters
    The ABI allows it, but the user gets a stock message that does not say what went wrong.

    ## Example
    ```diff
    --- adapter.c
    -    return 1;
    +    return fail(error, "the lengths differ");
    ```

    ## Fix
    None. Fill in the record.
    """,
)
UNTOUCHED_OUTPUT = Rule(
    "promise/untouched-output",
    Severity.WARNING,
    """
    ## What it finds
    A function succeeded without touching its output, in every call that the cases made.

    Outputs start at zero, and a function may rely on that. So nothing is said if any call touched the output, or if
    every call had an empty input.

    ## Why it matters
    The ABI allows it, but the caller always gets zero, false or nothing.

    ## Example
    ```diff
    --- adapter.c
    -    out = &total;
    +    *out = total;
    ```

    ## Fix
    None. Write through the pointer, or add a case whose result is not zero.
    """,
)
UNFREED_HANDLE = Rule(
    "promise/unfreed-handle",
    Severity.ERROR,
    """
    ## What it finds
    A function that consumes a handle failed, and neither freed the handle nor kept a pointer to it.

    ## Why it matters
    A consumed handle is the library's even when the call fails. August never releases it.

    ## Example
    ```diff
    --- merge.c
         if (!alike) {
    +        demo_tally_release_v1(other);
             return fail(error, "the titles differ");
    ```

    ## Fix
    None. Free the handle on every path.
    """,
)
FILE_LEAK = Rule(
    "promise/file-leak",
    Severity.WARNING,
    """
    ## What it finds
    A file descriptor that a call opens is never closed, by a release function or on an error path.

    The audit repeats a case's native calls until 300 more are open. A pool that is smaller stops growing before that.

    ## Why it matters
    A process may usually have about a thousand open. After that it can open no file or socket at all.

    ## Example
    ```diff
    --- adapter.c
         tensor->count = count;
    -    dup(0);
    ```

    ## Fix
    None. Close it, or list the entry under `audit-exempt` in the settings.
    """,
)
HOST_STATE = Rule(
    "promise/host-state",
    Severity.WARNING,
    """
    ## What it finds
    A call, or the loading of the library, left the floating-point mode or the locale changed.

    A change that is undone before the call returns is legal, and so is a raised exception flag.

    ## Why it matters
    The settings belong to the whole program. All its arithmetic may round differently, or its numbers be printed and
    parsed with a comma. Some compilers change the mode in any library that is linked with `-ffast-math`.

    ## Example
    ```diff
    --- adapter.c
    -    setlocale(LC_ALL, "C.UTF-8");
         total = 0;
    ```

    ## Fix
    None. Save the setting and put it back. For the locale, `uselocale` changes only the calling thread's.
    """,
)
