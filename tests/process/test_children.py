"""Commands, workers and fresh children, apart from what evaluation does with them."""

import ctypes
import gc
import os
import sys
from types import SimpleNamespace

import pytest
from msgspec import structs

from aug_lsp.base.text import Source
from aug_lsp.contract.header import isolation
from aug_lsp.evaluation.results import CannotEvaluate, Policy
from aug_lsp.evaluation.session import Session, case_job, code_job
from aug_lsp.interpreter.testing.cases import cases_in
from aug_lsp.process.commands import CommandError, NotStarted, run_command
from aug_lsp.project.snapshot import Snapshot
from support.native_side import COUNT, NAME, counters, native_findings
from support.projects import copy_example, write
from support.running import gadget_package, said
from support.specimen import build_library
from support.systems import runs_code

TRUSTED = Policy(trusted=True)


def test_a_command_gives_its_status_and_output(tmp_path):
    done = run_command(
        ["sh", "-c", "cat; pwd -P; echo $WORD >&2; exit 3"], 60, folder=tmp_path, environment={"WORD": "w"}
    )
    assert (done.returncode, done.stdout, done.stderr) == (3, f"{tmp_path.resolve()}\n".encode(), b"w\n")


def test_a_command_is_held_to_its_limits():
    with pytest.raises(NotStarted, match="did not start: No such file"):
        run_command(["/no/such/program"], 60)
    with pytest.raises(CommandError, match=r"did not finish within 0\.2 s"):
        run_command(["sh", "-c", "sleep 600 & sleep 600"], 0.2)
    growing = "import time; data = b'x' * (100 << 20); time.sleep(600)"
    with pytest.raises(CommandError, match="more than 50 MiB of memory"):
        run_command([sys.executable, "-c", growing], 60, memory_bytes=50 << 20)


def test_libclang_is_held_to_a_limit_of_memory(tmp_path, monkeypatch):
    root = counters(tmp_path, "count")
    write(root / NAME, "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60)) + f"#define M60\nM0\n{COUNT}")
    isolation._stop()
    monkeypatch.setattr(isolation, "_MEMORY_BYTES", 2**20)
    (found,) = native_findings(root)
    assert "libclang used more than 1 MiB of memory" in found.message


@pytest.mark.skipif(sys.platform != "linux", reason="uses LD_PRELOAD")
def test_a_job_can_have_a_library_preloaded(tmp_path):
    code = '#include <unistd.h>\n__attribute__((constructor)) void greet(void) { (void)!write(1, "here", 4); }'
    preloaded = build_library(tmp_path / "libgreet.so", write(tmp_path / "greet.c", code))
    job = code_job(write(tmp_path / "empty.aug", ""), Source(tmp_path / "<code>", b"1 + 1"))
    session = Session(Snapshot(), TRUSTED)
    result = session.run(structs.replace(job, environment={"LD_PRELOAD": str(preloaded)}))
    assert (result.output, said(result), session.run(job).output) == ("here", "2", "")


def test_a_fresh_child_sees_the_snapshot_and_nothing_forks(tmp_path, gadget_library, monkeypatch):
    monkeypatch.setenv("AUG_LSP_START", "fresh")
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("it forked"))
    api = gadget_package(tmp_path)
    snapshot = Snapshot({"libraries": (gadget_library,)})
    snapshot.set_buffer(api, api.read_bytes() + b"\n// >>> live() + 7\n// 7\n")
    result = Session(snapshot, TRUSTED).run(case_job(snapshot, cases_in(snapshot, api)[-1]))
    assert (result.status, [library.name for library in result.libraries]) == ("passed", [str(gadget_library)])


def test_a_fresh_child_runs_the_text_that_its_parent_read(tmp_path, monkeypatch):
    monkeypatch.setenv("AUG_LSP_START", "fresh")
    api, snapshot = copy_example(tmp_path) / "src/api.aug", Snapshot()
    job = case_job(snapshot, cases_in(snapshot, api)[0])
    api.write_text("")
    assert Session(snapshot, TRUSTED).run(job).status == "passed"


def test_a_job_leaves_no_descriptor_open(tmp_path):
    job = code_job(write(tmp_path / "empty.aug", ""), Source(tmp_path / "<code>", b"1"))
    session = Session(Snapshot(), TRUSTED)
    gc.disable()
    try:
        before = set(os.listdir("/dev/fd"))
        assert said(session.run(job)) == "1"
        assert set(os.listdir("/dev/fd")) == before
    finally:
        gc.enable()


def test_an_unknown_way_to_start_is_named(monkeypatch):
    monkeypatch.setenv("AUG_LSP_START", "spawn")
    with pytest.raises(CannotEvaluate, match="is `spawn`, and must be `fork` or `fresh`"):
        Session(Snapshot(), TRUSTED)


@runs_code
def test_libproc_is_read_at_the_offsets_of_apples_header(monkeypatch):
    from aug_lsp.process import macos

    def usage(pid, flavour, record):
        assert (flavour, ctypes.sizeof(record._obj)) == (0, 96)
        ctypes.c_uint64.from_buffer(record._obj, 72).value = 5000
        return 0 if pid == 7 else -1

    def children(pid, pids, size):
        pids[:2] = [8, 9]
        return 2 if pid == 7 else -1

    monkeypatch.setattr(macos, "_libproc", SimpleNamespace(proc_pid_rusage=usage, proc_listchildpids=children))
    assert [(macos.resident_bytes(pid), macos.children(pid)) for pid in (7, 8)] == [(5000, [8, 9]), (0, [])]
