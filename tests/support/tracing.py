"""Traces code in this process's children, makes up tensor code, and builds reproducers."""

import json
import random
import subprocess
from functools import partial

from aug_lsp.base.text import Source
from aug_lsp.evaluation.results import CODE_NAME
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.bundled import bundled_path
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay.observations import outputs_of
from aug_lsp.replay.program import Call
from aug_lsp.replay.to_c.reproducer import reproducer
from aug_lsp.tracing.pipeline import Pipeline
from aug_lsp.tracing.recording import Locals, code_trace_job
from aug_lsp.tracing.replaying import Replayer
from aug_lsp.tracing.results import recorded_trace
from support.running import TRUSTED
from support.tools import REPOSITORY, require

LEAST_SQUARES = REPOSITORY / "examples/least-squares/src/api.aug"
STRICT = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"]


class Tracer:
    def __init__(self, path=LEAST_SQUARES, library=None, **overrides):
        self.path = path
        snapshot = Snapshot({**overrides, **({"libraries": (library,)} if library else {})})
        self.session = Session(snapshot, TRUSTED)
        self.replayer = Replayer(snapshot, self.session, path)
        self.replay = self.replayer.replay
        self.retraced = 0

    def record(self, code, given=None, wanted=()):
        source = Source(self.path.with_name(CODE_NAME), code.encode())
        return recorded_trace(self.session.run(code_trace_job(self.path, source, Locals(wanted, given or {}))))

    def rows(self, code, *transforms):
        record = partial(self.record, code, wanted={getattr(transform, "name", None) for transform in transforms})
        pipeline = Pipeline(self.replayer, record)
        traces = pipeline.apply([record()], transforms)
        self.retraced = pipeline.retraced
        return traces

    def outputs(self, code, *transforms):
        (trace,) = self.rows(code, *transforms)
        assert trace.run.failure is None
        return outputs(trace)


def outputs(trace):
    return outputs_of(trace.program, trace.run)


def calls(trace):
    return [trace.program.functions[step.function].name for step in trace.program.steps if isinstance(step, Call)]


def run_reproducer(folder, programs, library=None, compiler="cc"):
    """Builds it with every warning an error, and runs it under the sanitizers."""
    (folder / "repro.c").write_text(reproducer(programs), encoding="ascii")
    library = library or bundled_path()
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if compiler == "cc" else []
    command = [
        require(compiler),
        *STRICT,
        *sanitizers,
        "repro.c",
        library,
        f"-Wl,-rpath,{library.parent}",
        "-o",
        "repro",
    ]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    done = subprocess.run([folder / "repro"], capture_output=True, text=True, timeout=60)
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def printed_numbers(done):
    """Each line's name, with its number or list."""
    lines = (line.split(" = ") for line in done.stdout.splitlines())
    return [(name, json.loads(value, parse_int=float)) for name, value in lines]


class Formula:
    """Random code from `x` and `ws` to a float, in August and as Python on any tensor library."""

    def __init__(self, seed, multiply=True):
        self._random = random.Random(seed)
        self.x = self._number()
        self.ws = [self._number() for _ in range(self._random.randint(1, 4))]
        self._length = len(self.ws) if len(self.ws) > 1 else self._random.choice([0, 3])
        self._august, self._python = [], []
        self._floats = ["x", *(f"ws[{index}]" for index in range(len(self.ws)))]
        self._tensors = {}
        self._operations = ["add", "multiply"] if multiply else ["add"]
        self._tensor("tensor(values=ws)", len(self.ws))
        for _ in range(self._random.randint(6, 14)):
            self._random.choice([self._arithmetic, self._pack, self._combine, self._combine, self._sum, self._read])()
        self._result = " + ".join([*(f"sum(tensor={name})" for name in list(self._tensors)[-2:]), self._floats[-1]])

    def august(self, x=None, ws=None):
        x, ws = self.x if x is None else x, self.ws if ws is None else ws
        start = [f"float x = {x:.17f}", f"List<float> ws = [{', '.join(f'{w:.17f}' for w in ws)}]"]
        return "\n".join([*start, *self._august, self._result])

    def python(self, **names):
        exec("\n".join(self._python), names)
        return eval(self._result, names)

    def _number(self):
        return self._random.randint(-150, 150) / 100

    def _float(self):
        return self._random.choice([*self._floats, *self._floats[-2:], f"({self._number()})"])

    def _define(self, written, prefix, expression):
        name = f"{prefix}{len(self._august)}"
        self._august.append(f"{written} {name} = {expression}")
        self._python.append(f"{name} = {expression}")
        return name

    def _tensor(self, expression, length):
        self._tensors[self._define("own Tensor", "t", expression)] = length

    def _arithmetic(self):
        a, b = self._float(), self._float()
        forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"{a} / (2.0 + {b} * {b})", f"-{a}", f"3 - {a}"]
        self._floats.append(self._define("float", "f", self._random.choice(forms)))

    def _pack(self):
        length = self._random.choice([1, self._length])
        self._tensor(f"tensor(values=[{', '.join(self._float() for _ in range(length))}])", length)

    def _combine(self):
        left, right = self._random.choices(list(self._tensors), k=2)
        length = self._tensors[right] if self._tensors[left] == 1 else self._tensors[left]
        self._tensor(f"{self._random.choice(self._operations)}(left={left}, right={right})", length)

    def _sum(self):
        self._floats.append(self._define("float", "f", f"sum(tensor={self._random.choice(list(self._tensors))})"))

    def _read(self):
        name, length = self._random.choice(list(self._tensors.items()))
        items = self._define("List<float>", "l", f"values(tensor={name})")
        self._floats += [f"{items}[{index}]" for index in range(length)]
        self._tensor(f"tensor(values={items})", length)


def by_autograd(formula):
    """The formula's value, and its gradient by `x` and then each of `ws`."""
    import torch

    def number(value):
        return torch.as_tensor(value, dtype=torch.float64)

    point = number([formula.x, *formula.ws]).requires_grad_()
    result = formula.python(
        x=point[0],
        ws=list(point[1:]),
        tensor=lambda values: torch.stack(list(map(number, values))) if values else number([]),
        add=lambda left, right: left + right,
        multiply=lambda left, right: left * right,
        sum=lambda tensor: tensor.sum(),
        values=lambda tensor: list(tensor),
    )
    (gradient,) = torch.autograd.grad(result + 0 * point.sum(), point)
    return result.item(), gradient.tolist()
