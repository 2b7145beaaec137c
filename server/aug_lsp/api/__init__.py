"""Call an August package's native functions from Python. The library runs in the caller's process.

`load` reads a package's descriptor and loads its library. Each extern is then an attribute that takes its arguments by
label, as in `load("examples/tensor").tensor(values=[1.0])`. This is the only public Python API; see docs/python-api.md.
"""

from aug_lsp.api.functions import Function
from aug_lsp.api.packages import Package, load
from aug_lsp.api.resources import Resource, Tensor
from aug_lsp.ffi.errors import NativeContractError, NativeError, Unavailable

__all__ = ["Function", "NativeContractError", "NativeError", "Package", "Resource", "Tensor", "Unavailable", "load"]

# Tracebacks and pickles then use the documented names, which stay valid when the code moves.
for _error in (NativeContractError, NativeError, Unavailable):
    _error.__module__ = __name__
