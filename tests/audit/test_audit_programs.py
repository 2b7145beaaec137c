"""Auditing a `Program`, with no August code: what tracing records, shrinks and saves, the audit can watch."""

import pytest

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.native import entries
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay import saved
from aug_lsp.replay.program import Call, Constant, Program, Refusal
from aug_lsp.replay.rewriting import Builder, rebuilt
from support.auditing import BOX, direct, fallible, package
from support.tracing import Tracer

CODE = r"""
int64_t demo_length_v1(const char *text, uint64_t) { return strlen(text); }
int32_t demo_refuse_v1(Box **, Error error) { return fail(error, "no"); }
int64_t demo_lose_v1(Box *box) { return malloc(1 << 20) != 0; }
int64_t demo_crash_v1() { return *(volatile int *)8; }
"""
FUNCTIONS = [direct("length", text="utf8"), fallible("refuse", BOX), direct("lose", box=BOX), direct("crash")]


@pytest.fixture(scope="module")
def tracer(tmp_path_factory):
    root = package(tmp_path_factory.mktemp("programs"), CODE, FUNCTIONS, {"nothing": "assert(true)"})
    return Tracer(root / "src/api.aug", root / "libdemo.so", timeout=60)


def audit(tracer, program):
    snapshot = Snapshot()
    auditor = Auditor(snapshot, tracer.session, package_of(snapshot, tracer.path), Coverage())
    return auditor.run_program(program), auditor.finish()


def test_a_saved_trace_is_guarded(tracer):
    trace = tracer.record('unsafe:\n    length(text="abc")')
    [program] = saved.from_json(saved.to_json([trace.program]).encode())
    result, [finding] = audit(tracer, program)
    assert (trace.run.failure, result.status, finding.code) == (None, "passed", "promise/input-overrun")
    assert finding.location.path.name == "native.abi.json"


def test_a_generated_program_goes_on_after_an_error_and_is_repeated(tracer):
    empty = Program(entries(Snapshot(), tracer.path.parents[1]), ())
    steps = Builder(empty)
    steps.define(Call("api.number", args=(steps.define(Call("api.refuse")),)))
    box = steps.define(Call("api.make", args=(steps.define(Constant(Kind.I64, 1)),)))
    steps.define(Call("api.lose", args=(box,)))
    result, [finding] = audit(tracer, rebuilt(empty, steps.steps))
    assert (result.status, finding.code) == ("passed", "promise/leak")
    assert finding.message.startswith("`demo_lose_v1`")


def test_a_crash_fails_the_program(tracer):
    result, findings = audit(tracer, tracer.record("unsafe:\n    crash()").program)
    assert ([finding.code for finding in result.findings], findings) == (["eval/crash"], [])


def test_an_unsound_program_is_refused(tracer):
    leaves_a_handle = Program(entries(Snapshot(), tracer.path.parents[1]), (Call("api.refuse", out=1),))
    with pytest.raises(Refusal, match="never released"):
        audit(tracer, leaves_a_handle)
