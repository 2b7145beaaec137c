"""Turns what the instruments observed into diagnostics, one for each cause."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec import Struct, structs

from aug_lsp.audit.instruments.guards import Access, Touch
from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.instruments.races import THREADS, Race
from aug_lsp.audit.journal import Fault, Journal, Loan, Site
from aug_lsp.audit.targets import Called, Subject
from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.wording import counted
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind, Ownership
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.promise import calls as rules
from aug_lsp.rules.rule import Rule

_PARTS = {
    "whole": "`{}`",
    "item": "an item of `{}`",
    "pointers": "the array of pointers to `{}`",
    "lengths": "the array of lengths of `{}`",
}
_NULL_THE_OUTPUT = "August releases an output that a failure leaves set; set it to null, or do not free it"
_FAULTS: dict[str, tuple[Rule, Pointer, str, str | None]] = {
    "record": (rules.ERROR_RECORD, ("status",), "the entry reports failure through an error record", None),
    "bounds": (rules.RESULT_BOUNDS, ("result",), "the bounds are promised here", None),
    "freed": (rules.FREED_OUTPUT, ("result",), "the output is described here", _NULL_THE_OUTPUT),
}
_RELEASED = {Kind.RESOURCE, *BUFFER_KINDS}
_ANSWER_WIDTH = 60


class Breach(Struct, frozen=True):
    cause: Hashable
    """Equal for the findings of one mistake in the library."""
    subject: Subject
    finding: Diagnostic
    likely_cause: Hashable = None
    """Used instead of `cause` if another breach has this as its cause."""

    @property
    def damages_memory(self) -> bool:
        return self.finding.code in {rule.code for rule in rules.DAMAGING}


def one_for_each_cause(breaches: Sequence[Breach]) -> list[Diagnostic]:
    """Keep the first finding of each cause. Other functions with that cause become its notes."""
    causes = {breach.cause for breach in breaches}
    groups: dict[Hashable, dict[str, Diagnostic]] = {}
    for breach in sorted(breaches, key=lambda breach: breach.likely_cause in causes):
        group = groups.setdefault(breach.likely_cause if breach.likely_cause in causes else breach.cause, {})
        group.setdefault(breach.subject.entry.symbol, breach.finding)
    findings = []
    for group in groups.values():
        (_, first), *others = group.items()
        notes = (Note(finding.location, f"`{symbol}` loses memory too") for symbol, finding in others)
        findings.append(structs.replace(first, related=(*first.related, *notes)))
    return sorted(findings, key=lambda finding: finding.location)


class Wording:
    def __init__(self, snapshot: Snapshot, called: Mapping[int, Called]) -> None:
        self._snapshot = snapshot
        self._called = called

    def of_touches(self, journal: Journal, touches: list[Touch]) -> Iterator[tuple[Touch, Breach]]:
        # A write to a guard page is first noted as a read.
        written = {touch.address for touch in touches if touch.access is Access.WRITTEN_OUTSIDE}
        # Touches during a known function come first, since their wording can name it.
        for touch in sorted(touches, key=lambda touch: not touch.running):
            loan = journal.loan_around(touch.address)
            is_echo = touch.access is Access.READ_OUTSIDE and touch.address in written
            if loan is not None and loan.site in self._called and not is_echo:
                yield touch, self._of_touch(touch, loan, journal.sites.get(touch.running))

    def of_fault(self, fault: Fault) -> Breach:
        rule, pointer, meaning, advice = _FAULTS[fault.kind]
        return self._breach(rule, fault.site, fault.text, pointer, meaning, advice)

    def of_fatal_release(self, release: Site, failure: int) -> Breach:
        text = f"failed and left its output set, and `{release.symbol}` crashed on it"
        return self.of_fault(Fault(failure, "freed", text))

    def of_leak(self, leak: Leak) -> Breach:
        site, subject = leak.call.site, self._called[leak.call.site].subject
        entry, lost = subject.entry, f"about {counted(leak.size, 'byte')}"
        advice = (
            f"memory was still growing after {counted(leak.repetitions, 'repetition')}; "
            f"if the library keeps it on purpose, list `{entry.identity}` under `audit-exempt`"
        )

        release, pointer = self._release_for(subject)

        def breach(text: str, cause: Hashable, *notes: Note) -> Breach:
            found = self._breach(rules.LEAK, site, text, (), "its entry", advice, *notes)
            # An error path often cleans up its output by calling the release function.
            likely = (rules.LEAK.code, release) if leak.call.error and entry.result.kind in _RELEASED else None
            return Breach((rules.LEAK.code, cause), subject, found.finding, likely)

        if leak.call.error:
            return breach(f"loses {lost} each time it fails", (entry.symbol, "failure"))
        if consumed := next((param for param in entry.params if param.ownership is Ownership.CONSUME), None):
            return breach(f"takes over `{consumed.name}`, and {lost} of each call are never freed", entry.symbol)
        if release is not None:
            note = subject.note(self._snapshot, pointer, "the release function")
            return breach(f"allocates {lost} that neither it nor `{release}` frees", release, note)
        return breach(f"loses {lost} on each call", entry.symbol)

    def of_race(self, race: Race) -> Breach:
        alone, overlapping = (f"`{shorten(text, _ANSWER_WIDTH)}`" for text in (race.alone, race.overlapping))
        if race.witness == race.target:
            text = f"gives {alone} when it runs alone, and gave {overlapping} on {THREADS} threads at once"
            return self._unsafe(race.target.site, text)
        witness = self._called[race.witness.site]
        text = (
            f"ran on {THREADS} threads at once, after which `{witness.subject.entry.symbol}` gave {overlapping} "
            f"instead of {alone}"
        )
        return self._unsafe(race.target.site, text, Note(witness.place, "this call's result changed"))

    def of_crash_on_threads(self, site: int, death: str) -> Breach:
        return self._unsafe(site, f"works when it runs alone, but on {THREADS} threads at once {death}")

    def _release_for(self, subject: Subject) -> tuple[str | None, Pointer]:
        """The function that should free what a call leaves allocated: its result's, else a changed resource's."""
        entry = subject.entry
        if entry.result.release is not None:
            return entry.result.release, (*entry.pointer, "result", "release")
        changed = [entry.result, *(param for param in entry.params if param.ownership is Ownership.BORROW)]
        resource = next(filter(None, (subject.resource(self._snapshot, view) for view in changed)), None)
        return (resource.release, (*resource.pointer, "release")) if resource else (None, ())

    def _unsafe(self, site: int, text: str, *notes: Note) -> Breach:
        advice = "each thread had handles of its own; guard the state that calls share, or remove `workerSafe`"
        meaning = "the entry says `workerSafe`"
        return self._breach(rules.WORKER_SAFE, site, text, ("workerSafe",), meaning, advice, *notes)

    def _of_touch(self, touch: Touch, loan: Loan, toucher: Site | None) -> Breach:
        subject = self._called[loan.site].subject
        what = _PARTS[loan.part].format(subject.entry.params[loan.param].name)
        pointer, offset, size = ("params", loan.param), touch.address - loan.address, counted(loan.size, "byte")
        if touch.access is Access.KEPT:
            user = f"`{toucher.symbol}`" if toucher else "the library"
            text = f"kept a pointer to {what}, which {user} used after the call had returned"
            notes = [Note(toucher.place, f"{user} used it here")] if toucher else []
            advice = "August may free or move an input once the call returns; keep a copy instead"
            meaning = "lent for one call, since `retainsInputs` is false"
            found = self._breach(rules.KEPT_INPUT, loan.site, text, pointer, meaning, advice, *notes)
        elif touch.access is Access.WRITTEN and offset >= 0:
            text, advice = f"wrote to {what}, at byte {offset:,}", "the memory is the caller's own value; change a copy"
            found = self._breach(rules.WRITTEN_INPUT, loan.site, text, pointer, "lent read-only", advice)
        else:
            verb = "read" if touch.access is Access.READ_OUTSIDE else "wrote"
            text = f"{verb} {'before the start' if offset < 0 else 'past the end'} of {what}, which has {size}"
            advice = "an input is exactly as long as its length says, and text has no terminating NUL"
            found = self._breach(rules.OVERRUN, loan.site, text, pointer, "lent with its length", advice)
        return Breach((found.cause, loan.param), subject, found.finding)

    def _breach(
        self, rule: Rule, site: int, text: str, pointer: Pointer, meaning: str, advice: str | None, *notes: Note
    ) -> Breach:
        """Make a finding. `text` follows the function's symbol, and `pointer` leads from its entry to the promise."""
        subject, place = self._called[site].subject, self._called[site].place
        related = [*notes, subject.note(self._snapshot, (*subject.entry.pointer, *pointer), meaning)]
        finding = rule.at(place, f"`{subject.entry.symbol}` {text}", related=related, help=advice)
        return Breach((rule.code, subject.entry.symbol), subject, finding)
