"""`workerSafe` functions that share state, and results that vary for honest reasons."""

import os

import pytest

from aug_lsp.audit.instruments.gate import core_count
from support.auditing import BOX, Audited, direct, failing, fallible, package

OWN_RELEASE = ["OWN_BOX_RELEASE"]
RACY = r"""
int32_t demo_echo_v1(const char *text, uint64_t size, void **out, uint64_t *length, Error) {
    static char stage[64];
    memcpy(stage, text, size);
    usleep(300);
    return give(stage, size, out, length);
}
double demo_total_v1(const double *items, uint64_t count, double start) {
    static double total;
    total = start;
    for (uint64_t at = 0; at < count; at++) total += items[at];
    return total;
}
void demo_twice_v1(Box *box) {
    static int64_t scratch;
    scratch = box->number;
    usleep(300);
    scratch *= 2;
    box->number = scratch;
}
int32_t demo_refuse_v1(int64_t key, Error e) {
    static char last[32];
    sprintf(last, "no %d", (int)key);
    usleep(300);
    return fail(e, last);
}
int64_t demo_fragile_v1(int64_t key) {
    static int inside;
    if (BUMP(inside, 1) > 1) abort();
    usleep(300);
    BUMP(inside, -1);
    return key;
}
int64_t demo_unpromised_v1(int64_t key) { return demo_fragile_v1(key); }
"""
RACY_FUNCTIONS = [
    fallible("echo", "utf8", safe=True, text="utf8"),
    direct("total", "f64", safe=True, items="f64-list", start="f64"),
    direct("twice", "void", safe=True, box=f"borrow {BOX}"),
    fallible("refuse", safe=True, key="i64"),
    direct("fragile", safe=True, key="i64"),
    direct("unpromised", key="i64"),
]
RACY_CASES = {
    "one": f'echo(text="left")\nfragile(key=1)\nunpromised(key=1)\n{failing("refuse(key=1)")}',
    "other": f'echo(text="rite")\n{failing("refuse(key=2)")}',
    "short": f"assert(total(items={[1.0] * 30}, start=0.5) == 30.5)",
    "handles": "own Box box = make(number=3)\ntwice(box)\nassert(number(box) == 6)",
}

HONEST = r"""
static int64_t counter, live, inside, setting;
static bool slots[1000];
static int64_t nanoseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
void demo_box_release_v1(Box *box) { if (box->text) *(bool *)box->text = false, BUMP(live, -1); delete box; }
int32_t demo_open_v1(Box **out, Error) {
    int64_t slot = 0;
    LOCKED(while (slots[slot]) slot++; slots[slot] = true)
    (*out = box(slot))->text = (char *)&slots[slot];
    BUMP(live, 1);
    return 0;
}
int64_t demo_neighbours_v1(Box *) { return BUMP(live, 0); }
int64_t demo_advance_v1(Box *box) { return ++box->number; }
int32_t demo_stopwatch_v1(Box **out, Error) { usleep(200); *out = box(nanoseconds()); return 0; }
int64_t demo_lap_v1(Box *box) { return (nanoseconds() - box->number) / 30000000; }
int64_t demo_count_v1(int64_t by) { return BUMP(counter, by); }
int64_t demo_clock_v1(int64_t unit) { return nanoseconds() / unit; }
int64_t demo_chance_v1(int64_t odds) { return (random() ^ nanoseconds()) % odds == 0; }
int64_t demo_thread_v1(int64_t) { return (int64_t)pthread_self(); }
int64_t demo_swap_v1(int64_t value) { return __atomic_exchange_n(&setting, value, __ATOMIC_SEQ_CST); }
int64_t demo_load_v1() { int64_t seen = BUMP(inside, 1); usleep(100); BUMP(inside, -1); return seen; }
double demo_root_v1(double value) { return sqrt(value); }
int64_t demo_mix_v1(int32_t a, double b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, uint8_t h, int32_t i) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}
int32_t demo_local_v1(const char *text, uint64_t size, void **out, uint64_t *length, Error) {
    static __thread char stage[64];
    memcpy(stage, text, size);
    usleep(100);
    return give(stage, size, out, length);
}
int64_t demo_guarded_v1(int64_t key) {
    static int64_t scratch;
    LOCKED(scratch = key; usleep(100); key = scratch)
    return key;
}
"""
OF_A_NUMBER = ("count", "clock", "chance", "thread", "swap", "guarded")
HONEST_FUNCTIONS = [
    *(fallible(name, BOX, safe=True) for name in ("open", "stopwatch")),
    *(direct(name, safe=True, box=f"borrow {BOX}") for name in ("neighbours", "advance", "lap")),
    *(direct(name, safe=True, value="i64") for name in OF_A_NUMBER),
    direct("load", safe=True),
    direct("root", "f64", safe=True, value="f64"),
    direct("mix", safe=True, a="i32", b="f64", **dict.fromkeys("cdefg", "i64"), h="bool", i="i32"),
    fallible("local", "utf8", safe=True, text="utf8"),
]
HONEST_CASES = {
    "handles": "own Box box = open()\nnumber(box)\nneighbours(box)\nadvance(box)\nadvance(box)",
    "stopwatch": "own Box box = stopwatch()\nlap(box)",
    "varying": "count(value=1)\nclock(value=1)\nclock(value=20000000)\nclock(value=1000000000)",
    "threads": "thread(value=0)\nload()",
    "chance": "chance(value=2)\nchance(value=100)\nchance(value=1000)",
    "shared": 'swap(value=1)\nswap(value=2)\nguarded(value=1)\nguarded(value=2)\nlocal(text="a")\nlocal(text="b")',
    "pure": "root(value=-1.0)\nroot(value=2.0)\n"
    "mix(a=c_int(value=-1), b=2.0, c=3, d=4, e=5, f=6, g=7, h=true, i=c_int(value=-9))",
}


