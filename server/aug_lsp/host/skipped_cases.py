"""Why code did not run. One cause stops every case that reaches it, and must not become a finding on each."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.eval.failures import INVALID_CODE, REFUSED_CALL, UNLOADABLE, UNSUPPORTED

_CODES = (INVALID_CODE.code, REFUSED_CALL.code, UNLOADABLE.code, UNSUPPORTED.code)
# The cause of a refusal may lie in any of the four sides of a contract, far from the places that it names.
_CONTRACT_FAMILIES = {
    "descriptor",
    "symbol",
    "signature",
    "ownership",
    "thread",
    "error",
    "effect",
    "header",
    "library",
}


class Obstacle(Struct, frozen=True):
    finding: Diagnostic
    reason: str
    """Short, for a hint."""
    is_news: bool
    """Whether it is the first word of its cause: neither checking nor an earlier case has reported that."""


def is_obstacle(finding: Diagnostic) -> bool:
    return finding.code in _CODES


def obstacles(findings: Iterable[Diagnostic], checked: Sequence[Diagnostic]) -> Iterator[Obstacle]:
    """Among the findings of one file's cases. `checked` are those of its project."""
    errors = [finding for finding in checked if finding.severity is Severity.ERROR]
    reported = set()
    for finding in sorted(filter(is_obstacle, dict.fromkeys(findings)), key=lambda finding: finding.location):
        if _is_explained(finding, errors):
            name = re.match(r"`[^`]+`", finding.message) if finding.code != INVALID_CODE.code else None
            yield Obstacle(finding, f"{name[0] if name else 'the code'} has an error", is_news=False)
        else:
            reason = re.split(r"[,;:] ", finding.message)[0]
            # Two faults in the code may read alike. The first note is where a fault lies, if not in the case itself.
            origin = finding.related[0].location if finding.related else finding.location
            cause = origin if finding.code == INVALID_CODE.code else reason
            yield Obstacle(finding, reason, is_news=cause not in reported)
            reported.add(cause)


def _is_explained(finding: Diagnostic, errors: Sequence[Diagnostic]) -> bool:
    if finding.code == UNLOADABLE.code:
        return False  # Checking never loads a library.
    if finding.code == REFUSED_CALL.code and any(error.family in _CONTRACT_FAMILIES for error in errors):
        return True
    places = [finding.location, *(note.location for note in finding.related)]
    return any(error.location.touches(place) for error in errors for place in places)
