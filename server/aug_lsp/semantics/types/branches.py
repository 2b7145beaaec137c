"""Decides which sides of an `if` count for the code after it."""

from collections.abc import Sequence

from aug_lsp.syntax import nodes


def literal_truth(condition: nodes.Expression) -> bool | None:
    return condition.value if type(condition) is nodes.Constant and type(condition.value) is bool else None


def sides_that_count(node: nodes.If, falls_through: Sequence[bool]) -> tuple[list[bool], bool]:
    """Given whether each branch and the `else` fall through: whether each counts, and whether the whole does.

    To the compiler, `else if` is an `if` inside an `else`. If that one does not fall through, no side of it counts.
    """
    goes_on, counted = falls_through[-1], len(falls_through)
    for index in reversed(range(len(node.branches))):
        if not goes_on:
            counted = index + 1
        literal = literal_truth(node.branches[index].condition)
        goes_on = (falls_through[index] and literal is not False) or (goes_on and literal is not True)
    return [side and index < counted for index, side in enumerate(falls_through)], goes_on
