"""Misuse of a library's own blocks, in C++ and Rust, and honest code that resembles it."""

import os
import subprocess

import pytest

from support.auditing import BOX, Audited, build, direct, failing, fallible, package
from support.projects import write
from support.systems import glibc_only
from support.tools import require

pytestmark = glibc_only("the watcher needs glibc")

FAULTY = r"""
int64_t demo_offByOne_v1() { char *text = (char *)malloc(5); text[5] = 0; free(text); return 1; }
int64_t demo_keptTooSmall_v1() { static char *text = (char *)malloc(3); return strcpy(text, "abc") != 0; }
int64_t demo_runsOn_v1() { char *text = (char *)malloc(32); memset(text, 1, 3000); free(text); return 1; }
int64_t demo_before_v1() { char *text = (char *)malloc(8); text[-1] = 0; free(text); return 1; }
int64_t demo_peeks_v1() { int64_t *items = new int64_t[2](), third = items[2]; delete[] items; return third; }
int32_t demo_tooLong_v1(void **out, uint64_t *length, Error) { give("ab", 2, out, length); *length = 9; return 0; }
int32_t demo_child_v1(Box *parent, Box **out, Error) { (*out = box(0))->text = (char *)parent; return 0; }
int64_t demo_parentOf_v1(Box *child) {
    return ((Box *)child->text)->number; // reads the parent
}
int64_t demo_moved_v1() { char *old = (char *)malloc(8); void *now = realloc(old, 9); *old = 1; free(now); return 1; }
int32_t demo_dangling_v1(void **out, uint64_t *length, Error) { give("ab", 2, out, length); free(*out); return 0; }
int64_t demo_twice_v1() { void *block = malloc(8); free(block); malloc(8); free(block); return 1; }
int64_t demo_inside_v1() { free((char *)malloc(64) + 16); return 1; }
int64_t demo_local_v1() { alignas(16) char text[16]; free(text); return 1; }
int64_t demo_global_v1() { alignas(16) static char text[16]; free(text); return 1; }
int32_t demo_arrayed_v1(void **out, uint64_t *length, Error) { *out = new char[*length = 1](); return 0; }
int64_t demo_single_v1() { delete new int[4]; return 1; }
int64_t demo_deleted_v1() { delete (int *)malloc(4); return 1; }
int32_t demo_gap_v1(void **out, uint64_t *length, Error) {
    char *draft = (char *)malloc(6);
    memcpy(draft, "abcd", 4), draft[5] = 'f';
    give(draft, 6, out, length);
    free(draft);
    return 0;
}
int64_t demo_unset_v1() { Box *fresh = new Box; int64_t number = fresh->number; delete fresh; return number; }
int32_t demo_merge_v1(Box *other, Error e) { if (other->number) return fail(e, "no"); delete other; return 0; }
int64_t demo_slow_v1() { usleep(100000); return strdup("lost") != 0; }
static void *descend(int depth) { return depth ? descend(depth - 1) : malloc(7); }
int64_t demo_deep_v1() { return descend(30) != 0; }
void demo_bytes_release_v1(void *data) { free(data); }
"""
PLAIN = ("offByOne", "keptTooSmall", "runsOn", "before", "peeks", "moved", "twice", "inside", "local", "global")
PLAIN += ("single", "deleted", "unset", "slow", "deep")
TEXTS = ("tooLong", "dangling", "gap")
FAULTY_FUNCTIONS = [
    *map(direct, PLAIN),
    *(fallible(name, "utf8") for name in TEXTS[1:]),
    *(fallible(name, "bytes") for name in ("tooLong", "arrayed")),
    fallible("child", BOX, parent=BOX),
    direct("parentOf", child=BOX),
    fallible("merge", other=f"consume {BOX}"),
]
FAULTY_CASES = {
    **{f"calls_{name}": f"{name}()" for name in (*PLAIN, *TEXTS, "arrayed")},
    "orphan": "own Box parent = make(number=0)\nown Box kept = child(parent)\nmerge(other=parent)\n"
    "parentOf(child=kept)",
    "refused": failing("merge(other=make(number=1))"),
}

