import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from aug_lsp.ffi.errors import NativeContractError, NativeError
from aug_lsp.ffi.runtime import set_cancelled
from support.specimen import BOX, BYTES, FLOATS, TEXT, bind, counter, view

ANSWER = ("answer", ["i32", "i32", "bytes", "i64"])
CLAIM = ("claim_buffer", ["bool", "i64", "i32"], BYTES)


def new_box(library, value=7):
    return bind(library, "box_new", ["i64"], BOX)(value)


def failure(call, *arguments):
    with pytest.raises(NativeError) as raised:
        call(*arguments)
    return raised.value.code, raised.value.message


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("i64", [-(2**63), -1, 0, 2**63 - 1]),
        ("i32", [-(2**31), -1, 2**31 - 1]),
        ("f64", [-0.0, 0.1, 5e-324, math.inf, math.nan]),
        ("bool", [True, False]),
    ],
)
def test_scalars_cross_unchanged(library, kind, values):
    for call in bind(library, f"echo_{kind}", [kind], kind), bind(library, f"direct_{kind}", [kind], kind, "direct"):
        assert repr([call(value) for value in values]) == repr(values)


def test_arguments_beyond_the_registers(library):
    weigh = bind(library, "weigh", ["i32", "f64", "bool", "i64", "utf8", "i32", "bool", "i32"], "f64", "direct")
    assert weigh(2, 3, True, 4, "éé!", 6, True, 8) == 81654132.0


@pytest.mark.parametrize("text", ["", "żółw 🐢", "a\0b"])
def test_text_and_bytes_are_copied_and_released(library, text):
    assert bind(library, "echo_bytes", ["utf8"], TEXT)(text) == text
    assert bind(library, "echo_bytes", ["bytes"], BYTES)(text.encode()) == text.encode()
    assert counter(library, "last_released_length") == len(text.encode())


@pytest.mark.parametrize("items", [[], [1.5, -2.0, 3]])
def test_floats_are_counted_in_items_and_never_null(library, items):
    assert bind(library, "echo_floats", ["f64-list"], FLOATS)(items) == items
    assert counter(library, "last_released_length") == len(items)


def test_lists_of_text(library):
    join = bind(library, "join", ["utf8-list"], TEXT)
    assert join(["thé", "", "茶\0"]) == "thé||茶\0|"
    assert join([]) == ""


def test_success_ignores_the_record_and_each_call_gets_a_zeroed_one(library):
    answer = bind(library, *ANSWER)
    assert [answer(0, 5, b"stale", -1), answer(0, 0, b"", -1)] == [None, None]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1, 41, "très".encode(), -1), (41, "très")),
        ((-7, 0, b"no", -1), (-7, "no")),
        ((1, 2, b"", -1), (2, "`answer` failed without a message")),
        ((1, 2, b"x" * 700, -1), (2, "x" * 512)),
        ((1, 2, b"x" * 512, 4_000_000_000), (2, "x" * 512)),
        ((1, 2, b"x" * 511 + "é".encode(), -1), (2, "`answer` failed with a message that is not UTF-8")),
    ],
)
def test_the_error_record(library, arguments, expected):
    assert failure(bind(library, *ANSWER), *arguments) == expected


def test_an_argument_out_of_bounds_never_reaches_c(library):
    bounded = view("i32", "percent", minimum=0, maximum=100)
    echo, direct = bind(library, "echo_i32", [bounded], "i32"), bind(library, "direct_i32", [bounded], "i32", "direct")
    assert [echo(0), direct(100)] == [0, 100]
    entered = counter(library, "times_entered")
    assert failure(echo, 101) == (-1, "`percent` must be at most 100, but is 101")
    with pytest.raises(NativeContractError, match="must be at least 0, but is -1"):
        direct(-1)
    assert counter(library, "times_entered") == entered


def test_bounds_on_a_result_are_not_enforced(library):
    assert bind(library, "echo_i64", ["i64"], view("i64", maximum=1))(5) == 5


