"""Writing users' files, so that each is either as it was or whole and new."""

import os
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path

from aug_lsp.cli.errors import CannotRun
from aug_lsp.cli.terminal import shown_path
from aug_lsp.project.snapshot import describe_os_error


def write_files(contents: Mapping[Path, bytes], expected: Mapping[Path, bytes] | None = None) -> None:
    """Stages every file before it replaces any, so a full disk changes nothing.

    `expected` is what the files held when they were read; one that was saved since is not overwritten.
    """
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, data in contents.items():
            staged[path] = _stage(Path(os.path.realpath(path)), data)
        for path, data in (expected or {}).items():
            if path.read_bytes() != data:
                raise CannotRun(f"{shown_path(path)} was changed meanwhile, so nothing was written; run this again")
        for path, temporary in staged.items():
            os.replace(temporary, os.path.realpath(path))
    except OSError as error:
        raise CannotRun(f"cannot write {shown_path(path)}: {describe_os_error(error)}") from None
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def _stage(target: Path, data: bytes) -> Path:
    """A hidden file beside the target, with the target's mode and, where we may, its owner."""
    status = target.stat() if target.exists() else None
    if status is not None and not (stat.S_ISREG(status.st_mode) and os.access(target, os.W_OK)):
        raise OSError("it is read-only" if stat.S_ISREG(status.st_mode) else "it is not a regular file")
    handle, name = tempfile.mkstemp(prefix=".aug-lsp-", suffix=".tmp", dir=target.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if status is not None and hasattr(os, "chown") and os.geteuid() == 0:
            os.chown(name, status.st_uid, status.st_gid)
        os.chmod(name, stat.S_IMODE(status.st_mode) if status else 0o666 & ~_umask())
    except BaseException:
        os.unlink(name)
        raise
    return Path(name)


def _umask() -> int:
    mask = os.umask(0)
    os.umask(mask)
    return mask
