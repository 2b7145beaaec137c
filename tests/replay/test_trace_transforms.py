import re

import pytest

from aug_lsp.replay import saved
from aug_lsp.replay.autodiff.reverse import grad
from aug_lsp.replay.batch import read_rows
from aug_lsp.replay.program import Refusal
from aug_lsp.tracing.pipeline import Batch, Grad, Jvp, Pipeline
from support.tools import REPOSITORY
from support.tracing import Tracer, calls, outputs

SUMMED = "own Tensor t = tensor(values=[y])\nsum(tensor=t)"
CATCHING = """
List<float> xs = [1.0, 2.0]
float total = -1.0
try:
    own Tensor a = tensor(values=xs)
    own Tensor b = tensor(values=[10.0, 20.0])
    own Tensor both = add(left=a, right=b)
    total = sum(tensor=both)
catch TensorError error:
    pass
total
"""


@pytest.fixture(scope="module")
def tracer():
    return Tracer()


def results(traces):
    return [outputs(trace).get("result") for trace in traces]


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("y = x\nif x < 2.0:\n    y = x * 10.0", [10.0, 3.0]),
        ("y = 0.0\nwhile y < x:\n    y = y + 2.0", [2.0, 4.0]),
        ("y = 5.0\nif (x, 1) == (3.0, 1):\n    y = 6.0", [5.0, 6.0]),
        ("y = 5.0\nif {3.0, 4.0}.contains(value=x):\n    y = 6.0", [5.0, 6.0]),
        ('y = $"{x}5".parseFloat()', [15.0, 35.0]),
        ("y = x.float32()", [1.0, 3.0]),
        ("y = 5.0\nif x.isFinite():\n    y = x", [1.0, 3.0]),
        ("own Tensor u = tensor(values=[x])\ny = 0.0\nif values(tensor=u)[0] > 2.0:\n    y = 1.0", [0.0, 1.0]),
    ],
)
def test_a_batch_traces_each_row_anew_after_a_branch(tracer, middle, expected):
    assert results(tracer.rows(f"float x = 1.5\n{middle}\n{SUMMED}", Batch("x", [1.0, 3.0]))) == expected
    assert tracer.retraced == 2


def test_a_branch_on_something_else_is_replayed(tracer):
    code = f"float x = 1.5\nfloat z = 2.0\ny = 0.0\nif z > 1.0:\n    y = z / x\n{SUMMED}"
    assert (results(tracer.rows(code, Batch("x", [1.0, 4.0]))), tracer.retraced) == ([2.0, 0.5], 0)
    rows = tracer.rows(code, Batch("x", [0.0, 4.0]))
    assert ("division by zero" in rows[0].run.failure.message, tracer.retraced) == (True, 1)


@pytest.mark.parametrize(
    ("code", "rows", "expected"),
    [
        ("x = 1\n7 / x", "2, -7", [3, -1]),
        ("float x = 1\n7 / x", "2", [3.5]),
        ('x = "a"\nx + "!"', '"", "é\\n"', ["!", "é\n!"]),
        ('x = "a".bytes()\nx', '"é", [0, 255], []', [b"\xc3\xa9", b"\0\xff", b""]),
    ],
)
def test_a_batch_takes_integers_text_and_bytes(tracer, code, rows, expected):
    traces = tracer.rows(code, Batch("x", read_rows(rows)))
    assert repr(results(traces)) == repr(expected)
    programs = [trace.program for trace in traces]
    assert [program.steps for program in saved.from_json(saved.to_json(programs))] == [each.steps for each in programs]


def test_a_batch_of_integers_needs_the_code_and_allows_a_gradient(tracer):
    traces = tracer.rows("n = 1\nx = 2.0\nx * n", Batch("n", [3, 4]), Grad("x"))
    assert [list(outputs(trace).values()) for trace in traces] == [[6.0, 3.0], [8.0, 4.0]]
    with pytest.raises(Refusal, match="A saved trace has no code"):
        Pipeline(tracer.replayer, None).apply(traces, [Batch("n", [5])])


