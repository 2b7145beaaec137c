"""Explains why cases did not run. One cause can stop many cases, and is reported only once."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.evaluation.findings import as_checked, is_from_checker
from aug_lsp.rules.eval.failures import INVALID_CODE, REFUSED_CALL, UNLOADABLE, UNSUPPORTED

_CODES = (INVALID_CODE.code, REFUSED_CALL.code, UNLOADABLE.code, UNSUPPORTED.code)
# Any error of these families may be why a call was refused, however far away it is.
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
    place: Location
    """Where the case stopped."""
    reason: str
    """A few words for an inlay hint."""
    is_news: bool
    """True if neither checking nor an earlier case has reported this cause."""


def is_obstacle(finding: Diagnostic) -> bool:
    return finding.code in _CODES or is_from_checker(finding)


def obstacles(findings: Iterable[Diagnostic], checked: Sequence[Diagnostic]) -> Iterator[Obstacle]:
    """The obstacles among the findings of one file's cases. `checked` are the project's static findings."""
    errors = [finding for finding in checked if finding.severity is Severity.ERROR]
    reported = set()
    for finding in sorted(filter(is_obstacle, dict.fromkeys(findings)), key=lambda finding: finding.location):
        if is_from_checker(finding):
            # Checking does not look at examples, so an error in one is news.
            original, place = as_checked(finding)
            is_known = any((error.code, error.location) == (original.code, original.location) for error in errors)
            yield Obstacle(original, place, "the code has an error", is_news=not is_known)
        elif _is_explained(finding, errors):
            name = re.match(r"`[^`]+`", finding.message) if finding.code != INVALID_CODE.code else None
            reason = f"{name[0] if name else 'the code'} has an error"
            yield Obstacle(finding, finding.location, reason, is_news=False)
        else:
            reason = re.split(r"[,;:] ", finding.message)[0]
            # Two faults may have one message, so tell them apart by place: the first note's, if there is one.
            origin = finding.related[0].location if finding.related else finding.location
            cause = origin if finding.code == INVALID_CODE.code else reason
            yield Obstacle(finding, finding.location, reason, is_news=cause not in reported)
            reported.add(cause)


def _is_explained(finding: Diagnostic, errors: Sequence[Diagnostic]) -> bool:
    if finding.code == UNLOADABLE.code:
        return False  # Checking never loads a library.
    if finding.code == REFUSED_CALL.code and any(error.family in _CONTRACT_FAMILIES for error in errors):
        return True
    places = [finding.location, *(note.location for note in finding.related)]
    return any(error.location.touches(place) for error in errors for place in places)
