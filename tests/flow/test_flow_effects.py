"""`uses` and `changes`, written and inferred, and the functions that may have neither."""

import pytest

from aug_lsp.project.snapshot import Snapshot
from support.flow import check_marked, lay_out_boxes, notes
from support.projects import findings, write

WORLD = """
import Console and FileReader from august.io
import mapWorkers from august.collections
extern C cbrt(float x) returns float
root(float x) returns float { unsafe { return cbrt(x) } }
say(Console log) { log.write(value=1) }
grow(borrow List<int> list) { list.append(value=1) }
capability Sink<T> { put(T item) uses Sink.put }
interface Marker { pass }
interface Step { apply(int value) returns int }
interceptor Loud { around(Console log) { say(log); next() } }
"""


@pytest.mark.parametrize(
    "code",
    [
        "top(Console log) uses log.[[wirte|effect/uses: did you mean `write`]] { say(log) }",
        "top() uses C.[[root|effect/uses: not an extern]] {}",
        "top(int n) uses [[n|effect/uses: not a capability]].write {}",
        "top(List<int> list) changes [[list|effect/changes]] {}",
        "top() changes [[self|effect/changes]] {}",
        "Log(Console log) implements Marker { add() uses self.log.write { say(log) } "
        "all() uses log.write { say(log) } }",
    ],
)
def test_what_a_clause_may_name(code):
    check_marked(WORLD, code)


@pytest.mark.parametrize(
    "code",
    [
        "top(Console log) uses log.write { say(log); [[root|effect/undeclared: `C.cbrt`]](x=1); root(x=2) }",
        "top(Console log) uses Console.write and C.cbrt { say(log); root(x=1) }",
        "top(own Box box, Console log) uses log.write { fill(box, count=1) }",
        "top(Sink<int> a, Sink<string> b) uses a.put { a.put(item=1); "
        "b.[[put|effect/undeclared: Sink<string>]](item='') }",
        "send<T>(Sink<T> sink, T item) { sink.put(item) } top(Sink<int> sink) uses sink.put { send(sink, item=1) }",
        "Mute() implements Console { write<T>(T value) {} } top() uses C.cbrt { "
        "Mute().[[write|effect/undeclared]](value=1) }",
        "[Loud] quiet(Console log) {} top(Console log) uses C.cbrt { [[quiet|effect/undeclared]](log) }",
        "a(Console log) { b(log) } b(Console log) { a(log); say(log) } top(Console log) uses C.cbrt { "
        "[[a|effect/undeclared]](log) }",
        "Cube(float x) implements Marker { initialize { [[root|effect/undeclared: constructor]](x) } }",
        "Cube() implements Marker { drop() { [[root|effect/undeclared: `drop`]](x=1) } }",
        "top(borrow List<int> a, borrow List<int> b) changes a { grow(list=a); grow(list=[[b|effect/undeclared]]) }",
        "top(borrow List<int> a, borrow List<int> b) changes a { c = b; [[c|effect/undeclared: `b`]].append(value=1) }",
        "top(borrow List<int> a, own List<int> b) changes a { grow(list=b) }",
        "Till(mutable int n) implements Marker { go(borrow List<int> a) changes a { [[n|effect/undeclared]] = 1 } }",
        "Till(mutable int n) implements Marker { go() changes self.n { n = 1 } }",
    ],
)
def test_a_written_clause_covers_the_body(code):
    check_marked(WORLD, code)


@pytest.mark.parametrize(
    "code",
    [
        "top() { [[print|effect/outside-main]](value=1) }",
        "top() { return [[arguments|effect/outside-main]]() }",
        "top() {} test top { when a { it b { print(value=1); assert(true); "
        "[[exit|effect/outside-main]](status=1) } } }",
        "top() { Step s = (int value) => [[1 / value|effect/impure-function]] }",
        "top() { try { Step s = (int value) => size(box=[[open|effect/impure-function]]()) } catch Error e {} }",
        "loud(int value) returns int { root(x=1); return 1 } top() { "
        "Step s = [[loud|effect/impure-function: C.cbrt]] }",
        "half(int value) returns int { return value / 2 } top() { Step a = half; Step b = (int value) => half(value) }",
        "top() { "
        "mapWorkers(values=[1], concurrency=1, chunkSize=1, transformation=[[(int value) => 1|thread/map-workers]]) }",
        "one() {} aside() { scope { start one() } } busy(int value) { aside(); return 1 } "
        "top() { [[mapWorkers|thread/map-workers]](values=[1], concurrency=1, chunkSize=1, transformation=busy) }",
    ],
)
def test_code_that_may_have_no_effect(code):
    check_marked(WORLD, code)


def test_an_effect_in_another_file_is_traced_and_follows_its_edits(tmp_path):
    root = lay_out_boxes(
        tmp_path,
        "import Console from august.io\nimport mid and made from deep\n"
        "top(Console log) uses log.write { mid(); list = made(); borrow list { pass } }",
    )
    deep, snapshot = root / "src/deep.aug", Snapshot()
    write(deep, "extern C beep()\nmid() { unsafe { beep() } }\nmade() { a = [1]; b = [a]; return a }\n")
    effect, read_only = sorted(findings(root, snapshot), key=lambda finding: finding.code)
    assert (effect.code, read_only.code) == ("effect/undeclared", "ownership/read-only")
    assert notes(effect) == ["only these are allowed", "the effect comes from `beep`"]
    snapshot.set_buffer(deep, b"mid() {}\nmade() { a = [1]; return a }\n")
    assert findings(root, snapshot) == []
