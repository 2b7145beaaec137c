"""Names for a program's values, in the timeline and in C."""

from collections.abc import Callable, Iterable

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import Call, Constant, Item, Local, Pack, Step
from aug_lsp.replay.verify import Types


def names_of(steps: Iterable[Step], types: Types, is_free: Callable[[str], bool] = bool) -> dict[int, str]:
    """Name each value as the code did, where `is_free` allows. The others are numbered: `tensor1`, `v2`."""
    defining = [step for step in steps if step.out]
    names: dict[int, str] = {}
    taken: set[str] = set()
    counts: dict[str, int] = {}

    def name(value: int, stem: str, *, is_numbered: bool) -> None:
        if not is_free(f"{stem}1"):
            stem, is_numbered = "v", True
        chosen = "" if is_numbered else stem
        while not chosen or chosen in taken or not is_free(chosen):
            counts[stem] = counts.get(stem, int(not is_numbered)) + 1
            chosen = f"{stem}{counts[stem]}"
        taken.add(chosen)
        names[value] = chosen

    for step in sorted(defining, key=lambda step: not isinstance(step, Local)):
        if isinstance(step, Local | Call) and step.name:
            name(step.out, step.name, is_numbered=False)
    # Values that are usually printed inline are numbered last, so that the visible numbers have no gaps.
    for step in sorted(defining, key=lambda step: isinstance(step, Constant | Pack | Item)):
        if step.out not in names:
            found = types[step.out]
            name(step.out, str(found).lower() if found.kind is Kind.RESOURCE else "v", is_numbered=True)
    return names
