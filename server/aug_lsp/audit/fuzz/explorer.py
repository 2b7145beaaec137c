"""Chooses each next program from what the earlier ones did.

It depends only on its seed and on the outcomes that it is told, never on the clock. So the child can run a copy of it,
and the parent catches up by going through the same outcomes, which also tells it the program that a child died in.
"""

from collections import Counter, deque
from collections.abc import Sequence
from random import Random
from typing import Any

from msgspec import Struct

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.mutations import Mutator
from aug_lsp.audit.fuzz.outcomes import Answer, Outcome
from aug_lsp.audit.fuzz.scope import Scope
from aug_lsp.audit.fuzz.starving import Starver
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.kinds import BUFFER_KINDS
from aug_lsp.replay.program import Call, Program

HUGE = 2**24
"""An integer of this size or more may be a size that a library cannot be expected to serve."""

_MOST_KEPT = 3000
_MOST_WAITING = 2000
_LARGEST_KEPT_ITEMS = 6000
_BEHAVIOURS_PER_ENTRY = 150
_FOLLOW_UPS_PER_PROGRAM = 64
_HUGE_REFUSALS_PER_ENTRY = 3
_DRAWS = 30
_SLOW_COST = 10


class Tally(Struct):
    """How the calls of one entry ended. A call in which an allocation was made to fail is counted only as `starved`."""

    succeeded: int = 0
    failed: int = 0
    crashed: int = 0
    slow: int = 0
    refused: int = 0
    """It ended the process on purpose, for a huge size."""
    starved: int = 0
    first_error: str | None = None

    @property
    def calls(self) -> int:
        return self.succeeded + self.failed + self.crashed + self.slow + self.refused + self.starved


