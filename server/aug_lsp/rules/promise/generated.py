"""The rules that only `aug-lsp fuzz` reports, with examples as in `calls`."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

CRASH = Rule(
    "promise/crash",
    Severity.ERROR,
    """
    ## What it finds
    A function ended the process on arguments that its entry admits.

    Stopping on purpose when memory runs out, or on a huge size, is a decision and is not reported.

    ## Why it matters
    Any August program may pass those arguments, and no `catch` can save it.

    ## Example
    ```diff
    --- demo.c
    -    return key % buckets;
    +    return buckets > 0 ? key % buckets : 0;
    ```

    ## Fix
    None. Refuse the arguments with the declared error, or narrow `minimum` and `maximum` in the entry.
    """,
)
INVALID_RESULT = Rule(
    "promise/invalid-result",
    Severity.ERROR,
    """
    ## What it finds
    A function reported success with a result that August refuses.

    That is text that is not UTF-8, a null handle, a null buffer with a length, or a `bool` above 1.

    ## Why it matters
    The caller gets a `NativeContractError`, which no declaration names and which ends most programs.

    ## Example
    ```diff
    --- demo.c
    -    *out_length = 16;
    +    *out_length = start_of_character(text, 16);
    ```

    ## Fix
    None. Return a valid result or the declared error, or describe the result as `bytes`.
    """,
)
UNCHECKED_ALLOCATION = Rule(
    "promise/unchecked-allocation",
    Severity.WARNING,
    """
    ## What it finds
    A function crashed, or returned an invalid result, when one of its allocations was made to fail.

    It is a warning if the library answers some other failed allocation with an error or a deliberate `abort`. If it
    was seen to check none, that is taken for its policy, and this is only a note.

    ## Why it matters
    Under a memory limit the program dies of a stray access, where it could have had an error or a clear message.

    ## Example
    ```diff
    --- demo.c
    -    char *copy = malloc(length);
    +    char *copy = malloc(length);
    +    if (!copy) return fail(error, "out of memory");
    ```

    ## Fix
    None. Test the pointer, and then fail or call `abort`.
    """,
)
