"""Turns what the instruments observed into diagnostics, one for each cause."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec import Struct, structs

from aug_lsp.audit.instruments.guards import Access, Touch
from aug_lsp.audit.instruments.races import Race
from aug_lsp.audit.instruments.threads import SharedResult, ThreadBound
from aug_lsp.audit.journal import Fault, Journal, Loan, Site
from aug_lsp.audit.repeating import Repetition
from aug_lsp.audit.targets import Called, Subject
from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.wording import counted
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.kinds import Ownership
from aug_lsp.evaluation.frames import with_frames
from aug_lsp.ffi.crashes import CodeMap
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.promise import calls as rules
from aug_lsp.rules.promise import heap, protocol
from aug_lsp.rules.rule import Rule

_PARTS = {
    "whole": "`{}`",
    "item": "an item of `{}`",
    "pointers": "the array of pointers to `{}`",
    "lengths": "the array of lengths of `{}`",
}
_NULL_THE_OUTPUT = "August releases an output that a failure leaves set; set it to null, or do not free it"
_BY_STATUS = "the status alone tells August whether the call failed"
_WRITE_THROUGH = "no call wrote it, so August read zero or nothing; write through the pointer, as in `*out = value`"
_PUT_BACK = "the setting is the whole program's; put it back before returning"
_FAULTS: dict[str, tuple[Rule, Pointer, str, str | None]] = {
    "record": (rules.ERROR_RECORD, ("status",), "the entry reports failure through an error record", None),
    "bounds": (rules.RESULT_BOUNDS, ("result",), "the bounds are promised here", None),
    "freed": (rules.FREED_OUTPUT, ("result",), "the output is described here", _NULL_THE_OUTPUT),
    "ignored": (protocol.IGNORED_ERROR, ("status",), _BY_STATUS, "return a status other than 0, or clear the record"),
    "empty": (
        protocol.EMPTY_ERROR,
        ("status",),
        _BY_STATUS,
        "set `message` and `message_length`, so that users learn why",
    ),
    "untouched": (protocol.UNTOUCHED_OUTPUT, ("result",), "the output is described here", _WRITE_THROUGH),
    "host": (protocol.HOST_STATE, (), "its entry", _PUT_BACK),
    "loading": (protocol.HOST_STATE, (), "its entry", f"{_PUT_BACK}; linking with -ffast-math is a common cause"),
}
_DAMAGING = {rule.code for rule in (*rules.DAMAGING, *heap.DAMAGING)}
_SAYS_SAFE = "the entry says `workerSafe`"
_ANSWER_WIDTH = 60


class _Stack(Struct, frozen=True):
    code_map: CodeMap
    addresses: Sequence[int]
    event: str


class Breach(Struct, frozen=True):
    cause: Hashable
    """Equal for the findings of one mistake in the library."""
    subject: Subject
    finding: Diagnostic
    likely_cause: Hashable = None
    """Used instead of `cause` if another breach has this as its cause."""
    stacks: tuple[_Stack, ...] = ()
    """They become frames only if the finding is shown, since that takes reading debug information."""

    @property
    def damages_memory(self) -> bool:
        return self.finding.code in _DAMAGING

    def with_stack(self, code_map: CodeMap, addresses: Sequence[int], event: str) -> "Breach":
        """`event` is what happened there, as in "it was freed"."""
        return structs.replace(self, stacks=(*self.stacks, _Stack(code_map, addresses, event))) if addresses else self


def one_for_each_cause(snapshot: Snapshot, breaches: Sequence[Breach]) -> list[Diagnostic]:
    """Keep the first finding of each cause. Other functions with that cause become its notes."""
    causes = {breach.cause for breach in breaches}
    groups: dict[Hashable, dict[str, Breach]] = {}
    for breach in sorted(breaches, key=lambda breach: breach.likely_cause in causes):
        group = groups.setdefault(breach.likely_cause if breach.likely_cause in causes else breach.cause, {})
        group.setdefault(breach.subject.entry.symbol, breach)
    findings = []
    for group in groups.values():
        (_, first), *others = group.items()
        finding = first.finding
        for stack in first.stacks:
            finding = with_frames(finding, snapshot, stack.code_map, stack.addresses, stack.event)
        likewise = "loses memory too" if finding.code == rules.LEAK.code else "meets the same fault"
        notes = [Note(other.finding.location, f"`{symbol}` {likewise}") for symbol, other in others]
        findings.append(structs.replace(finding, related=(*finding.related, *notes)))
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
                breach = self._of_touch(touch, loan, journal.sites.get(touch.running))
                yield touch, breach.with_stack(journal.code_map, touch.stack, "the input was touched")

    def knows(self, site: Site) -> bool:
        return (site.made_by or site.number) in self._called

    def of_fault(self, fault: Fault, site: Site) -> Breach:
        rule, pointer, meaning, advice = _FAULTS[fault.kind]
        if fault.kind == "loading":
            found = self._breach(
                rule, fault.site, f"is in a library whose loading left {fault.text}", (), meaning, advice
            )
            return Breach((rule.code, found.subject.package, fault.text), found.subject, found.finding)
        found = (
            self._at_site(rule, site, fault.text, advice)
            if site.made_by
            else self._breach(rule, fault.site, fault.text, pointer, meaning, advice)
        )
        return structs.replace(found, cause=(found.cause, fault.text)) if fault.kind == "host" else found

    def of_fatal_release(self, release: Site, outcome: str) -> Breach:
        rule, pointer, meaning, advice = _FAULTS["freed"]
        text = f"failed and left its output set, and `{release.symbol}` {outcome}"
        return self._breach(rule, release.made_by, text, pointer, meaning, advice)

    def of_threads(self, verdict: Race | ThreadBound | SharedResult) -> Breach:
        site = verdict.target.site
        if isinstance(verdict, Race):
            return self._of_race(verdict)
        if isinstance(verdict, SharedResult):
            text = "returned a buffer that a second call rewrote before the first result was released"
            advice = "two workers can hold a result each; allocate one for each call, or remove `workerSafe`"
            return self._breach(heap.SHARED_RESULT, site, text, ("workerSafe",), _SAYS_SAFE, advice)
        at_home, elsewhere = map(_quoted, (verdict.at_home, verdict.elsewhere))
        return self._bound(site, f"gives {at_home} on the thread that loaded it, and {elsewhere} on any other")

    def _of_race(self, race: Race) -> Breach:
        alone, overlapping = map(_quoted, (race.alone, race.overlapping))
        if race.witness == race.target:
            text = f"gives {alone} when it runs alone, and gave {overlapping} on several threads at once"
            return self._unsafe(race.target.site, text)
        witness = self._called[race.witness.site]
        text = (
            f"ran on several threads at once, after which `{witness.subject.entry.symbol}` gave {overlapping} "
            f"instead of {alone}"
        )
        return self._unsafe(race.target.site, text, Note(witness.place, "this call's result changed"))

    def of_crash_on_threads(self, site: int, crash: Repetition, *, overlaps: bool) -> Breach:
        if overlaps:
            found = self._unsafe(site, f"works when it runs alone, but on several threads at once {crash.stop}")
        else:
            found = self._bound(site, f"works on the thread that loaded it, but on another {crash.stop}")
        return found.with_stack(crash.code_map, crash.crash_stack, "it crashed")

    def _at_site(self, rule: Rule, site: Site, text: str, advice: str | None, *notes: Note) -> Breach:
        """Make a finding about an entry or a release function. `text` follows its symbol."""
        if not site.made_by:
            return self._breach(rule, site.number, text, (), "its entry", advice, *notes)
        subject = self._called[site.made_by].subject
        related = [*notes, self._note_on_release(subject)]
        finding = rule.at(site.place, f"`{site.symbol}` {text}", related=related, help=advice)
        return Breach((rule.code, site.symbol), subject, finding)

    def _note_on_release(self, subject: Subject) -> Note:
        return subject.note(self._snapshot, self._release_for(subject)[1], "the release function")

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
        return self._breach(rules.WORKER_SAFE, site, text, ("workerSafe",), _SAYS_SAFE, advice, *notes)

    def _bound(self, site: int, text: str) -> Breach:
        advice = "a worker is another thread; make the function work there, or remove `workerSafe`"
        return self._breach(rules.WORKER_SAFE, site, text, ("workerSafe",), _SAYS_SAFE, advice)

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


def _quoted(answer: str) -> str:
    return f"`{shorten(answer, _ANSWER_WIDTH)}`"