class Explorer:
    def __init__(self, scope: Scope, seed: int, first: Sequence[Program]) -> None:
        """`first` has the programs to begin with: the calls of the package's cases."""
        self._scope = scope
        self._functions = scope.functions
        self._random = Random(seed)
        self._mutator = Mutator(scope, self._random)
        self._first = deque(first)
        self._corpus: list[Program] = []
        self._follow_ups: deque[Program] = deque(maxlen=_MOST_WAITING)
        self._fed_back: deque[Program] = deque(maxlen=_MOST_WAITING)
        self._starver = Starver()
        self._edges = deque(_edge_order(scope.targets))
        # By an entry's identity: a program in which it succeeded, with the position of that call.
        self._examples: dict[str, tuple[Program, int]] = {}
        self._behaviours: dict[str, set[object]] = {identity: set() for identity in self._functions}
        self._tried: set[object] = set()
        self._cost: Counter[str] = Counter()
        self._huge_refusals: Counter[str] = Counter()
        self.tallies = {identity: Tally() for identity in self._functions}
        self.program_count = 0
        self.handles_allocation_failure = False
        """Some call answered a failed allocation with an error, or with a deliberate stop."""
        for program in first:
            self._mutator.note_words(program)

    def next_program(self) -> Program:
        self.program_count += 1
        if self._first:
            return self._first.popleft()
        for _ in range(_DRAWS):
            program, is_planned = self._draw()
            if self._is_worth_running(program, is_planned):
                break
        return program

    def learn(self, program: Program, outcome: Outcome) -> None:
        is_plain = not any(call.failing_allocation or call.null_inputs for call in program.calls)
        is_new, previous = outcome.reached_new_code, ""
        for answer in outcome.answers:
            call = program.steps[answer.position]
            assert isinstance(call, Call)
            self._count(call, answer)
            if is_plain and outcome.is_clean:
                is_new |= self._learn_from_call(program, call, answer, previous, outcome.reached_new_code)
            previous = call.function
        if not (is_plain and outcome.is_clean):
            return
        if is_new and (outcome.reached_new_code or _size(program) <= _LARGEST_KEPT_ITEMS):
            self._keep(program)
        for position, nulled in self._mutator.with_null_inputs(program):
            call = nulled.steps[position]
            if isinstance(call, Call) and (self._is_first("null", call.function, position) or is_new):
                self._follow_ups.append(nulled)
        self._follow_comparisons(program, outcome.compared)

    def learn_of_death(self, call: Call | None, *, is_slow: bool, is_deliberate: bool, is_huge: bool) -> None:
        """Note that the process ended in a call, or after it in a release. Such calls are made less often."""
        if call is None:
            return
        identity, tally = call.function, self.tallies[call.function]
        if call.failing_allocation:
            tally.starved += 1
            self._starver.note_death()
            return
        tally.slow += is_slow
        tally.refused += is_deliberate and is_huge
        tally.crashed += not is_slow and not (is_deliberate and is_huge)
        if is_huge and (is_slow or is_deliberate):
            self._huge_refusals[identity] += 1
        else:
            self._cost[identity] += _SLOW_COST if is_slow else 1

    def example_of(self, identity: str) -> Program | None:
        """A program in which the entry succeeded."""
        return self._examples[identity][0] if identity in self._examples else None

    def _draw(self) -> tuple[Program, bool]:
        """A program, and whether it is one of a kind that will not come up again by chance."""
        random = self._random
        roll = random.random()
        if roll < 0.3 and self._follow_ups:
            return self._follow_ups.pop(), True
        if roll < 0.55 and self._edges:
            return self._at_edge(*self._edges.popleft()), True
        if 0.55 <= roll < 0.7 and (starved := self._starver.next_program(self.program_count)):
            return starved, True
        if 0.7 <= roll < 0.75 and self._fed_back:
            return self._fed_back.popleft(), True
        if not self._corpus or random.random() < 0.35:
            return self._mutator.fresh(), False
        # The newest programs are the least explored.
        parent = random.choice(self._corpus[-8:] if random.random() < 0.3 else self._corpus)
        return self._mutator.mutated(parent, random.choice(self._corpus)), False

    def _is_worth_running(self, program: Program, is_planned: bool) -> bool:
        """A death costs as much as a hundred programs, so what is known to die gives way to the rest."""
        cost = 0
        for call in program.calls:
            identity = call.function
            if self._huge_refusals[identity] >= _HUGE_REFUSALS_PER_ENTRY and has_huge_argument(program, call):
                return False
            cost = max(cost, self._cost[identity])
        return cost <= (2 * _SLOW_COST if is_planned else 2) or self._random.random() < 2 / cost

    def _at_edge(self, entry: FunctionEntry, index: int | None, rank: int) -> Program:
        """A call with one argument at an edge, and the others as they were in a call that succeeded."""
        program, position = self._examples.get(entry.identity) or self._mutator.calling(entry)
        if index is None:
            return program
        return self._mutator.with_argument(program, position, index, values.edges(entry.params[index])[rank])

    def _count(self, call: Call, answer: Answer) -> None:
        tally = self.tallies[call.function]
        if call.failing_allocation:
            tally.starved += 1
            self.handles_allocation_failure |= bool(answer.error_code) and answer.allocations >= call.failing_allocation
        elif answer.error_code is None:
            tally.succeeded += 1
        else:
            tally.failed += 1
            tally.first_error = tally.first_error or answer.value

    def _learn_from_call(self, program: Program, call: Call, answer: Answer, previous: str, is_new: bool) -> bool:
        """Returns whether the call behaved in a new way. Without coverage, that is all there is to go by."""
        identity, has_succeeded = call.function, answer.error_code is None
        size = len(answer.value).bit_length() if has_succeeded and isinstance(answer.value, str | bytes | list) else 0
        said = answer.value[:12] if not has_succeeded else answer.value if type(answer.value) is bool else None
        known = self._behaviours[identity]
        behaviours = {(answer.error_code, said, size, answer.allocations.bit_length()), (previous, has_succeeded)}
        is_different = len(known) < _BEHAVIOURS_PER_ENTRY and not behaviours <= known
        if is_different:
            known |= behaviours
        if answer.allocations:
            self._starver.plan(program, identity, answer)
        if has_succeeded and (is_different or is_new or identity not in self._examples):
            self._examples.setdefault(identity, (program, answer.position))
            self._mutator.note_success(program, call, answer.value)
            kind = self._functions[identity].result.kind
            if kind in BUFFER_KINDS and answer.value is not None and self._is_first("fed", identity, size):
                self._fed_back += self._mutator.feeding(kind, answer.value)
        return is_different

    def _follow_comparisons(self, program: Program, compared: Sequence[tuple[bytes, bytes]]) -> None:
        """Where an input holds what the library saw in a comparison, try what it wanted instead."""
        inputs = list(self._mutator.inputs(program)) if compared else []
        planned: dict[tuple[int, int, Any], None] = {}
        # A constant that no earlier program was compared with comes first.
        for wanted, seen in sorted(compared, key=lambda pair: ("wanted", pair[0]) in self._tried):
            if len(planned) >= _FOLLOW_UPS_PER_PROGRAM:
                break
            for position, index, param, value in inputs:
                for other in values.with_compared(param, value, wanted, seen):
                    planned[position, index, other] = None
                    if self._is_first("wanted", wanted):
                        self._mutator.note_token(wanted.rstrip(b"\0"))
        chosen = list(planned)[:_FOLLOW_UPS_PER_PROGRAM]
        self._follow_ups += (self._mutator.with_argument(program, *change) for change in reversed(chosen))

    def _keep(self, program: Program) -> None:
        if len(self._corpus) >= _MOST_KEPT:
            del self._corpus[self._random.randrange(_MOST_KEPT // 10, _MOST_KEPT)]
        self._corpus.append(program)

    def _is_first(self, *what: object) -> bool:
        is_first = what not in self._tried
        self._tried.add(what)
        return is_first


def has_huge_argument(program: Program, call: Call) -> bool:
    constants = program.constants
    return any(type(value := constants.get(number)) is int and abs(value) >= HUGE for number in call.args)


def _edge_order(targets: Sequence[FunctionEntry]) -> list[tuple[FunctionEntry, int | None, int]]:
    """A plain call of each entry; then the first edge of every parameter, then the second, and so on."""
    edges = [
        (entry, index, rank)
        for entry in targets
        for index, param in enumerate(entry.params)
        for rank in range(len(values.edges(param)))
    ]
    return [*((entry, None, 0) for entry in targets), *sorted(edges, key=lambda edge: edge[2])]


def _size(program: Program) -> int:
    """How many characters, bytes and items its constants have."""
    sequences = (value for value in program.constants.values() if isinstance(value, str | bytes | list))
    return sum(
        len(value) + sum(len(item) for item in value if isinstance(item, str))
        if isinstance(value, list)
        else len(value)
        for value in sequences
    )
