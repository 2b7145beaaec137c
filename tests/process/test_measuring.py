"""What every system has to tell about a process."""

import subprocess
import sys

from aug_lsp.process import lifecycle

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