@pytest.fixture(scope="module")
def racy(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("racy"), RACY, RACY_FUNCTIONS, RACY_CASES))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("echo", "when it runs alone, and gave"),
        ("twice", "after which `demo_number_v1` gave"),
        ("refuse", "gives `an error: no "),
        ("fragile", "works when it runs alone, but on several threads at once the process died of an abort"),
    ],
)
def test_shared_state_is_found(racy, name, text):
    finding = racy.about(name)
    assert finding["code"] == "promise/worker-safe"
    assert text in finding["message"]
    assert racy.underlined(finding).startswith(f"{name}(")
    assert racy.underlined(finding["related"][-1]) == "true"


def test_only_entries_that_promise_it_are_tried(racy):
    assert [text for text in racy.said if "unpromised" in text or not text.startswith("promise/worker-safe")] == []
    assert set(racy.cases.values()) == {"passed"}


@pytest.mark.skipif(core_count() < 2, reason="short calls cannot overlap")
def test_a_call_of_nanoseconds_is_made_to_overlap(racy):
    assert "gives `30.5` when it runs alone" in racy.about("total")["message"]


LOCKING = r"""
}
#include <fcntl.h>
#include <sys/file.h>
extern "C" {
static int32_t hold_lock(int file, bool writes, Error e) {
    if (flock(file, LOCK_EX | LOCK_NB)) return fail(e, "the file is locked");
    if (writes) write(file, "x", 1);
    usleep(300);
    return flock(file, LOCK_UN);
}
void demo_box_release_v1(Box *box) { close(box->number); delete box; }
int32_t demo_open_v1(Box **out, Error) { *out = box(open("store", O_CREAT | O_RDWR, 0600)); return 0; }
int32_t demo_look_v1(Box *box, Error e) { return hold_lock(box->number, false, e); }
int32_t demo_save_v1(int64_t, Error e) {
    int file = open("store", O_CREAT | O_RDWR, 0600), status = hold_lock(file, true, e);
    return close(file), status;
}
"""


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="writes cannot be counted")
def test_a_refusal_by_the_lock_of_a_file_is_no_race(tmp_path):
    functions = [fallible("open", BOX), fallible("look", safe=True, box=BOX), fallible("save", safe=True, key="i64")]
    audited = Audited(package(tmp_path, LOCKING, functions, {"both": "look(box=open())\nsave(key=1)"}, OWN_RELEASE))
    reason = "on several threads, a call failed, but it uses files or sockets, whose other users may refuse it"
    assert (audited.said, audited.incomplete) == ([], [f"api.look: {reason}", f"api.save: {reason}"])


def test_results_that_vary_for_honest_reasons_are_silent(tmp_path):
    audited = Audited(package(tmp_path, HONEST, HONEST_FUNCTIONS, HONEST_CASES, OWN_RELEASE))
    assert (audited.said, audited.status) == ([], 0)
    assert audited.stderr.count("[threads]") == len(HONEST_FUNCTIONS)
