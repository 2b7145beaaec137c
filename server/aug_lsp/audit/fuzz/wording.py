"""Words the fuzzer's findings, and puts each on its entry in the descriptor."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from aug_lsp.audit.findings import Breach, one_for_each_cause
from aug_lsp.audit.fuzz.deaths import Death
from aug_lsp.audit.fuzz.outcomes import CRASH
from aug_lsp.audit.fuzz.search import Trial
from aug_lsp.audit.targets import Subject
from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.evaluation.frames import with_help
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.observations import symbol_of
from aug_lsp.replay.program import Program
from aug_lsp.rules.promise import generated as rules

# What the evaluation says of any death outside the interpreter's own calls.
_NO_CALL_WAS_RUNNING = "no native call was running"
_NULL_POINTER = "the empty input was a null pointer, which the contract allows: look at the length first"
_CHECKS_NONE = "the library was seen to check no allocation at all, so this is only a note"


def breaches_of(snapshot: Snapshot, project: Package, program: Program, trial: Trial) -> Iterator[Breach]:
    """What only a trial shows: a crash, and results that August refuses."""
    for position, error in trial.run.errors.items():
        if not error.code:
            subject = Subject(project, program.functions[program.call_at(position).function])
            rule = rules.UNCHECKED_ALLOCATION if program.starved_call else rules.INVALID_RESULT
            note = subject.note(snapshot, (*subject.entry.pointer, "result"), "the result is described here")
            finding = rule.at(_place(snapshot, subject), error.message, related=[note])
            yield Breach((rule.code, subject.entry.symbol), subject, finding)
    if trial.death is not None and any(symptom.kind == CRASH for symptom in trial.symptoms):
        yield _of_death(snapshot, project, trial.death)


def finding_for(
    snapshot: Snapshot, program: Program, breaches: Sequence[Breach], *, checks_allocations: bool
) -> Diagnostic:
    """One finding for breaches of one cause. `program` shows the first of them."""
    placed = [
        structs.replace(breach, cause=None, likely_cause=None, finding=_on_its_entry(snapshot, breach))
        for breach in breaches
    ]
    [finding] = one_for_each_cause(snapshot, placed)
    for call in program.calls:
        if call.failing_allocation:
            symbol = program.functions[call.function].symbol
            whose = (
                "its allocation {}" if symbol == breaches[0].subject.entry.symbol else f"allocation {{}} of `{symbol}`"
            )
            condition = f"when {whose.format(call.failing_allocation)} fails"
            finding = structs.replace(finding, message=f"{condition}, {finding.message}")
    if any(call.null_inputs for call in program.calls):
        finding = with_help(finding, _NULL_POINTER)
    if finding.code == rules.UNCHECKED_ALLOCATION.code and not checks_allocations:
        finding = with_help(structs.replace(finding, severity=Severity.INFO), _CHECKS_NONE)
    return finding


def _of_death(snapshot: Snapshot, project: Package, death: Death) -> Breach:
    program, call = death.program, death.program.starved_call or death.call or death.program.calls[-1]
    subject = Subject(project, program.functions[call.function])
    message, symbol = death.finding.message, symbol_of(program, program.steps[death.position])
    if " in the release function " not in message:
        message += f" in `{symbol}`"
    lines = (line for line in (death.finding.help or "").split("\n") if not line.startswith(_NO_CALL_WAS_RUNNING))
    rule = rules.UNCHECKED_ALLOCATION if program.starved_call else rules.CRASH
    finding = rule.at(_place(snapshot, subject), message, related=death.finding.related, help="\n".join(lines) or None)
    # Without debug information, nothing shows that the crashes of two functions have one cause.
    return Breach((rule.code, death.cause, None if death.finding.related else symbol), subject, finding)


def _on_its_entry(snapshot: Snapshot, breach: Breach) -> Diagnostic:
    """The audit places a finding on the call, and a generated call is in no file."""
    place = _place(snapshot, breach.subject)
    unwanted = (place, Location(place.path, 0, 0))
    related = tuple(note for note in breach.finding.related if note.location not in unwanted)
    return structs.replace(breach.finding, location=place, related=related)


def _place(snapshot: Snapshot, subject: Subject) -> Location:
    return subject.note(snapshot, subject.entry.pointer, "").location
