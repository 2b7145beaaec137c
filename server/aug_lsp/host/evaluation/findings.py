"""From how a run ended to what the user is told."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note
from aug_lsp.base.text import Location
from aug_lsp.evaluate.outcomes import Failure, FailureKind
from aug_lsp.evaluate.places import LOOP, NATIVE, OUTERMOST, RELEASING
from aug_lsp.host.evaluation.posix import describe_signal
from aug_lsp.host.evaluation.supervision import Ending, Run
from aug_lsp.project.layout import STANDARD_LIBRARY
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules import evaluation as rules
from aug_lsp.rules.rule import Rule

_RULES: dict[FailureKind, tuple[Rule, str]] = {
    "assertion": (rules.ASSERTION, "the assertion is here"),
    "no-assertion": (rules.NO_ASSERTION, ""),
    "example": (rules.EXAMPLE, ""),
    "error": (rules.UNCAUGHT_ERROR, "thrown here"),
    "invalid": (rules.INVALID_CODE, "the mistake is here"),
    "refused": (rules.REFUSED_CALL, "declared here"),
    "unsupported": (rules.UNSUPPORTED, "reached here"),
    "fatal": (rules.CRASH, "it happened here"),
    "too-deep": (rules.LIMIT, "the deepest call"),
    "exit": (rules.CRASH, ""),
}
"""With what to call the innermost place."""

_MAX_CALLS_SHOWN = 4
_OUTPUT_LINES_QUOTED = 8
_OUTPUT_BYTES_QUOTED = 1500


def of_failure(failure: Failure) -> Diagnostic:
    rule, innermost = _RULES[failure.kind]
    *inner, outermost = failure.trace
    places = [place for place in dict.fromkeys(inner) if place != outermost and not _is_standard(place)]
    related = [Note(place, "called from here") for place in places[:_MAX_CALLS_SHOWN]]
    if places and places[0] == inner[0]:
        related[0] = Note(places[0], innermost)
    related += (Note(place, text) for place, text in failure.notes)
    fix = None if failure.correction is None else Fix("Expect the actual value", (failure.correction,))
    advice = "`aug-lsp --check` shows both sides" if failure.kind == "refused" else None
    return rule.at(outermost, failure.message, related=related, fixes=[fix], help=advice)


def of_ending(snapshot: Snapshot, ending: Ending, run: Run, fallback: Location) -> Diagnostic:
    outermost, native, releasing = run.place(OUTERMOST) or fallback, run.place(NATIVE), run.place(RELEASING)
    where, related = "", []
    if releasing is not None:
        where = f" while C released a `{module(snapshot, releasing.path).source.text(releasing)}`"
        related = [Note(releasing, "its release function was running")]
    elif native is not None:
        where = f" in the native function `{module(snapshot, native.path).source.text(native)}`"
        related = [Note(native, "this was running")]
    loop = run.place(LOOP)
    if ending.cause in ("time", "memory", "output") and loop is not None and not _is_standard(loop):
        related.append(Note(loop, "inside this loop"))
    if ending.cause in ("died", "garbled"):
        return rules.CRASH.at(outermost, _death(ending) + where, related=related)
    exceeded = {
        "time": f"running for {run.limits.seconds:g} s",
        "memory": f"using {run.limits.memory_bytes >> 20:,} MiB of memory",
        "output": f"writing {run.limits.output_bytes >> 20:,} MiB of output",
    }
    return rules.LIMIT.at(outermost, f"stopped{where} after {exceeded[ending.cause]}", related=related)


def quoted_output(output: bytes) -> Iterator[str]:
    """The end of what a case wrote, as lines for a finding's help."""
    lines = output[-_OUTPUT_BYTES_QUOTED:].decode("utf-8", "replace").splitlines()
    if lines:
        is_whole = len(lines) <= _OUTPUT_LINES_QUOTED and len(output) <= _OUTPUT_BYTES_QUOTED
        yield "the output was:" if is_whole else "the output ended with:"
        yield from lines[-_OUTPUT_LINES_QUOTED:]


def _death(ending: Ending) -> str:
    if ending.cause == "garbled":
        return "the process wrote to a descriptor that is not its own"
    if ending.status < 0:
        return f"the process died of {describe_signal(-ending.status)}"
    return f"the process exited with status {ending.status}"


def _is_standard(place: Location) -> bool:
    return place.path.is_relative_to(STANDARD_LIBRARY)
