"""The pass over loans skips plain wrappers, and must skip no body in which it would find something."""

import random
from functools import partial

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.flow.loans.bodies import check_loans
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.types.infer.files import inferred_result
from aug_lsp.semantics.types.infer.state import FileContext
from support.flow import lay_out_boxes

HELPERS = """\
extern C _read(borrow Box box) returns Bytes
extern C _list(borrow Box box) returns List<float>
extern C _fork(borrow Box box) returns own Box
extern C _pour(borrow Box box, Box other)
extern C _swap(own Box box, borrow Box other) changes other
extern C _count(borrow int count) returns int
same(List<int> items) returns List<int> { return items }
grow(borrow List<int> items) { items.append(value=1) }
Holder(List<int> items) {}
"""
CALLS = [
    "size(box=#)", "fill(box=#, count=1)", "close(box=#)", "_read(box=#)", "_list(box=#)", "_fork(box=#)",
    "_pour(box=#, other=#)", "_swap(box=#, other=#)", "_count(count=1)", "same(items=@)", "grow(items=@)",
    "Holder(items=@)", "#", "@", "[@]",
]  # fmt: skip
STATEMENTS = ["$", "$", "return $", "return $", "kept = $", "a = $", "items = $", "print(value=kept)"]


def random_function(number, chance):
    def fill(text):
        for mark, choices in (("$", CALLS), ("#", ["a", "b", "a", "b", "kept"]), ("@", ["items", "same(items)"])):
            while mark in text:
                text = text.replace(mark, chance.choice(choices), 1)
        return text

    a, b, items = chance.choices(["", "own ", "borrow ", "borrow "], k=3)
    body = "; ".join(fill(chance.choice(STATEMENTS)) for _ in range(chance.randint(1, 3)))
    return f"f{number}({a}Box a, {b}Box b, {items}List<int> items) {{ unsafe {{ {body} }} }}\n"


def walk(root, code):
    lay_out_boxes(root, code)
    snapshot, path = Snapshot(), root / "src/use.aug"
    file = FileContext(snapshot, path, file_scopes(snapshot, path), partial(inferred_result, snapshot, path))
    return file, {str(key): body for key, body in walked(snapshot, path).bodies.items()}


def test_plain_wrappers_are_skipped(tmp_path):
    wrappers = """\
read(borrow Box box) returns Bytes { unsafe { return _read(box) } }
fork(borrow Box box) returns own Box { unsafe { return _fork(box) } }
swap(own Box box, borrow Box other) { fill(box=other, count=1); unsafe { _swap(box, other) } }
"""
    _, bodies = walk(tmp_path.resolve(), HELPERS + wrappers)
    assert [name for name, body in bodies.items() if body.may_lend] == ["grow"]


def test_no_skipped_body_has_a_fault_of_loans(tmp_path):
    chance = random.Random(1)
    functions = {f"f{number}": random_function(number, chance) for number in range(1000)}
    file, bodies = walk(tmp_path.resolve(), HELPERS + "".join(functions.values()))
    skipped = [name for name in functions if not bodies[name].may_lend]
    assert 100 < len(skipped) < 900
    for name in skipped:
        before = list(bodies[name].faults)
        check_loans(file, bodies[name])
        assert bodies[name].faults == before, functions[name]
