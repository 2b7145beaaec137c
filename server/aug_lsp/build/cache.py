"""The per-user folder that holds what was built, and the lock by which commands share it."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aug_lsp.base.digests import sha256_of
from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.progress import QUIET, Progress
from aug_lsp.project.snapshot import describe_os_error

_LOCK_POLL_SECONDS = 0.05


def cache_folder() -> Path:
    # A relative folder would lie in whichever project the command was started in.
    folder = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return Path(os.path.realpath(folder if folder.is_absolute() else Path.home() / ".cache"), "aug-lsp")


def project_folder(root: Path) -> Path:
    return cache_folder() / "builds" / f"{_plain_name(root)}-{digest(root)}"


def last_built(root: Path) -> Path:
    """The project's latest plain build. The path never changes, so an editor's consent can name it."""
    suffix = ".dylib" if sys.platform == "darwin" else ".so"
    return project_folder(root) / f"lib{_plain_name(root)}{suffix}"


def digest(*values: object) -> str:
    """A short name for plain values."""
    return sha256_of(ascii(values).encode())[:12]


@contextmanager
def locked(folder: Path, progress: Progress = QUIET) -> Iterator[None]:
    """Makes the folder, and keeps other commands out of it. An `OSError` in the block becomes `CannotBuild`."""
    if sys.platform == "win32":
        raise CannotBuild("building needs a POSIX system; on Windows, run it under WSL")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("ab") as file:
            if not _try_lock(file.fileno()):
                progress.say("Waiting for another build of the same library")
                while not _try_lock(file.fileno()):
                    progress.stop_if_cancelled()
                    time.sleep(_LOCK_POLL_SECONDS)
            yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = describe_os_error(error)
        raise CannotBuild(f"the cache {folder} cannot be written: {reason}; $XDG_CACHE_HOME moves it") from None


def _try_lock(descriptor: int) -> bool:
    assert sys.platform != "win32"
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _plain_name(root: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", root.name)[:40]
