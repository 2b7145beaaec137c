"""Says what a run called and what it did not, so that a clean report claims no more than was tried."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from aug_lsp.audit.fuzz.results import Fuzzed
from aug_lsp.base.wording import code_listing, counted, listing, some_of
from aug_lsp.interpreter.runtime.repr import shorten

_COLUMNS = ("succeeded", "failed", "crashed")
_MOST_RANGES = 20


def table(fuzzed: Fuzzed) -> Iterator[str]:
    """A row for each entry, with how its calls ended."""
    rows = [[name, *(f"{getattr(tally, column):,}" for column in _COLUMNS)] for name, tally in fuzzed.tallies.items()]
    rows = [["entry", *_COLUMNS], *rows] if rows else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *counts in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, counts, widths[1:])])


def extent(results: Sequence[Fuzzed]) -> str:
    """Such as "3 entries with 900 calls"."""
    calls = [tally.calls for fuzzed in results for tally in fuzzed.tallies.values() if tally.calls]
    return f"{counted(len(calls), 'entry', 'entries')} with {counted(sum(calls), 'call')}"


def remarks(fuzzed: Fuzzed, shown: Callable[[Path], str]) -> Iterator[str]:
    """Sentences about what was not reached. `shown` gives a path as the user should see it."""
    tallies = fuzzed.tallies.items()
    for name, tally in tallies:
        if tally.calls and not tally.succeeded:
            said = f"; its first error was {shorten(tally.first_error)!r}" if tally.first_error else ""
            yield f"`{name}` never succeeded{said}. A case that calls it would give the search a start."
    if unreached := [name for name, tally in tallies if not tally.calls]:
        yield f"Never reached {code_listing(unreached)}: time ran out, or no call made the handles for it."
    for reason in dict.fromkeys(fuzzed.left_out.values()):
        yield f"Did not call {some_of([name for name, why in fuzzed.left_out.items() if why == reason])}: {reason}."
    if slow := [f"`{name}` ({counted(tally.slow, 'call')})" for name, tally in tallies if tally.slow]:
        yield f"Stopped for taking too much time or memory, which is no finding: {listing(slow)}."
    if refused := [name for name, tally in tallies if tally.refused]:
        yield f"Ended the process on a huge size, which is no finding: {code_listing(refused)}."
    if fuzzed.unconfirmed:
        yield f"Crashed during the search, but not again in a fresh process: {code_listing(fuzzed.unconfirmed)}."
    for path, lines in (fuzzed.unreached or {}).items():
        yield f"Never ran in {shown(path)}: {'line' if len(lines) == 1 else 'lines'} {_ranges(lines)}."
    if fuzzed.unreached == {}:
        yield "Every line of the sources ran."
    if fuzzed.unavailable:
        yield f"This run could not check for {listing(fuzzed.unavailable, 'or')}."
    yield from fuzzed.remarks


def record(fuzzed: Fuzzed, shown: Callable[[Path], str]) -> dict[str, object]:
    """One package's part of the JSON report."""
    counts = (*_COLUMNS, "slow", "refused", "starved")
    return {
        "programs": fuzzed.program_count,
        "seconds": round(fuzzed.seconds, 2),
        "entries": {name: {key: getattr(tally, key) for key in counts} for name, tally in fuzzed.tallies.items()},
        "uncalled": fuzzed.left_out,
        "unconfirmed": fuzzed.unconfirmed,
        "unavailable": fuzzed.unavailable,
        "unreached": None if fuzzed.unreached is None else {shown(at): lines for at, lines in fuzzed.unreached.items()},
        "failures": [
            {
                "code": item.finding.code,
                "message": item.finding.message,
                "module": shown(item.module),
                "test": item.test,
                "trace": item.trace and str(item.trace),
            }
            for item in fuzzed.found
        ],
    }


def _ranges(lines: Sequence[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    rest = sum(map(len, runs[_MOST_RANGES:]))
    return listing([*texts, f"{rest:,} more"] if rest else texts)
