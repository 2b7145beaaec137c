"""Statuses and outputs, the host's settings and files, and `workerSafe` functions off the first thread."""

import pytest

from support.auditing import BOX, Audited, direct, failing, fallible, package

HEADERS = "}\n#include <fcntl.h>\n#include <fenv.h>\n#include <locale.h>\n#include <sys/random.h>\n" + 'extern "C" {\n'
FAULTY = r"""
int32_t demo_forgot_v1(Error e) { fail(e, "too big"); return 0; }
int32_t demo_lazy_v1(int64_t *out, Error) { return 0; }
int32_t demo_unmeasured_v1(void **out, uint64_t *, Error) { *out = strdup("a"); return 0; }
void demo_rounds_v1() { fesetround(FE_UPWARD); }
void demo_speaks_v1() { setlocale(LC_ALL, "C.UTF-8"); }
void demo_speaksHere_v1() { uselocale(newlocale(LC_ALL_MASK, "C.UTF-8", 0)); }
int32_t demo_opens_v1(Box **out, Error) { *out = box(open("/dev/null", O_RDONLY)); return 0; }
int32_t demo_reads_v1(Error e) { fopen("/dev/null", "r"); return fail(e, "no"); }

static pthread_t home = pthread_self();
#define IS_AWAY !pthread_equal(home, pthread_self())
int32_t demo_refuses_v1(int64_t, Error e) { return IS_AWAY ? fail(e, "wrong thread") : 0; }
int64_t demo_aborts_v1(int64_t value) { if (IS_AWAY) abort(); return value; }
static __thread int64_t scale;
static int64_t is_ready = scale = 10;
int64_t demo_scales_v1(int64_t value) { return value * scale; }
int32_t demo_shares_v1(int64_t value, void **out, uint64_t *length, Error) {
    static char text[20];
    *length = sprintf((char *)(*out = text), "%d", (int)value);
    return 0;
}
void demo_bytes_release_v1(void *) {}
"""
FAULTY_FUNCTIONS = [
    *(fallible(name) for name in ("forgot", "reads")),
    fallible("lazy", "i64"),
    fallible("unmeasured", "utf8"),
    *(direct(name, "void") for name in ("rounds", "speaks", "speaksHere")),
    fallible("opens", BOX),
    fallible("refuses", safe=True, value="i64"),
    *(direct(name, safe=True, value="i64") for name in ("aborts", "scales")),
    fallible("shares", "bytes", safe=True, value="i64"),
]
FAULTY_CASES = {
    **{name: f"{name}()" for name in ("forgot", "lazy", "unmeasured", "rounds", "speaks", "speaksHere", "opens")},
    **{name: f"{name}(value=2)" for name in ("refuses", "aborts", "scales", "shares")},
    "reads": failing("reads()"),
}
FAULTS = [
    ("forgot", "ignored-error", "error", 'reported success, but filled its error record with code 7: "too big"'),
    ("lazy", "untouched-output", "warning", "succeeded without touching its output"),
    ("unmeasured", "untouched-output", "warning", "succeeded without touching the length of its output"),
    ("rounds", "host-state", "warning", "left the floating-point rounding mode changed"),
    ("speaks", "host-state", "warning", "left the locale set to `C.UTF-8`"),
    ("speaksHere", "host-state", "warning", "left the thread in a locale of its own"),
    ("opens", "file-leak", "warning", "opens 1 file descriptor that neither it nor `demo_box_release_v1` closes"),
    ("reads", "file-leak", "warning", "loses 1 file descriptor each time it fails"),
    ("refuses", "worker-safe", "error", "and `an error: wrong thread (code 7)` on any other"),
    ("aborts", "worker-safe", "error", "works on the thread that loaded it, but on another the process died"),
    ("scales", "worker-safe", "error", "gives `20` on the thread that loaded it, and `0` on any other"),
    ("shares", "shared-result", "error", "a second call rewrote"),
]

