"""Memory that is never freed, and growth that only looks like it."""

import re

import pytest

from aug_lsp.audit.instruments import heap
from support.auditing import BOX, Audited, direct, failing, fallible, package
from support.projects import write
from support.systems import IS_WINDOWS

pytestmark = pytest.mark.skipif(
    IS_WINDOWS or not (heap.counts_allocations() and heap.counts_mappings()),
    reason="this platform gives no figures on memory",
)

LEAKY = r"""
void demo_box_release_v1(Box *box) { delete box; }
void demo_bytes_release_v1(void *) {}
int32_t demo_padded_v1(Box **out, Error) { (*out = box(1))->extra = malloc(100); return 0; }
void demo_grow_v1(Box *box) { box->extra = malloc(200); }
void demo_spend_v1(Box *) {}
int32_t demo_dump_v1(void **out, uint64_t *length, Error) { return give("a", 1, out, length); }
int32_t demo_parse_v1(int64_t size, Error e) {
    char *scratch = new char[size];
    if (size > 9) return fail(e, "no");
    delete[] scratch;
    return 0;
}
int32_t demo_other_v1(Error e) { strdup("lost"); return fail(e, "no"); }
int32_t demo_huge_v1(Error e) { malloc(40 << 20); return fail(e, "no"); }
int32_t demo_mapped_v1(Error e) {
    mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return fail(e, "no");
}
int64_t demo_tiny_v1(int64_t value) { return *new int64_t(value); }
int64_t demo_amid_v1(int64_t size) { return malloc(size) != 0; }
int64_t demo_looped_v1(int64_t size) { return malloc(size) != 0; }
static void *sessions[2];
uint8_t demo_begin_v1(int64_t slot, int64_t size) { return (sessions[slot] = malloc(size)) != 0; }
void demo_end_v1() { free(sessions[0]), free(sessions[1]); }
"""
LEAKY_FUNCTIONS = [
    fallible("padded", BOX),
    direct("grow", "void", box=f"borrow {BOX}"),
    direct("spend", "void", box=f"consume {BOX}"),
    fallible("dump", "bytes"),
    fallible("parse", size="i64"),
    fallible("other"),
    fallible("huge"),
    fallible("mapped"),
    direct("tiny", value="i64"),
    direct("amid", size="i64"),
    direct("looped", size="i64"),
    direct("begin", "bool", slot="i64", size="i64"),
    direct("end", "void"),
]
LEAKY_CASES = {
    "released": "own Box box = padded()\nnumber(box)\nown Box other = make(number=1)\ngrow(box=other)",
    "several": f"parse(size=1)\n{failing('parse(size=300)')}\ndump()\ntiny(value=1)\nspend(box=make(number=1))",
    "amid": "begin(slot=0, size=4000)\namid(size=50)\nbegin(slot=1, size=2000)\nend()",
    "looped": "for turn in [1, 2, 3, 4, 5, 6]:\n    looped(size=70)\n    make(number=turn)",
    "again": "dump()",
    "known_and_new": f"dump()\n{failing('other()')}",
    "huge": failing("huge()"),
    "mapped": failing("mapped()"),
}

HONEST = r"""
static void *once, *pool[3000], *ring[64], *log_head, *queue;
static int pooled, turn;
static char *names[100];
static __thread void *per_thread;
static void *idle(void *) { per_thread = malloc(5000); for (;;) pause(); }
static void *brief(void *) { free(malloc(100)); return 0; }
static void *sweep(void *) {
    for (;; usleep(20000))
        for (void *block = __atomic_exchange_n(&queue, 0, __ATOMIC_SEQ_CST), *next; block; block = next)
            next = *(void **)block, free(block);
}
int64_t demo_cached_v1(int64_t key) {
    if (!once) once = malloc(8 << 20);
    if (!per_thread) per_thread = malloc(999);
    return key;
}
int64_t demo_pooled_v1(int64_t key) { if (pooled < 3000) pool[pooled++] = malloc(500); return key; }
int64_t demo_recent_v1(int64_t key) { free(ring[++turn % 64]); ring[turn % 64] = malloc(1 << 20); return key; }
int64_t demo_intern_v1(const char *text, uint64_t size) {
    int at = 0;
    while (names[at] && (strlen(names[at]) != size || memcmp(names[at], text, size))) at++;
    if (!names[at]) names[at] = strndup(text, size);
    return at;
}
int64_t demo_threaded_v1(int64_t key) {
    static int started;
    pthread_t thread;
    if (started < 6) started++, pthread_create(&thread, 0, idle, 0);
    pthread_create(&thread, 0, brief, 0);
    pthread_join(thread, 0);
    return key;
}
int64_t demo_deferred_v1(int64_t key) {
    static pthread_t sweeper;
    if (!sweeper) pthread_create(&sweeper, 0, sweep, 0);
    void **block = (void **)malloc(1000);
    *block = queue;
    while (!__atomic_compare_exchange_n(&queue, block, block, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {}
    return key;
}
int64_t demo_doubling_v1(int64_t key) {
    static int64_t *history, used, room;
    if (used == room) history = (int64_t *)realloc(history, 8 * (room = 2 * room + 1));
    return history[used++] = key;
}
static void *session;
void demo_begin_v1() { session = malloc(4000); }
void demo_end_v1() { free(session); }
void demo_log_v1(int64_t) { void **line = (void **)malloc(64); *line = log_head; log_head = line; }
"""
KEYED = ("cached", "pooled", "recent", "threaded", "deferred", "doubling")
HONEST_FUNCTIONS = [
    *(direct(name, key="i64") for name in KEYED),
    direct("intern", text="utf8"),
    direct("begin", "void"),
    direct("end", "void"),
    direct("log", "void", line="i64"),
]
HONEST_CASES = {
    **{name: f"{name}(key=1)" for name in KEYED},
    "intern": 'intern(text="a")\nintern(text="b")',
    "session": "begin()\nend()",
    "log": "log(line=1)",
}

