"""Real programs and libraries that some tests need."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.forks import run_forked

REPOSITORY = Path(__file__).resolve().parents[2]
AUG_LSP = shutil.which("aug-lsp", path=sysconfig.get_path("scripts"))
_SECONDS_FOR_A_COMMAND = 120


def unavailable(reason):
    """Skip the test, or fail it where everything should have been installed."""
    if os.environ.get("AUG_LSP_REQUIRE_TOOLS") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def require(program):
    """The path of a program on PATH."""
    return shutil.which(program) or unavailable(f"{program} is not on PATH")


def require_module(name):
    if importlib.util.find_spec(name) is None:
        unavailable(f"the Python package {name} is not installed")


def run_cli(*arguments, cwd, env=None, **options):
    """Runs the command. No input may end in a traceback.

    On Linux it is a fork, for speed, unless `env` or an option asks for something of a new process.
    """
    words = [*map(str, arguments)]
    if sys.platform == "linux" and env is None and not options:
        done = run_forked(words, cwd, _SECONDS_FOR_A_COMMAND)
    else:
        done = _run_installed(words, cwd, env, options)
    assert "Traceback" not in done.stderr, done.stderr
    assert "internal error" not in done.stderr, done.stderr
    return done


def _run_installed(words, cwd, env, options):
    return subprocess.run(
        [AUG_LSP, *words],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_SECONDS_FOR_A_COMMAND,
        **options,
    )


def _cap():
    import resource

    # macOS refuses a limit below what the process has reserved already.
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


capped = None if sys.platform == "win32" else _cap
"""For `preexec_fn`, which Windows lacks: 2 GiB and a minute of CPU time."""


def git(*arguments, cwd):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    command = [require("git"), *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout
