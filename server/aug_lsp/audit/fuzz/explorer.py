"""Chooses each next program from what the earlier ones did.

It depends only on its seed and on the outcomes that it is told, never on the clock. So the child can run a copy of it,
and the parent catches up by going through the same outcomes, which also tells it the program that a child died in.
"""

from collections import Counter, deque
from collections.abc import Sequence
from random import Random

from msgspec import Struct

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.comparisons import Comparisons
from aug_lsp.audit.fuzz.deaths import Death, has_huge_argument
from aug_lsp.audit.fuzz.mutations import Mutator
from aug_lsp.audit.fuzz.outcomes import Answer, Outcome
from aug_lsp.audit.fuzz.scope import Scope
from aug_lsp.audit.fuzz.starving import Starver
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.kinds import BUFFER_KINDS
from aug_lsp.replay.program import Call, Program

_MOST_KEPT = 3000
_MOST_WAITING = 2000
_CALL_WEIGHT = 100
_HEAVY = 3000
_BEHAVIOURS_PER_ENTRY = 150
_HUGE_REFUSALS_PER_ENTRY = 3
_PROGRAMS_PER_PAIR = 50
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
        # The programs that did something new, each after its weight.
        self._corpus: list[tuple[int, Program]] = []
        self._comparisons = Comparisons(self._mutator, self._random)
        # Results that are fed back, and empty inputs that are passed as null.
        self._follow_ups: deque[Program] = deque(maxlen=_MOST_WAITING)
        self._starver = Starver()
        self._edges = deque(_edge_order(scope.targets))
        pairs = [*((False, *pair) for pair in scope.changes()), *((True, *pair) for pair in scope.descendants())]
        # They come round again and again, with other arguments.
        self._pairs = deque(self._random.sample(pairs, len(pairs)))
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

    @property
    def has_tried_every_edge(self) -> bool:
        return not self._edges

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
        is_instructive = is_plain(program) and outcome.is_clean
        is_new, previous, weight = outcome.reached_new_code, "", _weight(program)
        for answer in outcome.answers:
            call = program.call_at(answer.position)
            self._count(call, answer)
            if is_instructive:
                is_new |= self._learn_from_call(program, call, answer, previous, is_light=weight < _HEAVY)
            previous = call.function
        if not is_instructive:
            return
        if is_new and (outcome.reached_new_code or weight < _HEAVY or len(self._corpus) < len(self._functions)):
            self._keep(weight, program)
        for position, nulled in self._mutator.with_null_inputs(program):
            if self._is_first("null", program.call_at(position).function, position) or is_new:
                self._follow_ups.appendleft(nulled)
        self._comparisons.plan(program, outcome.compared)

    def learn_of_death(self, death: Death) -> None:
        """Note that the process ended in a call, or after it in a release. Such calls are made less often."""
        # C++ throws by itself, so an exception that nothing catches shows no care on the library's part.
        if death.is_starved and death.is_deliberate and not death.is_out_of_memory_exception:
            self.handles_allocation_failure = True
        if (call := death.program.starved_call or death.call) is None:
            return
        identity, tally = call.function, self.tallies[call.function]
        if call.failing_allocation:
            tally.starved += 1
            self._starver.note_death()
            return
        is_refusal = death.is_deliberate and death.is_huge
        tally.slow += death.is_slow
        tally.refused += is_refusal
        tally.crashed += not (death.is_slow or is_refusal)
        if is_refusal or (death.is_huge and death.is_slow):
            self._huge_refusals[identity] += 1
        else:
            self._cost[identity] += _SLOW_COST if death.is_slow else 1

    def example_of(self, identity: str) -> Program | None:
        """A program in which the entry succeeded."""
        return self._examples[identity][0] if identity in self._examples else None

    def _draw(self) -> tuple[Program, bool]:
        """A program, and whether it is one of a kind that will not come up again by chance."""
        random = self._random
        roll = random.random()
        if roll < 0.3 and (solving := self._comparisons.next_program()):
            return solving, True
        if roll < 0.55 and self._edges:
            return self._at_edge(*self._edges.popleft()), True
        if 0.55 <= roll < 0.7 and (starved := self._starver.next_program(self.program_count)):
            return starved, True
        if 0.7 <= roll < 0.8 and self._follow_ups:
            return self._follow_ups.popleft(), True
        if self._pairs and roll > (0.8 if self.program_count < _PROGRAMS_PER_PAIR * len(self._pairs) else 0.97):
            self._pairs.rotate()
            is_orphaning, first, second = self._pairs[0]
            return (self._mutator.orphaning if is_orphaning else self._mutator.around)(first, second), False
        if not self._corpus or random.random() < 0.35:
            return self._mutator.fresh(), False
        # The newest programs are the least explored.
        parents = self._corpus[-8:] if random.random() < 0.3 else self._corpus
        return self._mutator.mutated(self._light_one(parents), self._light_one(self._corpus)), False

    def _light_one(self, programs: Sequence[tuple[int, Program]]) -> Program:
        return min(self._random.choices(programs, k=2), key=lambda item: max(item[0], _HEAVY // 3))[1]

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

    def _learn_from_call(self, program: Program, call: Call, answer: Answer, previous: str, *, is_light: bool) -> bool:
        """Returns whether the call behaved in a new way. Without coverage, that is all there is to go by."""
        identity, has_succeeded = call.function, answer.error_code is None
        size = len(answer.value).bit_length() if has_succeeded and isinstance(answer.value, str | bytes | list) else 0
        said = answer.value[:12] if not has_succeeded else answer.value if type(answer.value) is bool else None
        known = self._behaviours[identity]
        behaviours = {(answer.error_code, said, size, answer.allocations.bit_length()), (previous, has_succeeded)}
        is_different = len(known) < _BEHAVIOURS_PER_ENTRY and not behaviours <= known
        if is_different:
            known |= behaviours
        if answer.allocations and (is_light or identity not in self._examples):
            self._starver.plan(program, identity, answer)
        if has_succeeded and ((is_different and is_light) or identity not in self._examples):
            self._examples.setdefault(identity, (program, answer.position))
            self._mutator.note_success(program, call, answer.value)
            kind = self._functions[identity].result.kind
            if kind in BUFFER_KINDS and answer.value is not None and self._is_first("fed", identity, size):
                self._follow_ups += self._mutator.feeding(kind, answer.value)
        return is_different

    def _keep(self, weight: int, program: Program) -> None:
        if len(self._corpus) >= _MOST_KEPT:
            del self._corpus[self._random.randrange(_MOST_KEPT // 10, _MOST_KEPT)]
        self._corpus.append((weight, program))

    def _is_first(self, *what: object) -> bool:
        is_first = what not in self._tried
        self._tried.add(what)
        return is_first


def is_plain(program: Program) -> bool:
    """Whether no allocation is made to fail, and no input is null."""
    return not any(call.failing_allocation or call.null_inputs for call in program.calls)


def _edge_order(targets: Sequence[FunctionEntry]) -> list[tuple[FunctionEntry, int | None, int]]:
    """A plain call of each entry; then the first edge of every parameter, then the second, and so on."""
    edges = [
        (entry, index, rank)
        for entry in targets
        for index, param in enumerate(entry.params)
        for rank in range(len(values.edges(param)))
    ]
    return [*((entry, None, 0) for entry in targets), *sorted(edges, key=lambda edge: edge[2])]


def _weight(program: Program) -> int:
    return sum(map(values.weight, program.constants.values())) + _CALL_WEIGHT * len(program.calls)
