"""Moves, loans, and where a resource may be kept."""

import pytest

from support.flow import check_twins, check_use, lay_out_boxes, notes
from support.projects import findings, underlined

HOLDER = "interface Holder { pass }\n"


def marked(code):
    """One line whose finding is written `[[text|code]]`, with its line of carets."""
    before, _, rest = code.partition("[[")
    inner, _, after = rest.partition("]]")
    text, _, rule = inner.partition("|")
    return f"{before}{text}{after}\n#{' ' * (len(before) - 1)}{'^' * len(text)} ownership/{rule}\n"


def test_a_use_after_a_move_points_at_the_move(tmp_path):
    root = lay_out_boxes(tmp_path, "top(own Box first) { close(box=first); size(box=first); size(box=first) }")
    [finding] = findings(root)
    [move] = finding.related
    assert (finding.code, underlined(finding), underlined(move)) == ("ownership/use-after-move", "first", "first")
    assert move.location.start < finding.location.start


@pytest.mark.parametrize(
    "body",
    [
        "if flag { close(box) } size(box=[[box|use-after-move]])",
        "if flag { pass } else if not flag { close(box) } size(box=[[box|use-after-move]])",
        "match flag { when true { close(box) } else { pass } } size(box=[[box|use-after-move]])",
        "n = match flag { when true { gone(box) } else { 0 } }; size(box=[[box|use-after-move]])",
        "while flag { size(box=[[box|use-after-move: earlier turn]]); close(box) }",
        "while size(box=[[box|use-after-move: earlier turn]]) > 0 { close(box) }",
        "for n in [1] { if flag { close(box=[[box|use-after-move]]); continue } return }",
        "for n in [1] { if flag { close(box); break } } size(box=[[box|use-after-move]])",
        "for n in [1] { close(box); return } size(box=[[box|use-after-move]])",
        "while flag { close(box); if true { return } } size(box=[[box|use-after-move]])",
        "for n in [1] { for m in [1] { close(box=[[box|use-after-move]]); break } }",
        "sizes = [gone(box=[[box|use-after-move]]) for n in [1, 2]]",
        "try { ship(box) } always { size(box=[[box|use-after-move]]) }",
        "try { open() } catch BoxError e { close(box) } size(box=[[box|use-after-move]])",
        "own Box other = box; size(box=[[box|use-after-move]])",
        "guarded = Shared(value=box); size(box=[[box|use-after-move]])",
        "late(first=[[box|use-after-move]], count=gone(box))",
        "scope { job = start close(box); size(box=[[box|use-after-move]]) }",
        "try { ship(box) } catch BoxError e { size(box=[[box|use-in-catch]]) }",
        "try { close(box); open() } catch Error e { size(box=[[box|use-in-catch]]) }",
        "try { if flag { close(box); throw IndexError() } } catch IndexError e { size(box=[[box|use-in-catch]]) }",
        "both(first=box, second=[[box|aliased]])",
        "borrow box { close(box=[[box|still-lent: while it is borrowed]]) }",
        "scope { job = start size(box); close(box=[[box|still-lent]]); wait for job }",
        "scope { job = start size(box); fill(box=[[box|still-lent]], count=1) }",
        "scope { job = start fill(box, count=1); size(box=[[box|still-lent]]) }",
        "scope { if flag { own Box [[inner|still-lent: block ends]] = open(); job = start size(box=inner) } }",
        "other = [[box|missing-own]]",
        "Box other = [[box|missing-own]]",
        "Box other = open(); close(box=other); size(box=[[other|use-after-move]])",
        "Box other = open(); [[other|storage: assigned again]] = open()",
        "return [[box|missing-own: returns own]]",
        "[[box|storage: assigned again]] = open()",
        "pair = (1, [[box|storage: collection]])",
        "named = {1: [[open()|storage: collection]]}",
        "boxes = [ [[open()|storage: collection]] for n in [1] ]",
        "boxes = List<[[Box|storage: generic]]>()",
        "[[Shared<Box>|storage: generic]] guarded = Shared(value=box)",
        "Measure measure = (int n) => size(box=[[box|storage: closure]])",
        "freeze [[box|storage: frozen]] as ice",
        "chosen = match flag { when true { [[open()|storage: `match`]] } else { open() } }",
        "chosen = [[box|storage: `otherwise`]] otherwise spare",
        "scope { job = start [[open|storage: task]]() }",
    ],
)
def test_faults_with_an_owned_parameter(body):
    check_use(
        "gone(own Box box) returns int { return 0 }\n"
        "both(borrow Box first, Box second) { pass }\n"
        "interface Measure { of(int n) returns int }\n"
        "late(own Box first, int count) { pass }\n" + marked(f"top(own Box box, bool flag, Box spare) {{ {body} }}")
    )


