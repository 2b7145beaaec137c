"""Writing users' files, so that each is either as it was or whole and new."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from aug_lsp.base.signals import deferred_signals
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.project.snapshot import describe_os_error

_ATTRIBUTES_OF_CONTENT = {"security.capability", "security.evm", "security.ima"}
"""These vouch for the old content, so Linux itself drops or recomputes them on a write."""
_COPYFILE_ACL, _COPYFILE_XATTR = 1, 4


def write_files(contents: Mapping[Path, bytes], expected: Mapping[Path, bytes] | None = None) -> None:
    """Stages every file before it replaces any, so a full disk changes nothing. Signals wait until it is done.

    `expected` is what the files held when they were read; one that was saved since is not overwritten.
    Whatever a replaced file could not keep is named on standard error.
    """
    staged: dict[Path, tuple[Path, list[str]]] = {}
    path = Path()
    with deferred_signals():
        try:
            for path, data in contents.items():
                staged[path] = _stage(Path(os.path.realpath(path)), data)
            for path, data in (expected or {}).items():
                if path.read_bytes() != data:
                    raise CannotRun(f"{shown_path(path)} was changed meanwhile, so nothing was written; run this again")
            for path, (temporary, _) in staged.items():
                os.replace(temporary, os.path.realpath(path))
        except OSError as error:
            raise CannotRun(f"cannot write {shown_path(path)}: {describe_os_error(error)}") from None
        finally:
            for temporary, _ in staged.values():
                temporary.unlink(missing_ok=True)
        for path, (_, losses) in staged.items():
            for loss in losses:
                print(printable(f"aug-lsp: warning: {shown_path(path)} {loss}"), file=sys.stderr)


def _stage(target: Path, data: bytes) -> tuple[Path, list[str]]:
    """A hidden file beside the target, as like it as possible, and what replacing the target with it would lose."""
    status = target.stat() if target.exists() else None
    if status is not None and not (stat.S_ISREG(status.st_mode) and os.access(target, os.W_OK)):
        raise OSError("it is read-only" if stat.S_ISREG(status.st_mode) else "it is not a regular file")
    handle, name = tempfile.mkstemp(prefix=".aug-lsp-", suffix=".tmp", dir=target.parent)
    losses = []
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if status is not None:
            losses = [*_copy_owner(status, name), *_copy_attributes(target, name)]
            if status.st_nlink > 1:
                losses.append("was a hard link and is now a file of its own; its other names keep the old content")
        os.chmod(name, stat.S_IMODE(status.st_mode) if status else 0o666 & ~_umask())
    except BaseException:
        os.unlink(name)
        raise
    return Path(name), losses


def _copy_owner(status: os.stat_result, name: str) -> Iterator[str]:
    """Yields what it could not copy. Only root can give a file away, but any member of a group can keep the group."""
    staged = os.stat(name)
    changes = (
        ("group", staged.st_gid != status.st_gid, (-1, status.st_gid)),
        ("owner", staged.st_uid != status.st_uid, (status.st_uid, -1)),
    )
    for what, differs, ids in changes:
        try:
            if differs:
                os.chown(name, *ids)
        except OSError as error:
            yield f"could not keep its {what}: {describe_os_error(error)}"


def _copy_attributes(target: Path, name: str) -> Iterator[str]:
    """Copies the extended attributes and the access control list, and yields what it could not copy."""
    if sys.platform == "darwin":
        import ctypes

        if ctypes.CDLL(None).copyfile(bytes(target), os.fsencode(name), None, _COPYFILE_ACL | _COPYFILE_XATTR):
            yield "could not keep its extended attributes"
    elif sys.platform == "linux":
        try:
            wanted = set(os.listxattr(target)) - _ATTRIBUTES_OF_CONTENT
        except OSError:
            return  # The file system has none.
        # A new file inherits its folder's default access control list, which the target may not have.
        with suppress(OSError):
            os.removexattr(name, "system.posix_acl_access")
        for attribute in sorted(wanted, reverse=True):  # `user.*` first: an access control list may forbid writing.
            try:
                os.setxattr(name, attribute, os.getxattr(target, attribute))
            except OSError as error:
                yield f"could not keep its extended attribute `{attribute}`: {describe_os_error(error)}"


def _umask() -> int:
    mask = os.umask(0)
    os.umask(mask)
    return mask
