"""Error records, outputs that a failure leaves set, and bounds."""

import pytest

from support.auditing import BOX, Audited, direct, failing, fallible, package
from support.systems import glibc_only

sees_freed_blocks = glibc_only("only the heap watcher sees every freed block")

CODE = r"""
int32_t demo_wanted_v1(Error e) { e->message_length = snprintf((char *)e->message, 512, "%600d", 1); return 1; }
int32_t demo_spill_v1(Error e) { memset(e->message, 'x', 530); e->message_length = 512; return 1; }
int32_t demo_cut_v1(Error e) { fail(e, "caf\xc3\xa9"); e->message_length--; return 1; }
int32_t demo_latin_v1(Error e) { return fail(e, "caf\xe9 noir"); }
int32_t demo_unmeasured_v1(Error e) { strcpy((char *)e->message, "lost"); return 1; }
int32_t demo_terminated_v1(Error e) { fail(e, "four"); e->message_length++; return 1; }

#define FREES(name, size) int32_t demo_##name##_v1(void **out, uint64_t *, Error e) { \
    free(*out = malloc(size)); return fail(e, "no"); }
FREES(freesSmall, 10) FREES(freesMiddling, 700) FREES(freesLarge, 20000) FREES(freesHuge, 64 << 20)
int32_t demo_freesBox_v1(Box **out, Error e) { delete (*out = box(1)); return fail(e, "no"); }
int32_t demo_freesPart_v1(Box **out, Error e) { free((*out = box(1))->extra = malloc(9)); return fail(e, "no"); }

int32_t demo_low_v1(int64_t *out, Error) { *out = -1; return 0; }
int32_t demo_high_v1(int64_t value) { return value; }

int32_t demo_silent_v1(Error) { return 3; }
int32_t demo_full_v1(Error e) { memset(e->message, 'x', e->message_length = 512); return 1; }
int32_t demo_scribbles_v1(Error e) { e->message_length = 9999; return 0; }
int32_t demo_quotes_v1(char *text, uint64_t size, Error e) {
    memcpy(e->message, text, e->message_length = size);
    return 1;
}
int32_t demo_leavesText_v1(void **out, uint64_t *length, Error e) { give("ab", 2, out, length); return fail(e, "no"); }
int32_t demo_leavesBox_v1(Box **out, Error e) { *out = box(1); return fail(e, "no"); }
int32_t demo_leavesEmpty_v1(void **out, uint64_t *, Error e) { *out = (void *)1; return fail(e, "no"); }
void demo_bytes_release_v1(void *data, uint64_t length) { if (length) free(data); }
int32_t demo_failsLow_v1(int64_t *out, Error e) { *out = -1; return fail(e, "no"); }
"""
RECORDS = ("wanted", "spill", "cut", "latin", "unmeasured", "terminated")
TEXTS = ("freesSmall", "freesMiddling", "freesLarge", "freesHuge")
NATURAL = {"kind": "i64", "minimum": 0}
FUNCTIONS = [
    *(fallible(name) for name in (*RECORDS, "silent", "full", "scribbles")),
    *(fallible(name, "utf8") for name in (*TEXTS, "leavesText")),
    *(fallible(name, BOX) for name in ("freesBox", "freesPart", "leavesBox")),
    *(fallible(name, NATURAL) for name in ("low", "failsLow")),
    direct("high", {"kind": "i32", "maximum": 100}, value="i64"),
    fallible("leavesEmpty", {"kind": "bytes", "releaseLength": True}),
    fallible("quotes", text="utf8"),
]
LEGAL = ("silent", "full", "leavesText", "leavesEmpty", "leavesBox", "failsLow")
QUOTES_NUL = 'quotes(text="a\\0") // aug-lsp: ignore[type/literal]'
CASES = {
    "records": "\n".join(failing(f"{name}()") for name in RECORDS),
    "frees": "\n".join(failing(f"{name}()") for name in (*TEXTS, "freesBox")),
    "freesPart": failing("freesPart()"),
    "bounds": "low()\nhigh(value=100)\nhigh(value=101)\nhigh(value=102)",
    "legal": "\n".join([*(failing(f"{name}()") for name in LEGAL), "scribbles()", failing(QUOTES_NUL)]),
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("outputs"), CODE, FUNCTIONS, CASES))


@pytest.mark.parametrize(
    ("name", "code", "text"),
    [
        ("wanted", "error-record", "set `message_length` to 600, but the record holds 512 bytes"),
        ("spill", "error-record", "wrote at least 18 bytes past the end of its error record"),
        ("cut", "error-record", "cut its error message in the middle of a character"),
        ("latin", "error-record", "not UTF-8, from byte 3 on"),
        ("unmeasured", "error-record", "left `message_length` at 0"),
        ("terminated", "error-record", "set `message_length` to 5, but its message has 4 bytes"),
        *(
            pytest.param(name, "freed-output", "freed its output, but left the pointer set", marks=sees_freed_blocks)
            for name in (*TEXTS, "freesBox")
        ),
        pytest.param(
            "freesPart",
            "freed-output",
            "`demo_box_release_v1` met memory that was already freed",
            marks=sees_freed_blocks,
        ),
        ("silent", "empty-error", "failed with status 3, but left its error record empty"),
        ("low", "result-bounds", "returned -1, but its entry promises at least 0"),
        ("high", "result-bounds", "returned 101, but its entry promises at most 100"),
    ],
)
def test_a_wrong_output_is_one_finding_on_its_call(audited, name, code, text):
    finding = audited.about(name)
    assert finding["code"] == f"promise/{code}"
    assert text in finding["message"]
    assert audited.underlined(finding).startswith(f"{name}(")
    assert finding["related"][-1]["path"] == "native.abi.json"


@sees_freed_blocks
def test_legal_failures_are_silent_and_every_case_goes_on(audited):
    assert len(audited.said) == 15
    assert set(audited.cases.values()) == {"passed"}
