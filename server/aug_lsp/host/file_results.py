"""One file's results for one state of its inputs, and the earlier values that stand in until those arrive."""

import math
import time

from msgspec import structs

from aug_lsp.base.edits import changed_range
from aug_lsp.base.text import Location, Source
from aug_lsp.evaluation.results import CaseResult, Value


class FileResults:
    def __init__(self, inputs: object, source: Source, patience: float) -> None:
        self.inputs = inputs
        self.source = source
        self.results: dict[str, CaseResult] = {}
        self.asked_for: set[str] = set()
        self.is_complete = False
        self.deadline = time.monotonic() + patience
        self._earlier: list[tuple[Value, float]] = []
        """What was shown before the change, at its new place, with the time from which it is marked as outdated."""
        self._marked_at = time.monotonic()

    def inherit(self, old: "FileResults") -> None:
        """Keeps the values of the statements that an edit did not touch. Further edits do not delay their marking."""
        start, old_end, new_end = changed_range(old.source.data, self.source.data)

        def moved(place: Location) -> Location:
            shift = new_end - old_end if place.path == self.source.path and place.start >= old_end else 0
            return Location(place.path, place.start + shift, place.end + shift)

        for value, due in [*((value, self.deadline) for value in old.values()), *old._stand_ins()]:
            if value.statement.end < start or value.statement.start > old_end:
                fate_at = value.fate_at and moved(value.fate_at)
                kept = structs.replace(
                    value, location=moved(value.location), statement=moved(value.statement), fate_at=fate_at
                )
                self._earlier.append((kept, due))
        self._marked_at = old._marked_at

    def values(self) -> list[Value]:
        """The distinct values. A place has several if test rows, or cases with a shared setup, differ there."""
        found = (value for result in self.results.values() for value in result.values)
        return list({(value.location, value.full_text): value for value in found}.values())

    def shown(self) -> list[tuple[Value, bool]]:
        """The values for hints, each with whether it is to be marked as outdated."""
        now = time.monotonic()
        return [*((value, False) for value in self.values()), *((old, due <= now) for old, due in self._stand_ins())]

    @property
    def is_worth_showing(self) -> bool:
        """Whether hints can be sent now. Once the edited case has run, earlier values stand in for the others."""
        return self.is_complete or bool(self.results and self._earlier) or time.monotonic() >= self.deadline

    @property
    def next_marking(self) -> float:
        """When the next earlier value is to be marked."""
        waiting = () if self.is_complete else (due for _, due in self._earlier if due > self._marked_at)
        return min(waiting, default=math.inf)

    def note_marking(self) -> None:
        self._marked_at = time.monotonic()

    def _stand_ins(self) -> list[tuple[Value, float]]:
        if self.is_complete:
            return []
        replaced = {value.location for value in self.values()}
        return [(old, due) for old, due in self._earlier if old.location not in replaced]
