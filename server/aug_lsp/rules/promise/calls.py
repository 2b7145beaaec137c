"""The descriptor's rules for the native code. Checking never reports these: `aug-lsp test --audit` does.

The examples change tests/audit/adapter.c, a plain C adapter for the descriptor of examples/tensor.
"""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

KEPT_INPUT = Rule(
    "promise/kept-input",
    Severity.ERROR,
    """
    A function kept a pointer to an input, and the library used it after the call had returned.

    Every entry says `"retainsInputs": false`: August may free text, bytes and lists as soon as the call returns. The
    finding is on the call that was lent the input, and points at the later call that used it. Keep a copy.

    ```diff
    --- adapter.c
    -    tensor->items = values;
    +    tensor->items = tensor->copy;
    ```
    """,
)
WRITTEN_INPUT = Rule(
    "promise/written-input",
    Severity.ERROR,
    """
    A function wrote to one of its inputs.

    An input is the caller's own value, which other code may share. Writing to it is wrong even when the old bytes are
    put back before the call returns, since another worker may be reading them.

    ```diff
    --- adapter.c
    -    drop_negative_zeros((double *)values, count);
    +    drop_negative_zeros(tensor->copy, count);
    ```
    """,
)
OVERRUN = Rule(
    "promise/input-overrun",
    Severity.ERROR,
    """
    A function read or wrote outside an input.

    An input is exactly as long as its length says. Text has no terminating NUL, so `strlen` and `%s` run past its end,
    and an empty input has no first item. Such a read usually gives the right result, until the input ends a page.

    ```diff
    --- adapter.c
    -    for (uint64_t at = 0; at <= count; at++) all_finite &= isfinite(values[at]) != 0;
    +    for (uint64_t at = 0; at < count; at++) all_finite &= isfinite(values[at]) != 0;
    ```
    """,
)
ERROR_RECORD = Rule(
    "promise/error-record",
    Severity.ERROR,
    """
    A function filled in its error record wrongly.

    The message is `message_length` bytes of UTF-8, 512 at most, without a terminator. August replaces a message that
    is cut inside a character or whose length was never set, so the user would not see it. A failure with no message at
    all is legal. `snprintf` returns the length it wanted, which may be more than it wrote.

    ```diff
    --- adapter.c
    -    error->message_length = sizeof error->message;
    +    error->message_length = (uint32_t)strlen(message);
    ```
    """,
)
FREED_OUTPUT = Rule(
    "promise/freed-output",
    Severity.ERROR,
    """
    A function failed and freed its output, but left the pointer to it set.

    August calls the release function on any output that a failure leaves set, so the memory is freed twice. Either set
    the pointer to null, or leave the output for August to release.

    ```diff
    --- adapter.c
         aug_torch_tensor_release_v1(*out);
    +    *out = NULL;
    ```
    """,
)
RESULT_BOUNDS = Rule(
    "promise/result-bounds",
    Severity.ERROR,
    """
    A function returned an integer outside the `minimum` or `maximum` of its result.

    August never enforces a result's bounds, so the value reaches code that was told it could not occur. Report the
    case as an error, or widen the bounds. Here the entry says `"minimum": 0`.

    ```diff
    --- adapter.c
    -    return live_buffers ? live_buffers : -1;
    +    return live_buffers;
    ```
    """,
)
LEAK = Rule(
    "promise/leak",
    Severity.WARNING,
    """
    Memory that a call allocates is never freed, by a release function or on an error path.

    The audit repeats a case's native calls and releases every result. A cache or a pool stops growing, and a leak does
    not. The finding is on the call that allocates. It is a warning because a pool may have a bound that the audit did
    not reach; `audit-exempt` in the settings spares such an entry.

    ```diff
    --- adapter.c
    +    free(tensor->copy);
         free(tensor);
    ```
    """,
)
WORKER_SAFE = Rule(
    "promise/worker-safe",
    Severity.ERROR,
    """
    A `workerSafe` function gives other results, or crashes, when several threads call it at once.

    Each thread has handles of its own, so the calls share something else: most often a `static` variable. A result that
    also varies when the threads take turns, as a counter's or a clock's does, is not judged.

    ```diff
    --- adapter.c
    -    static volatile double total;
    +    double total;
    ```
    """,
)

DAMAGING = (KEPT_INPUT, WRITTEN_INPUT, FREED_OUTPUT)
"""Without the audit's guards, a function that breaks one of these corrupts the process."""
