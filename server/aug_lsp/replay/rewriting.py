"""Helpers for making one program from another: adding steps, dropping them, and repairing releases."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from msgspec import structs

from aug_lsp.base.wording import closest, code_listing, counted, did_you_mean
from aug_lsp.contract.entries import Entries
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.replay.program import (
    Arithmetic,
    Call,
    Constant,
    Item,
    Local,
    Pack,
    Program,
    Refusal,
    Release,
    Step,
    Unrecorded,
    passed_as,
)


class Builder:
    """Adds steps, under numbers that a program does not use yet."""

    def __init__(self, program: Program) -> None:
        self.steps: list[Step] = []
        self._last = max((step.out for step in program.steps), default=0)

    def define(self, step: Step) -> int:
        self._last += 1
        self.steps.append(structs.replace(step, out=self._last))
        return self._last

    def constant(self, kind: Kind, value: Any) -> int:
        return self.define(Constant(kind, value))


def rebuilt(program: Program, steps: Iterable[Step], early: Collection[int] = ()) -> Program:
    """The program with these steps, each handle ended once, and nothing that is not needed.

    A handle that lacks an end gets a release: after its last use if it is in `early`, else after all the steps.
    """
    settled = _with_releases(program, list(steps), early)
    kept = needed_steps(settled, lambda step: not isinstance(step, Constant | Arithmetic | Pack | Item))
    return Program(_entries_used(program.entries, kept), tuple(kept), program.varied)


def needed_steps(steps: Sequence[Step], is_wanted: Callable[[Step], bool]) -> list[Step]:
    """The wanted steps, and those that define the values which they use, directly or not."""
    used: set[int] = set()
    kept = []
    for step in reversed(steps):
        if step.out in used or is_wanted(step):
            used.update(step.args)
            kept.append(step)
    return kept[::-1]


def pruned(program: Program, steps: Iterable[Step]) -> Program:
    """Like `rebuilt`, and also without the steps that need a value which none of them defines."""
    kept, defined = [], set[int]()
    for step in steps:
        if defined.issuperset(step.args):
            kept.append(step)
            defined.add(step.out)
    return rebuilt(program, kept)


def keeping_calls(program: Program, is_wanted: Callable[[Call], bool]) -> Program:
    return pruned(program, (step for step in program.steps if not isinstance(step, Call) or is_wanted(step)))


def linked_to(program: Program, target: Call) -> Program:
    """The target, and every call that shares a value with it, directly or through other steps."""
    groups = [{*step.args, step.out} - {0} for step in program.steps]
    linked = groups[program.position_of(target)]
    while more := {value for group in groups if linked & group for value in group} - linked:
        linked = linked | more
    return keeping_calls(program, lambda call: call is target or not linked.isdisjoint((*call.args, call.out)))


def local_named(program: Program, name: str, holding: str = "a number, text, bytes or a list of floats") -> Local:
    names = program.local_names
    if name not in names:
        known = list(dict.fromkeys(names))
        advice = did_you_mean(closest(name, known)) or (f"; there is {code_listing(known)}" if known else "")
        raise Refusal(f"`{name}` is not a local of the code that holds {holding}{advice}")
    if names.count(name) > 1:
        raise Refusal(
            f"`{name}` is declared {counted(names.count(name), 'time')} as the code runs, and must be one value"
        )
    return next(step for step in program.steps if isinstance(step, Local) and step.name == name)


def fixed_values(program: Program) -> set[int]:
    """The values that no library or local can change. A replay proves nothing about them."""
    return {step.out for step in program.steps if isinstance(step, Constant | Unrecorded)}


def merged_entries(all_entries: Iterable[Entries]) -> Entries:
    listed = list(all_entries)
    resources = {entry.identity: entry for entries in listed for entry in entries.resources}
    functions = {entry.identity: entry for entries in listed for entry in entries.functions}
    return Entries(tuple(resources.values()), tuple(functions.values()))


def _with_releases(program: Program, steps: list[Step], early: Collection[int]) -> list[Step]:
    functions = program.functions
    last_use = {
        value: position
        for position, step in enumerate(steps)
        if not isinstance(step, Release)
        for value in (*step.args, step.out)
    }
    owned: dict[int, None] = {}
    settled: list[Step] = []
    for position, step in enumerate(steps):
        if isinstance(step, Release):
            if step.args[0] not in owned or last_use[step.args[0]] > position:
                continue
            del owned[step.args[0]]
        settled.append(step)
        if isinstance(step, Call):
            entry = functions[step.function]
            for handle in passed_as(Ownership.CONSUME, step, entry):
                owned.pop(handle, None)
            if step.out and entry.result.kind is Kind.RESOURCE:
                owned[step.out] = None
            for handle in (*step.args, step.out):
                if handle in early and handle in owned and last_use[handle] == position:
                    del owned[handle]
                    settled.append(Release(args=(handle,)))
    return [*settled, *(Release(args=(handle,)) for handle in owned)]


def _entries_used(entries: Entries, steps: Sequence[Step]) -> Entries:
    called = {step.function for step in steps if isinstance(step, Call)}
    functions = tuple(entry for entry in entries.functions if entry.identity in called)
    named = {view.resource for entry in functions for view in (*entry.params, entry.result)}
    return Entries(tuple(entry for entry in entries.resources if entry.identity in named), functions)
