"""Loads the audit's own C code, which is built from native/src/audit."""

import ctypes
from ctypes import c_char_p, c_int64, c_size_t, c_void_p
from functools import cache

from aug_lsp.ffi.runtime import shipped_library


@cache
def instruments() -> ctypes.CDLL:
    # These calls keep Python's lock, so that no other thread allocates in the middle of one.
    code = ctypes.PyDLL(str(shipped_library("_audit")))
    code.aug_lsp_start_guarding.argtypes = (c_void_p, c_int64)
    code.aug_lsp_lend.argtypes, code.aug_lsp_lend.restype = (c_char_p, c_size_t), c_void_p
    code.aug_lsp_revoke.argtypes, code.aug_lsp_revoke.restype = (c_void_p, c_size_t), None
    code.aug_lsp_is_free.argtypes = (c_size_t, c_size_t)
    code.aug_lsp_is_unmapped.argtypes = (c_size_t,)
    return code
