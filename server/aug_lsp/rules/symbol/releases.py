"""Release functions that are paired with the wrong thing."""

import re
from collections.abc import Iterator
from functools import cache

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_value
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.rules.rule import Rule

RELEASE_PAIRING = Rule(
    "symbol/release-pairing",
    Severity.WARNING,
    """
    ## What it finds
    A resource or buffer seems to be freed by the release function of something else.

    It is reported when two resources, or a resource and a buffer, each have the release that is named after the other;
    when a buffer, or a resource that some function returns, has the release that belongs to and is named after another
    resource; when one symbol's result has two releases; and when a function calls a resource's release without
    consuming it. A release that is shared under a neutral name is fine.

    ## Why it matters
    The wrong release corrupts the heap, and neither the compiler nor a header with `void *` handles can tell.

    ## Example
    ```diff
    --- native.abi.json
    -        "release": "aug_torch_tensor_release_v1"
    +        "release": "aug_torch_values_release_v1"
    --- native.abi.json
           "name": "Tensor",
    -      "release": "aug_torch_values_release_v1"
    +      "release": "aug_torch_tensor_release_v1"
    ```

    ## Fix
    Unsafe. Where two releases look swapped, the fix swaps them back. It judges by their names alone.
    """,
)

_BUFFER_WORDS = frozenset({"buffer", "bytes", "doubles", "floats", "list", "string", "text", "utf8", "values"})


def check_releases(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    found = descriptor_of(snapshot, package)
    if found is None:
        return
    document, entries = found.document, found.entries
    resources = [resource for resource in entries.resources if not resource.faulty]
    symbols = [item.symbol for item in entries.functions if item.symbol] + [item.release for item in resources]
    # The library's own prefix says nothing about which resource a symbol is for.
    prefix = _shared_prefix(min(symbols, default=""), max(symbols, default=""))
    by_words = {tuple(_words(resource.name)): resource for resource in resources}
    namesakes = {item.release: _namesake(item.release[prefix:], by_words) for item in resources}
    yield from _resources(document, entries, resources, namesakes)
    owners = {resource.release: resource for resource in resources}
    partner_of = cache(lambda release: _swapped_with(release[prefix:], by_words, prefix))
    first_use: dict[str, FunctionEntry] = {}
    for entry in entries.functions:
        if entry.symbol in owners:
            yield from _released_twice(document, entry)
        release = entry.result.release
        if release is None:
            continue
        pointer = (*entry.pointer, "result", "release")
        first = first_use.setdefault(entry.symbol, entry) if entry.symbol else entry
        # A handle may be a `void *` like text or bytes, but it is never a `double *`.
        owner = owners.get(release)
        if owner and (namesakes[release] is owner or entry.result.kind is Kind.F64_LIST):
            message = f"this `{entry.result.kind}` buffer is freed by `{release}`, the release of `{owner.name}`"
            yield RELEASE_PAIRING.at(document.locate(pointer), message, related=[_note(document, owner)])
        elif (partner := partner_of(release)) is not None:
            message = (
                f"this `{entry.result.kind}` buffer is freed by `{release}`, "
                f"and `{partner.name}` by `{partner.release}`"
            )
            yield _swapped(document, pointer, release, partner, message)
        elif first.result.release != release:
            message = (
                f"the result of `{entry.symbol}` is freed by `{release}` here, and by `{first.result.release}` too"
            )
            related = [Note(document.locate((*first.pointer, "result", "release")), f"the entry of `{first.name}`")]
            yield RELEASE_PAIRING.at(document.locate(pointer), message, related=related)


def _resources(
    document: JsonDocument, entries: Entries, resources: list[ResourceEntry], namesakes: dict[str, ResourceEntry | None]
) -> Iterator[Diagnostic]:
    returned = {entry.result.resource for entry in entries.functions}
    for resource in resources:
        other = namesakes[resource.release]
        # `ClosedBook` may well be freed like `Book`.
        if other is None or set(_words(other.name)) <= set(_words(resource.name)):
            continue
        ours = (*resource.pointer, "release")
        message = f"`{resource.name}` is freed by `{resource.release}`, which is named after `{other.name}`"
        if namesakes[other.release] is resource and resource.index < other.index:
            yield _swapped(document, ours, resource.release, other, message)
        elif other.release == resource.release and resource.identity in returned:
            yield RELEASE_PAIRING.at(document.locate(ours), message, related=[_note(document, other)])


def _swapped(document: JsonDocument, at: Pointer, release: str, other: ResourceEntry, message: str) -> Diagnostic:
    swap = set_value(document, at, other.release) + set_value(document, (*other.pointer, "release"), release)
    return RELEASE_PAIRING.at(
        document.locate(at),
        f"{message}; the two releases look swapped",
        related=[_note(document, other)],
        fixes=[Fix("Swap the two releases", swap)],
    )


def _released_twice(document: JsonDocument, entry: FunctionEntry) -> Iterator[Diagnostic]:
    if len(entry.params) == 1 and entry.params[0].ownership in (Ownership.READ, Ownership.BORROW):
        yield RELEASE_PAIRING.at(
            document.locate((*entry.pointer, "params", 0, "ownership")),
            f"`{entry.symbol}` is a release, but `{entry.name}` leaves the resource to be released a second time",
            related=[Note(document.locate((*entry.pointer, "symbol")), "this frees the resource")],
            help="use `consume` here, and `own` in the declaration",
        )


def _swapped_with(symbol: str, by_words: dict[tuple[str, ...], ResourceEntry], prefix: int) -> ResourceEntry | None:
    """The resource that a buffer's release is named after, if that resource's own is named after a buffer instead."""
    resource = _namesake(symbol, by_words) if by_words and _BUFFER_WORDS.isdisjoint(_words(symbol)) else None
    if resource is None or _namesake(resource.release[prefix:], by_words) is not None:
        return None
    return None if _BUFFER_WORDS.isdisjoint(_words(resource.release[prefix:])) else resource


def _namesake(symbol: str, by_words: dict[tuple[str, ...], ResourceEntry]) -> ResourceEntry | None:
    """The resource with the longest name that occurs in the symbol. None if there is a tie."""
    words = _words(symbol)[:20]
    for length in range(len(words), 0, -1):
        runs = {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
        if named := [by_words[run] for run in runs if run in by_words]:
            return named[0] if len(named) == 1 else None
    return None


def _shared_prefix(first: str, last: str) -> int:
    """The length of the whole words with which both symbols start."""
    ends = (found.end() for found in re.finditer("_", first))
    return max((end for end in ends if last.startswith(first[:end])), default=0)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)]


def _note(document: JsonDocument, resource: ResourceEntry) -> Note:
    return Note(document.locate((*resource.pointer, "release")), f"the release of `{resource.name}`")
