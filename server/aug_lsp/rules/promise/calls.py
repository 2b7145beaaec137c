"""The descriptor's rules for the native code. Checking never reports these: `aug-lsp test --audit` does.

The examples change tests/audit/adapter.c, a plain C adapter for the descriptor of examples/tensor.
"""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

KEPT_INPUT = Rule(
    "promise/kept-input",
    Severity.ERROR,
    """
    ## What it finds
    A function kept a pointer to an input, and the library used it after the call had returned.

    The finding is on the call that was lent the input, and points at the later call that used it.

    ## Why it matters
    Every entry says `"retainsInputs": false`: August may free text, bytes and lists as soon as the call returns.

    ## Example
    ```diff
    --- adapter.c
    -    tensor->items = values;
    +    tensor->items = tensor->copy;
    ```

    ## Fix
    None. Keep a copy.
    """,
)
WRITTEN_INPUT = Rule(
    "promise/written-input",
    Severity.ERROR,
    """
    ## What it finds
    A function wrote to one of its inputs.

    ## Why it matters
    An input is the caller's own value, which other code may share. Writing to it is wrong even when the old bytes are
    put back before the call returns, since another worker may be reading them.

    ## Example
    ```diff
    --- adapter.c
    -    drop_negative_zeros((double *)values, count);
    +    drop_negative_zeros(tensor->copy, count);
    ```

    ## Fix
    None. Work on a copy.
    """,
)
OVERRUN = Rule(
    "promise/input-overrun",
    Severity.ERROR,
    """
    ## What it finds
    A function read or wrote outside an input.

    An input is exactly as long as its length says. Text has no terminating NUL, so `strlen` and `%s` run past its end,
    and an empty input has no first item.

    ## Why it matters
    Such a read usually gives the right result, and crashes when the input ends a memory page.

    ## Example
    ```diff
    --- adapter.c
    -    for (uint64_t at = 0; at <= count; at++) all_finite &= isfinite(values[at]) != 0;
    +    for (uint64_t at = 0; at < count; at++) all_finite &= isfinite(values[at]) != 0;
    ```

    ## Fix
    None. Use the length that comes with the input.
    """,
)
ERROR_RECORD = Rule(
    "promise/error-record",
    Severity.ERROR,
    """
    ## What it finds
    A function filled in its error record wrongly.

    The message is `message_length` bytes of UTF-8, 512 at most, without a terminator.

    ## Why it matters
    August replaces a message that is cut inside a character or whose length was never set, so the user would not see
    it.

    ## Example
    ```diff
    --- adapter.c
    -    error->message_length = sizeof error->message;
    +    error->message_length = (uint32_t)strlen(message);
    ```

    ## Fix
    None. Set the length to the bytes written. `snprintf` returns the length it wanted, which may be more than it wrote.
    """,
)
FREED_OUTPUT = Rule(
    "promise/freed-output",
    Severity.ERROR,
    """
    ## What it finds
    A function failed and freed its output, but left the pointer to it set.

    ## Why it matters
    August calls the release function on any output that a failure leaves set, so the memory is freed twice.

    ## Example
    ```diff
    --- adapter.c
         aug_torch_tensor_release_v1(*out);
    +    *out = NULL;
    ```

    ## Fix
    None. Either set the pointer to null, or leave the output for August to release.
    """,
)
RESULT_BOUNDS = Rule(
    "promise/result-bounds",
    Severity.ERROR,
    """
    ## What it finds
    A function returned an integer outside the `minimum` or `maximum` of its result.

    In the example, the entry says `"minimum": 0`.

    ## Why it matters
    August never enforces a result's bounds, so the value reaches code that was told it could not occur.

    ## Example
    ```diff
    --- adapter.c
    -    return live_buffers ? live_buffers : -1;
    +    return live_buffers;
    ```

    ## Fix
    None. Report the case as an error, or widen the bounds.
    """,
)
LEAK = Rule(
    "promise/leak",
    Severity.WARNING,
    """
    ## What it finds
    Memory that a call allocates is never freed, by a release function or on an error path.

    The audit repeats a case's native calls and releases every result. Blocks that nothing points to afterwards are
    lost. Memory that the library still points to is a leak only if it never stops growing, as a cache or a pool does.
    The finding is on the call that allocates.

    ## Why it matters
    A long-running program runs out of memory. It is a warning because a pool may have a bound that the audit did not
    reach.

    ## Example
    ```diff
    --- adapter.c
    +    free(tensor->copy);
         free(tensor);
    ```

    ## Fix
    None. Free the memory, or list the entry under `audit-exempt` in the settings.
    """,
)
WORKER_SAFE = Rule(
    "promise/worker-safe",
    Severity.ERROR,
    """
    ## What it finds
    A `workerSafe` function gives other results, or crashes, when calls overlap or come from a second thread.

    Each thread has handles of its own, so the calls share something else: most often a `static` variable. A result that
    also varies when the threads take turns, as a counter's or a clock's does, is not judged.

    ## Why it matters
    August lets several workers call the function at once, so programs get wrong results now and then.

    ## Example
    ```diff
    --- adapter.c
    -    static volatile double total;
    +    double total;
    ```

    ## Fix
    None. Remove or lock the shared state, or withdraw `workerSafe`.
    """,
)

DAMAGING = (KEPT_INPUT, WRITTEN_INPUT, FREED_OUTPUT)
"""Without the audit's guards, a function that breaks one of these corrupts the process."""