@pytest.mark.parametrize(
    ("param", "value", "reason"),
    [
        ("i64", 2**63, "does not fit in `int`"),
        (view("i32", maximum=2**40), 2**31, "does not fit in `c_int`"),
        ("i64", 1.5, "must be `int`, but is `float`"),
        ("i64", math.nan, "must be `int`, but is `float`"),
        ("f64", "1", "must be `float`, but is `str`"),
        ("bool", 1, "must be `bool`, but is `int`"),
        ("utf8", b"", "must be `string`, but is `bytes`"),
        ("utf8", "\ud800", "lone surrogate"),
        ("bytes", "text", "must be `Bytes`, but is `str`"),
        ("f64-list", [1.0, None], "must be `List<float>`, but holds null"),
        ("f64-list", b"12345678", "must be `List<float>`, but is `bytes`"),
        ("utf8-list", ["a", None], "must be `List<string>`, but holds null"),
        ("utf8-list", "abc", "must be `List<string>`, but is `str`"),
        ("read", None, "must be `Box`, but is null"),
    ],
)
def test_a_value_of_the_wrong_kind_never_reaches_c(library, param, value, reason):
    with pytest.raises(NativeContractError, match=re.escape(reason)):
        bind(library, "times_entered", [param], "i64")(value)


def test_the_number_of_arguments_is_checked(library):
    with pytest.raises(NativeContractError, match="takes 1 argument, not 2"):
        bind(library, "echo_i64", ["i64"], "i64")(1, 2)


def test_a_bool_above_one(library):
    for call in bind(library, "echo_i32", ["i32"], "bool"), bind(library, "direct_i32", ["i32"], "bool", "direct"):
        with pytest.raises(NativeContractError, match="returned 2 as a `bool`"):
            call(2)


def test_text_that_is_not_utf8_is_still_released(library):
    with pytest.raises(NativeContractError, match="not UTF-8, from byte 2 on"):
        bind(library, "echo_bytes", ["bytes"], TEXT)(b"ab\xff")


def test_null_and_impossible_buffers(library):
    claim = bind(library, *CLAIM)
    assert claim(False, 0, 0) == b""
    with pytest.raises(NativeContractError, match="null buffer of length 3"):
        claim(False, 3, 0)
    with pytest.raises(NativeContractError, match="impossible length"):
        claim(True, -1, 0)


def test_outputs_that_a_failure_leaves_set_are_released(library):
    assert failure(bind(library, *CLAIM), True, 3, 8)[0] == 8
    assert counter(library, "last_released_length") == 3
    assert failure(new_box, library, -1)[0] == 1


def test_success_with_a_null_resource(library):
    with pytest.raises(NativeContractError, match="left its `Box` null"):
        new_box(library, 0)


def test_a_handle_is_released_once_and_then_refused(library):
    box, value = new_box(library), bind(library, "box_value", ["read"], "i64", "direct")
    bind(library, "box_set", ["borrow", "i64"])(box, 9)
    assert (value(box), box.alive) == (9, True)
    box.release()
    box.release()
    with pytest.raises(NativeContractError, match="already released"):
        value(box)


def test_a_handle_of_another_resource_is_refused(library):
    crate = bind(library, "box_new", ["i64"], view("resource", resource="api.Crate"))(1)
    with pytest.raises(NativeContractError, match="must be `Box`, but is `Crate`"):
        bind(library, "box_value", ["read"], "i64", "direct")(crate)
    crate.release()


def test_c_owns_a_consumed_handle_even_when_it_fails(library):
    box, take = new_box(library), bind(library, "box_take", ["consume", "i32"])
    assert failure(take, box, 3)[0] == 3
    assert box.moved
    box.release()
    with pytest.raises(NativeContractError, match="already moved"):
        take(box, 0)


def test_a_consumed_handle_is_released_when_an_input_is_refused(library):
    box, entered = new_box(library), counter(library, "times_entered")
    assert failure(bind(library, "box_take", ["consume", view("i32", maximum=1)]), box, 2)[0] == -1
    assert (box.alive, box.moved, counter(library, "times_entered")) == (False, False, entered)


def test_a_handle_cannot_be_consumed_and_used_in_one_call(library):
    box = new_box(library)
    with pytest.raises(NativeContractError, match="gets twice"):
        bind(library, "box_merge", ["borrow", "consume"], "void", "direct")(box, box)


def test_c_sees_cancellation_during_a_call(library):
    box = new_box(library)
    assert bind(library, "is_cancelled", [], "bool", "direct")() is False
    try:
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(bind(library, "box_wait", ["read"], "i64", "direct"), box)
            set_cancelled(True)
        assert waiting.result() == 7
    finally:
        set_cancelled(False)
        box.release()


def test_threads_do_not_share_cells(library):
    echo = bind(library, "echo_bytes", ["utf8"], TEXT)
    texts = [str(number) * 50 for number in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(echo, texts)) == texts