@pytest.mark.parametrize(
    "body",
    [
        "if flag { close(box); return } size(box)",
        "if flag { close(box); throw IndexError() } size(box)",
        "if flag { close(box) } else { size(box) }",
        "Box other = open(); fill(box=other, count=1); close(box=other)",
        "match flag { when true { close(box); return } else { pass } } size(box)",
        "while flag { close(box); break }",
        "for n in [1] { size(box); if flag { close(box); return } }",
        "for n in [1] { own Box each = open(); close(box=each) } each = open(); close(box=each)",
        "try { open(); close(box) } catch BoxError e { close(box) }",
        "try { [1].get(index=0); ship(box) } catch IndexError e { close(box) }",
        "try { try { ship(box) } catch BoxError e { pass } } catch BoxError e { size(box) }",
        "try { ship(box) } catch BoxError e { pass } catch Error e { size(box) }",
        "borrow box { fill(box, count=1) } close(box)",
        "fill(box, count=size(box)); close(box)",
        "fill(box=open(), count=1); close(box=open()); open()",
        "scope { job = start size(box); size(box); wait for job; close(box) }",
        "scope { job = start fill(box, count=1) } close(box)",
        "scope { jobs = [start size(box)]; wait for jobs; close(box) }",
        "scope { if flag { job = start size(box) } else { close(box) } }",
        "scope { own Box inner = open(); job = start size(box=inner) }",
        "guarded = Shared(value=box); lock guarded as held { fill(box=held, count=1) }",
        "own List<int> items = [1]; freeze items as ice; kept = [items]",
    ],
)
def test_legal_with_an_owned_parameter(body):
    check_use(f"top(own Box box, bool flag) {{ {body} }}\n")


@pytest.mark.parametrize(
    "ending",
    [
        "if true { return }",
        "if true { throw IndexError() } else { pass }",
        "if false { pass } else { return }",
        "if flag { return } else if true { return }",
        "if false { pass } else if true { return } else { pass }",
        "while true { pass }",
        "while true { if flag { continue } return }",
        "while true { for n in [1] { break } }",
        "while true { while true { break } }",
        "while true { if false { break } }",
        "while true { if true { pass } else { break } }",
        "while true { return; break }",
        "unsafe { if true { return } }",
        "try { while true { open() } } catch BoxError e { if true { return } }",
        "match flag { when true { if true { return } } else { while true { pass } } }",
    ],
)
def test_a_branch_that_does_not_fall_through_keeps_its_moves_to_itself(ending):
    check_use(f"top(own Box box, bool flag) {{ if flag {{ close(box); {ending} }} size(box) }}\n")


@pytest.mark.parametrize(
    "ending",
    [
        "if false { return }",
        "if true { pass } else { return }",
        "if flag { pass } else if true { return }",
        "if 1 == 1 { return }",
        "while flag { return }",
        "while false { return }",
        "while true { break }",
        "while true { if flag { break } }",
        "while true { if true { unsafe { break } } }",
        "while true { try { open(); return } catch BoxError e { break } }",
    ],
)
def test_a_branch_that_falls_through_passes_its_moves_on(ending):
    body = f"if flag {{ close(box); {ending} }} size(box=[[box|use-after-move]])"
    check_use(marked(f"top(own Box box, bool flag) {{ {body} }}"))


@pytest.mark.parametrize(
    "body",
    [
        "if flag { pass } else if true { return } else { close(box) } size(box)",
        "for n in [1] { close(box); if true { break } }",
        "scope { job = start size(box); if flag { wait for job } else if true { return } close(box) }",
        "scope { job = start size(box); if flag { wait for job } else { while true { pass } } close(box) }",
    ],
)
def test_else_if_loops_and_tasks_know_what_falls_through(body):
    check_use(f"top(own Box box, bool flag) {{ {body} }}\n")


