"""Lists what an audit did not check, so that a clean report claims no more than was tried."""

from collections.abc import Iterable, Iterator

from aug_lsp.audit.instruments import gate, heap
from aug_lsp.audit.instruments.leaks import Undecided
from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import counted, first_few, listing

_MOST_NAMED = 30


class Coverage:
    def __init__(self) -> None:
        self.called = 0
        self.uncalled: list[str] = []
        self.exempt: list[str] = []
        self._unavailable: dict[str, None] = {}
        self._incomplete: dict[tuple[str, str], None] = {}

    def ran_out_of_time(self, case_id: str, undecided: Undecided) -> None:
        count = counted(undecided.repetitions, "repetition")
        state = "while memory was still growing" if undecided.was_growing else "too few to show a small leak"
        self.cut_short(case_id, f"time ran out after {count}, {state}; --timeout allows more")

    def note_unavailable(self, checks: Iterable[str]) -> None:
        """Note the checks that a child could not make, in words that follow "check for"."""
        self._unavailable |= dict.fromkeys(checks)

    def cut_short(self, name: str, reason: str) -> None:
        """Note an incomplete check. `name` is a case's id, an entry's identity or a project's folder."""
        self._incomplete[name, reason] = None

    def remarks(self) -> Iterator[str]:
        """Sentences for the summary."""
        if self.uncalled:
            yield f"No case called {first_few(self.uncalled, _MOST_NAMED)}."
        if self.exempt:
            yield f"Exempt from repetition: {first_few(self.exempt, _MOST_NAMED)}."
        yield from self.shortfalls()
        if unavailable := platform_limits():
            yield f"This platform cannot check for {listing(unavailable, 'or')}."
        if self._unavailable:
            yield f"This run could not check for {listing(list(self._unavailable), 'or')}."

    def shortfalls(self) -> list[str]:
        """A sentence for each check that was cut short."""
        return [f"Not fully audited: `{name}`: {reason}." for name, reason in self._incomplete]

    def record(self) -> dict[str, object]:
        """The key `audit` of the JSON report."""
        return {
            "uncalled": self.uncalled,
            "exempt": self.exempt,
            "incomplete": [{"name": name, "reason": reason} for name, reason in self._incomplete],
            "unavailable": [*platform_limits(), *self._unavailable],
        }


def verdict(findings: Iterable[Diagnostic]) -> str:
    """Such as "found 2 broken promises". A note does not count."""
    count = sum(finding.family == "promise" and finding.severity is not Severity.INFO for finding in findings)
    return f"found {counted(count, 'broken promise') if count else 'no broken promise'}"


def platform_limits() -> list[str]:
    checks = {
        "small leaks (its allocator gives no figures)": heap.counts_allocations(),
        "leaks that bypass malloc": heap.counts_mappings(),
        "races between short calls (one core is available)": gate.core_count() > 1,
    }
    return [check for check, is_possible in checks.items() if not is_possible]
