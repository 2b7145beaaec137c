"""Asks git questions without letting it run anything that a repository configures."""

import os
from pathlib import Path

from msgspec import Struct

_SECONDS = 20
# Hooks get these from git, and they would point every question at the wrong folder.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# A partial clone would otherwise fetch missing objects through whatever transport it names.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


class Answer(Struct, frozen=True):
    output: bytes | None
    """None when git failed."""
    complaint: str = ""


def ask_git(folder: Path, *arguments: str) -> Answer:
    """Only for commands that apply no filter and run no hook."""
    import shutil
    import subprocess

    program = shutil.which("git")
    if program is None or not os.path.isabs(program):
        return Answer(None, "git is not installed")
    command = [program, "--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING} | _OFFLINE
    try:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return Answer(None, f"git did not answer within {_SECONDS} seconds")
    except OSError as error:
        return Answer(None, f"git could not be started: {error.strerror}")
    complaint = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
    return Answer(done.stdout if done.returncode == 0 else None, complaint)
