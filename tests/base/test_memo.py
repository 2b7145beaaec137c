import weakref

import pytest

from aug_lsp.base.cancellation import Interrupted, cancellable, checkpoint
from aug_lsp.base.memo import Database, QueryCycle, query


class Cells(Database):
    def __init__(self, **values):
        super().__init__()
        self.values = values
        self.computed = []
        self.before_computing = lambda name, arguments: self.computed.append(name)

    def set(self, name, value):
        self.values[name] = value
        self.invalidate(cell, name)
        self.computed.clear()


@query
def cell(cells, name):
    return cells.values[name]


@query
def parity(cells):
    return cell(cells, "a") % 2


@query
def choice(cells):
    return cell(cells, "b") if parity(cells) else cell(cells, "c")


def test_an_equal_result_shields_its_readers():
    cells = Cells(a=1, b="odd", c="even")
    assert choice(cells) == "odd"
    cells.set("a", 3)
    assert choice(cells) == "odd"
    assert cells.computed == ["cell", "parity"]


def test_what_is_no_longer_read_no_longer_counts():
    cells = Cells(a=1, b="odd", c="even")
    choice(cells)
    cells.set("a", 2)
    assert choice(cells) == "even"
    cells.set("b", "changed")
    assert choice(cells) == "even"
    assert cells.computed == []


@pytest.mark.parametrize("interrupted", ["cell", "parity", "choice"])
def test_a_cancelled_query_leaves_no_stale_answer(interrupted):
    def cancel(name, arguments):
        if name == interrupted:
            raise InterruptedError

    cells = Cells(a=1, b="odd", c="even")
    choice(cells)
    cells.set("a", 2)
    cells.before_computing = cancel
    with pytest.raises(InterruptedError):
        choice(cells)
    cells.before_computing = None
    assert choice(cells) == "even"


@pytest.mark.parametrize("steps", range(5))
@pytest.mark.parametrize("undone", [False, True])
def test_a_query_that_is_cancelled_halfway_leaves_no_stale_answer(steps, undone):
    @query
    def total(cells):
        first = cell(cells, "a")
        checkpoint()
        return first + cell(cells, "b")

    @query
    def doubled(cells):
        return 2 * total(cells)

    cells = Cells(a=1, b=10)
    doubled(cells)
    cells.set("a", 2)
    cells.set("b", 20)
    answers = iter([False] * steps)
    with pytest.raises(Interrupted), cancellable(lambda: next(answers, True)):
        doubled(cells)
    checkpoint()  # It would raise if the condition outlived its block.
    if undone:
        cells.set("a", 1)
        cells.set("b", 10)
    assert doubled(cells) == (22 if undone else 44)


def test_a_query_that_needs_itself_is_named():
    @query
    def ring(cells):
        return ring(cells)

    with pytest.raises(QueryCycle, match="ring"):
        ring(Cells())


def test_forgetting_keeps_what_the_round_rests_on_and_keeps_it_current():
    cells = Cells(a=1, b="odd", c="even")
    choice(cells)
    cells.begin_round()
    parity(cells)
    cells.forget_unused()
    cells.computed.clear()
    assert choice(cells) == "odd"
    assert cells.computed == ["choice", "cell"]
    cells.set("a", 2)
    assert choice(cells) == "even"


def test_a_replaced_result_can_be_freed_afterwards():
    cells = Cells(a={1})
    old = weakref.ref(cell(cells, "a"))
    with cells.freeing_afterwards():
        cells.set("a", {2})
        assert (cell(cells, "a"), old()) == ({2}, {1})
    assert old() is None
