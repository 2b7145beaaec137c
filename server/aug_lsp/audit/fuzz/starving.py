"""Plans the failure of allocations: a call's first, then its second, and so on."""

from collections import Counter, deque

from msgspec import Struct, structs

from aug_lsp.audit.fuzz.mutations import with_step
from aug_lsp.audit.fuzz.outcomes import Answer
from aug_lsp.replay.program import Program

_RANKS_AT_EACH_END = 200
_FEW_ALLOCATIONS = 8
_MOST_WAITING = 20_000
_DEATHS_PER_ENTRY = 12
_PROGRAMS_PER_LIKELY_DEATH = 500


class _Planned(Struct, frozen=True):
    program: Program
    """It goes on after the call, so that later calls meet any damage that the failure left."""
    position: int
    rank: int
    identity: str
    caller: int | None


class Starver:
    """Many libraries abort in one helper whenever memory runs out. A death is costly, so those tries are rationed."""

    def __init__(self) -> None:
        self._waiting: deque[_Planned] = deque()
        self._likely_fatal: deque[_Planned] = deque(maxlen=_MOST_WAITING)
        self._seen: set[object] = set()
        self._fatal_callers: set[int | None] = set()
        self._deaths: Counter[str] = Counter()
        self._ration_used = 0
        self._last: _Planned | None = None

    def plan(self, program: Program, identity: str, answer: Answer) -> None:
        """Plan to fail each allocation of a call, unless an earlier call of the entry allocated in the same way."""
        callers = answer.callers
        way = (identity, answer.error_code, answer.allocations.bit_length(), frozenset(callers))
        if way in self._seen:
            return
        self._seen.add(way)
        ranks = range(1, answer.allocations + 1)
        planned = [
            _Planned(program, answer.position, rank, identity, callers[rank - 1] if callers else None)
            for rank in dict.fromkeys([*ranks[:_RANKS_AT_EACH_END], *ranks[-_RANKS_AT_EACH_END:]])
        ]
        # A call with few allocations does not wait behind one with hundreds.
        if len(planned) <= _FEW_ALLOCATIONS:
            self._waiting.extendleft(reversed(planned))
        elif len(self._waiting) < _MOST_WAITING:
            self._waiting += planned

    def next_program(self, program_count: int) -> Program | None:
        """`program_count` is how many programs of any kind have run."""
        chosen = None
        if self._likely_fatal and self._ration_used < program_count // _PROGRAMS_PER_LIKELY_DEATH:
            chosen = self._likely_fatal.popleft()
            self._ration_used += 1
        while chosen is None and self._waiting:
            chosen = self._waiting.popleft()
            if chosen.caller in self._fatal_callers or self._deaths[chosen.identity] >= _DEATHS_PER_ENTRY:
                self._likely_fatal.append(chosen)
                chosen = None
        if chosen is None:
            return None
        self._last, call = chosen, chosen.program.steps[chosen.position]
        return with_step(chosen.program, chosen.position, structs.replace(call, failing_allocation=chosen.rank))

    def note_death(self) -> None:
        """The process ended in the last program that this gave."""
        if self._last is not None:
            self._fatal_callers.add(self._last.caller)
            self._deaths[self._last.identity] += 1
