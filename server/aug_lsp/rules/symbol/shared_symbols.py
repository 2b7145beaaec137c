"""Entries that say different things about one C symbol, and bounds that do nothing."""

from collections import Counter
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.contract.c_signatures import Signature, lower_function, lower_resource_release, lower_result_release
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_value
from aug_lsp.contract.json.faults import removal
from aug_lsp.contract.kinds import Ownership
from aug_lsp.rules.rule import Rule

TWO_SIGNATURES = Rule(
    "symbol/two-signatures",
    Severity.WARNING,
    """
    ## What it finds
    Entries use one C symbol with different signatures, or disagree about what it consumes.

    The usual causes are a copied entry that kept its `symbol`, and a release that is given `releaseLength` in one place
    only.

    ## Why it matters
    Entries may share a symbol, but C has one definition of it, so one of them is wrong. The compiler notices only while
    it generates code for a program that calls both.

    ## Example
    ```diff
    --- native.abi.json
    -      "symbol": "aug_torch_tensor_add_v1",
    +      "symbol": "aug_torch_tensor_sum_v1",
    ```

    ## Fix
    None. Correct the entry that differs from the C function.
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


def result_bounds(document: JsonDocument, entries: Entries) -> Iterator[Diagnostic]:
    for entry in entries.functions:
        for key, bound in (("minimum", entry.result.minimum), ("maximum", entry.result.maximum)):
            if bound is not None:
                pointer = (*entry.pointer, "result", key)
                message = f"`{key}` does nothing on a result: only arguments are checked against their bounds"
                yield RESULT_BOUNDS.at(document.locate_key(pointer), message, fixes=[removal(document, pointer)])


def shared_symbols(document: JsonDocument, entries: Entries) -> Iterator[Diagnostic]:
    first_use: dict[str, tuple[Signature, FunctionEntry | None]] = {}
    for signature, entry in _uses_of_shared_symbols(entries):
        first, other = first_use.setdefault(signature.symbol, (signature, entry))
        if first is signature:
            continue
        if _machine_shape(first) != _machine_shape(signature):
            message = f"`{signature.symbol}` is called as `{_spelled(signature)}` here, but with another signature too"
            note = f"called as `{_spelled(first)}` here"
        elif entry and other and _consumed(entry) != _consumed(other):
            message = f"`{signature.symbol}` consumes different parameters as `{entry.name}` and as `{other.name}`"
            note = f"the entry of `{other.name}`"
        else:
            yield from _worker_safety(document, entry, other) if entry and other else ()
            continue
        related = [Note(document.locate(first.pointer), note)]
        yield TWO_SIGNATURES.at(document.locate(signature.pointer), message, related=related)


def _uses_of_shared_symbols(entries: Entries) -> Iterator[tuple[Signature, FunctionEntry | None]]:
    """Each with its entry, unless it is used as a release. Lowering every function would be too slow."""
    functions = entries.functions
    releases = [*(item.release for item in entries.resources), *(item.result.release for item in functions)]
    counts = Counter([*releases, *(item.symbol for item in functions)])
    yield from ((lower_resource_release(item), None) for item in entries.resources if not item.faulty)
    seen = set()
    for entry in functions:
        if counts[entry.symbol] > 1 and entry.has_sound_c_signature:
            yield lower_function(entry), entry
        if entry.result.release and not entry.result.faulty and entry.result not in seen:
            seen.add(entry.result)
            yield from ((release, None) for release in [lower_result_release(entry)] if release)


def _worker_safety(document: JsonDocument, one: FunctionEntry, other: FunctionEntry) -> Iterator[Diagnostic]:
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


def _machine_shape(signature: Signature) -> list[str]:
    """All pointers are alike, since a handle may well be a `void *`."""
    return ["*" if "*" in slot.type else slot.type for slot in (signature.returns, *signature.params)]


def _consumed(entry: FunctionEntry) -> list[int]:
    return [index for index, param in enumerate(entry.params) if param.ownership is Ownership.CONSUME]


def _spelled(signature: Signature) -> str:
    params = ", ".join(slot.spelled((slot.resource or "").rpartition(".")[2]) for slot in signature.params)
    return f"{signature.returns.type} ({params or 'void'})"
