"""The programs that the fuzzer generates, without any library."""

import math
import pickle
from random import Random

import pytest

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.drafts import shares_a_changed_handle
from aug_lsp.audit.fuzz.explorer import Explorer
from aug_lsp.audit.fuzz.outcomes import Answer, Outcome
from aug_lsp.audit.fuzz.scope import scope_of
from aug_lsp.contract.entries import Entries, FunctionEntry, ResourceEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.replay.program import Call, Release
from aug_lsp.replay.simpler import simplest
from aug_lsp.replay.verify import verify

VOID = View(Kind.VOID)


def handle(name, ownership=None):
    return View(Kind.RESOURCE, resource=f"api.{name}", ownership=ownership and Ownership(ownership))


def described(**functions):
    resources = tuple(ResourceEntry(at, "api", name, f"free_{name}") for at, name in enumerate(("Box", "Lid", "Ghost")))
    listed = enumerate(functions.items())
    return Entries(
        resources,
        tuple(
            FunctionEntry(at, "api", name, name, tuple(views[:-1]), views[-1], "i32") for at, (name, views) in listed
        ),
    )


ENTRIES = described(
    join=[handle("Box", "consume"), handle("Box", "consume"), handle("Box")],
    make=[View(Kind.I32, minimum=-3, maximum=2**40), View(Kind.F64_LIST), handle("Box")],
    lid=[handle("Box", "read"), View(Kind.BOOL), handle("Lid")],
    pour=[handle("Box", "borrow"), handle("Box", "read"), handle("Box", "read"), View(Kind.F64), VOID],
    close=[handle("Lid", "borrow"), handle("Box", "consume"), handle("Lid", "consume"), View(Kind.UTF8_LIST), VOID],
    pack=[View(Kind.UTF8), View(Kind.I64, minimum=7, maximum=9), View(Kind.BYTES)],
    unpack=[View(Kind.BYTES), View(Kind.I64, maximum=-5), View(Kind.UTF8)],
    haunt=[handle("Ghost", "read"), VOID],
)


def programs(count, seed=1, chosen=(), barred=None, explorer=None):
    """Every call succeeds with two allocations, and `pack` gives a result that nothing else would produce."""
    explorer = explorer or Explorer(scope_of(ENTRIES, chosen, barred or {}), seed, [])
    made = []
    for _ in range(count):
        made.append(program := explorer.next_program())
        calls = ((at, step) for at, step in enumerate(program.steps) if isinstance(step, Call))
        answers = [
            Answer(at, 2, [1, 2], None, b"PACKED!" if call.function == "api.pack" else None) for at, call in calls
        ]
        explorer.learn(program, Outcome(answers, [], compared=[(b"\x63", b"\x08"), (b"\xff", b"a")]))
    return made


def arguments(made, name, index):
    return [each.constants[call.args[index]] for each in made for call in each.calls if call.function == f"api.{name}"]


@pytest.fixture(scope="module")
def made():
    return programs(2000)


def test_every_program_is_one_that_august_could_run(made):
    for program in made:
        verify(program)
        assert program.calls
        assert not shares_a_changed_handle(program)


def test_the_edges_are_reached(made):
    assert {-3, 0, 255, 65_536, 2**31 - 1} <= set(arguments(made, "make", 0))
    assert {-(2**63), -(2**31) - 1, -5} <= set(arguments(made, "unpack", 1))
    assert {"", "a\0b"} <= set(arguments(made, "pack", 0))
    assert {math.inf, -math.inf} <= set(arguments(made, "pour", 3))
    assert any(math.isnan(item) for items in arguments(made, "make", 1) for item in items)
    assert any(call.null_inputs for program in made for call in program.calls)


def test_some_text_has_a_character_across_every_cut():
    texts = [text.encode() for text in values.edges(View(Kind.UTF8))]
    assert all(any(len(text) > cut and text[cut] & 0xC0 == 0x80 for text in texts) for cut in range(1, 65_540))


