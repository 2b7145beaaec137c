"""Loads the audit's own C code, which is built from native/src/audit."""

import ctypes
from ctypes import c_char_p, c_int64, c_size_t, c_void_p
from functools import cache
from typing import TypeAlias

from aug_lsp.ffi.runtime import shipped_library

Stack: TypeAlias = tuple[int, ...]
"""Return addresses, innermost first."""
STACK_DEPTH = 12


@cache
def instruments() -> ctypes.CDLL:
    # These calls keep Python's lock, so that no other thread allocates in the middle of one.
    code = ctypes.PyDLL(str(shipped_library("_audit")))
    code.aug_lsp_start_guarding.argtypes = (c_void_p, c_int64)
    code.aug_lsp_lend.argtypes, code.aug_lsp_lend.restype = (c_char_p, c_size_t), c_void_p
    code.aug_lsp_revoke.argtypes, code.aug_lsp_revoke.restype = (c_void_p, c_size_t), None
    code.aug_lsp_is_free.argtypes = (c_size_t, c_size_t)
    code.aug_lsp_is_unmapped.argtypes = (c_size_t,)
    code.aug_lsp_float_mode.restype = c_int64
    code.aug_lsp_locale.restype = c_char_p
    code.aug_lsp_was_touched.argtypes = (c_size_t,)
    if hasattr(code, "aug_lsp_watch_heap"):
        code.aug_lsp_watch_heap.argtypes = (c_void_p, c_void_p)
        code.aug_lsp_set_running.argtypes, code.aug_lsp_set_running.restype = (c_int64,), None
        code.aug_lsp_check_heap.argtypes, code.aug_lsp_check_heap.restype = (c_size_t, c_size_t), None
        code.aug_lsp_is_freed_block.argtypes = code.aug_lsp_is_watchers_memory.argtypes = (c_size_t,)
        code.aug_lsp_callers.restype = ctypes.POINTER(ctypes.c_uint16)
        code.aug_lsp_note_lost.argtypes = (c_int64, c_void_p, c_size_t)
    return code
