"""Seeded random code: every way to run it, and every way to differentiate it, must agree."""

import json

import pytest

from aug_lsp.replay import saved
from aug_lsp.tracing.pipeline import Batch, Grad, Jvp
from support.libtorch import libtorch_adapter
from support.running import run_code
from support.tools import REPOSITORY, require_module
from support.tracing import LEAST_SQUARES, Formula, Tracer, by_autograd, outputs, printed_numbers, run_reproducer

SEEDS = range(16)
STEP = 1e-6


@pytest.fixture(scope="module")
def tracer():
    return Tracer()


def evaluated(code):
    return json.loads(run_code(LEAST_SQUARES, code).result.full_text)


def derivatives(tracer, formula):
    """The result, its gradient by `x` and then each of `ws`, and its derivative along 1, 2, 3..."""
    direction = [float(number) for number in range(2, len(formula.ws) + 2)]
    reverse = tracer.outputs(formula.august(), Grad("x"), Grad("ws"))
    along = tracer.outputs(formula.august(), Jvp("x", 1.0))["jvp(result, x)"]
    along += tracer.outputs(formula.august(), Jvp("ws", direction))["jvp(result, ws)"]
    return reverse["result"], [reverse["grad(result, x)"], *reverse["grad(result, ws)"]], along


def weighted(gradient):
    return sum(number * item for number, item in enumerate(gradient, 1))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_replay_equals_the_direct_evaluation(tracer, seed):
    formula = Formula(seed)
    recorded = tracer.record(formula.august())
    (loaded,) = saved.from_json(saved.to_json([recorded.program]).encode())
    assert loaded.steps == recorded.program.steps
    assert outputs(tracer.replay(loaded)) == outputs(recorded) == {"result": evaluated(formula.august())}
    (row,) = tracer.rows(formula.august(), Batch("x", [0.75]))
    assert (outputs(row), tracer.retraced) == ({"result": evaluated(formula.august(x=0.75))}, 0)


def test_the_reproducer_gives_the_same_values_under_the_sanitizers(tracer, tmp_path):
    transforms = [(), (Grad("ws"),), (Jvp("x", 0.1),), (Grad("x"), Jvp("x", 1.0))]
    traces = [tracer.rows(Formula(seed).august(), *transforms[seed % 4])[0] for seed in SEEDS]
    done = run_reproducer(tmp_path, [trace.program for trace in traces])
    assert (done.returncode, done.stderr) == (0, "")
    printed = [(name.removesuffix(" (a constant)"), value) for name, value in printed_numbers(done) if "result" in name]
    assert sorted(printed, key=repr) == sorted((pair for trace in traces for pair in outputs(trace).items()), key=repr)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("example", ["least-squares", "tensor"])
def test_derivatives_agree_with_finite_differences(seed, example):
    formula = Formula(seed, multiply=example == "least-squares")
    tracer = Tracer(REPOSITORY / "examples" / example / "src/api.aug")
    point = [formula.x, *formula.ws]

    def moved(index, distance):
        x, *ws = (value + distance * (at == index) for at, value in enumerate(point))
        return outputs(tracer.record(formula.august(x, ws)))["result"]

    differences = [(moved(index, STEP) - moved(index, -STEP)) / (2 * STEP) for index in range(len(point))]
    _, gradient, along = derivatives(tracer, formula)
    assert gradient == pytest.approx(differences, rel=1e-5, abs=1e-6)
    assert along == pytest.approx(weighted(gradient), rel=1e-9, abs=1e-9)


def test_derivatives_agree_with_torch_autograd(tracer):
    require_module("torch")
    formulas = [Formula(seed) for seed in range(100, 124)]
    ours = [derivatives(tracer, formula) for formula in formulas]
    for (result, gradient, along), (expected, expected_gradient) in zip(ours, autograd(formulas), strict=True):
        assert result == pytest.approx(expected, rel=1e-11, abs=1e-11)
        assert gradient == pytest.approx(expected_gradient, rel=1e-10, abs=1e-10)
        assert along == pytest.approx(weighted(expected_gradient), rel=1e-10, abs=1e-10)


def autograd(formulas):
    """In a process of its own, since torch starts threads and this one must go on forking."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return list(pool.map(by_autograd, formulas))


def test_a_saved_gradient_replays_on_libtorch(tracer, tmp_path_factory):
    on_torch = Tracer(library=libtorch_adapter(tmp_path_factory), timeout=120)
    for seed in range(3):
        (trace,) = tracer.rows(Formula(seed).august(), Grad("ws"), Jvp("x", 1.0))
        replayed = on_torch.replay(saved.from_json(saved.to_json([trace.program]).encode())[0])
        assert [path.name for path in replayed.libraries] == ["libaug_torch.so"]
        assert outputs(replayed) == {name: pytest.approx(value, abs=1e-12) for name, value in outputs(trace).items()}
