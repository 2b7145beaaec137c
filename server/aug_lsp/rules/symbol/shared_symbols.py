"""Entries that say different things about one C symbol."""

from collections import Counter
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.contract.c_signatures import Signature, lower_function, lower_resource_release, lower_result_release
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Ownership
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.thread.entries import check_worker_safety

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


def check_shared_symbols(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    found = descriptor_of(snapshot, package)
    if found is None:
        return
    document = found.document
    first_use: dict[str, tuple[Signature, FunctionEntry | None]] = {}
    for signature, entry in _uses_of_shared_symbols(found.entries):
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
            yield from check_worker_safety(document, entry, other) if entry and other else ()
            continue
        related = [Note(document.locate(first.pointer), note)]
        yield TWO_SIGNATURES.at(document.locate(signature.pointer), message, related=related)


def _uses_of_shared_symbols(entries: Entries) -> Iterator[tuple[Signature, FunctionEntry | None]]:
    """The C signatures of releases and of symbols used twice, with any function entry. Lowering all is too slow."""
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


def _machine_shape(signature: Signature) -> list[str]:
    """The signature's C types, with all pointers treated alike, since a handle may be a `void *`."""
    return ["*" if "*" in slot.type else slot.type for slot in (signature.returns, *signature.params)]


def _consumed(entry: FunctionEntry) -> list[int]:
    return [index for index, param in enumerate(entry.params) if param.ownership is Ownership.CONSUME]


def _spelled(signature: Signature) -> str:
    params = ", ".join(slot.spelled((slot.resource or "").rpartition(".")[2]) for slot in signature.params)
    return f"{signature.returns.type} ({params or 'void'})"
