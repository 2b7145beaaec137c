"""An entry's `thread` and `workerSafe`."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_value
from aug_lsp.rules.rule import Rule

THREAD_ENTRY = Rule(
    "thread/entry",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `thread` is not `caller`, or its `workerSafe` is not a boolean.

    ## Why it matters
    A native call always runs on the thread that makes it, and the compiler refuses any other value. To let workers call
    a function, and so several threads at once, keep `"thread": "caller"` and add `"workerSafe": true`.

    ## Example
    ```diff
    --- native.abi.json
    -      "thread": "any",
    +      "thread": "caller",
    ```

    ## Fix
    Sometimes safe. The fix writes an allowed value. It is safe when that is only another spelling of the same value.
    """,
)

SHARED_SYMBOL = Rule(
    "thread/shared-symbol",
    Severity.WARNING,
    """
    ## What it finds
    One C symbol is `workerSafe` under one name and not under another.

    ## Why it matters
    Being safe on several threads is a property of the C function, so one of the entries is wrong.

    ## Example
    ```diff
    --- native.abi.json
    -      "symbol": "aug_probe_live_tensors_v1", "workerSafe": true,
    +      "symbol": "aug_probe_live_buffers_v1",
    ```

    ## Fix
    Unsafe. The fix withdraws the promise. That is the cautious side, but workers can then no longer call the function.
    """,
)


def check_worker_safety(document: JsonDocument, one: FunctionEntry, other: FunctionEntry) -> Iterator[Diagnostic]:
    if one.worker_safe == other.worker_safe or "workerSafe" in one.faulty | other.faulty:
        return
    safe, unsafe = (one, other) if one.worker_safe else (other, one)
    promise = (*safe.pointer, "workerSafe")
    yield SHARED_SYMBOL.at(
        document.locate(promise),
        f"`{safe.symbol}` is `workerSafe` as `{safe.name}`, but not as `{unsafe.name}`",
        related=[Note(document.anchor((*unsafe.pointer, "workerSafe")), "the same symbol, not safe on workers")],
        fixes=[Fix(f"Withdraw `workerSafe` from `{safe.name}`", set_value(document, promise, False))],
    )
