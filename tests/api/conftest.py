import gc

import pytest

from aug_lsp import api
from support.projects import described, lay_out
from support.specimen import SOURCE, build_library, live_exports
from support.tools import REPOSITORY

BOXES = """
--- src/api.aug
extern C resource Box
BoxError(int code, string message) implements Error:
    pass
extern C _new(int value) returns own Box unless BoxError
extern C _value(Box box) returns int
extern C _wait(Box box) returns int
extern C _take(own Box box, c_int status) unless BoxError
extern C _echo(Bytes data) returns Bytes unless BoxError
extern C _floats(List<float> items) returns List<float> unless BoxError
extern C _address(List<float> items) returns int
extern C _flag(bool self) returns bool
extern C _live() returns int
extern C _entered() returns int
"""


def function(name, symbol, result="void", fails=False, worker_safe=False, /, **params):
    keys = {"symbol": symbol, "workerSafe": worker_safe}
    return described(f"api.{name}", result, "api.BoxError" if fails else None, keys, **params)


@pytest.fixture(scope="session")
def boxes_root(tmp_path_factory):
    """A package for tests/ffi/specimen.c, whose library is in its root."""
    functions = [
        function("_new", "box_new", "api.Box", True, value="i64"),
        function("_value", "box_value", "i64", box="api.Box"),
        function("_wait", "box_wait", "i64", box="api.Box"),
        function("_take", "box_take", "void", True, box="consume api.Box", status="i32"),
        function("_echo", "echo_bytes", {"kind": "bytes", "release": "release_buffer"}, True, data="bytes"),
        function("_floats", "echo_floats", {"kind": "f64-list", "release": "release_buffer"}, True, items="f64-list"),
        function("_address", "address_of", "i64", items="f64-list"),
        function("_flag", "direct_bool", "bool", self="bool"),
        function("_live", "live_boxes", "i64"),
        function("_entered", "times_entered", "i64", False, True),
    ]
    root = lay_out(tmp_path_factory.mktemp("boîtes"), BOXES, functions=functions, resources=["api.Box"])
    build_library(root / "libboxes.so", SOURCE, "-Dbox_release=demo_box_release_v1")
    return root


@pytest.fixture
def boxes(boxes_root):
    package = api.load(boxes_root, library=boxes_root / "libboxes.so")
    yield package
    assert none_left(package.live)


@pytest.fixture
def tensors():
    package = api.load(REPOSITORY / "examples/least-squares")
    yield package
    assert none_left(lambda: package.liveTensors() + live_exports())


def none_left(count):
    """A caught exception keeps a test's locals in a cycle."""
    if count():
        gc.collect()
    return count() == 0
