"""Runs another program, such as git or a C compiler, to its end."""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from aug_lsp.process import lifecycle

_TICK_SECONDS = 0.1


class CommandError(Exception):
    """The command gave no exit status. The text follows its name, as in "git did not start: ..."."""


class NotStarted(CommandError):
    pass


def run_command(
    words: Sequence[str],
    seconds: float,
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    merges_output: bool = False,
    memory_bytes: int = 4 * 2**30,
    while_waiting: Callable[[], None] = lambda: None,
) -> "subprocess.CompletedProcess[bytes]":
    """Runs it without input and captures its output. At a limit or an interrupt, all that it started is killed.

    `environment` replaces ours. With `merges_output`, standard error is part of `stdout`.
    `while_waiting` is called several times a second, and stops the command by raising.
    """
    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merges_output else subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise NotStarted(f"did not start: {error.strerror}") from None
    deadline = time.monotonic() + seconds
    with process:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=_TICK_SECONDS)
                    return subprocess.CompletedProcess(words, process.returncode, output, errors)
                while_waiting()
                if lifecycle.resident_bytes(process) > memory_bytes:
                    raise CommandError(f"used more than {memory_bytes >> 20:,} MiB of memory")
            raise CommandError(f"did not finish within {seconds:g} s")
        except BaseException:
            lifecycle.end(process)
            raise