@pytest.mark.parametrize(
    ("code", "fixed"),
    [
        ("top(Box box) { close([[box|not-owned: `close` takes ownership]]) }", "top(own Box box)"),
        ("top(borrow Box box) returns own Box { return [[box|not-owned]] }", "top(own Box box)"),
        ("top(Box box) { fill([[box|read-only]], count=1) }", "top(borrow Box box)"),
        ("top(Box box) { borrow [[box|read-only]] { fill(box, count=1) } }", "top(borrow Box box)"),
        ("top() returns [[Box|missing-own]] { return open() } next2() { close(box=top()) }", "returns own Box"),
        ("top() { return [[open()|missing-own]] }", "top() returns own Box {"),
        ("Till([[Box|missing-own]] box) implements Holder { top() { close(box) } }", "Till(own Box box)"),
        (
            "Till(mutable own Box box) implements Holder {} two(borrow Box a, Box b) {} "
            "top(borrow Till t) { two(a=t.box, b=[[t.box|aliased]]) }",
            None,
        ),
        ("record Till([[Box|storage]] box)", None),
        ("top([[Map<int, List<Box>>|storage]] boxes) { pass }", None),
        ("Till(own Box box) implements Holder { top() returns own Box { return [[box|not-owned]] } }", None),
        ("Till(own Box box) implements Holder { top() { fill([[box|read-only]], count=1) } }", None),
        ("Till(own Box box) implements Holder { top() { [[box|storage: `mutable own`]] = open() } }", None),
        ("Till(own Box box) implements Holder { top() { close(box=[[self.box|consumed-field]]) } }", None),
        ("Till(own Box box) implements Holder {} top(Till t) { close(box=[[t.box|consumed-field]]) }", None),
        (
            "Till() implements Holder {} eat(own Till t) {} top() { Till t = Till(); eat([[t|not-owned]]) }",
            "own Till t =",
        ),
        ("interceptor Twice { around(own Box box) { next(); size([[box|use-after-move]]) } }", None),
    ],
)
def test_faults_in_declarations(code, fixed):
    check_use(HOLDER + marked(code), fixed=fixed)


@pytest.mark.parametrize(
    "code",
    [
        "Till(mutable own Box box) implements Holder { top() { close(box=self.box); box = open(); "
        "fill(box, count=1) } }",
        "Till(own Box box) implements Holder { drop() { close(box) } }",
        "Till(own Box box) implements Holder {} top(own Till t) { close(box=t.box) }",
        "Till(mutable own Box box) implements Holder {} top(borrow Till t, own Box box) { t.box = box }",
        "Tag<T>() implements Holder {} top(Tag<Box> tag, Box a) { [a, a].length() }",
        "two(Box a, Box b) {} top(own Box box) { two(a=box, b=box) }",
        "top(borrow List<int> items, int n) { items.append(value=n) }",
    ],
)
def test_legal_declarations(code):
    check_use(f"{HOLDER}{code}\n")


def test_the_use_in_catch_names_the_move_and_the_throw():
    [finding] = check_twins(
        """
        top(own Box box) returns int:
            try:
                ship(box)
            catch BoxError error:
                return size(box)
        #                   ^^^ ownership/use-in-catch
            return 0
        """,
        "ship(box)",
        "fill(box, count=1)",
    )
    assert finding.severity == "warning"
    assert notes(finding) == ["`box` moves here", "`ship` can throw after that"]


def test_each_case_starts_from_the_setup():
    check_use(
        """
        top() { pass }
        test top:
            when opened:
                own Box box = open()
                it closes:
                    close(box)
                it ships:
                    ship(box)
                    size(box)
        #                ^^^ ownership/use-after-move
        """
    )


