"""Who may change, lend, keep, freeze and capture a value. In each case `[[text|code]]` marks the one finding."""

import pytest

from support.flow import check_marked, lay_out_boxes, notes
from support.projects import findings
from support.work import calls_made

SHELF = """
interface Stock { add(int n) changes self; all() returns List<int> }
Shelf(mutable List<int> items, List<int> labels) implements Stock:
    add(int n) { items.append(value=n) }
    all() { return items }
interface Marker { pass }
record Tag(int n)
interface Test { accepts(int value) returns bool }
made() returns List<int> { list = [1]; borrow list { list.append(value=2) } return list }
same(List<int> list) returns List<int> { return list }
grow(borrow List<int> list) { list.append(value=1) }
eat(own List<int> list) { pass }
count(List<int> list) returns int { return list.length() }
dump(Box box) returns Bytes { return "x".bytes() }
keep<T implements Data>(T value) { pass }
"""


@pytest.mark.parametrize(
    "code",
    [
        "top() { own int n = [[1|ownership/not-owned]] }",
        "top() { own optional Shelf s = [[null|ownership/not-owned]] }",
        "top() { list = [1]; eat([[list|ownership/not-owned]]) }",
        "top() { eat(list=[[same(list=[1])|ownership/not-owned]]) }",
        "passed() returns List<int> { a = [1]; count(list=a); return a } top() { "
        "eat(list=[[passed()|ownership/not-owned]]) }",
        "top() { eat(list=made()); eat(list=[1]); own List<int> kept = made() }",
        "top(own List<int> list) { count([[list|ownership/plain-parameter]]) }",
        "give() returns own List<int> { return [1] } top() { count(list=[[give()|ownership/plain-parameter]]) }",
        "give() returns own List<int> { return [1] } top() { return [[give()|ownership/missing-own]] }",
        "give() returns own List<int> { return [1] } top() { both = [ [[give()|ownership/storage]] ] }",
        "Till(own List<int> cash) implements Marker { get() { return [[cash|ownership/not-owned]] } }",
        "Till(own List<int> cash) implements Marker { go() { eat(list=cash); "
        "[[cash|ownership/use-after-move]].length() } }",
        "top(own List<int> list) { for n in [1] { if n > 0 { continue } "
        "eat([[list|ownership/use-after-move]]); break } }",
        "top(own Shelf s, bool b) { x = match b { when true { [[s.labels|ownership/storage]] } else { [1] } } }",
    ],
)
def test_owned_and_fresh_values(code):
    check_marked(SHELF, code)


@pytest.mark.parametrize(
    "code",
    [
        "top() { list = [1]; [[list|ownership/needs-borrow]].append(value=2) }",
        "top() { list = made(); grow([[list|ownership/needs-borrow]]) }",
        "top() { s = Shelf(items=[1], labels=[2]); [[s|ownership/needs-borrow]].add(n=1) }",
        "top() { s = Shelf(items=[1], labels=[2]); [[s|ownership/needs-borrow]].items = [3] }",
        "top() { list = made(); borrow list { alias = list; alias.append(value=1); grow(list) } }",
        "top() { made().append(value=1); Shelf(items=[1], labels=[2]).add(n=1) }",
        "top(Stock s) { [[s|ownership/read-only]].add(n=1) }",
        "top(List<int> list) { alias = list; borrow [[alias|ownership/read-only]] { alias.append(value=1) } }",
        "top() { list = same(list=[1]); borrow [[list|ownership/read-only]] { grow(list) } }",
        "top() { for row in [made()] { borrow [[row|ownership/read-only]] { pass } } }",
        "top(borrow Shelf s) { [[s.labels|ownership/read-only]].append(value=1) }",
        "top(borrow Shelf s) { [[s.labels|ownership/fixed-field]] = [1] }",
        "top(borrow Shelf s, List<int> list) { s.items = [[list|ownership/read-only: `mutable` field]] }",
        "top(List<int> list) { Shelf(items=[[list|ownership/read-only]], labels=list) }",
        "Clock(int ticks) implements Marker { initialize { ticks = 0 } tick() { "
        "[[ticks|ownership/fixed-field]] = 1 } }",
        "top() { List<int> list = [[unknown|import/undefined]](); list.append(value=1) }",
    ],
)
def test_changes(code):
    check_marked(SHELF, code)


