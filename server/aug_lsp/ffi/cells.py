"""The output parameters and error record that a function of status `i32` writes to."""

import ctypes

from aug_lsp.contract.kinds import Kind

MESSAGE_CAPACITY = 512

SCALAR_TYPES: dict[Kind, type] = {
    Kind.I64: ctypes.c_int64,
    Kind.I32: ctypes.c_int32,
    Kind.F64: ctypes.c_double,
    Kind.BOOL: ctypes.c_uint8,
}


class _Output(ctypes.Union):
    _fields_ = (("pointer", ctypes.c_void_p), *((kind.value, c_type) for kind, c_type in SCALAR_TYPES.items()))


class Cells(ctypes.Structure):
    """The outputs and the error record of one call, zeroed when made. A scalar output is named by its kind."""

    _anonymous_ = ("output",)
    _fields_ = (
        ("output", _Output),
        ("length", ctypes.c_uint64),
        ("code", ctypes.c_int32),
        ("message_length", ctypes.c_uint32),
        ("message", ctypes.c_ubyte * MESSAGE_CAPACITY),
        # A message that overruns its record lands here, where it can be seen, rather than in Python's heap.
        ("beyond", ctypes.c_ubyte * MESSAGE_CAPACITY),
    )


LENGTH_OFFSET: int = Cells.length.offset
ERROR_OFFSET: int = Cells.code.offset
