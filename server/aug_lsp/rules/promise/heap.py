"""The rules for a library's own memory. `aug-lsp test --audit` reports them, with examples as in `calls`."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

OVERFLOW = Rule(
    "promise/heap-overflow",
    Severity.ERROR,
    """
    ## What it finds
    A function read or wrote outside a block that the library allocated, or returned a length that exceeds its block.

    ## Why it matters
    `malloc` rounds sizes up, so tests usually pass. With another size, the write damages a neighbouring block.

    ## Example
    ```diff
    --- adapter.c
    -    *out = memcpy(calloc(*count + 1, sizeof(float)), tensor->items, *count * sizeof(double));
    +    *out = memcpy(calloc(*count + 1, sizeof(double)), tensor->items, *count * sizeof(double));
    ```

    ## Fix
    None. Allocate room for every item, and for a terminator if one is written.
    """,
)
USE_AFTER_FREE = Rule(
    "promise/use-after-free",
    Severity.ERROR,
    """
    ## What it finds
    A function read, wrote or returned a block that had been freed, or that `realloc` had moved.

    ## Why it matters
    The old contents survive until the memory is used again, so the fault shows only now and then. August releases
    handles in any order, so a handle cannot rely on another one's memory.

    ## Example
    ```diff
    --- adapter.c
    -    free(tensor);
         free(tensor->copy);
    +    free(tensor);
    ```

    ## Fix
    None. Free the block after its last use, keep a copy, or count its users.
    """,
)
BAD_FREE = Rule(
    "promise/bad-free",
    Severity.ERROR,
    """
    ## What it finds
    A function freed a block twice, or freed static data, a local or the middle of a block.

    ## Why it matters
    The allocator aborts, or frees a block that now belongs to other code.

    ## Example
    ```diff
    --- adapter.c
         free(tensor->copy);
    -    free((void *)tensor->items);
    ```

    ## Fix
    None. Give each block one owner.
    """,
)
MISMATCHED_FREE = Rule(
    "promise/mismatched-free",
    Severity.ERROR,
    """
    ## What it finds
    A block was released by the wrong one of `free`, `delete` and `delete[]`.

    ## Why it matters
    It works only while `new` happens to call `malloc`, and corrupts the heap of a program with another allocator.

    ## Example
    ```diff
    --- adapter.cpp
    -    free(values);
    +    delete[] values;
    ```

    ## Fix
    None. Pair `malloc` with `free`, `new` with `delete`, and `new[]` with `delete[]`.
    """,
)
UNWRITTEN_RESULT = Rule(
    "promise/unwritten-result",
    Severity.ERROR,
    """
    ## What it finds
    A result holds bytes from a block that the library allocated and never wrote.

    The audit repeats the call and fills new blocks with another byte each time. These bytes always equalled the fill.

    ## Why it matters
    The bytes are whatever the memory held before, which varies and may be another caller's data.

    ## Example
    ```diff
    --- adapter.c
    -    *out = malloc(*count * sizeof(double));
    +    *out = memcpy(calloc(*count + 1, sizeof(double)), tensor->items, *count * sizeof(double));
    ```

    ## Fix
    None. Write every byte, padding included, or report the length that was written.
    """,
)
SHARED_RESULT = Rule(
    "promise/shared-result",
    Severity.ERROR,
    """
    ## What it finds
    A `workerSafe` function returned a buffer, and rewrote it for another thread before the first result was released.

    A constant, a buffer for each thread, and a buffer that is lent to one result at a time are all legal.

    ## Why it matters
    One worker can receive another's result.

    ## Example
    ```diff
    --- shout.c
    -    static char loud[4096];
    +    char *loud = malloc(length + 1);
    ```

    ## Fix
    None. Allocate each result, or withdraw `workerSafe`.
    """,
)

DAMAGING = (OVERFLOW, USE_AFTER_FREE, BAD_FREE)
"""Without the heap watcher, a function that breaks one of these corrupts the process."""