@pytest.mark.parametrize(
    "code",
    [
        "top() { list = [1]; alias = list; borrow list { [[alias|ownership/still-lent]].length() } }",
        "top() { list = [1]; alias = list; alias = [2]; borrow list { alias.length() } }",
        "top(bool b) { x = [1]; y = [2]; if b { y = x } borrow x { [[y|ownership/still-lent]].length() } }",
        "top(bool b) { x = [1]; y = [2]; if b { y = x; return } borrow x { y.length() } }",
        "top(borrow Box box) { data = dump(box); [[data|ownership/still-lent]].length() }",
        "top(borrow Box box) { return dump(box) }",
        "top(borrow Shelf s) { items = s.all(); items.length() }",
        "top(borrow List<int> list) { return [[same(list)|ownership/loan-escapes]] }",
        "top(borrow List<int> list) { Shelf(items=[1], labels=[[list|ownership/loan-escapes]]) }",
        "top() { x = [1]; y = [2]; borrow x { y = [[x|ownership/loan-escapes]] } }",
        "top() { x = [1]; borrow x { [[x|ownership/still-lent]] = [2] } }",
        "top(borrow List<int> list) { return [n for n in list] }",
        "pour(borrow List<int> a, List<int> b) {} top(own Shelf s) { "
        "pour(a=s.items, b=[[s.all()|ownership/aliased]]) }",
        "pour(borrow List<int> a, List<int> b) { a.append(value=1) } "
        "Pair(mutable List<int> x, List<int> y) implements Marker { go() { pour(a=x, b=[[y|ownership/aliased]]) } }",
        "Till(mutable own Box box) implements Marker { go() { close([[box|ownership/still-lent]]); box = open() } }",
    ],
)
def test_aliases(code):
    check_marked(SHELF, code)


@pytest.mark.parametrize(
    "code",
    [
        "top(List<int> list) { freeze [[list|ownership/freeze: parameter]] as ice }",
        "top() { freeze [[Shelf(items=[1], labels=[1])|ownership/freeze: not data]] as ice }",
        "top() { list = [1]; borrow list { freeze [[list|ownership/freeze: borrowed]] as ice } }",
        "top() { list = [1]; alias = list; freeze list as ice; borrow [[alias|ownership/read-only]] { pass } }",
        "top() { x = [1]; for n in [1] { "
        "borrow [[x|ownership/read-only: earlier turn]] { grow(list=x) } freeze x as ice } }",
        "top(own List<int> list, bool cold) { if cold { freeze list as ice } list.append(value=1); eat(list) }",
        "top(own List<int> list, bool cold) { if cold { freeze list as ice } else { eat(list) } }",
        "top(own List<int> list) returns own List<int> { scope { freeze list as ice } return list }",
        "top(own List<int> list) { for n in [1] { list.append(value=n); if n > 1 { freeze list as ice } } }",
        "top(own List<int> list) { for n in [1] { "
        "[[list|ownership/read-only: earlier turn]].append(value=n); freeze list as ice } }",
        "top(own List<int> list) { freeze list as ice; scope { [[list|ownership/read-only]].append(value=1) } }",
        "top(own List<int> list) { freeze list as ice; scope { eat([[list|ownership/not-owned]]) } }",
        "top(own List<int> list) { scope { freeze list as ice } borrow [[list|ownership/read-only]] { pass } }",
        "top() { list = [1]; keep(value=[[list|ownership/freeze]]) }",
        "top(own List<int> list) { freeze list as ice; keep(value=list); keep(value=[1]); count(list) }",
        "top() { list = [1]; Test t = (int value) => [[list|ownership/capture]].length() > list.length() }",
        "top(own Tag tag) { Test t = (int value) => [[tag|ownership/capture: owned]].n > value }",
        "top(Tag tag, int n) { freeze [1] as ice; Test t = (int value) => tag.n + n > ice.length() }",
    ],
)
def test_freezing_and_capturing(code):
    check_marked(SHELF, code)


@pytest.mark.parametrize(
    "code",
    [
        "top<T implements Data>(borrow List<Cell<T>> cells) returns T { return cells[0].held }",
        "top<T implements Data>(borrow List<Cell<T>> cells) returns T { held = cells[0].held; return held }",
        "top(borrow List<Cell<Mark>> cells) returns Mark { return cells[0].held }",
        "top(borrow List<Shelf> shelves) returns Shelf { return [[shelves.get(index=0)|ownership/loan-escapes]] }",
    ],
)
def test_data_in_a_record_may_be_returned_from_a_loan(code):
    cells = "record Cell<T implements Data>(T held)\nrecord Blank()\nchoice Mark from Tag and Blank\n"
    check_marked(SHELF + cells, code)


