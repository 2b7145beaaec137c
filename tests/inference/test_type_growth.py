"""The work of inference grows with the size of the code, also where bodies or loops are typed again."""

import sys

import pytest

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.types.infer.files import typed
from support.projects import lay_out


def ring(size):
    """Each result is known only from the next function's, around a circle."""
    links = "".join(f"f{n}() {{ return f{n + 1}() }}\n" for n in range(size))
    return links + f"f{size}() {{ if true {{ return f0() }} return 1 }}\n"


def growing_ring(size):
    return "".join(f"f{n}() {{ return [f{(n + 1) % size}()] }}\n" for n in range(size))


def generic_nest(size):
    return f"same<T>(T a) returns T {{ return a }}\nf() {{ return {'same(a=' * (size // 4)}1{')' * (size // 4)} }}\n"


def guards(size):
    tests = "".join(f"x{n} = items.at(index={n}); if x{n} == null {{ return }} " for n in range(size))
    return f"f(List<int> items) {{ {tests}}}\n"


def loops_that_lose_narrowing(depth):
    parameters = ", ".join(f"optional int x{n}" for n in range(depth))
    opening = "".join(f"x{n} = 1; while go {{ x{n} = null; " for n in range(depth))
    return f"f(bool go, {parameters}) {{ {opening}pass{' }' * depth} }}\n"


def calls_to_infer(folder, code):
    path, snapshot, count = lay_out(folder, f"--- main.aug\n--- lib.aug\n{code}") / "lib.aug", Snapshot(), 0

    def tally(frame, event, _):
        nonlocal count
        count += event == "call" and "infer" in frame.f_code.co_filename

    sys.setprofile(tally)
    try:
        bodies = typed(snapshot, path).all_bodies
    finally:
        sys.setprofile(None)
    assert bodies
    assert not any(body.damaged for body in bodies)
    return count


@pytest.mark.parametrize("code", [ring, growing_ring, generic_nest, guards])
def test_work_grows_in_proportion(tmp_path, code):
    small, large = (calls_to_infer(tmp_path / str(size), code(size)) for size in (60, 240))
    assert small < large < 4.5 * small


def test_a_loop_is_typed_again_once_for_each_loop_around_it(tmp_path):
    small, large = (calls_to_infer(tmp_path / str(depth), loops_that_lose_narrowing(depth)) for depth in (8, 16))
    assert small < large < 5 * small
