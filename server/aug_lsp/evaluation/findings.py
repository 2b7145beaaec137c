"""Turns a failure of the program, or the death of its process, into a finding."""

from collections.abc import Sequence

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note
from aug_lsp.base.text import Location
from aug_lsp.evaluation import events
from aug_lsp.evaluation.deaths import Death
from aug_lsp.evaluation.frames import with_help
from aug_lsp.evaluation.results import Policy
from aug_lsp.ffi.crashes import CrashRecord
from aug_lsp.interpreter.runtime.outcomes import Failure, FailureKind, UsedLibrary
from aug_lsp.interpreter.runtime.positions import LOOP, NATIVE, OUTERMOST, RELEASING, decode
from aug_lsp.process.supervisor import Ending, Run
from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.eval import failures as rules
from aug_lsp.rules.families import COMPILER_FAMILIES
from aug_lsp.rules.rejections import rejections
from aug_lsp.rules.rule import Rule

_RULES: dict[FailureKind, tuple[Rule, str]] = {
    "assertion": (rules.ASSERTION, "the assertion is here"),
    "no-assertion": (rules.NO_ASSERTION, ""),
    "example": (rules.EXAMPLE, ""),
    "error": (rules.UNCAUGHT_ERROR, "thrown here"),
    "invalid": (rules.INVALID_CODE, "the mistake is here"),
    "refused": (rules.REFUSED_CALL, "declared here"),
    "unloadable": (rules.UNLOADABLE, "this needs the library"),
    "unsupported": (rules.UNSUPPORTED, "reached here"),
    "fatal": (rules.CRASH, "it happened here"),
    "too-deep": (rules.LIMIT, "the deepest call"),
    "exit": (rules.CRASH, ""),
}
"""For each kind of failure: its rule, and the note for the innermost place."""

_REACHED = "reached from here"
_MAX_CALLS_SHOWN = 4
# A case that runs out of time with a quarter of its memory in use was probably growing without end.
_SUSPICIOUS_SHARE = 4
_OUTPUT_LINES_QUOTED = 8
_OUTPUT_BYTES_QUOTED = 1500


def of_failure(snapshot: Snapshot, failure: Failure, policy: Policy) -> list[Diagnostic]:
    """The checker's findings if it explains the failure, each with a note on the case's line; else one of `eval`."""
    checked, outermost = failure.findings or _explanations(snapshot, failure), failure.trace[-1]
    if not checked:
        return [_own_finding(failure, policy)]
    if len(failure.trace) == 1:
        return list(checked)
    return [structs.replace(finding, related=(*finding.related, Note(outermost, _REACHED))) for finding in checked]


def is_from_checker(finding: Diagnostic) -> bool:
    return finding.family in COMPILER_FAMILIES


def as_checked(finding: Diagnostic) -> tuple[Diagnostic, Location]:
    """A finding as checking gives it, without the note that `of_failure` added; and where the case stopped."""
    if finding.related and finding.related[-1].message == _REACHED:
        return structs.replace(finding, related=finding.related[:-1]), finding.related[-1].location
    return finding, finding.location


def _explanations(snapshot: Snapshot, failure: Failure) -> list[Diagnostic]:
    """The checker's errors where the interpreter itself found a mistake, such as a syntax error or a failed import."""
    place = failure.trace[0]
    if failure.kind != "invalid" or place.path.suffix != ".aug":
        return []
    return list(dict.fromkeys(each.finding for each in rejections(snapshot, place.path) if each.place.touches(place)))


def _own_finding(failure: Failure, policy: Policy) -> Diagnostic:
    rule, innermost = _RULES[failure.kind]
    *inner, outermost = failure.trace
    places = [place for place in dict.fromkeys(inner) if place != outermost and not _is_standard(place)]
    related = [Note(place, "called from here") for place in places[:_MAX_CALLS_SHOWN]]
    if places and places[0] == inner[0]:
        related[0] = Note(places[0], innermost)
    related += (Note(place, text) for place, text in failure.notes)
    fix = None if failure.correction is None else Fix("Expect the actual value", (failure.correction,))
    # An editor already shows what checking finds.
    advice = "`aug-lsp --check` shows both sides" if failure.kind == "refused" and policy.trusted else None
    return rule.at(outermost, failure.message, related=related, fixes=[fix], help=advice)