FREED_ELSEWHERE = r"""
static void *stack, *table[100000];
static int64_t last;
uint8_t demo_push_v1() { void **item = (void **)malloc(40); *item = stack; stack = item; return 1; }
void demo_pop_v1() { void *item = stack; stack = *(void **)item; free(item); }
void demo_send_v1() { while (stack) demo_pop_v1(); }
int64_t demo_enrol_v1(Box *) { table[++last] = malloc(40); return last; }
void demo_erase_v1(int64_t id) { free(table[id]); table[id] = 0; }
int32_t demo_ticket_v1(void **out, uint64_t *length, Error) {
    int64_t id = demo_enrol_v1(0);
    char text[20];
    return give(text, sprintf(text, "%06d", (int)id), out, length);
}
void demo_redeem_v1(const char *text, uint64_t) { char id[7] = {}; demo_erase_v1(atoi(strncpy(id, text, 6))); }
"""
FREED_ELSEWHERE_FUNCTIONS = [
    direct("push", "bool"),
    direct("pop", "void"),
    direct("send", "void"),
    direct("enrol", box=BOX),
    direct("erase", "void", id="i64"),
    fallible("ticket", "utf8"),
    direct("redeem", "void", text="utf8"),
]
FREED_ELSEWHERE_CASES = {
    "exempt": "push()\nsend()",
    "shortened": "for turn in [1, 2, 3]:\n    push()\n    push()\nfor turn in [1, 2, 3, 4, 5, 6]:\n    pop()",
    "numbered": "own Box box = make(number=7)\nerase(id=enrol(box))",
    "named": "redeem(text=ticket())",
}


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("leaky"), LEAKY, LEAKY_FUNCTIONS, LEAKY_CASES, ["OWN_BOX_RELEASE"]))


@pytest.mark.parametrize(
    ("name", "call", "text", "size"),
    [
        ("padded", "padded()", "that neither it nor `demo_box_release_v1` frees", 100),
        ("dump", "dump()", "that neither it nor `demo_bytes_release_v1` frees", 2),
        ("spend", "spend(box=make(number=1))", "takes over `box`", 24),
        ("parse", "parse(size=300)", "each time it fails", 300),
        ("other", "other()", "each time it fails", 5),
        ("huge", "huge()", "each time it fails", 40 << 20),
        ("mapped", "mapped()", "each time it fails", 1 << 20),
        ("tiny", "tiny(value=1)", "on each call", 8),
        ("amid", "amid(size=50)", "on each call", 50),
        ("looped", "looped(size=70)", "on each call", 70),
    ],
)
def test_a_leak_is_on_the_call_that_allocates(leaky, name, call, text, size):
    finding = leaky.about(name)
    assert (finding["code"], leaky.underlined(finding)) == ("promise/leak", call)
    assert text in finding["message"]
    reported = int(re.search(r"about ([\d,]+)", finding["message"])[1].replace(",", ""))
    assert size <= reported <= size * 1.01 + 32


def test_one_release_function_gives_one_finding(leaky):
    related = [leaky.underlined(note) for note in leaky.about("padded")["related"]]
    assert related == ['"demo_box_release_v1"', '"padded"', "grow(box=other)"]
    assert len(leaky.said) == 10
    assert (set(leaky.cases.values()), leaky.status) == ({"passed"}, 0)


def test_a_leak_fails_a_strict_run(leaky):
    assert Audited(leaky.root, "--strict", "--case=mapped").status == 1


def test_an_occasional_leak_is_found_after_a_delayed_first_call(tmp_path):
    code = """
    int64_t demo_seldom_v1(int64_t key) {
        static int calls;
        if (!calls++) usleep(5000);
        if (calls % 8 == 0) strdup("lost");
        return key;
    }"""
    audited = Audited(package(tmp_path, code, [direct("seldom", key="i64")], {"seldom": "seldom(key=1)"}))
    assert audited.about("seldom")["code"] == "promise/leak"


def test_caches_pools_and_threads_are_no_leaks(tmp_path):
    audited = Audited(package(tmp_path, HONEST, HONEST_FUNCTIONS, HONEST_CASES))
    assert audited.said == []
    assert audited.incomplete == ["api.log: it keeps more memory with each call, which may be its purpose"]


def test_memory_that_the_case_frees_and_its_repetition_cannot_is_no_leak(tmp_path):
    root = package(tmp_path, FREED_ELSEWHERE, FREED_ELSEWHERE_FUNCTIONS, FREED_ELSEWHERE_CASES)
    write(root / "aug-lsp.toml", 'audit-exempt = ["api.send"]\n')
    audited = Audited(root)
    keyed = "it keeps memory under a key that is new each time, and a repetition hands back the old one"
    assert audited.said == []
    assert audited.incomplete == [
        "api.push: it keeps memory, which the calls of `api.send` that were not repeated may free",
        "api.push: it keeps memory, which the calls of `api.pop` that were not repeated may free",
        f"api.enrol: {keyed}",
        f"api.ticket: {keyed}",
    ]
