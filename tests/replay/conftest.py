import pytest

from support.projects import described, lay_out, write
from support.specimen import SOURCE, build_library
from support.tracing import Tracer

API = """
extern C resource Box
error Failure(int code, string message)
extern C whole(int value) returns int unless Failure
extern C small(c_int value) returns c_int
extern C real(float value) returns float
extern C truth(bool value) returns bool unless Failure
extern C text(string value) returns string unless Failure
extern C data(Bytes value) returns Bytes unless Failure
extern C floats(List<float> value) returns List<float> unless Failure
extern C join(List<string> texts) returns string unless Failure
extern C box(int value) returns own Box unless Failure
extern C peek(Box box) returns int
extern C take(own Box box, c_int status) unless Failure
extern C merge(borrow Box into, own Box other)
extern C decoded(Bytes value) returns string unless Failure
extern C claim(bool allocate, int length, c_int status) returns Bytes unless Failure
extern C flag(c_int value) returns bool
extern C cos(float value) returns float
"""


@pytest.fixture(scope="session")
def specimen(tmp_path_factory):
    """A tracer for a package that has every kind of value."""
    root = tmp_path_factory.mktemp("specimen")

    def entry(name, symbol, result, fails=True, release=None, **params):
        found = described(f"api.{name}", result, "api.Failure" if fails else None, {"symbol": symbol}, **params)
        found["result"] |= release or {}
        return found

    plain, sized = {"release": "release_buffer"}, {"release": "release_sized", "releaseLength": True}
    functions = [
        entry("whole", "echo_i64", "i64", value="i64"),
        entry("small", "direct_i32", "i32", False, value="i32"),
        entry("real", "direct_f64", "f64", False, value="f64"),
        entry("truth", "echo_bool", "bool", value="bool"),
        entry("text", "echo_bytes", "utf8", release=plain, value="utf8"),
        entry("data", "echo_bytes", "bytes", release=sized, value="bytes"),
        entry("floats", "echo_floats", "f64-list", release=sized, value="f64-list"),
        entry("join", "join", "utf8", release=plain, texts="utf8-list"),
        entry("box", "box_new", "api.Box", value="i64"),
        entry("peek", "box_value", "i64", False, box="api.Box"),
        entry("take", "box_take", "void", box="consume api.Box", status="i32"),
        entry("merge", "box_merge", "void", False, into="borrow api.Box", other="consume api.Box"),
        entry("decoded", "echo_bytes", "utf8", release=plain, value="bytes"),
        entry("claim", "claim_buffer", "bytes", release=plain, allocate="bool", length="i64", status="i32"),
        entry("flag", "direct_flag", "bool", False, value="i32"),
    ]
    functions[1]["params"][0]["maximum"] = 100
    root = lay_out(root, functions=functions, resources=["api.Box"])
    library = build_library(root / "libspecimen.so", SOURCE)
    descriptor = root / "native.abi.json"
    descriptor.write_text(descriptor.read_text().replace("demo_box_release_v1", "box_release"))
    tracer = Tracer(write(root / "src/api.aug", API), library)
    tracer.library = library
    return tracer
