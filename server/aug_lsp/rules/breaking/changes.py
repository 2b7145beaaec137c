"""How one function's entry changed, in words. Each change comes with the key that it is about."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from aug_lsp.base.wording import counted
from aug_lsp.contract.entries import FunctionEntry, Pointer, View
from aug_lsp.contract.json.faults import shown
from aug_lsp.contract.kinds import Kind

Change: TypeAlias = tuple[Pointer, str]
Renames: TypeAlias = Mapping[str | None, str]
"""The present identity of each resource that was renamed."""


def signature_changes(old: FunctionEntry, new: FunctionEntry, renames: Renames) -> Iterator[Change]:
    """Changes to the parameters and the result, which affect both C and August."""
    before, after = [param.name for param in old.params], [param.name for param in new.params]
    if len(before) != len(after):
        yield ("params",), f"it took {counted(len(before), 'parameter')} and now takes {len(after)}"
    elif before != after and sorted(before) == sorted(after):
        yield ("params",), f"its parameters were `({', '.join(before)})` and are now `({', '.join(after)})`"
    else:
        for index, (was, now) in enumerate(zip(old.params, new.params, strict=True)):
            yield from _view_changes(was, now, ("params", index), f"`{now.name}`", renames)
    yield from _view_changes(old.result, new.result, ("result",), "its result", renames)


def lowering_changes(old: FunctionEntry, new: FunctionEntry) -> Iterator[Change]:
    """Changes to the status or the result's release, which affect only C."""
    if old.status != new.status:
        yield ("status",), f"its status was `{old.status}` and is now `{new.status}`"
    was, now = old.result, new.result
    if was.release and now.release and was.release != now.release:
        yield ("result", "release"), f"its result was freed by `{was.release}` and is now freed by `{now.release}`"
    elif was.release and now.release and was.release_length != now.release_length:
        verb = "now takes" if now.release_length else "no longer takes"
        yield ("result", "releaseLength"), f"its release `{now.release}` {verb} a length"


def source_changes(old: FunctionEntry, new: FunctionEntry) -> Iterator[Change]:
    """Changes that leave C alone but can stop August callers from compiling or running."""
    before, after = {param.name: param for param in old.params}, [param.name for param in new.params]
    for index, now in enumerate(new.params):
        was = before.get(now.name)
        if len(old.params) == len(after) and sorted(before) != sorted(after):
            was = old.params[index]
            if was.name != now.name:
                yield ("params", index, "name"), f"the label `{was.name}` is now `{now.name}`"
        if was is not None and was.kind is now.kind:
            yield from _narrowed(was, now, ("params", index))
    if new.error is not None and new.error != old.error:
        raised = f"raised `{old.error}`" if old.error else "could not fail"
        yield ("error",), f"it {raised} and now raises `{new.error}`"
    for key, earlier, present in (("uses", old.uses, new.uses), ("changes", old.changes, new.changes)):
        yield from (
            ((key, at), f"it now {key} {shown(item)}") for at, item in enumerate(present) if item not in earlier
        )
    if old.worker_safe and not new.worker_safe:
        yield ("workerSafe",), "it is no longer `workerSafe`"


def _view_changes(was: View, now: View, at: Pointer, subject: str, renames: Renames) -> Iterator[Change]:
    if was.kind is not now.kind:
        yield (*at, "kind"), f"{subject} was `{was.resource or was.kind}` and is now `{now.resource or now.kind}`"
    elif renames.get(was.resource, was.resource) != now.resource:
        yield (*at, "resource"), f"{subject} was `{was.resource}` and is now `{now.resource}`"
    elif was.ownership is not now.ownership:
        yield (*at, "ownership"), f"the ownership of {subject} was `{was.ownership}` and is now `{now.ownership}`"


def _narrowed(was: View, now: View, at: Pointer) -> Iterator[Change]:
    limit = 2**31 if now.kind is Kind.I32 else 2**63
    bounds = (("minimum", 1, -limit, was.minimum, now.minimum), ("maximum", -1, limit - 1, was.maximum, now.maximum))
    for key, inwards, widest, earlier, present in bounds:
        # A bound that the type cannot reach excludes nothing.
        reached = max(inwards * widest, inwards * (widest if earlier is None else earlier))
        if present is not None and inwards * present > reached:
            had = f"had no {key}" if earlier is None else f"had the {key} {earlier}"
            yield (*at, key), f"`{now.name}` {had} and now has {present}"
