import ctypes

import pytest

from aug_lsp.ffi.errors import NativeError
from aug_lsp.ffi.watching import Watcher
from support.specimen import BOX, BYTES, TEXT, bind, view


class Log(Watcher):
    def __init__(self):
        self.events = []

    def before(self, call):
        self.events.append(("before", call.entry.symbol, call.arguments))

    def returned(self, call):
        self.events.append(("returned", call.status))

    def after(self, call):
        self.events.append(("after", call.reached_c, call.error.code if call.error else call.result))

    def before_release(self, release):
        self.events.append(("release", release.symbol, release.handle, release.length, bool(release.during)))

    def after_release(self, release):
        self.events.append("released")


def test_a_call_and_the_release_of_its_result(library):
    log = Log()
    bind(library.watched_by(log), "echo_bytes", ["utf8"], TEXT)("ab")
    bind(library, "echo_bytes", ["utf8"], TEXT)("unwatched")
    assert log.events == [
        ("before", "echo_bytes", ("ab",)),
        ("returned", 0),
        ("release", "release_buffer", None, 2, True),
        "released",
        ("after", True, "ab"),
    ]


def test_a_handle_reports_its_release_and_suits_the_unwatched_library(library):
    log = Log()
    box = bind(library.watched_by(log), "box_new", ["i64"], BOX)(4)
    assert bind(library, "box_value", ["read"], "i64", "direct")(box) == 4
    box.release()
    assert log.events[2:] == [("after", True, box), ("release", "box_release", box, None, False), "released"]


def test_a_refused_call_is_seen_not_to_reach_c(library):
    log = Log()
    with pytest.raises(NativeError):
        bind(library.watched_by(log), "echo_i64", [view("i64", maximum=0)], "i64")(1)
    assert log.events == [("before", "echo_i64", (1,)), ("after", False, -1)]


def test_a_watcher_lends_every_buffer(library):
    class Shouting(Watcher):
        def __init__(self):
            self.copies = []

        def lend(self, call, param, data):
            self.copies.append(ctypes.create_string_buffer(data.upper() if data.isalpha() else data))
            return ctypes.addressof(self.copies[-1])

    lender = Shouting()
    assert bind(library.watched_by(Watcher(), lender), "join", ["utf8-list"], TEXT)(["ab", "c"]) == "AB|C|"
    assert len(lender.copies) == 4


def test_a_watcher_sees_and_changes_the_raw_cells(library):
    class Inspector(Watcher):
        def returned(self, call):
            self.seen = (call.cells.message_length, bytes(call.cells.beyond).rstrip(b"\0"))
            call.cells.code = 77

    inspector = Inspector()
    with pytest.raises(NativeError, match="code 77"):
        bind(library.watched_by(inspector), "answer", ["i32", "i32", BYTES, "i64"])(1, 2, b"x" * 515, -1)
    assert inspector.seen == (515, b"xxx")