@pytest.mark.parametrize(
    "body",
    [
        "held = cell.held; Test t = (int value) => held == held",
        "T held = cell.held; Test t = (int value) => held == held",
        "for held in cell.more { Test t = (int value) => held == held }",
        "Test t = (int value) => cell.held == [[given|ownership/capture]]",
        "held = given; Test t = (int value) => cell.held == [[held|ownership/capture]]",
    ],
)
def test_generic_data_may_be_captured_if_it_comes_from_a_record(body):
    cell = "record Cell<T implements Data>(T held, List<T> more)\n"
    check_marked(SHELF + cell, f"top<T implements Data>(Cell<T> cell, T given) {{ {body} }}")


@pytest.mark.parametrize(
    "code",
    [
        "top() { job = [[start|thread/start]] made(); wait for job }",
        "top(int n) { scope { job = start [[n|thread/start]] } }",
        "top() { scope { job = start made(); return [[job|thread/task-escapes]] } }",
        "top() { scope { jobs = [start made()]; borrow jobs { "
        "jobs.append(value=[[start made()|thread/task-escapes]]) } } }",
        "top() { list = [1]; scope { start count(list); borrow [[list|ownership/still-lent]] { grow(list) } } }",
        "top() { list = [1]; scope { job = start count(list); list.length(); wait for job; "
        "borrow list { grow(list) } } }",
        "top() { list = [1]; scope { start worker count(list); borrow list { grow(list) } } }",
        "top(own Shelf s) { scope { start s.add(n=1); [[s|ownership/still-lent]].all() } }",
        "top(own Box box) { scope { jobs = [start size(box), start size(box)]; wait for jobs[0]; "
        "close([[box|ownership/still-lent]]) } }",
        "top(own Box box) { scope { jobs = [start size(box), start size(box)]; wait for jobs; close(box) } }",
        "top(own Box box) { scope { for n in [1] { job = start size(box); wait for job } "
        "close([[box|ownership/still-lent]]) } }",
        "top(own Box box, bool b) { if b { close(box); return } "
        "scope { start size(box); close([[box|ownership/still-lent]]) } }",
        "top() { try { pass } always { [[return|thread/always]] } }",
        "top() { scope { try { pass } always { [[start|thread/always]] made() } } }",
        "top(Shared<List<int>> guarded) { lock [[guarded|effect/undeclared]] as list { list.append(value=1) } }",
        "top() { guarded = Shared(value=[1]); lock guarded as list { list.append(value=1) } }",
        "top() { guarded = Shared(value=[1]); lock guarded as list { return [[list|ownership/loan-escapes]] } }",
    ],
)
def test_tasks_and_locks(code):
    check_marked(SHELF, code)


@pytest.mark.parametrize(
    "body",
    [
        "scope { a = start calm(); b = start [[risky|error/undeclared]](); wait for a; try { "
        "wait for b } catch Error e {} }",
        "scope { a = start calm(); b = start risky(); try { wait for b } catch Error e {} wait for a }",
        "try { scope { start [[risky|error/undeclared]](); return } } catch Error e {}",
        "scope { b = start [[risky|error/undeclared]](); try { risky(); wait for b } catch BoxError e {} }",
        "scope { b = start risky(); try { calm(); wait for b; risky() } catch BoxError e {} }",
        "[[wait for given|error/undeclared: `Error`]]",
    ],
)
def test_where_the_errors_of_a_task_arrive(body):
    check_marked("calm() {} risky() { open() }\n", f"top(Task<int> given) unless IndexError {{ {body} }}")


def test_a_read_only_value_says_what_made_it_so(tmp_path):
    [finding] = findings(lay_out_boxes(tmp_path, SHELF + "top() { list = same(list=[1]); borrow list { pass } }"))
    assert notes(finding) == ["this result is neither owned nor certainly new, so it is read-only"]


@pytest.mark.parametrize(
    "step",
    [
        "v@ = [@]; borrow v@ { grow(list=v@) } if flag { list = v@ }",
        "scope { t@ = start count(list); wait for t@ }",
        "for n@ in list { try { eat(list=made()) } catch Error e { continue } }",
    ],
)
def test_a_long_body_costs_work_in_proportion(tmp_path, step):
    def work(size):
        steps = "\n".join(step.replace("@", str(number)) for number in range(size))
        root = lay_out_boxes(tmp_path / str(size), f"{SHELF}top(bool flag) {{ list = [1]\n{steps} }}")
        return calls_made(lambda: findings(root))

    work(1)
    (small, _), (large, found) = work(100), work(300)
    assert found == []
    assert large < 3.2 * small