HONEST = r"""
}
#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>
static std::map<int64_t, std::string> made_at_load{{1, std::string(100, 'x')}};
struct alignas(64) Wide { char bytes[64]; };
extern "C" {
int64_t demo_containers_v1() {
    std::vector<std::string> words(50, std::string(40, 'a'));
    made_at_load[1] = words[3] + std::string(200, 'b');
    delete new Wide, delete[] new Wide[3], delete new (std::nothrow) int;
    try { throw std::runtime_error(words[0]); } catch (const std::exception &) {}
    try { delete[] new char[(size_t)1 << 60]; } catch (const std::bad_alloc &) { return 1; }
    return 0;
}
int64_t demo_viaLibc_v1() {
    char *text, *line = (char *)malloc(1);
    size_t room = 1;
    asprintf(&text, "%0200d\n", 7);
    FILE *file = fmemopen(text, 201, "r");
    int64_t length = getline(&line, &room, file);
    fclose(file), free(line);
    ((void (*)(void *))dlsym(RTLD_DEFAULT, "free"))(text);
    return length == 201;
}
int64_t demo_fillsUsable_v1() { void *block = malloc(5); free(memset(block, 1, malloc_usable_size(block))); return 1; }
int64_t demo_aligned_v1() {
    void *small, *page = aligned_alloc(65536, 65536);
    posix_memalign(&small, 256, 10);
    mprotect(page, 65536, PROT_NONE), mprotect(page, 65536, PROT_READ | PROT_WRITE);
    int64_t is_aligned = (uintptr_t)small % 256 == 0;
    free(small), free(page), free(malloc(0)), free(0);
    return is_aligned;
}
int64_t demo_zeroed_v1() {
    int64_t any = 0;
    for (int turn = 0; turn < 12; turn++) {
        char *block = (char *)calloc(3, 1 << 20);
        any |= block[0] | block[(3 << 20) - 1];
        block[0] = block[(3 << 20) - 1] = 1;
        free(block);
    }
    return !any && !calloc((size_t)1 << 40, (size_t)1 << 40);
}
int64_t demo_handedOn_v1() { void *block = malloc(9); std::thread([=] { free(block); }).join(); return 1; }
int64_t demo_forks_v1() { if (!fork()) _exit(!malloc(10)); int status; wait(&status); return status == 0; }
int64_t demo_ownPool_v1() {
    static char *slab = (char *)malloc(4096) + 64;
    static uintptr_t tagged[8];
    static unsigned turn;
    uintptr_t &slot = tagged[turn++ % 8];
    if (!slot) slot = (uintptr_t)malloc(32) | 1 | (uintptr_t)0xAB << 56;
    return (slab[turn % 64] = 1);
}
int32_t demo_sameAsFill_v1(void **out, uint64_t *length, Error) { return give("Z7kB%qT=", 8, out, length); }
int32_t demo_merge_v1(Box *other, Error e) { delete other; return fail(e, "no"); }
int64_t demo_many_v1() {
    std::vector<char *> blocks;
    for (int at = 0; at < 30000; at++) blocks.push_back((char *)calloc(1, 24));
    for (char *block : blocks) free(block);
    return 1;
}
"""
HONEST_NAMES = ("containers", "viaLibc", "fillsUsable", "aligned", "zeroed", "handedOn", "forks", "ownPool", "many")

