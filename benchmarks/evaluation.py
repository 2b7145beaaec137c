"""A native call from August against the same call written by hand with ctypes."""

import ctypes
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from aug_lsp.base.text import Location, Source
from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.results import CODE_NAME, Policy
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.bundled import bundled_path
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.interpreter.testing.runner import run_code
from aug_lsp.project.snapshot import Snapshot
from measure import Row, paired_medians

API = Path(__file__).resolve().parents[1] / "examples/tensor/src/api.aug"
CALLS = 20_000
CALLS_PER_ROUND = 10

REPEATER = """
repeat{name}(Tensor tensor):
    int rounds = {rounds}
    unsafe:
        while rounds > 0:
            rounds = rounds - 1
            {calls}
"""


def rows() -> Iterator[Row]:
    snapshot = Snapshot({"timeout": 300})
    repeaters = [
        REPEATER.format(name=name, rounds=CALLS // CALLS_PER_ROUND, calls=f"{callee}(tensor); " * CALLS_PER_ROUND)
        for name, callee in (("Extern", "_sum"), ("Wrapper", "sum"))
    ]
    snapshot.set_buffer(API, API.read_bytes() + "".join(repeaters).encode())
    # The child has to import this module to find `_measure`.
    job = Job("calls", API, Location(API, 0, 0), _measure, environment={"PYTHONPATH": str(Path(__file__).parent)})
    result = Session(snapshot, Policy(trusted=True)).run(job)
    if result.status != "passed" or not all(library.is_bundled for library in result.libraries):
        raise SystemExit(f"the calls did not run on the bundled library: {result.findings or result.libraries}")
    extern, wrapper, by_hand = (seconds / CALLS for seconds in json.loads(result.extra))
    yield Row("Native call from August / hand-written ctypes", extern, by_hand, 5)
    yield Row("The same through its August wrapper / hand-written ctypes", wrapper, by_hand, 5)


def _measure(child: Child) -> Outcome:
    def in_august(name: str) -> Callable[[], None]:
        code = Source(API.with_name(CODE_NAME), f"repeat{name}(tensor=tensor(values=[1.0, 2.0, 3.0]))".encode())

        def run() -> None:
            if failures := run_code(child.machine, API, code).failures:
                raise RuntimeError(failures[0].message)

        return run

    child.attach(json.dumps(paired_medians([in_august("Extern"), in_august("Wrapper"), _by_hand()], 15)).encode())
    return Outcome()


def _by_hand() -> Callable[[], None]:
    """What someone would write for this one function: declared types, fresh outputs and a check of the status."""
    library = ctypes.CDLL(str(bundled_path()))
    error_record = ctypes.c_byte * 520
    tensor, values = ctypes.c_void_p(), (ctypes.c_double * 3)(1.0, 2.0, 3.0)
    library.aug_torch_tensor_from_f64_v1(values, ctypes.c_uint64(3), ctypes.byref(tensor), error_record())
    function = library.aug_torch_tensor_sum_v1
    function.argtypes = [ctypes.c_void_p, ctypes.POINTER(ctypes.c_double), ctypes.c_void_p]
    function.restype = ctypes.c_int32

    def total() -> float:
        result = ctypes.c_double()
        if function(tensor, ctypes.byref(result), error_record()):
            raise RuntimeError("the sum failed")
        return result.value

    def run() -> None:
        for _ in range(CALLS):
            total()

    return run
