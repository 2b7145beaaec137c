"""What every system has to tell about a process, or share with it."""

import os
import subprocess
import sys

from aug_lsp.process import lifecycle
from aug_lsp.process.shared_memory import SharedMemory
from support.systems import runs_code

MEBIBYTE = 2**20


def test_a_process_is_running_until_it_ends_and_its_memory_is_seen():
    script = f"held = b'x' * {100 * MEBIBYTE}; print(flush=True); input()"
    command = [sys._base_executable, "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert lifecycle.is_running(process.pid)
        assert 100 * MEBIBYTE < lifecycle.resident_bytes(process) < 400 * MEBIBYTE
        lifecycle.end(process)
        assert not any(map(lifecycle.is_running, (process.pid, 0, -1, 2**70)))


@runs_code
def test_memory_is_shared_by_a_python_without_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    first = SharedMemory(2)
    first.cells[1] = 7
    assert list(SharedMemory(2, os.dup(first.descriptor)).cells) == [0, 7]
