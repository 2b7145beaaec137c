"""What some tests need of the operating system. Where it is lacking they skip, and say why."""

import os
import platform
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"


def posix_only(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def linux_only(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=reason)


def glibc_only(reason):
    return pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason=reason)


runs_code = posix_only("aug-lsp runs no code on Windows")
builds_for_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="builds with this machine's compiler, for a manifest that names x86-64 Linux",
)
odd_file_names = posix_only("Windows forbids such a file name")


def make_pipe(path):
    if IS_WINDOWS:
        pytest.skip("a folder on Windows cannot hold a named pipe")
    os.mkfifo(path)


def make_link(path, target):
    """Windows may refuse to make a symbolic link, and Wine only pretends to."""
    try:
        path.symlink_to(target)
    except OSError:
        if not IS_WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
