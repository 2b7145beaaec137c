"""Why memory that grows under repetition may still be no leak. A repetition is only a likeness of its case."""

from collections import Counter
from collections.abc import Mapping

from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.instruments.steps import Steps, calls_in
from aug_lsp.audit.journal import Journal
from aug_lsp.audit.targets import Called, Subject
from aug_lsp.contract.kinds import Kind, Ownership


def doubt_about(leak: Leak, journal: Journal, repeated: Steps, called: Mapping[int, Called]) -> str | None:
    """A reason that speaks of the entry as "it", or None for a leak."""
    subject = called[leak.step.site].subject
    entry = subject.entry
    if leak.step.failed:
        return None
    if leak.answers_vary and _is_handed_back(leak, journal.steps):
        return "it keeps memory under a key that is new each time, and a repetition hands back the old one"
    changes_a_handle = any(param.ownership in (Ownership.BORROW, Ownership.CONSUME) for param in entry.params)
    if changes_a_handle or entry.result.kind is Kind.RESOURCE or entry.result.release is not None:
        return None
    has_effects = entry.result.kind is Kind.VOID or entry.uses or leak.answers_vary
    if has_effects and not leak.step.handle_positions:
        return "it keeps more memory with each call, which may be its purpose"
    if other := _repeated_less_than(subject, journal, repeated, called):
        return f"it keeps memory, which the calls of `{other.entry.identity}` that were not repeated may free"
    return None


def _is_handed_back(leak: Leak, steps: Steps) -> bool:
    calls, key = calls_in(steps), leak.step.key
    return key is not None and any(
        value == key or (isinstance(value, list) and key in value)
        for step in calls[calls.index(leak.step) + 1 :]
        for position, value in enumerate(step.arguments)
        if position not in step.handle_positions
    )


def _repeated_less_than(
    subject: Subject, journal: Journal, repeated: Steps, called: Mapping[int, Called]
) -> Subject | None:
    """An entry that lost a larger share of its calls, to an exemption or to the shortening of a loop."""
    made: Counter[Subject] = Counter()
    for site, count in journal.call_counts.items():
        made[called[site].subject] += count
    kept = Counter(called[step.site].subject for step in calls_in(repeated))
    return next((other for other in made if kept[other] * made[subject] < kept[subject] * made[other]), None)
