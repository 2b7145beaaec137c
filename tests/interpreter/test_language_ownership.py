"""When things are released; injection; interceptors."""

import pytest

from support.running import evaluate, output

# Only main.aug may print, so an ignore comment lets these programs report from wherever they are.
GUARD = """
interface Droppable { drop() }
interface Any { pass }
error Oops(int code)
// aug-lsp: ignore[effect/outside-main]
Guard(string name) implements Droppable:
    drop() { print(value=name) }
    label() { return name }
// aug-lsp: ignore[effect/outside-main]
Holder(mutable own Guard first, own Guard second, bool fails = false) unless Oops implements Droppable:
    initialize { if fails { throw Oops(code=1) } }
    drop() { print(value="holder") }
    replace() { first = guard(name="new") }
guard(string name) returns own Guard:
    own Guard made = Guard(name)
    return made
peek(borrow Guard it_) { return it_.label() }
take(own Guard taken, bool fails = false):
    own Guard local = guard(name="local")
    if true:
        own Guard inner = guard(name="inner")
        if fails { throw Oops(code=2) }
        return peek(it_=inner) + "!"
"""


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        (
            "unsafe { own Guard a = guard(name='a'); b = guard(name='b'); print(value='end') }\nprint(value='after')",
            "end|a|b|after",
        ),
        ("if true { Guard a = guard(name='a'); print(value='end') }\nprint(value='after')", "end|a|after"),
        (
            "Guard g = guard(name='given'); try { take(taken=g) } catch Oops e { pass }\nprint(value='after')",
            "given|local|inner|after",
        ),
        ("for name in ['1', '2'] { g = guard(name); print(value='round') }", "round|1|round|2"),
        (
            "while true { a = guard(name='a'); if true { b = guard(name='b'); break } }\nprint(value='after')",
            "a|b|after",
        ),
        (
            "g = guard(name='given'); try { print(value=take(taken=g)) } catch Oops e { pass }\nprint(value='after')",
            "given|local|inner|inner!|after",
        ),
        (
            "try { take(taken=guard(name='given'), fails=true) } catch Oops e { print(value='caught') }",
            "given|local|inner|caught",
        ),
        (
            "try { a = guard(name='a'); if true { b = guard(name='b'); throw Oops(code=1) } }"
            " catch Oops e { print(value='catch') } always { print(value='always') }",
            "a|b|catch|always",
        ),
        ("guard(name='ignored'); print(value='after')", "ignored|after"),
        ("unsafe { peek(it_=guard(name='temporary')); print(value='end') }", "end|temporary"),
        (
            "try { own Holder h = Holder(first=guard(name='1'), second=guard(name='2')); h.replace(); "
            "print(value='end') } catch Oops e { pass }",
            "1|end|holder|new|2",
        ),
        (
            "try { Holder(first=guard(name='1'), second=guard(name='2'), fails=true) } "
            "catch Oops e { print(value='caught') }",
            "1|2|caught",
        ),
        (
            "unsafe { own Shared<Guard> s = Shared(value=guard(name='payload')); print(value='end') }\n"
            "print(value='after')",
            "end|payload|after",
        ),
        ("unsafe { Guard(name='managed') }\nprint(value='after')", "after|managed"),
        ("a = guard(name='a'); unsafe { own Guard b = a }\nprint(value='after')", "a|after"),
        ("g = Guard(name='managed'); exit(status=3)", "managed"),
    ],
)
def test_release_order(main, lines):
    assert output(main, GUARD) == lines


def test_misuses_that_the_checker_missed_do_no_harm(unchecked):
    assert output("unsafe { g = guard(name='frozen'); freeze g as f }\nprint(value='after')", GUARD) == "after|frozen"
    main = "g = Guard(name='x'); unsafe { own Guard h = g }\ntry { g.label() } catch Error e { print(value='caught') }"
    assert output(main, GUARD) == "x|eval/crash: this `Guard` is used after its release"


def test_drops_are_traced_on_request(monkeypatch):
    monkeypatch.setenv("AUG_TRACE_DROPS", "1")
    assert output("own Shared<Guard> s = Shared(value=guard(name='g'))", GUARD) == "drop: Shared|drop: lib.aug:Guard|g"