@pytest.mark.parametrize(
    "body",
    [
        "    if flag:\n        close(box)\n        retur n +\n    size(box)\n",
        "    own Box other = = open()\n    close(box=other)\n",
        "    float ratio = = 1\n    ratio = 2.5\n    fill(box, count=ratio)\n",
        "    tr y:\n        ship(box)\n    catch BoxError error:\n        pass\n",
    ],
)
def test_a_broken_statement_is_the_only_finding(tmp_path, body):
    root = lay_out_boxes(tmp_path, f"top(own Box box, bool flag) unless IndexError:\n{body}")
    assert {finding.family for finding in findings(root)} == {"syntax"}


def test_a_field_is_only_as_changeable_as_its_holder():
    check_twins(
        """
        interface Marker { pass }
        Crate(mutable own Box box) implements Marker { pass }
        top(Crate crate):
            fill(box=crate.box, count=1)
        #            ^^^^^ ownership/read-only: `crate` is read-only
        """,
        "top(Crate",
        "top(borrow Crate",
        fixed="top(borrow Crate crate)",
    )


def test_nothing_that_holds_a_resource_is_frozen():
    check_use(
        """
        interface Marker { pass }
        Crate(own Box box) implements Marker { pass }
        Pallet(own Crate crate, optional Pallet below) implements Marker { pass }
        top(own Pallet pallet, own List<int> sizes):
            freeze sizes as fixed
            freeze pallet as ice
        #          ^^^^^^ ownership/storage: this holds the resource `Box`
        """
    )


def test_one_borrow_block_at_a_time():
    check_use(
        """
        top(own Box box, borrow Box lent):
            borrow lent { borrow box { pass } }
            borrow box { borrow box { pass } }
        #                       ^^^ ownership/still-lent: borrowed again
        """
    )


def test_an_object_stands_for_the_resources_in_it():
    check_use(
        """
        interface Marker { pass }
        Crate(mutable own Box box, mutable own Box spare) implements Marker { pass }
        unpack(own Crate crate, Box box) { pass }
        refill(borrow Box box, borrow Crate crate) { pass }
        pour(borrow Box box, Box other) { pass }
        top(own Crate first, own Crate second, own Crate third):
            made = Crate(box=open(), spare=open())
            borrow made { pour(box=made.box, other=made.spare) }
            pour(box=first.box, other=first.spare)
        #                             ^^^^^^^^^^^ ownership/aliased
            unpack(crate=first, box=first.box)
        #                           ^^^^^^^^^ ownership/aliased
            refill(box=second.box, crate=second)
        #                                ^^^^^^ ownership/aliased
            scope:
                start size(box=third.box)
                own Crate taken = third
        #                         ^^^^^ ownership/still-lent
        """
    )


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("for count in [1, 2]:", "for count in [1, 2]:\n         scope:"), ("fill(box, count)", "size(box)")],
)
def test_a_task_that_borrows_must_end_within_its_turn(wrong, right):
    check_twins(
        """
        top(own Box box):
            scope:
                for count in [1, 2]:
                    filling = start fill(box, count)
        #                                ^^^ ownership/still-lent: on the next turn
                    wait for filling
        """,
        wrong,
        right,
    )


@pytest.mark.parametrize(
    "settled",
    [
        "if now { wait for sizing } else { wait for sizing }",
        "if now { wait for sizing } else { return }",
        "match now { when true { wait for sizing } when false { wait for sizing } }",
    ],
)
def test_a_wait_in_one_branch_does_not_end_a_loan(settled):
    check_twins(
        """
        top(own Box box, bool now):
            scope:
                sizing = start size(box)
                if now { wait for sizing }
                close(box)
        #             ^^^ ownership/still-lent
        """,
        "if now { wait for sizing }",
        settled,
    )


def test_an_owned_object_is_not_copied_out_of_an_expression():
    check_twins(
        """
        interface Mark {} Thing() implements Mark {}
        pick(bool first, own Thing thing):
            one = match first { when true { thing } else { Thing() } }
            #                               ^^^^^ ownership/storage: cannot yield an owned value
            many = [thing for n in [1]]
            #       ^^^^^ ownership/storage: cannot hold an owned value
        """,
        "own Thing",
        "Thing",
    )


@pytest.mark.parametrize("leave", ["break", "continue", "return"])
def test_a_move_that_cannot_be_reached_does_not_count_after_its_loop(leave):
    check_use(f"""
        f(own Box box):
            for n in [1]:
                {leave}
                close(box)
            close(box)
        """)
