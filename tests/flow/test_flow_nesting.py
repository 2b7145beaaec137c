"""However deep a type nests or often it doubles, the work stays small, and long work can be cancelled."""

import sys
from contextlib import contextmanager

import pytest

from aug_lsp.base.cancellation import Interrupted, cancellable
from aug_lsp.ide.hover.hover import hover
from aug_lsp.project.snapshot import Snapshot
from support.flow import lay_out_boxes
from support.projects import findings
from support.running import output

DEPTH = 30
SHAPES = ["List<@>", "Set<@>", "Map<int, @>", "Tuple<int, @>", "optional List<@>", "Cell<@>", "List<Tuple<@>>"]


@contextmanager
def few_calls():
    """Fails, rather than hangs, on a walk that doubles with each level."""
    count = 0

    def tally(frame, event, _):
        nonlocal count
        count += event == "call"
        if count > 500_000:
            pytest.fail("too many calls")

    sys.setprofile(tally)
    try:
        yield
    finally:
        sys.setprofile(None)


def nested(shape, innermost):
    for _ in range(DEPTH):
        innermost = shape.replace("@", innermost)
    return innermost


def codes(root):
    with few_calls():
        return [finding.code for finding in findings(root)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_deep_type_is_returned_and_passed(tmp_path, shape):
    deep, generic = nested(shape, "int"), nested(shape, "T")
    code = f"""
    Cell<T>(T item) implements Error {{}}
    same({deep} a) returns {deep} {{ return a }}
    any<T>({generic} a) returns {generic} {{ return a }}
    top({deep} a) {{ b = same(a); return same(a=any(a)) }}
    """
    assert codes(lay_out_boxes(tmp_path, code)) == []


@pytest.mark.parametrize("shape", ["List<@>", "Map<int, @>", "Cell<@>"])
def test_a_difference_at_the_bottom_of_a_deep_type_is_found(tmp_path, shape):
    code = f"""
    Cell<T>(T item) implements Error {{}}
    take({nested(shape, "int")} a) {{ pass }}
    top({nested(shape, "string")} a) {{ take(a) }}
    """
    assert codes(lay_out_boxes(tmp_path, code)) == ["call/argument-type"]


@pytest.mark.parametrize("step", ["(@, @)", "[@]", "{@: @}", "twice(a=@)", "Pair(left=@, right=@)"])
def test_a_type_that_grows_through_inference(tmp_path, step):
    steps = "; ".join(f"v{n + 1} = {step.replace('@', f'v{n}')}" for n in range(DEPTH))
    code = f"""
    record Pair<T implements Data>(T left, T right)
    twice<T>(T a) {{ return (a, a) }}
    both<T>(T a, T b) returns T {{ return a }}
    top(int v0) {{ {steps}; freeze v{DEPTH} as ice; last = both(a=v{DEPTH}, b=v{DEPTH}); return last }}
    """
    root = lay_out_boxes(tmp_path, code)
    assert codes(root) == []
    path = root / "src/use.aug"
    with few_calls():
        assert len(hover(Snapshot(), path, path.read_text().rindex("last")).text.plain) < 1000


def test_the_interpreter_prepares_a_catch_of_a_deep_type():
    library = "error Two<T>(T left, T right)\n"
    main = f"try {{ print(value='tried') }} catch {nested('Two<@>', 'FileError')} e {{ pass }}"
    with few_calls():
        assert output(main, library) == "tried"


def test_the_interpreter_binds_dependencies_that_double():
    library = "interface I0 { pass }\nC0() implements I0 { pass }\n" + "".join(
        f"interface I{n + 1} {{ pass }}\nC{n + 1}(resolve I{n} a, resolve I{n} b) implements I{n + 1} {{ pass }}\n"
        for n in range(DEPTH)
    )
    main = "".join(f"implement I{n} with C{n}\n" for n in range(DEPTH + 1)) + "print(value='bound')"
    with few_calls():
        assert output(main, library) == "bound"


def test_a_check_stops_inside_a_long_body_and_the_next_one_is_right(tmp_path):
    root = lay_out_boxes(tmp_path, f"top(own Box box) {{ close(box); {'pass; ' * 2000}size(box) }}")
    snapshot, path = Snapshot(), root / "src/use.aug"
    findings(root, snapshot)
    snapshot.set_buffer(path, path.read_bytes().replace(b"close(box); ", b""))
    not_yet = iter([False] * 1000)
    with pytest.raises(Interrupted), cancellable(lambda: next(not_yet, True)):
        findings(root, snapshot)
    assert findings(root, snapshot) == []
    snapshot.set_buffer(path, None)
    assert [finding.code for finding in findings(root, snapshot)] == ["ownership/use-after-move"]
