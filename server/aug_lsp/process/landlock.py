"""Limits where this thread, and all that it starts, may write. See landlock(7)."""

import os
import struct
from collections.abc import Iterable

from aug_lsp.process.system_calls import invoke

# The versions of Landlock that brought each feature. They came with Linux 5.19, 6.2 and 6.12.
_MOVING_VERSION, TRUNCATION_VERSION, SIGNALS_VERSION = 2, 3, 6

_WRITE_FILE, _MOVE, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
_SCOPE_SIGNALS = 1 << 1
_ASK_VERSION = _PATH_BENEATH = 1


def version() -> int:
    """0 without Landlock."""
    try:
        return invoke("landlock_create_ruleset", None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(folder: str, writable_files: Iterable[str]) -> None:
    """Forbids making, removing and writing files outside `folder`, and if possible signals to other processes."""
    offered = version()
    file_rights = _WRITE_FILE | (_TRUNCATE if offered >= TRUNCATION_VERSION else 0)
    rights = file_rights | _REMOVE_AND_MAKE | (_MOVE if offered >= _MOVING_VERSION else 0)
    # `struct landlock_ruleset_attr`. An older kernel accepts fields that it does not know, if they are zero.
    restricted = struct.pack("=QQQ", rights, 0, _SCOPE_SIGNALS if offered >= SIGNALS_VERSION else 0)
    ruleset = invoke("landlock_create_ruleset", restricted, len(restricted), 0)
    try:
        for path, allowed in {folder: rights, **dict.fromkeys(writable_files, file_rights)}.items():
            # It stays open: /proc makes an unused file anew, and the rule would not apply to the new one.
            target = os.open(path, os.O_PATH)
            invoke("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, target), 0)
        invoke("landlock_restrict_self", ruleset, 0)
    finally:
        os.close(ruleset)