def of_ending(
    snapshot: Snapshot,
    ending: Ending,
    run: Run[events.Event],
    places: Sequence[int],
    crash: CrashRecord,
    fallback: Location,
    is_sanitized: bool,
) -> Diagnostic:
    """For a child that gave no outcome. It left `places` and `crash` in shared memory."""
    if ending.cause in ("garbled", "finished"):
        finding = rules.CRASH.at(fallback, "C closed or wrote to a file descriptor that it did not open")
        return with_output(finding, run.output)
    files = [event.path for event in run.messages if isinstance(event, events.Entered)]
    outermost = decode(places[OUTERMOST], files) or fallback
    native, releasing, loop = (decode(places[cell], files) for cell in (NATIVE, RELEASING, LOOP))
    where, related = _activity(snapshot, native, releasing, crash.release)
    advice = None
    if (library := library_being_loaded(run)) is not None:
        where, related = f" while {library} was being loaded", []
        advice = "a library's constructors run before its first call"
    elif not where and ending.cause == "died" and any(isinstance(event, UsedLibrary) for event in run.messages):
        advice = "no native call was running: suspect a thread of the library, or memory that an earlier call damaged"
    views = [event for event in run.messages if isinstance(event, events.Viewed)]
    if views and views[-1].text is None:
        advice = "a viewer from aug-lsp.toml was running, which gets one second and must not crash"
    if ending.cause == "died":
        death = Death(ending.status, bytes(run.tail), crash, is_sanitized=is_sanitized)
        finding = rules.CRASH.at(outermost, death.cause + where, related=related, help=advice)
        finding = death.with_places(finding, snapshot)
        return finding if death.is_explained else with_output(finding, run.output)
    if loop is not None and not _is_standard(loop):
        related.append(Note(loop, "inside this loop"))
    if ending.resident_bytes > run.limits.memory_bytes // _SUSPICIOUS_SHARE:
        advice = f"by then it was using {ending.resident_bytes >> 20:,} MiB of memory"
    exceeded = {
        "time": f"running for {run.limits.seconds:g} s",
        "memory": f"using {run.limits.memory_bytes >> 20:,} MiB of memory",
        "output": f"writing {run.limits.output_bytes >> 20:,} MiB of output",
    }
    finding = rules.LIMIT.at(outermost, f"stopped{where} after {exceeded[ending.cause]}", related=related, help=advice)
    return with_output(finding, run.output)


def _activity(
    snapshot: Snapshot, native: Location | None, resource: Location | None, release: str | None
) -> tuple[str, list[Note]]:
    """Which native code was running, as words that follow the cause, and a note on its declaration."""

    def name(place: Location) -> str:
        return module(snapshot, place.path).source.text(place)

    if release is None:
        if native is None:
            return "", []
        return f" in the native function `{name(native)}`", [Note(native, "this was running")]
    where = f" in the release function `{release}`"
    if resource is not None:
        return f"{where}, on a `{name(resource)}`", [Note(resource, "its release function was running")]
    if native is not None:
        return f"{where}, on the result of `{name(native)}`", [Note(native, "this had returned")]
    return where, []


def library_being_loaded(run: Run[events.Event]) -> str | None:
    """The library whose constructors were running when the child ended."""
    return next((event.name for event in reversed(run.messages) if isinstance(event, events.Loading)), None)


def with_output(finding: Diagnostic, output: bytearray) -> Diagnostic:
    """The finding, with the end of what its case wrote added to its help."""
    lines = output[-_OUTPUT_BYTES_QUOTED:].decode("utf-8", "replace").splitlines()
    if not lines:
        return finding
    is_whole = len(lines) <= _OUTPUT_LINES_QUOTED and len(output) <= _OUTPUT_BYTES_QUOTED
    quote = ["the output was:" if is_whole else "the output ended with:", *lines[-_OUTPUT_LINES_QUOTED:]]
    return with_help(finding, "\n".join(quote))


def _is_standard(place: Location) -> bool:
    return place.path.is_relative_to(STANDARD_LIBRARY)