RUST = r"""
#[no_mangle] pub extern "C" fn demo_honest_v1() -> i64 {
    let words: Vec<String> = (0..100).map(|at| at.to_string()).collect();
    std::thread::spawn(move || words.concat().len() as i64).join().unwrap()
}
#[no_mangle] pub unsafe extern "C" fn demo_stale_v1() -> i64 {
    let first = { let items = vec![7i64; 4]; items.as_ptr() };
    first.read_volatile()
}
#[no_mangle] pub extern "C" fn demo_forgets_v1() -> i64 { Box::leak(vec![1u8; 70].into_boxed_slice()).len() as i64 }
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return Audited(package(tmp_path_factory.mktemp("heap"), FAULTY, FAULTY_FUNCTIONS, FAULTY_CASES, flags=["-g"]))


MISUSES = [
    ("offByOne", "heap-overflow", "wrote past the end of a block of 5 bytes, at byte 5"),
    ("keptTooSmall", "heap-overflow", "wrote past the end of a block of 3 bytes, at byte 3"),
    ("runsOn", "heap-overflow", "wrote past the end of a block of 32 bytes"),
    ("before", "heap-overflow", "wrote before the start of a block of 8 bytes"),
    ("peeks", "heap-overflow", "read past the end of a block of 16 bytes, at byte 16"),
    ("tooLong", "heap-overflow", "returned a result that ends at byte 9 of a block of 3 bytes"),
    ("parentOf", "use-after-free", "read a block of 24 bytes that `demo_merge_v1` had freed"),
    ("moved", "use-after-free", "wrote to a block of 8 bytes that it had freed"),
    ("dangling", "use-after-free", "returned a block of 3 bytes that it had freed"),
    ("twice", "bad-free", "freed a block of 8 bytes that it had freed already"),
    ("inside", "bad-free", "freed a pointer to byte 16 of a block of 64 bytes"),
    ("local", "bad-free", "never gave out"),
    ("global", "bad-free", "never gave out"),
    ("bytes_release", "mismatched-free", "used `free` on a block of 1 byte from `new[]`"),
    ("single", "mismatched-free", "used `delete` on a block of 16 bytes from `new[]`"),
    ("deleted", "mismatched-free", "used `delete` on a block of 4 bytes from `malloc`"),
    ("gap", "unwritten-result", "returned 1 byte that it never wrote, from byte 4 of 6"),
    ("unset", "unwritten-result", "returned 8 bytes that it never wrote"),
    ("merge", "unfreed-handle", "failed without freeing `other`"),
    ("slow", "leak", "loses about 5 bytes on each call"),
    ("deep", "leak", "loses about 7 bytes on each call"),
]


@pytest.mark.parametrize(("name", "code", "text"), MISUSES)
def test_a_misuse_is_one_finding(faulty, name, code, text):
    finding = faulty.about(name)
    assert finding["code"] == f"promise/{code}"
    assert text in finding["message"]


def test_nothing_else_is_said_and_every_case_goes_on(faulty):
    assert (len(faulty.said), set(faulty.cases.values())) == (len(MISUSES), {"passed"})


def lines_of_c(audited, name):
    source = (audited.root / "demo.cpp").read_text().splitlines()
    notes = (note for note in audited.about(name)["related"] if note["path"] == "demo.cpp")
    return {note["message"].partition(" here")[0]: source[note["start"]["line"] - 1] for note in notes}


def test_a_freed_block_shows_where_it_was_read_freed_and_allocated(faulty):
    lines = lines_of_c(faulty, "parentOf")
    assert "reads the parent" in lines["it was read"]
    assert "delete other" in lines["it was freed"]
    assert "new Box" in lines["the block was allocated"]


def test_a_lost_block_takes_a_few_repetitions_and_shows_its_allocation(faulty):
    assert "after 4 repetitions" in faulty.about("slow")["help"]
    assert any("strdup" in line for line in lines_of_c(faulty, "slow").values())


def test_a_deep_stack_keeps_both_of_its_ends(faulty):
    notes = [note["message"] for note in faulty.about("deep")["related"] if note["path"] == "demo.cpp"]
    assert notes[0] == "the block was allocated here, in `descend`"
    assert notes[-1] == "called from here, in `demo_deep_v1`"


def test_a_write_without_a_line_says_how_to_get_one(faulty):
    assert "`--sanitize`" in faulty.about("offByOne")["help"]


def test_a_thread_may_allocate_after_the_repetitions_end(tmp_path):
    code = """
    static void *churn(void *) { for (;;) free(malloc(1)); }
    int64_t demo_begin_v1() { static pthread_t thread; return thread || !pthread_create(&thread, 0, churn, 0); }"""
    audited = Audited(package(tmp_path, code, [direct("begin")], {"begins": "begin()"}))
    assert (audited.said, [line for line in audited.incomplete if "died" in line]) == ([], [])


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    functions = [*map(direct, HONEST_NAMES), fallible("sameAsFill", "utf8"), fallible("merge", other=f"consume {BOX}")]
    cases = {f"calls_{name}": f"assert({name}() == 1)" for name in HONEST_NAMES}
    cases |= {"fill": "sameAsFill()", "refused": failing("merge(other=make(number=1))")}
    return package(tmp_path_factory.mktemp("honest"), HONEST, functions, cases)


def test_honest_uses_of_the_allocator_are_silent(honest):
    audited = Audited(honest)
    assert (audited.said, set(audited.cases.values())) == ([], {"passed"})
    unwatched, unfenced = audited.incomplete
    assert unwatched == "api.aligned: a block was too large to be watched, or was aligned to a page"
    assert unfenced.startswith("api.many: the case allocates so much")


def test_a_fresh_process_is_watched_too(faulty):
    audited = Audited(faulty.root, "--case=orphan", env={**os.environ, "AUG_LSP_START": "fresh"})
    assert [finding["code"] for finding in audited.findings] == ["promise/use-after-free"]


def test_operators_of_the_library_s_own_are_not_judged(tmp_path):
    code = """}
    void operator delete(void *block) noexcept { free(block); }
    void operator delete(void *block, size_t) noexcept { free(block); }
    extern "C" {"""
    audited = Audited(package(tmp_path, code, [], {"made": "make(number=1)"}, flags=["-Wl,-Bsymbolic"]))
    assert audited.said == []
    assert "could not check for `new` released with `free`" in audited.summary


def test_under_another_allocator_the_watcher_steps_aside_and_says_so(faulty):
    source = "void *__libc_malloc(unsigned long); static char pool[1 << 20];\n"
    source += "void *malloc(unsigned long size) { return size == 65536 ? pool : __libc_malloc(size); }\n"
    source += "void __libc_free(void *); void free(void *block) { if (block != pool) __libc_free(block); }\n"
    other = build(faulty.root / "libother.so", write(faulty.root / "other.c", source), compiler="cc")
    audited = Audited(faulty.root, "--case=calls_peeks", env={**os.environ, "LD_PRELOAD": str(other)})
    assert audited.said == []
    assert any(check.startswith("misuse of the heap") for check in audited.coverage["unavailable"])


def test_a_rust_adapter_is_watched(tmp_path):
    names = ("honest", "stale", "forgets")
    root = package(tmp_path, "", list(map(direct, names)), {f"calls_{name}": f"{name}()" for name in names})
    source = write(root / "demo.rs", RUST)
    subprocess.run([require("rustc"), "--crate-type=cdylib", "-g", source, "-o", root / "librust.so"], check=True)
    audited = Audited(root, library="librust.so")
    assert audited.said == [
        "promise/use-after-free: `demo_stale_v1` read a block of 32 bytes that it had freed",
        "promise/leak: `demo_forgets_v1` loses about 70 bytes on each call",
    ]
    assert "demo.rs" in {note["path"] for note in audited.about("forgets")["related"]}
