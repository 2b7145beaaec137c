"""The bundled library stands in for LibTorch, so the two must agree."""

import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aug_lsp import api
from support.libtorch import libtorch_adapter
from support.tools import REPOSITORY, run_cli

# The order of a sum is not specified, so items stay far from where that order would decide an overflow.
ITEMS = st.floats(-1e6, 1e6) | st.sampled_from([math.nan, math.inf, -math.inf, -0.0, 5e-324])
LONG_ROWS = st.builds(lambda count, step: [step * at for at in range(count)], st.sampled_from([129, 1000]), ITEMS)
ROWS = st.lists(ITEMS, max_size=4) | LONG_ROWS
PICK = st.integers(0, 9)
STEPS = st.lists(st.tuples(st.sampled_from(["add", "mul", "release"]), PICK, PICK), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def adapter(tmp_path_factory):
    return libtorch_adapter(tmp_path_factory)


@pytest.fixture(scope="module")
def both(adapter):
    root = REPOSITORY / "examples/least-squares"
    return api.load(root), api.load(root, library=adapter)


def observe(package, rows, steps):
    """What must be equal on both libraries, and each sum with the items it is of."""
    already = package.liveTensors()
    pool = [package.tensor(values=row) for row in rows]
    events = []
    for operation, first, second in steps:
        left, right = pool[first % len(pool)], pool[second % len(pool)]
        try:
            if operation == "release":
                left.release()
            else:
                pool.append(package[operation](left=left, right=right))
        except (api.NativeError, api.NativeContractError) as error:
            events.append(type(error))
        events.append((package.liveTensors() - already, package.liveBuffers()))
    sums = []
    for tensor in filter(lambda tensor: tensor.alive, pool):
        with tensor:
            items = package.values(tensor=tensor)
            # As text, NaN equals itself and the two zeros differ.
            events.append(repr(items))
            sums.append((package.sum(tensor=tensor), items))
    assert (package.liveTensors(), package.liveBuffers()) == (already, 0)
    return events, sums


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(ROWS, min_size=2, max_size=4), STEPS)
@example([[], [1.0], [1.0, 2.0]], [("add", 0, 1), ("mul", 1, 0), ("add", 0, 2), ("mul", 0, 0)])
@example([[math.inf, -math.inf, math.nan], [0.0], [-0.0]], [("mul", 0, 1), ("add", 2, 0), ("add", 2, 2)])
@example([[1.0, 2.0], [1.0, 2.0, 3.0]], [("add", 0, 1), ("release", 0, 0), ("mul", 0, 0)])
def test_they_agree_on_values_failures_and_live_counts(both, rows, steps):
    (ours, our_sums), (theirs, their_sums) = (observe(package, rows, steps) for package in both)
    assert ours == theirs
    for (our_sum, items), (their_sum, _) in zip(our_sums, their_sums, strict=True):
        rounding = 1e-14 * math.fsum(abs(item) for item in items if math.isfinite(item))
        assert our_sum == pytest.approx(their_sum, rel=0, abs=rounding, nan_ok=True)


def test_the_adapter_passes_on_what_libtorch_says(both):
    bundled, torch = both
    assert (bundled.bundled, torch.bundled) == (True, False)
    with pytest.raises(api.NativeError, match=r"size of tensor a \(2\) must match the size of tensor b \(3\)"):
        torch.add(left=torch.tensor(values=[1, 2]), right=torch.tensor(values=[1, 2, 3]))


@pytest.mark.parametrize("name", ["tensor", "least-squares"])
def test_the_cases_of_the_examples_pass_on_libtorch(adapter, name):
    done = run_cli("test", f"examples/{name}", "--library", adapter, cwd=REPOSITORY)
    assert done.returncode == 0, done.stdout
    assert adapter.name in done.stdout
