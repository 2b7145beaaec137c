"""Pairs the entries of two descriptors, by symbol for binary breaks and by name for source breaks."""

import re
from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.text import Location
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.entries import Entries, FunctionEntry, Pointer, ResourceEntry
from aug_lsp.rules.breaking.changes import lowering_changes, signature_changes, source_changes
from aug_lsp.rules.rule import Rule

BINARY = Rule(
    "breaking/binary",
    Severity.ERROR,
    """
    ## What it finds
    A C symbol was removed, or kept with another signature, ownership or release.

    ## Why it matters
    A program built against the earlier descriptor would fail to load the new library, or would load it and corrupt
    memory.

    ## Example
    ```diff
    --- native.abi.json
    -          "ownership": "consume"
    +          "ownership": "read"
    ```

    ## Fix
    None. Leave the old entry as it is, and add one for the new behaviour under the next symbol version.
    """,
)
SOURCE = Rule(
    "breaking/source",
    Severity.ERROR,
    """
    ## What it finds
    August code written for the earlier descriptor may no longer compile or run.

    A function or resource lost its name, a label or type changed, an error or effect is new, bounds are narrower, or
    `workerSafe` was withdrawn.

    ## Why it matters
    Code that uses the package breaks when it upgrades. The C symbol needs no new version, but the package does, unless
    its wrappers hide the change.

    ## Example
    ```diff
    --- native.abi.json
    -          "name": "first",
    +          "name": "left",
    ```

    ## Fix
    None. Restore the entry, or release the change under a new package version.
    """,
)
NOT_COMPARED = Rule(
    "breaking/not-compared",
    Severity.INFO,
    """
    ## What it finds
    A part of the package was not compared with its earlier version.

    The earlier descriptor has faults, a source does not parse, or an export's types or errors are unknown. The rest is
    still compared.

    ## Why it matters
    A breaking change to that part would go unreported.

    ## Example
    ```diff
    --- native.abi.json
    -      "release": "aug_torch_tensor_release_v1",
    +      "release": "aug_torch_tensor_release_v1"
    ```

    ## Fix
    None. Install the dependencies, and compare two versions that `--check` accepts.
    """,
)


def breaks(old: Descriptor, new: Descriptor, *, old_is_file: bool) -> list[Diagnostic]:
    """The breaking changes from `old` to `new`. With `old_is_file`, each finding also points into `old`."""
    comparison = _Comparison(old, new, old_is_file)
    found = [item for entry in old.entries.resources if not entry.faulty for item in comparison.resource(entry)]
    found += (item for entry in old.entries.functions if entry.is_sound for item in comparison.function(entry))
    if not old.entries.is_sound:
        extent = "only its sound entries were" if old.document.has_value else "it was not"
        message = f"the earlier descriptor has faults, so {extent} compared"
        found.append(NOT_COMPARED.at(new.document.anchor(()), message))
    return sorted(dict.fromkeys(found), key=lambda item: (item.location, item.message))


def lost_descriptor(old: Descriptor, location: Location) -> list[Diagnostic]:
    count = len(_symbols(old.entries))
    message = f"the package no longer has a descriptor, which removes all its C symbols ({count})"
    return [BINARY.at(location, message)] if count else []


