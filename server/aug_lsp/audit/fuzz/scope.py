"""Decides which entries of a descriptor are called, and why the others are not."""

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.targets import Subject, is_exempt, subjects_by_symbol
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.bindings import bindings

EXEMPT = "it is exempt"


class Scope(Struct, frozen=True):
    entries: Entries
    """Everything that may be called: the targets, and the entries that make their handles."""
    targets: list[FunctionEntry]
    makers: dict[str, list[FunctionEntry]]
    """By resource. The first needs only resources whose own first makers need fewer steps still."""
    users: dict[str, list[FunctionEntry]]
    """By resource, the targets that take it."""
    left_out: dict[str, str]
    """By identity, why an entry that was asked for is not called."""

    @property
    def functions(self) -> dict[str, FunctionEntry]:
        return {entry.identity: entry for entry in self.entries.functions}

    def changes(self) -> list[tuple[FunctionEntry, FunctionEntry]]:
        """Each entry that takes a resource, with each that borrows the same resource."""
        return [
            (use, change)
            for resource, users in self.users.items()
            for change in users
            if any(param.resource == resource and param.ownership is Ownership.BORROW for param in change.params)
            for use in users
        ]

    def descendants(self) -> list[tuple[FunctionEntry, FunctionEntry]]:
        """Each entry that makes a handle from another, with each that takes what it made."""
        makers = (entry for entry in self.entries.functions if entry.result.resource and _needed(entry))
        return [(maker, use) for maker in makers for use in self.users[maker.result.resource or ""]]


def exempt_symbols(snapshot: Snapshot, project: Package) -> frozenset[str]:
    """The C functions that must not run. Two entries may share a symbol, and then exempting one spares both."""
    own = (Subject(project, entry) for entry in entries(snapshot, project.root).functions)
    subjects = (*subjects_by_symbol(snapshot, project).values(), *own)
    return frozenset(subject.entry.symbol for subject in subjects if is_exempt(snapshot, project, subject))


def obstacles(snapshot: Snapshot, project: Package) -> dict[str, str]:
    """By identity, the entries that must not be called, each with the reason."""
    exempt, found = exempt_symbols(snapshot, project), {}
    for entry in entries(snapshot, project.root).functions:
        if entry.symbol in exempt:
            found[entry.identity] = EXEMPT
        elif reason := _fault(snapshot, project.module_path(entry.module), entry):
            found[entry.identity] = reason
    return found


def scope_of(described: Entries, chosen: Collection[str], barred: Mapping[str, str]) -> Scope:
    """`chosen` has the identities that were asked for, and is empty for all. `barred` is as `obstacles` gives it."""
    waiting = [entry for entry in described.functions if entry.identity not in barred]
    makers: dict[str, list[FunctionEntry]] = {}
    callable_entries: list[FunctionEntry] = []
    while ready := [entry for entry in waiting if all(resource in makers for resource in _needed(entry))]:
        waiting = [entry for entry in waiting if entry not in ready]
        callable_entries += ready
        for entry in ready:
            if entry.result.resource is not None:
                makers.setdefault(entry.result.resource, []).append(entry)
    reasons = dict(barred)
    for entry in waiting:
        lacking = next(resource for resource in _needed(entry) if resource not in makers)
        reasons[entry.identity] = f"no entry that can be called makes a `{lacking.rpartition('.')[2]}`"
    targets = [entry for entry in callable_entries if not chosen or entry.identity in chosen]
    called = list(targets)
    for entry in called:
        called += dict.fromkeys(maker for name in _needed(entry) for maker in makers[name] if maker not in called)
    return Scope(
        Entries(described.resources, tuple(sorted(called, key=lambda entry: entry.index))),
        targets,
        makers,
        {resource: [entry for entry in targets if resource in _needed(entry)] for resource in makers},
        {identity: reason for identity, reason in reasons.items() if not chosen or identity in chosen},
    )


def _needed(entry: FunctionEntry) -> list[str]:
    return [param.resource for param in entry.params if param.resource is not None]


def _fault(snapshot: Snapshot, module: Path, entry: FunctionEntry) -> str | None:
    if not entry.is_sound:
        return "its entry has an error"
    for param in entry.params:
        if param.kind in (Kind.I32, Kind.I64) and not values.edges(param):
            return f"the bounds of `{param.name}` admit no value"
    return refusal(snapshot, module, entry.name) if entry.name in bindings(snapshot, module) else None