def test_a_row_that_fails_before_the_next_batch_s_local_stays_one_row(tracer):
    rows = tracer.rows("x = 1.0\ny = 1.0 / x\nz = 2.0\ny * z", Batch("x", [0.0, 4.0]), Batch("z", [1.0, 2.0]))
    assert results(rows) == [None, 0.25, 0.5]


def test_a_row_of_another_length_may_fail_differently(tracer):
    rows = tracer.rows(CATCHING, Batch("xs", [[3.0, 4.0], [1.0], [1.0, 2.0, 3.0]]))
    assert (results(rows), tracer.retraced) == ([37.0, 32.0, -1.0], 2)


def test_a_result_that_is_not_followed_is_a_branch(specimen):
    rows = specimen.rows('float x = 1.0\ntext(value=$"{x}")', Batch("x", [2.5]))
    assert (results(rows), specimen.retraced) == (["2.5"], 1)
    assert (results(specimen.rows("float x = 1.0\ncos(value=x)", Batch("x", [0.0]))), specimen.retraced) == ([1.0], 1)


def test_a_saved_trace_never_replays_the_wrong_branch(tracer):
    def batched(code, *rows):
        trace = tracer.replay(tracer.record(code).program)
        return results(Pipeline(tracer.replayer, None).apply([trace], [Batch("x", rows)]))

    code = f"float x = 1.5\ny = x\nif x < 2.0:\n    y = x * 10.0\n{SUMMED}"
    assert batched(code, 1.0, 0.5) == [10.0, 5.0]
    with pytest.raises(Refusal, match=re.escape("`3.0 < 2.0` is false, unlike when recorded")):
        batched(code, 1.0, 3.0)
    with pytest.raises(Refusal, match="may branch on `x` through text"):
        batched(f'float x = 1.5\ny = $"{{x}}".parseFloat()\n{SUMMED}', 1.0)


def test_transforms_compose_in_either_order(tracer):
    code = f"float x = 1.0\nfloat k = 2.0\ny = k * x * x * x\nif x < 0.0:\n    y = x\n{SUMMED}"
    for transforms in ([Grad("x"), Batch("x", [2.0, -1.0])], [Batch("x", [2.0, -1.0]), Grad("x")]):
        assert [outputs(row)["grad(result, x)"] for row in tracer.rows(code, *transforms)] == [24.0, 1.0]
    assert tracer.outputs(code, Grad("x"), Jvp("x", 1.0))["jvp(grad(result, x), x)"] == 12.0
    assert results(tracer.rows(code, Batch("x", [1.0, 2.0]), Batch("k", [1.0, 3.0]))) == [1.0, 3.0, 8.0, 24.0]


def test_two_tangents_of_one_local_stay_apart(tracer):
    found = tracer.outputs("xs = [3.0, 2.0]\nxs[0] * xs[1]", Jvp("xs", [1.0, 0.0]), Jvp("xs", [0.0, 1.0]))
    assert found == {
        "result": 6.0,
        "jvp(result, xs)": 2.0,
        "jvp(result, xs=[0.0, 1.0])": 3.0,
        "jvp(jvp(result, xs), xs=[0.0, 1.0])": 1.0,
    }


def test_a_tensor_result_is_read_for_a_batch_and_a_tangent(tracer):
    code = "x = 2.0\nleft = tensor(values=[x])\nright = tensor(values=[1.0, 2.0])\nadd(left, right)"
    assert tracer.outputs(code, Jvp("x", 3.0)) == {"result": [3.0, 4.0], "jvp(result, x)": [3.0, 3.0]}
    assert results(tracer.rows(code, Batch("x", [0.0]))) == [[1.0, 2.0]]


def test_add_and_sum_are_differentiated_without_multiply():
    tracer = Tracer(REPOSITORY / "examples/tensor/src/api.aug")
    code = CATCHING.replace("[1.0, 2.0]", "[1.0]")
    (trace,) = tracer.rows(code, Grad("xs"), Jvp("xs", [1.0]))
    assert outputs(trace)["grad(result, xs)"] == [outputs(trace)["jvp(result, xs)"]] == [2.0]
    assert set(calls(trace)) == {"_tensor", "_add", "_sum", "_values"}


