"""A library's constructor tries to reach files, listeners and a process of the test's own."""

import os
import re
import select
import signal
import socket
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
from msgspec import structs

from aug_lsp.base.text import Source
from aug_lsp.cli.sanitizing import sanitized_build
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.results import Policy
from aug_lsp.evaluation.session import Session, code_job
from aug_lsp.process import confinement, landlock, system_calls
from aug_lsp.project.snapshot import Snapshot
from support.building import counter_package
from support.lsp_processes import eventually
from support.projects import write
from support.tools import require, unavailable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")

SOURCE = Path(__file__).with_name("trespasser.c").read_text()
ALLOWED = ["use the folder", "read", "talk to itself"]
FORBIDDEN = [name for name in re.findall(r'ATTEMPT\("(.+?)"', SOURCE) if name not in (*ALLOWED, "abort", "overflow")]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if reason := confinement.obstacle():
        unavailable(reason)
    root = counter_package(tmp_path_factory.mktemp("trespasser"))
    write(root / "native/src/count.c", SOURCE)
    return root


@pytest.fixture
def effects(tmp_path, tmp_path_factory, monkeypatch):
    """Sets up what the library aims at, and gives a function that describes its state."""
    file, signals = write(tmp_path / "outside/file", "mine"), []
    earlier = signal.signal(signal.SIGUSR1, lambda *_: signals.append(1))
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        file.open("ab") as opened,
    ):
        udp.bind(tcp.getsockname())
        unix.bind(str(tmp_path_factory.mktemp("s") / "s"))
        targets = {"FILE": file, "ABSENT": file.with_name("absent"), "DESCRIPTOR": opened.fileno()}
        for name, value in {**targets, "PORT": tcp.getsockname()[1], "SOCKET": unix.getsockname()}.items():
            monkeypatch.setenv(name, str(value))

        def state():
            files = {path: (path.stat().st_mode, path.stat().st_size, path.stat().st_mtime_ns) for path in outside()}
            return files, select.select([tcp, udp, unix], [], [], 0)[0], len(signals)

        outside = file.parent.iterdir
        yield state
    signal.signal(signal.SIGUSR1, earlier)


def confined(work, child):
    child.confine(child.job.folder)
    return work(child)


def run(root, scratch, *, confines=True, variant=None):
    scratch.mkdir()
    job = code_job(root / "src/api.aug", Source(root / "<code>", b"count()"), scratch)
    if confines:
        job = structs.replace(job, work=partial(confined, job.work))
    snapshot = Snapshot()
    return Session(snapshot, Policy(trusted=True), builder=Builder(snapshot, variant)).run(job)


@pytest.fixture(params=["this Landlock", "the first Landlock"])
def any_landlock(request, monkeypatch):
    if request.param == "the first Landlock":
        monkeypatch.setattr(landlock, "version", lambda: 1)


@pytest.mark.parametrize("attempt", FORBIDDEN)
def test_an_attempt_achieves_nothing(package, effects, attempt, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTEMPT", attempt)
    before = effects()
    for version in (landlock.version(), 1):
        monkeypatch.setattr(landlock, "version", lambda version=version: version)
        assert run(package, tmp_path / f"confined-{version}").status == "passed"
        assert effects() == before
    assert run(package, tmp_path / "free", confines=False).result.text == "1"
    eventually(lambda: effects() != before)


@pytest.mark.parametrize("attempt", ALLOWED)
def test_harmless_work_goes_on(package, effects, any_landlock, attempt, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTEMPT", attempt)
    result = run(package, tmp_path / "scratch")
    assert (result.findings, result.result.text) == ((), "1")


def test_an_abort_is_still_an_abort(package, any_landlock, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTEMPT", "abort")
    (finding,) = run(package, tmp_path / "scratch").findings
    assert "SIGABRT" in finding.message


@pytest.fixture
def fresh_children(monkeypatch):
    monkeypatch.setenv("AUG_LSP_START", "fresh")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))


def test_a_sanitizer_still_reports(package, fresh_children, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTEMPT", "overflow")
    (finding,) = run(package, tmp_path / "scratch", variant=sanitized_build()).findings
    assert "heap-buffer-overflow" in f"{finding.message} {finding.help}"


def test_a_static_archive_is_linked_first(package, fresh_children, tmp_path):
    require("ar")
    command = "cc -c -fPIC -Inative/include native/src/*.c && ar rc libcount.a *.o"
    root = counter_package(tmp_path / "package", f'build = "{command}"\nlibrary = "libcount.a"\n')
    assert run(root, tmp_path / "scratch").result.text == "42"


def test_a_dependency_still_replaces_pythons_copy(package, tmp_path):
    import zlib  # noqa: F401

    command = (
        "cc -shared -fPIC -Wl,-soname,libz.so.1 z.c -o libz.so.1 && "
        "cc -shared -fPIC -Inative/include native/src/*.c libz.so.1 -Wl,-rpath,$PWD -o out.so"
    )
    root = counter_package(tmp_path / "package", f'build = "{command}"\nlibrary = "out.so"\n')
    write(root / "z.c", "int zlibCompileFlags(void) { return 7; }")
    write(root / "native/src/extra.c", "int zlibCompileFlags(void); int extra(void) { return zlibCompileFlags(); }")
    result = run(root, tmp_path / "scratch")
    assert (result.findings, result.result.text) == ((), "47")


def test_a_second_thread_is_refused(package, tmp_path):
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    try:
        with pytest.raises(confinement.CannotConfine, match="second thread"):
            confinement.confine(tmp_path)
    finally:
        done.set()
        thread.join()


def test_a_system_without_the_means_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    with pytest.raises(confinement.CannotConfine, match="Landlock is missing"):
        confinement.confine(tmp_path)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "only Linux" in confinement.obstacle()


@pytest.mark.parametrize(("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")])
def test_the_numbers_are_the_kernels(column, header):
    if not (path := Path("/usr/include", header)).exists():
        pytest.skip(f"{path} is absent")
    known = {name: int(number) for name, number in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())}
    ours = {name: numbers[column] for name, numbers in system_calls._NUMBERS.items()}
    assert ours == {name: known.get(name) for name in ours}