class _Comparison:
    def __init__(self, old: Descriptor, new: Descriptor, old_is_file: bool) -> None:
        self._old, self._new, self._old_is_file = old, new, old_is_file
        entries = new.entries
        self._functions = {entry.identity: entry for entry in entries.functions}
        self._by_symbol = {entry.symbol: entry for entry in reversed(entries.functions)}
        self._resources = {entry.identity: entry for entry in entries.resources}
        self._taken = _symbols(entries) | _symbols(old.entries)
        # A faulty entry may be the one that seems to be gone.
        self._absence_counts = entries.complete and not any("symbol" in entry.faulty for entry in entries.functions)
        earlier = {entry.identity for entry in old.entries.resources}
        added = {entry.release: entry.identity for entry in entries.resources if entry.identity not in earlier}
        self._renames: dict[str | None, str] = {
            entry.identity: added[entry.release]
            for entry in old.entries.resources
            if entry.identity not in self._resources and entry.release in added
        }

    def resource(self, old: ResourceEntry) -> Iterator[Diagnostic]:
        new = self._resources.get(self._renames.get(old.identity, old.identity))
        if new is None and self._absence_counts:
            is_kept = any(entry.release == old.release for entry in self._resources.values())
            message = f"the resource `{old.identity}` was removed" + (
                "" if is_kept else f", and `{old.release}` with it"
            )
            yield self._at(SOURCE if is_kept else BINARY, ("resources",), old.pointer, message)
        elif new is not None and new.identity != old.identity:
            message = f"the resource `{old.identity}` is now called `{new.identity}`"
            yield self._at(SOURCE, new.pointer, old.pointer, message)
        elif new is not None and not new.faulty and new.release != old.release:
            message = f"`{old.identity}` was freed by `{old.release}` and is now freed by `{new.release}`"
            yield self._at(BINARY, (*new.pointer, "release"), (*old.pointer, "release"), message)

    def function(self, old: FunctionEntry) -> Iterator[Diagnostic]:
        named = self._functions.get(old.identity)
        kept = named if named and named.symbol == old.symbol else self._by_symbol.get(old.symbol)
        if kept is None and self._absence_counts:
            yield self._removed(old, named)
        elif kept is not None and kept.is_sound:
            advice = f"keep `{old.symbol}` as it was, and add `{self._next_version(old.symbol)}` for the new form"
            for at, change in (*signature_changes(old, kept, self._renames), *lowering_changes(old, kept)):
                message = f"`{old.symbol}` keeps its name, but {change}"
                yield self._at(BINARY, (*kept.pointer, *at), (*old.pointer, *at), message, advice)
        if named is None and kept is not None and self._absence_counts:
            message = f"`{old.identity}` is gone, and its symbol is now called as `{kept.identity}`"
            yield self._at(SOURCE, kept.pointer, old.pointer, message)
        elif named is not None and named.is_sound:
            # Under the same symbol, these were reported as binary breaks.
            retyped = () if named is kept else signature_changes(old, named, self._renames)
            for at, change in (*retyped, *source_changes(old, named)):
                message = f"callers of `{old.identity}` may break: {change}"
                yield self._at(SOURCE, (*named.pointer, *at), (*old.pointer, *at), message)

    def _removed(self, old: FunctionEntry, named: FunctionEntry | None) -> Diagnostic:
        advice = f"programs that are already built still call `{old.symbol}`: keep an entry for it"
        if named is None:
            message = f"`{old.symbol}` was removed, with its entry `{old.identity}`"
            return self._at(BINARY, ("functions",), old.pointer, message, advice)
        message = f"`{old.symbol}` was removed: `{old.identity}` now calls `{named.symbol}`"
        return self._at(BINARY, (*named.pointer, "symbol"), (*old.pointer, "symbol"), message, advice)

    def _next_version(self, symbol: str) -> str:
        versioned = re.fullmatch(r"(.*)_v([0-9]{1,9})", symbol)
        stem, version = (versioned[1], int(versioned[2])) if versioned else (symbol, 1)
        while f"{stem}_v{version + 1}" in self._taken:
            version += 1
        return f"{stem}_v{version + 1}"

    def _at(self, rule: Rule, now: Pointer, was: Pointer, message: str, advice: str | None = None) -> Diagnostic:
        related = [Note(self._old.document.anchor(was), "as it was")] if self._old_is_file else []
        return rule.at(self._new.document.anchor(now), message, related=related, help=advice)


def _symbols(entries: Entries) -> set[str]:
    of_functions = (symbol for entry in entries.functions for symbol in (entry.symbol, entry.result.release))
    return set(filter(None, (*of_functions, *(entry.release for entry in entries.resources))))
