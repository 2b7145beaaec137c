"""Compares what two versions of a package export, which is what its users call."""

from collections.abc import Iterable, Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import code_listing
from aug_lsp.project.layout import EXPORT, MANIFEST
from aug_lsp.project.packages import source_tree
from aug_lsp.project.snapshot import is_file, read_or_empty
from aug_lsp.rules.breaking.compare import NOT_COMPARED
from aug_lsp.rules.breaking.declarations import Change, Comparison
from aug_lsp.rules.breaking.offer import Offer
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import Symbol, locate
from aug_lsp.semantics.types.definitions import defining_name
from aug_lsp.semantics.types.signatures import Key

EXPORTED = Rule(
    "breaking/export",
    Severity.ERROR,
    """
    ## What it finds
    Something that `export.aug` offered is gone, or has changed so that code which uses it may no longer compile.

    A name, label, field, method or supertype was removed; a parameter is new and required; a type changed; a parameter
    or result has other ownership; or an error is new, whether written or inferred. Since users also implement an
    interface, every change to its methods counts.

    ## Why it matters
    Users call the exports and not the descriptor's entries, so this breaks them even when the descriptor is unchanged.

    ## Example
    ```diff
    --- src/api.aug
    -sum(Tensor tensor, bool exact)
    +sum(Tensor tensor, bool exact = false)
    ```

    ## Fix
    None. Keep the old form, give a new parameter a default, or raise the version and pass `--semver`.
    """,
)
_MOST_NAMED = 5


def export_breaks(old: Offer, new: Offer, *, old_is_file: bool) -> Iterator[Diagnostic]:
    """The breaking changes from `old` to `new`. With `old_is_file`, each finding also points into `old`."""
    comparison, unknown = Comparison(old, new), []

    def findings(name: str, was: Symbol, changes: Iterable[Change]) -> Iterator[Diagnostic]:
        comparison.met_unknown = False
        for key, change in changes:
            related = [Note(_place(old, Key(was, key.member)), "as it was")] if old_is_file else []
            yield EXPORTED.at(_place(new, key), f"users of `{name}` may break: {change}", related=related)
        unknown.extend([name] if comparison.met_unknown else [])

    for name, before in old.exports.items():
        after = new.exports.get(name)
        if after is None and not new.broken:
            related = [Note(before.line, "as it was")] if old_is_file else []
            yield EXPORTED.at(_top(new), f"`{name}` is no longer exported", related=related)
        elif after is None or after.symbol is None or before.symbol is None:
            unknown.append(name)
        else:
            yield from findings(name, before.symbol, comparison.declaration(before.symbol, after.symbol))
    # Users cannot name a type that is not exported, but they can use the members of a value that has it.
    done = {export.symbol for export in old.exports.values()}
    while pending := [pair for pair in comparison.types_met.items() if pair[0] not in done]:
        for was, now in pending:
            done.add(was)
            yield from findings(was.name, was, comparison.shape(was, now))
    if old.broken:
        yield NOT_COMPARED.at(_top(new), f"the earlier {EXPORT} has faults, so only its sound lines were compared")
    if unknown:
        shown = code_listing(unknown) if len(unknown) <= _MOST_NAMED else f"`{unknown[0]}` and {len(unknown) - 1} more"
        message = f"{shown} could not be compared in full: a type or an error is unknown, or a file does not parse"
        yield NOT_COMPARED.at(_top(new), message)


def same_sources(old: Offer, new: Offer) -> bool:
    def texts(offer: Offer) -> dict[str, bytes]:
        paths = source_tree(offer.snapshot, offer.package).modules
        return {offer.package.module_name(path): read_or_empty(offer.snapshot, path).data for path in paths}

    return texts(old) == texts(new)


def _place(offer: Offer, key: Key) -> Location:
    """The member's name, or its type's name if that inherits it or has lost it."""
    name = defining_name(offer.snapshot, key)
    return Location(key.symbol.path, name.start, name.end) if name else locate(offer.snapshot, key.symbol)


def _top(offer: Offer) -> Location:
    listing = offer.package.source_root / EXPORT
    return Location(listing if is_file(offer.snapshot, listing) else offer.package.root / MANIFEST, 0, 0)
