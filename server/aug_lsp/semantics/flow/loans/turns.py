"""Checks the later turns of a loop that gives an outer variable another object, and so makes new aliases.

In `for n in ns { borrow a { b.length() }; b = a }`, only the second turn reads `a` through `b`. The body is walked
again on a copy of the state, of which only the faults are kept.
"""

from collections.abc import Callable
from functools import partial

from msgspec import structs

from aug_lsp.semantics.flow.loans.expressions import repeat
from aug_lsp.semantics.flow.loans.state import Branch, Facts, Loop, Place, State, Variable
from aug_lsp.semantics.flow.results import AccessFault
from aug_lsp.syntax import nodes

# Each turn passes an object one variable further along a chain such as `c = b; b = a`.
_MOST_LATER_TURNS = 3
_CAUSED_BY_ALIASES = frozenset({
    "aliased", "assigned-in-loan", "borrowed-twice", "frozen-in-loan", "freeze-input", "lent-to-task", "loan-escapes",
    "moved-in-borrow", "read-in-loan", "read-only", "read-only-stored",
})  # fmt: skip


def check_later_turns(
    state: State, node: nodes.For | nodes.While, turn: Callable[[State], None], end: Branch, loop: Loop, older: int
) -> None:
    """`end` and `loop` are the outcome of the first turn, and `older` the objects that were made before it."""
    faults, later = state.body.faults, None
    for count in range(_MOST_LATER_TURNS):
        carried = _carried(later or state, node, end, loop)
        if count >= len(carried):
            return
        later = later or state.copy_for_later_turn()
        later.places |= carried
        # `check_next_turn` and `_check_frozen_last_turn` judge what an earlier turn started, or froze of older objects.
        frozen = state.facts.frozen | (end.facts | (loop.turns or Facts())).frozen & ~older
        later.facts = Facts(frozen, state.facts.pending, state.facts.holding & end.facts.holding)
        first = len(faults)
        end, loop = repeat(later, partial(turn, later))
        faults[first:] = [
            structs.replace(fault, on_later_turn_of=node)
            for fault in faults[first:]
            if isinstance(fault, AccessFault) and fault.problem in _CAUSED_BY_ALIASES
        ]


def _carried(state: State, node: nodes.For | nodes.While, end: Branch, loop: Loop) -> dict[Variable, Place]:
    """What the reassigned variables hold when the next turn begins.

    As in the compiler, in a `while` each may also still hold what it held before, and in a `for` it may not.
    """
    carried = {}
    for variable in loop.reassigned:
        if (before := state.places.get(variable)) is not None:
            place = end.places.get(variable, before)
            place = place.or_later(loop.continued.get(variable, place))
            carried[variable] = before.or_later(place) if isinstance(node, nodes.While) else place
    return carried