HONEST = r"""
int32_t demo_recovers_v1(Error e) { fail(e, "retry"); e->code = e->message_length = 0; return 0; }
int32_t demo_adds_v1(int64_t value, int64_t *out, Error) { *out += value; return 0; }
int32_t demo_isBig_v1(int64_t value, uint8_t *out, Error) { if (value > 9) *out = 1; return 0; }
int32_t demo_echo_v1(char *text, uint64_t size, void **out, uint64_t *length, Error) {
    return size ? give(text, size, out, length) : 0;
}
int32_t demo_random_v1(int64_t *out, Error) { return getentropy(out, 8) != 0; }
void demo_restores_v1() { fesetround(FE_UPWARD); feraiseexcept(FE_INEXACT); fesetround(FE_TONEAREST); }
void demo_resets_v1() { setlocale(LC_ALL, "C.UTF-8"); setlocale(LC_ALL, "C"); }
int64_t demo_pooled_v1() { static int count; if (count < 100) count++, open("/dev/null", O_RDONLY); return 1; }

static __thread int is_attached;
void demo_attach_v1(int64_t) { is_attached = 1; }
int32_t demo_attached_v1(int64_t, Error e) { return is_attached ? 0 : fail(e, "attach first"); }
int64_t demo_whoAmI_v1(int64_t) { return (int64_t)pthread_self(); }
#define RESULT(name, ...) int32_t demo_##name##_v1(int64_t, void **out, uint64_t *length, Error) { \
    __VA_ARGS__; *length = 2; return 0; }
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char locked[3];
RESULT(constant, *out = (void *)"ab")
RESULT(cached, static char *text = strdup("ab"); *out = text)
RESULT(perThread, static __thread char text[3]; *out = strcpy(text, "ab"))
RESULT(locks, pthread_mutex_lock(&lock); *out = strcpy(locked, "ab"))
void demo_bytes_release_v1(void *data) { if (data == locked) pthread_mutex_unlock(&lock); }
"""
RESULTS = ("constant", "cached", "perThread", "locks")
HONEST_FUNCTIONS = [
    fallible("recovers"),
    fallible("adds", "i64", value="i64"),
    fallible("isBig", "bool", value="i64"),
    fallible("echo", "utf8", text="utf8"),
    fallible("random", "i64"),
    *(direct(name, "void") for name in ("restores", "resets")),
    direct("pooled"),
    direct("attach", "void", safe=True, value="i64"),
    fallible("attached", safe=True, value="i64"),
    direct("whoAmI", safe=True, value="i64"),
    *(fallible(name, "bytes", safe=True, value="i64") for name in RESULTS),
]
HONEST_CASES = {
    "outputs": 'recovers()\nassert(adds(value=0) == 0)\nassert(not isBig(value=1))\necho(text="")\nrandom()',
    "later": "assert(isBig(value=10))",
    "host": "restores()\nresets()\npooled()",
    "threads": "attach(value=1)\nattached(value=2)\nwhoAmI(value=3)",
    "results": "\n".join(f"{name}(value=1)" for name in RESULTS),
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("host"), HEADERS + FAULTY, FAULTY_FUNCTIONS, FAULTY_CASES))


@pytest.mark.parametrize(("name", "code", "severity", "text"), FAULTS)
def test_a_fault_is_found_on_its_call(faulty, name, code, severity, text):
    findings = [item for item in faulty.findings if item["message"].startswith(f"`demo_{name}_v1`")]
    [finding] = [item for item in findings if item["code"] == f"promise/{code}"]
    assert (finding["severity"], faulty.underlined(finding).partition("(")[0]) == (severity, name)
    assert text in finding["message"]


def test_nothing_else_is_said(faulty):
    assert (len(faulty.said), set(faulty.cases.values())) == (len(FAULTS), {"passed"})


def test_look_alikes_are_silent(tmp_path):
    audited = Audited(package(tmp_path, HEADERS + HONEST, HONEST_FUNCTIONS, HONEST_CASES))
    assert (audited.said, audited.incomplete, set(audited.cases.values())) == ([], [], {"passed"})


def test_a_change_by_loading_is_one_finding(tmp_path):
    code = HEADERS + "static int unused = fesetround(FE_DOWNWARD);"
    cases = {"first": "make(number=1)", "second": "make(number=2)"}
    [said] = Audited(package(tmp_path, code, [], cases)).said
    assert said.endswith("is in a library whose loading left the floating-point rounding mode changed")
