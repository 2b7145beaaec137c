"""Tasks, cancellation and workers."""

import pytest

from support.running import application, output, run_cases, said

# Only main.aug may print, so an ignore comment lets these programs report from wherever they are.
TASKS = """
error Oops(int code)
interface Droppable { drop() }
// aug-lsp: ignore[effect/outside-main]
Guard() implements Droppable { drop() { print(value="dropped") } }
// aug-lsp: ignore[effect/outside-main]
say<T>(T value) returns T:
    print(value)
    return value
fail(int code) returns int { throw Oops(code) }
// aug-lsp: ignore[effect/outside-main]
spin():
    try:
        while true { pass }
    catch Error error:
        print(value="caught")
    always:
        n = 0
        while n < 300 { n = n + 1 }
        print(value="stopped")
// aug-lsp: ignore[effect/outside-main]
count(string name, int rounds):
    n = 0
    while n < rounds:
        n = n + 1
        if n % 100 == 0 { print(value=name) }
locked():
    box = Shared(value=[1])
    lock box as items { count(name="locked", rounds=300) }
parent():
    scope:
        child = start spin()
        wait for child
// aug-lsp: ignore[effect/outside-main]
hold(own Guard guard) { print(value="ran") }
early():
    scope:
        start say(value="child")
        return say(value="result")
same(List<int> a, List<int> b) { return (a == b, b.length()) }
size(string text) { return text.length() }
unsupported() { try { "a".graphemes() } catch ConversionError error { pass } }
"""


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        ("scope { start say(value=say(value='argument') + '!'); say(value='main') }", "argument|main|argument!"),
        ("scope { a = start say(value=1); b = start say(value=2); wait for a; say(value='resumed') }", "1|resumed|2"),
        (
            "scope { a = start say(value=1); b = start say(value=2); wait for b and a as x and y; "
            "say(value=x * 10 + y) }",
            "1|2|21",
        ),
        ("scope { for n in wait for [start say(value=n) for n in [1, 2]] { say(value=-n) } }", "1|2|-1|-2"),
        ("scope { start count(name='a', rounds=200); start count(name='b', rounds=200) }", "a|b|a|b"),
        ("scope { start locked(); start say(value='next') }", "locked|locked|locked|next"),
        ("say(value=early())", "result|child|result"),
        ("try { scope { start spin(); start fail(code=1) } } catch Oops e { say(value=e.code) }", "stopped|1"),
        (
            "try { scope { s = start spin(); start fail(code=2); wait for s } } catch Oops e { say(value=e.code) }",
            "stopped|2",
        ),
        (
            "try { scope { start parent(); wait for start count(name='x', rounds=199); throw Oops(code=3) } } "
            "catch Oops e { say(value=e.code) }",
            "x|stopped|3",
        ),
        (
            "scope { f = start fail(code=4); try { wait for f } catch Oops e { say(value=e.code) } }\n"
            "say(value='observed')",
            "4|observed",
        ),
        (
            "try { scope { own Guard guard = Guard(); start fail(code=5); start hold(guard) } } "
            "catch Oops e { say(value=e.code) }",
            "dropped|5",
        ),
        ("scope { own Guard guard = Guard(); start say(value='child') }", "child|dropped"),
        (
            "try { scope { xs = [1]; t = start worker same(a=xs, b=xs); borrow xs { xs.append(value=2) }\n"
            "(alike, length) = wait for t; say(value=$'{alike} {length} {xs.length()}') } } "
            "catch ConcurrencyError e { pass }",
            "true 1 2",
        ),
        (
            "try { scope { wait for start worker fail(code=6) } } catch Oops e { say(value=e.code) } "
            "catch ConcurrencyError e { pass }",
            "6",
        ),
        (
            "text = 'x'; while text.length() <= 16777216 { text = text + text }\n"
            "try { scope { start worker size(text) } } catch ConcurrencyError e { say(value='refused') }",
            "refused",
        ),
        (
            "n = 0\ntry { scope { while true { start worker size(text=''); n = n + 1 } } } "
            "catch ConcurrencyError e { say(value=n) }",
            "1024",
        ),
    ],
)
def test_tasks(main, lines):
    assert output(main, TASKS) == lines


def test_only_data_crosses_to_a_worker(unchecked):
    told = output("scope { start worker say(value=Guard()) }", TASKS)
    assert told == "eval/invalid-code: only data can cross to a worker, and `Guard` is not data"


def test_a_task_that_meets_something_unsupported_ends_the_program():
    told = output("scope { start unsupported(); start say(value='never') }", TASKS)
    assert told.startswith("eval/unsupported: graphemes")


def test_an_assertion_that_fails_in_a_task_is_reported_once():
    library = """
    check(int n) { assert(n == 2) } // aug-lsp: ignore[test/assertion]
    test check:
        when "started":
            it "fails":
                scope:
                    task = start check(n=1)
                    wait for task
    """
    with application(library=library) as root:
        assert said(run_cases(root / "lib.aug")["fails"]) == "eval/assertion: assertion failed: `1 == 2`"
