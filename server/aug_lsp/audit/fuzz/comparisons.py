"""Plans programs that give the library what it compared an input with, such as a format's magic bytes."""

from collections import defaultdict, deque
from collections.abc import Sequence
from random import Random

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.mutations import Mutator
from aug_lsp.replay.program import Program

_MOST_PER_INPUT = 24
_MOST_WAITING = 300


class Comparisons:
    """Each parameter has its own queues, so that one with a busy loop cannot crowd out another's magic number."""

    def __init__(self, mutator: Mutator, random: Random) -> None:
        self._mutator = mutator
        self._random = random
        self._tried: set[tuple[str, int, bytes]] = set()
        # By whether the wanted value is new for the parameter, and then by its entry and index.
        self._waiting: dict[bool, dict[tuple[str, int], deque[Program]]] = {True: {}, False: {}}

    def plan(self, program: Program, compared: Sequence[tuple[bytes, bytes]]) -> None:
        """Where an input holds what the library saw in a comparison, try what it wanted instead."""
        for position, index, param, value in self._mutator.inputs(program) if compared else ():
            call = program.call_at(position)
            by_novelty: dict[bool, list[object]] = defaultdict(list)
            for wanted, seen in compared:
                key = (call.function, index, wanted.rstrip(b"\0"))
                is_new = key not in self._tried
                if len(by_novelty[is_new]) < _MOST_PER_INPUT and (
                    others := values.with_compared(param, value, wanted, seen)
                ):
                    # The first place is the likeliest, since a header comes first.
                    by_novelty[is_new] += others[:1]
                    by_novelty[False] += others[1:]
                    self._tried.add(key)
                    self._mutator.note_token(key[2])
            for is_new, others in by_novelty.items():
                for other in dict.fromkeys(others[:_MOST_PER_INPUT]):
                    queue = self._waiting[is_new].setdefault((call.function, index), deque(maxlen=_MOST_WAITING))
                    queue.append(self._mutator.with_argument(program, position, index, other))

    def next_program(self) -> Program | None:
        """The newest of some parameter, since that carries on from the latest progress."""
        queues = self._waiting[True] or (self._waiting[False] if self._random.random() < 0.5 else None)
        if not queues:
            return None
        parameter = self._random.choice(list(queues))
        program = queues[parameter].pop()
        if not queues[parameter]:
            del queues[parameter]
        return program
