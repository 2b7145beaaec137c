"""Many programs in one process, and allocations that are made to fail."""

import json
from functools import partial

import pytest
from msgspec import structs

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage
from aug_lsp.audit.fuzz.probe import Probe
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.audit.instruments.guards import Guards
from aug_lsp.contract.kinds import Kind
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.project.native import entries
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay import saved
from aug_lsp.replay.program import Call, Constant, Program
from aug_lsp.tracing.replaying import Replayer
from support.auditing import direct, fallible, package
from support.systems import glibc_only
from support.tracing import Tracer

pytestmark = glibc_only("the watcher needs glibc")

CODE = r"""
int32_t demo_pair_v1(const char *, uint64_t, Error e) {
    void *first = malloc(10), *second = first ? malloc(20) : 0;
    if (!second) return fail(e, "out of memory");
    free(first), free(second);
    return 0;
}
int64_t demo_copy_v1(const char *text, uint64_t size) { free(memcpy(malloc(4), text, size)); return 1; }
int64_t demo_length_v1(const char *text, uint64_t) { return strlen(text); }
int64_t demo_opens_v1(const char *, uint64_t) { return dup(0) > 0; }
int32_t demo_blank_v1(const char *, uint64_t, void **out, uint64_t *length, Error) {
    return !(*out = malloc(*length = 3));
}
"""
FUNCTIONS = [
    fallible("pair", text="utf8"),
    *(direct(name, text="utf8") for name in ("copy", "length", "opens")),
    fallible("blank", "utf8", text="utf8"),
]


@pytest.fixture(scope="module")
def tracer(tmp_path_factory):
    root = package(tmp_path_factory.mktemp("probe"), CODE, FUNCTIONS, {"nothing": "assert(true)"})
    return Tracer(root / "src/api.aug", root / "libdemo.so", timeout=60)


def calling(tracer, name, text="abc", failing=0):
    call = Call(f"api.{name}", args=(1,), out=0 if name == "pair" else 2, failing_allocation=failing)
    return Program(entries(Snapshot(), tracer.path.parents[1]), (Constant(Kind.UTF8, text, out=1), call))


def probe_each(programs, project, child):
    described = programs[0].entries
    called = {call.function for program in programs for call in program.calls}
    wanted = structs.replace(
        described, functions=tuple(entry for entry in described.functions if entry.identity in called)
    )
    probe = Probe(project, wanted, Guards(), CallTimer(600), None, child)
    results = [probe.run(program) for program in programs]
    told = [([item.kind for item in done.symptoms], done.answers[0].allocations) for done in results]
    child.attach(json.dumps(told).encode())
    return Outcome()


def probed(tracer, *programs):
    replayer = Replayer(Snapshot(), tracer.session, tracer.path)
    homes = replayer.homes(programs[0])
    job = structs.replace(replayer.job(programs[0], homes), work=partial(probe_each, programs, homes["api.pair"]))
    return json.loads(tracer.session.run(job).extra)


def test_each_program_gets_its_own_symptoms(tracer):
    calls = [("copy", "abcde"), ("copy", "abcd"), ("length",), ("opens",), ("blank",), ("pair",)]
    kinds = [kinds for kinds, _ in probed(tracer, *(calling(tracer, *call) for call in calls))]
    assert kinds == [["wrote_outside"], [], ["read_outside"], ["files"], ["unwritten"], []]


def test_the_checks_outlast_the_budgets_of_one_case(tracer):
    *honest, last = probed(tracer, *[calling(tracer, "pair")] * 11_000, calling(tracer, "copy", "a" * 17))
    assert (honest, last[0]) == ([[[], 2]] * 11_000, ["wrote_outside"])


def test_each_allocation_of_a_call_can_fail(tracer):
    programs = [calling(tracer, "pair", failing=rank) for rank in (0, 1, 2, 3)]
    assert probed(tracer, *programs) == [[[], 2], [[], 1], [["leak"], 2], [[], 2]]


def test_a_saved_failure_is_confirmed_in_a_fresh_process(tracer):
    [program] = saved.from_json(saved.to_json([calling(tracer, "pair", failing=2)]).encode())
    snapshot = Snapshot()
    auditor = Auditor(snapshot, tracer.session, package_of(snapshot, tracer.path), Coverage())
    auditor.run_program(program)
    assert [finding.message for finding in auditor.finish()] == [
        "`demo_pair_v1` loses about 10 bytes each time it fails"
    ]
