"""Inputs that are kept, written to or overrun."""

import pytest

from support.auditing import BOX, Audited, direct, fallible, package

CODE = r"""
static const double *samples;
static const char *const *table;
static const char *word;
void demo_keepFloats_v1(const double *items, uint64_t) { samples = items; }
double demo_first_v1() { return samples[0]; }
void demo_keepTable_v1(const char *const *words, const uint64_t *, uint64_t) { table = words; }
int64_t demo_hasWord_v1() { return table[0] != nullptr; }
void demo_keepItem_v1(const char *const *words, const uint64_t *, uint64_t count) { word = words[count - 1]; }
int64_t demo_initial_v1() { return word[0]; }
int32_t demo_adopt_v1(char *data, uint64_t, Box **out, Error) { (*out = box(0))->extra = data; return 0; }

void demo_sortFloats_v1(double *items, uint64_t) { double first = items[0]; items[0] = items[1]; items[1] = first; }
void demo_restore_v1(volatile char *data, uint64_t) { char old = data[1]; data[1] = 0; data[1] = old; }
void demo_trim_v1(const char *const *, uint64_t *lengths, uint64_t) { lengths[0]--; }
void demo_upper_v1(char **words, const uint64_t *, uint64_t) { words[1][0] = 'X'; }

int64_t demo_length_v1(const char *text, uint64_t) { return strlen(text); }
void demo_terminate_v1(char *text, uint64_t size) { text[size] = 0; }
double demo_head_v1(const double *items, uint64_t) { return items[0]; }
int64_t demo_oneMore_v1(const char *const *, const uint64_t *lengths, uint64_t count) { return lengths[count]; }
int64_t demo_follow_v1(const char *const *words, const uint64_t *, uint64_t count) { return words[count][0]; }
int64_t demo_itemLength_v1(const char *const *words, const uint64_t *, uint64_t) { return strlen(words[0]); }
int64_t demo_scan_v1(const char *text, uint64_t) { int64_t at = 0; while (text[at] != '\n') at++; return at; }
int64_t demo_crash_v1(const char *, uint64_t) { return *(volatile int *)8; }
"""
FUNCTIONS = [
    *(direct(name, "void", items="f64-list") for name in ("keepFloats", "sortFloats")),
    *(direct(name, "void", words="utf8-list") for name in ("keepTable", "keepItem", "trim", "upper")),
    *(direct(name, words="utf8-list") for name in ("oneMore", "follow", "itemLength")),
    *(direct(name, text="utf8") for name in ("length", "scan", "crash")),
    *(direct(name) for name in ("hasWord", "initial")),
    direct("first", "f64"),
    direct("head", "f64", items="f64-list"),
    direct("restore", "void", data="bytes"),
    direct("terminate", "void", text="utf8"),
    fallible("adopt", BOX, data="bytes"),
]
CASES = {
    "keepFloats": "keepFloats(items=[2.5])\nassert(first() == 2.5)",
    "keepTable": 'keepTable(words=["a"])\nhasWord()',
    "keepItem": 'keepItem(words=["a", "b"])\nassert(initial() == 98)',
    "adopt": 'adopt(data="abc".bytes())',
    "sortFloats": "sortFloats(items=[2.0, 1.0])",
    "restore": 'restore(data="abc".bytes())',
    "trim": 'trim(words=["ab"])',
    "upper": 'upper(words=["a", "b"])',
    "length": 'assert(length(text="four") == 4)\nlength(text="again")',
    "length_again": 'assert(length(text="four") == 5)',
    "terminate": 'terminate(text="a")',
    "head": "head(items=[])",
    "oneMore": 'oneMore(words=["a"])',
    "follow": 'follow(words=["a"])',
    "itemLength": 'itemLength(words=["abc", "d"])',
    "scan": 'scan(text="no end")',
    "crash": 'crash(text="a")',
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("inputs"), CODE, FUNCTIONS, CASES))


@pytest.mark.parametrize(
    ("name", "code", "text", "status"),
    [
        ("keepFloats", "kept-input", "kept a pointer to `items`, which `demo_first_v1` used", "passed"),
        ("keepTable", "kept-input", "the array of pointers to `words`, which `demo_hasWord_v1` used", "passed"),
        ("keepItem", "kept-input", "an item of `words`, which `demo_initial_v1` used", "passed"),
        ("adopt", "kept-input", "`data`, which `demo_box_release_v1` used", "failed"),
        ("sortFloats", "written-input", "wrote to `items`, at byte 0", "passed"),
        ("restore", "written-input", "wrote to `data`, at byte 1", "passed"),
        ("trim", "written-input", "wrote to the array of lengths of `words`", "passed"),
        ("upper", "written-input", "wrote to an item of `words`", "passed"),
        ("length", "input-overrun", "read past the end of `text`, which has 4 bytes", "passed"),
        ("terminate", "input-overrun", "wrote past the end of `text`, which has 1 byte", "passed"),
        ("head", "input-overrun", "read past the end of `items`, which has 0 bytes", "passed"),
        ("oneMore", "input-overrun", "read past the end of the array of lengths of `words`", "passed"),
        ("follow", "input-overrun", "read past the end of the array of pointers to `words`", "failed"),
        ("itemLength", "input-overrun", "read past the end of an item of `words`, which has 3 bytes", "passed"),
        ("scan", "input-overrun", "read past the end of `text`", "failed"),
    ],
)
def test_a_misused_input_is_one_finding_on_its_call(audited, name, code, text, status):
    finding = audited.about(name)
    assert finding["code"] == f"promise/{code}"
    assert text in finding["message"]
    assert audited.underlined(finding).startswith(f"{name}(")
    assert audited.underlined(finding["related"][-1]) in ('"items"', '"words"', '"data"', '"text"')
    assert audited.cases[name] == status


def test_a_kept_input_points_at_the_call_that_used_it(audited):
    assert audited.underlined(audited.about("keepFloats")["related"][0]) == "first()"


def test_only_failures_of_another_cause_are_reported_besides(audited):
    others = [text for text in audited.said if not text.startswith("promise/")]
    assert [text.partition(":")[0] for text in others] == ["eval/assertion", "eval/crash"]
    assert "SIGSEGV" in others[1]
    assert "`crash`" in others[1]
    assert (len(audited.said), audited.status) == (17, 1)
