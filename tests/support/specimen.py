"""Builds tests/ffi/specimen.c, and describes its functions."""

import ctypes
import subprocess
import sys

from aug_lsp.contract.entries import Entries, FunctionEntry, ResourceEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.ffi.bundled import bundled_library
from support.tools import REPOSITORY, require

SOURCE = REPOSITORY / "tests/ffi/specimen.c"
ENTRIES = Entries((ResourceEntry(0, "api", "Box", "box_release"), ResourceEntry(1, "api", "Crate", "box_release")))


def build_library(output, *inputs):
    include = f"-I{REPOSITORY / 'native/include'}"
    lazy = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    subprocess.run([require("cc"), "-shared", "-fPIC", include, *lazy, *inputs, "-o", output], check=True)
    return output


def view(kind, name="value", **keys):
    """`kind` may also be an ownership, which stands for a Box."""
    if isinstance(kind, View):
        return kind
    if kind in ("read", "borrow", "consume"):
        return View(Kind.RESOURCE, name, "api.Box", Ownership(kind))
    return View(Kind(kind), name, **keys)


def entry(symbol, params=(), result="void", status="i32"):
    error = "api.Failure" if status == "i32" else None
    return FunctionEntry(0, "api", symbol, symbol, tuple(map(view, params)), view(result), status, error)


def bind(library, *signature):
    return library.bind(entry(*signature), ENTRIES)


def counter(library, symbol):
    return bind(library, symbol, (), "i64", "direct")()


def live_exports():
    """How many DLPack exports of the bundled library have not been deleted."""
    return bundled_library().code.function("aug_probe_live_exports_v1", ctypes.c_int64)()


BOX = view("resource", resource="api.Box")
TEXT = view("utf8", release="release_buffer")
BYTES = view("bytes", release="release_sized", release_length=True)
FLOATS = view("f64-list", release="release_sized", release_length=True)