def test_lists_stay_shared_and_may_grow(tracer):
    code = "xs = [1.0]\nsame = xs\nmore = xs[0] * 3.0\nborrow same { same.append(value=more) }\n"
    code += "own Tensor t = tensor(values=xs)\nsum(tensor=t)"
    assert tracer.outputs(code, Grad("xs")) == {"result": 4.0, "grad(result, xs)": [4.0]}


def test_a_result_that_does_not_depend_on_the_local(tracer):
    code = f"xs = [1.0, 2.0]\ny = 3.0\nprint(value=xs[0])\n{SUMMED}"
    assert tracer.outputs(code, Grad("xs"))["grad(result, xs)"] == [0.0, 0.0]
    assert tracer.outputs(code, Jvp("xs", [1.0, 1.0]))["jvp(result, xs)"] == 0.0


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("real(value=x)", "`direct_f64` has no rule for derivatives, and its input depends on `x`"),
        ("floats(value=[x])\nreal(value=1.0)", "`echo_floats` has no rule"),
        ("cos(value=x)", "passes through the plain C function `cos`"),
        ("x.float32()", "passes through `float32`"),
        ('$"{x}".parseFloat()', "passes through text and `parseFloat`"),
        ('$"{x}".parseInteger() * x', "passes through text and `parseInteger`"),
        ('text(value=$"{x}").length() * x', "passes through text"),
        ("x > 0.0", "the result is `bool`"),
        ("print(value=x)", "no result"),
    ],
)
@pytest.mark.parametrize("transform", [Grad("x"), Jvp("x", 1.0)])
def test_a_derivative_is_refused_by_name(specimen, code, reason, transform):
    with pytest.raises(Refusal, match=re.escape(reason)):
        specimen.rows(f"float x = 1.0\n{code}", transform)


@pytest.mark.parametrize("transform", [Grad("x"), Jvp("x", 1.0)])
def test_a_local_that_is_declared_many_times_has_no_derivative(specimen, transform):
    with pytest.raises(Refusal, match="`x` is declared 3 times"):
        specimen.rows("for n in [1, 2]:\n    float x = 2.0\nfloat x = 1.0\nx", transform)


@pytest.mark.parametrize(
    ("transform", "reason"),
    [
        (Grad("xss"), "did you mean `xs`?"),
        (Grad("n"), "`n` is not a local of the code that holds a float"),
        (Grad("xs"), "a gradient needs a result that is one float"),
        (Jvp("xs", [1.0]), "`xs` has 2 items"),
        (Batch("xs", [1.0]), "must be a list of numbers"),
        (Batch("n", [1.5]), "must be an integer"),
        (Batch("n", [2**63]), "must be an integer of at most 64 bits"),
    ],
)
def test_a_transform_that_does_not_fit(tracer, transform, reason):
    with pytest.raises(Refusal, match=re.escape(reason)):
        tracer.rows("int n = 1\nxs = [1.0, 2.0]\nxs", transform)


def test_a_rule_needs_the_signature_as_well_as_the_symbol(tracer):
    program = tracer.record(f"float y = 1.0\n{SUMMED}").program
    text = saved.to_json([program]).replace('"ownership": "read"', '"ownership": "borrow"')
    with pytest.raises(Refusal, match="`aug_torch_tensor_sum_v1` has no rule"):
        grad(saved.from_json(text.encode())[0], "y")


def test_a_tensor_from_a_function_without_a_rule_has_no_known_length(tracer):
    code = "x = 1.0\nleft = tensor(values=[x])\nz = tensor(values=[1.0, 2.0])\nright = multiply(left=z, right=z)\n"
    program = tracer.record(code + "both = add(left, right)\nsum(tensor=both)").program
    (program,) = saved.from_json(saved.to_json([program]).replace("tensor_mul_v1", "tensor_cat_v1").encode())
    with pytest.raises(Refusal, match="`aug_torch_tensor_cat_v1` has no rule for derivatives, so the length"):
        grad(program, "x")
