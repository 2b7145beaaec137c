"""Reasons why growth under repetition may be no leak, since a repetition does not do all that its case did."""

from collections import Counter
from collections.abc import Mapping

from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.journal import Journal
from aug_lsp.audit.targets import Called, Subject
from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.program import Constant, Program


def doubt_about(leak: Leak, journal: Journal, repeated: Program, called: Mapping[int, Called]) -> str | None:
    """Why this may be no leak, in words that call the entry "it". None if it is one."""
    subject = called[leak.call.site].subject
    entry, kept = subject.entry, "files open" if leak.kind == "files" else "memory"
    if leak.call.error:
        return None
    if leak.answers_vary and _is_handed_back(leak, journal):
        return f"it keeps {kept} under a key that is new each time, and a repetition hands back the old one"
    if subject.changes_a_handle or entry.result.kind is Kind.RESOURCE or entry.result.release is not None:
        return None
    if leak.kind == "growth":
        has_effects = entry.result.kind is Kind.VOID or bool(entry.uses) or leak.answers_vary
    else:
        # It may be a set-up that is meant to run once, or its result may be a disguised pointer or a file's number.
        has_effects = (entry.result.kind is Kind.VOID and not entry.params) or leak.answers_vary
    if has_effects and not any(param.kind is Kind.RESOURCE for param in entry.params):
        return f"it keeps more {kept} with each call, which may be its purpose"
    if other := _repeated_less_than(subject, journal, repeated, called):
        return f"it keeps {kept}, which the calls of `{other.entry.identity}` that were not repeated may free"
    return None


def _is_handed_back(leak: Leak, journal: Journal) -> bool:
    """Whether the case passed the call's result to a later call."""
    steps, key = journal.program.steps, journal.run.values.get(leak.call.out)
    later = (step.value for step in steps[steps.index(leak.call) :] if isinstance(step, Constant))
    return key is not None and any(value == key or (isinstance(value, list) and key in value) for value in later)


def _repeated_less_than(
    subject: Subject, journal: Journal, repeated: Program, called: Mapping[int, Called]
) -> Subject | None:
    """An entry of which a smaller share of calls was repeated, because it is exempt or its loop was cut short."""
    made: Counter[Subject] = Counter()
    for site, count in journal.tally.counts.items() if journal.tally else ():
        made[called[site].subject] += count
    kept = Counter(called[call.site].subject for call in repeated.calls)
    return next((other for other in made if kept[other] * made[subject] < kept[subject] * made[other]), None)
