"""Writes users' files atomically: each ends up either unchanged or complete."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from aug_lsp.base.signals import deferred_signals
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.project.snapshot import describe_os_error

_ATTRIBUTES_OF_CONTENT = {"security.capability", "security.evm", "security.ima"}
"""Attributes that describe the old content. Linux itself drops or recomputes them on a write."""
_COPYFILE_ACL, _COPYFILE_XATTR = 1, 4


def write_files(contents: Mapping[Path, bytes], expected: Mapping[Path, bytes] | None = None) -> None:
    """Stages every file before it replaces any, so a full disk changes nothing. Signals wait until it is done.

    `expected` is what the files held when they were read; one that was saved since is not overwritten.
    Whatever a replaced file could not keep is named on standard error.
    """
    staged: dict[Path, Path] = {}
    warnings: list[str] = []
    with deferred_signals():
        try:
            for path, data in contents.items():
                target = Path(os.path.realpath(path))
                staged[path] = target.with_name(f".aug-lsp-{os.urandom(8).hex()}.tmp")
                warnings += (f"{shown_path(path)} {loss}" for loss in _stage(staged[path], data, target))
            for path, data in (expected or {}).items():
                if path.read_bytes() != data:
                    raise CannotRun(f"{shown_path(path)} was changed meanwhile, so nothing was written; run this again")
            for path, temporary in staged.items():
                os.replace(temporary, os.path.realpath(path))
        except OSError as error:
            raise CannotRun(f"cannot write {shown_path(path)}: {describe_os_error(error)}") from None
        finally:
            for temporary in staged.values():
                with suppress(OSError):
                    temporary.unlink()
        for warning in warnings:
            print(printable(f"aug-lsp: warning: {warning}"), file=sys.stderr)


def make_folders_for(files: Iterable[Path]) -> None:
    for folder in {path.parent for path in files}:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CannotRun(f"cannot create {shown_path(folder)}: {describe_os_error(error)}") from None


def _stage(temporary: Path, data: bytes, target: Path) -> list[str]:
    """Writes the file that will replace `target`, with its metadata. Returns what could not be kept."""
    status = target.stat() if target.exists() else None
    if status is not None and not (stat.S_ISREG(status.st_mode) and os.access(target, os.W_OK)):
        raise OSError("it is read-only" if stat.S_ISREG(status.st_mode) else "it is not a regular file")
    # A replacement is private until it has the target's permissions. A new file gets those of any new file.
    with open(temporary, "xb", opener=partial(os.open, mode=0o600 if status else 0o666)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if status is None:
        return []
    losses = [*_copy_owner(status, temporary), *_copy_attributes(target, temporary)]
    if status.st_nlink > 1:
        losses.append("was a hard link and is now a file of its own; its other names keep the old content")
    temporary.chmod(stat.S_IMODE(status.st_mode))
    return losses


def _copy_owner(status: os.stat_result, name: Path) -> Iterator[str]:
    """Copies the owner and group, and yields what it could not copy.

    They are set separately, because only root can change the owner but any member of a group can set that group.
    """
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


def _copy_attributes(target: Path, name: Path) -> Iterator[str]:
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
