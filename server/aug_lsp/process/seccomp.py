"""Refuses the system calls that reach outside a process in ways that Landlock does not cover. See seccomp(2)."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterator

from msgspec import Struct

from aug_lsp.process import landlock
from aug_lsp.process.system_calls import invoke, machine, number

_ALWAYS_REFUSED = (
    # A file's mode, owner, times and attributes. A filter cannot see paths, so this holds in the scratch folder too.
    *("chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat"),
    *("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"),
    # Networks, and Unix sockets.
    *("socket", "bind", "connect"),
    # Memory, queues, semaphores and keys that other processes share, and those processes' priorities.
    *("shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl", "msgget", "msgsnd", "msgrcv", "msgctl"),
    *("mq_open", "mq_unlink", "add_key", "request_key", "keyctl", "setpriority", "ioprio_set"),
    # Other ways to do the same things, which the rules here would not see.
    *("io_uring_setup", "open_by_handle_at"),
)
# Newer calls include more ways to change a file, so they all seem absent, as on Linux 6.1. So do those of the x32 ABI.
_NEWEST_KNOWN_CALL = 450

# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. Others can set a file's flags or drive a device.
_HARMLESS_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# SOCK_STREAM and SOCK_SEQPACKET. One of a pair of datagram sockets can send to any address.
_CONNECTED_SOCKET_TYPES, _SOCKET_TYPE_MASK = (1, 5), 0xF
_SET_SIGNAL_OWNER = (8, 15)  # F_SETOWN, F_SETOWN_EX

_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_SET_FILTER, _ASK_ABOUT_ACTION = 1, 2
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
# Instructions of classic BPF, and the offsets in `struct seccomp_data` that they load.
_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_GREATER, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16


class _Rule(Struct, frozen=True):
    """Makes a call fail, unless the low 32 bits of one argument, under `mask`, are among `values`."""

    call: str
    argument: int = 0
    values: tuple[int, ...] = ()
    mask: int = 0xFFFFFFFF
    refuses_values: bool = False
    """Turns it round: only those values fail."""
    error: int = errno.EPERM


def is_available() -> bool:
    try:
        return invoke("seccomp", _ASK_ABOUT_ACTION, 0, struct.pack("=I", _FAIL)) == 0
    except OSError:
        return False


def restrict(landlock_version: int) -> None:
    """Installs the filter for this thread and all that it starts. It also does what an older Landlock cannot."""
    instructions = list(_program(landlock_version))
    code = ctypes.create_string_buffer(b"".join(instructions))
    invoke("seccomp", _SET_FILTER, 0, struct.pack("HP", len(instructions), ctypes.addressof(code)))


def _rules(landlock_version: int) -> Iterator[_Rule]:
    yield from map(_Rule, _ALWAYS_REFUSED)
    yield _Rule("ioctl", 1, _HARMLESS_IOCTLS, error=errno.ENOTTY)
    yield _Rule("socketpair", 1, _CONNECTED_SOCKET_TYPES, _SOCKET_TYPE_MASK)
    # Lowering another process's limit would get it a signal.
    yield _Rule("prlimit64", 0, (0, os.getpid()))
    if landlock_version < landlock.TRUNCATION_VERSION:
        yield _Rule("truncate")
        yield _Rule("openat2", error=errno.ENOSYS)
        # Linux truncates a file even when it is not opened for writing.
        without_writing = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
        for call, flags in (("open", 1), ("openat", 2)):
            yield _Rule(call, flags, without_writing, os.O_TRUNC | os.O_ACCMODE, refuses_values=True)
    if landlock_version < landlock.SIGNALS_VERSION:
        for call in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
            yield _Rule(call, 0, (os.getpid(),))
        yield _Rule("pidfd_send_signal")
        yield _Rule("fcntl", 1, _SET_SIGNAL_OWNER, refuses_values=True)


def _program(landlock_version: int) -> Iterator[bytes]:
    absent = _instruction(_RETURN, _FAIL | errno.ENOSYS)
    yield _instruction(_LOAD, _ARCHITECTURE_AT)
    yield _instruction(_JUMP_IF_EQUAL, _ARCHITECTURES[machine()], if_true=1)
    yield absent
    yield _instruction(_LOAD, _NUMBER_AT)
    yield _instruction(_JUMP_IF_GREATER, _NEWEST_KNOWN_CALL, if_false=1)
    yield absent
    for rule in _rules(landlock_version):
        if (call := number(rule.call)) is not None:
            verdict = _verdict(rule)
            yield _instruction(_JUMP_IF_EQUAL, call, if_false=len(verdict))
            yield from verdict
    yield _instruction(_RETURN, _ALLOW)


def _verdict(rule: _Rule) -> list[bytes]:
    """The instructions that decide on a call. Each way through them returns."""
    fail, allow = _instruction(_RETURN, _FAIL | rule.error), _instruction(_RETURN, _ALLOW)
    if not rule.values:
        return [fail]
    count = len(rule.values)
    return [
        _instruction(_LOAD, _ARGUMENTS_AT + 8 * rule.argument),
        _instruction(_AND, rule.mask),
        # A match jumps to the last instruction.
        *(_instruction(_JUMP_IF_EQUAL, value, if_true=count - index) for index, value in enumerate(rule.values)),
        *((allow, fail) if rule.refuses_values else (fail, allow)),
    ]


def _instruction(code: int, operand: int, *, if_true: int = 0, if_false: int = 0) -> bytes:
    """A jump skips `if_true` or `if_false` instructions."""
    return struct.pack("=HBBI", code, if_true, if_false, operand)