SERVICES = """
interface Clock { now() returns int }
interface Ticker extends Clock { pass }
interface Report { read() returns int }
interface Store<T> { get() returns T }
// aug-lsp: ignore[effect/outside-main]
Fixed() implements Clock:
    initialize { print(value="built") }
    now() { return 0 }
// aug-lsp: ignore[interface/mismatch]
Ticking() implements Ticker:
    mutable int _time = 0
    now():
        _time = _time + 1
        return _time
// aug-lsp: ignore[effect/outside-main]
Guarded() implements Clock:
    Shared<List<int>> _times = Shared(value=[1])
    initialize { print(value="built") }
    now() { return 0 }
Reporter(resolve Clock clock) implements Report:
    read() { return tell() }
Numbers() implements Store<int> { get() { return 1 } }
Words() implements Store<string> { get() { return "one" } }
Looping(resolve Clock other) implements Clock { now() { return 0 } }
tell(resolve Clock clock) { return clock.now() }
tellTwice(resolve Ticker ticker) { return tell() * 10 + tell() }
word(resolve Store<string> store) { return store.get() }
orphan() { return tell() }
composition Wiring:
    implement Report with Reporter
    implement Clock with Ticking
"""


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        ("implement Clock with Fixed\nprint(value='first'); tell(); tell()", "built|first"),
        ("implement Clock with Fixed fresh\ntell(); tell()", "built|built"),
        ("implement Clock with Ticking\nprint(value=tell() + tell())", "2"),
        ("implement Clock with Guarded\ntell(); tell()", "built|built"),
        ("implement Clock with Ticking shared mutable\nprint(value=tell() + tell())", "3"),
        (
            "implement Clock with Ticking scoped mutable\n"
            "scope { tell(); scope { print(value=tell()) } print(value=tell()) }",
            "1|2",
        ),
        ("implement Ticker with Ticking\nprint(value=tellTwice())", "12"),
        (
            "include Wiring\nresolve Report to a; resolve Report to b; a.read(); print(value=a.read() * 10 + b.read())",
            "21",
        ),
        ("implement app with Fixed\nresolve app to clock; print(value=clock.now())", "built|0"),
        ("implement Store<int> with Numbers\nimplement Store<string> with Words\nprint(value=word())", "one"),
    ],
)
def test_injection(main, lines):
    assert output(main, SERVICES) == lines


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        ("tell()", "eval/invalid-code: nothing is bound to `Clock`; add `implement Clock with ...`"),
        ("implement Clock with Looping", "eval/invalid-code: `Clock` depends on itself"),
        (
            "implement Clock with Ticking scoped\ntell()",
            "eval/invalid-code: `Clock` is scoped, and so needs an enclosing `scope`",
        ),
        (
            "implement Clock with Ticking\norphan()",
            "eval/invalid-code: this call needs a `resolve` input for `clock`, and the caller has none to hand on",
        ),
    ],
)
def test_faulty_injection_gets_a_message(unchecked, main, lines):
    assert output(main, SERVICES) == lines


LAYERS = (
    GUARD
    + """
interceptor Wrap:
    around() returns string { return "(" + next() + ")" }
interceptor Shout:
    around(string text) returns string { return next(text=text + "!") }
interceptor Meddle:
    around(string word) returns string:
        word = "changed"
        return next()
interceptor Skip:
    around() returns string { return "skipped" }
interceptor Rescue:
    around() returns string { try { return next() } catch Oops error { return "rescued" } }
interceptor Swap:
    around(own Guard item) returns string { return next(item=guard(name="other")) }
interceptor Refuse<T>:
    around() returns T:
        T made = next()
        throw Oops(code=1)
interceptor Negate:
    around() returns int { return -next() }

[Wrap] [Shout(text=word)] [Meddle]
echo(string word) returns string { return word }
[Skip]
skipped(own Guard item) returns string { return "ran" }
[Swap]
swapped(own Guard item) returns string { return item.label() + "?" }
[Rescue]
failing() returns string { throw Oops(code=1) }
[Refuse]
Refused() implements Droppable { drop() { print(value="dropped") } } // aug-lsp: ignore[effect/outside-main]
Speaker(string word) implements Any:
    [Wrap]
    speak() returns string { return word }
[Negate]
extern C labs(int n) returns int
"""
)


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        ("print(value=echo(word='a') + echo(word='b'))", "(a!)(b!)"),
        ("print(value=skipped(item=guard(name='unforwarded')))", "unforwarded|skipped"),
        ("print(value=swapped(item=guard(name='original')))", "original|other|other?"),
        ("try { print(value=failing()) } catch Oops e { pass }", "rescued"),
        ("try { Refused() } catch Oops e { print(value='caught') }", "dropped|caught"),
        ("print(value=Speaker(word='hi').speak())", "(hi)"),
        ("unsafe { print(value=labs(n=-4)) }", "-4"),
    ],
)
def test_interceptors(main, lines):
    assert output(main, LAYERS) == lines


def test_an_interceptor_gets_its_dependencies_from_the_target():
    library = (
        SERVICES
        + """
interceptor Stamp(resolve Clock _source):
    around() returns int { return _source.now() * 10 + next() }
[Stamp]
stamped(resolve Clock clock) returns int { return clock.now() }
"""
    )
    assert evaluate("implement Clock with Ticking\nstamped()", library) == "12"