def test_results_are_fed_back_and_each_allocation_is_failed(made):
    assert b"PACKED!" in arguments(made, "unpack", 0)
    starved = {(call.function, call.failing_allocation) for program in made for call in program.calls}
    assert {("api.pour", 1), ("api.pour", 2)} <= starved
    assert ("api.pour", 3) not in starved


def test_a_handle_is_used_after_the_one_that_it_was_made_from_is_released(made):
    def outlives_its_box(program):
        boxes = {call.out: call.args[0] for call in program.calls if call.function == "api.lid"}
        released = set()
        for step in program.steps:
            if isinstance(step, Release):
                released.add(step.args[0])
            elif isinstance(step, Call) and any(boxes.get(value) in released for value in step.args):
                return True
        return False

    assert any(map(outlives_its_box, made[:100]))


def test_a_seed_repeats_the_programs_even_in_a_copy_of_the_explorer(made):
    explorer = Explorer(scope_of(ENTRIES, (), {}), 1, [])
    first = programs(150, explorer=explorer)
    rest = programs(150, explorer=pickle.loads(pickle.dumps(explorer)))
    assert repr(first + rest) == repr(made[:300])
    assert repr(programs(50, seed=2)) != repr(made[:50])


def test_a_chosen_entry_brings_only_the_makers_of_its_handles():
    called = {call.function for program in programs(200, chosen=["api.lid"]) for call in program.calls}
    assert called == {"api.lid", "api.make", "api.join"}


def test_entries_whose_handles_cannot_be_made_are_named():
    scope = scope_of(ENTRIES, (), {"api.make": "it is exempt"})
    assert [entry.name for entry in scope.targets] == ["pack", "unpack"]
    assert scope.left_out["api.join"] == "no entry that can be called makes a `Box`"
    assert scope.left_out["api.haunt"] == "no entry that can be called makes a `Ghost`"


def test_a_compared_value_is_put_where_the_input_has_the_other_side():
    assert b"xRz" in values.with_compared(View(Kind.BYTES), b"xyz", b"R\0\0\0", b"y\0\0\0")
    assert values.with_compared(View(Kind.I64, maximum=777), -2, (777).to_bytes(4, "little"), b"\xfe\xff\xff\xff") == [
        777,
        776,
    ]
    assert values.changed(View(Kind.I32, minimum=4, maximum=4), 4, [], Random(0)) == 4


@pytest.mark.parametrize(
    ("value", "holds", "expected"),
    [
        (123_456_789, lambda number: number > 1000, 1001),
        (-(2**63), lambda number: number < -(2**31) + 1, -(2**31)),
        (-7, lambda number: number < 0, -1),
        (2.75, lambda number: number > 2, 3.0),
        (True, lambda flag: flag, True),
        ("SELECT x\0 FROM t", lambda text: "\0" in text, "\0"),
        ("xyz€" * 50, lambda text: len(text.encode()) > 20 and text.isprintable(), "a" * 21),
        (b"\xff\x01RLE1\x80", lambda data: b"RLE1" in data, b"RLE1"),
        ([3.5, math.inf, 2.0, 9.0], lambda items: math.inf in items, [math.inf]),
        (["fig", "", "pear"], lambda items: len(items) > 1 and len(items[0]) > 1, ["aa", ""]),
    ],
)
def test_a_value_is_made_as_simple_as_its_test_allows(value, holds, expected):
    assert simplest(value, holds) == expected


def test_each_use_is_soon_repeated_after_each_change():
    fraction, count = View(Kind.F64), View(Kind.I64)
    scope = scope_of(
        described(
            make=[handle("Box")],
            push=[handle("Box", "borrow"), fraction, VOID],
            rank=[handle("Box", "read"), fraction, count],
        ),
        (),
        {},
    )

    def repeats_a_use(program):
        calls = [
            (call.function, [program.constants.get(value, value) for value in call.args]) for call in program.calls
        ]
        return [name for name, _ in calls[1:]] == ["api.rank", "api.push", "api.rank"] and calls[1] == calls[3]

    for seed in range(20):
        assert any(map(repeats_a_use, programs(60, explorer=Explorer(scope, seed, []))))
