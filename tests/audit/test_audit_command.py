"""What the command says about itself, its exemptions, its limits and its formats."""

import json
import os
import shutil

import pytest

from support.auditing import BOX, Audited, direct, fallible, package
from support.projects import write
from support.tools import run_cli

CODE = r"""
static void mark(const char *name) { FILE *file = fopen(name, "a"); fputc('x', file); fclose(file); }
void demo_send_v1(const char *, uint64_t) { mark("sent"); }
int32_t demo_connect_v1(Box **out, Error) { mark("connected"); *out = box(1); return 0; }
int64_t demo_length_v1(const char *text, uint64_t) { return strlen(text); }
int64_t demo_size_v1(const char *, uint64_t size) { return size; }
int64_t demo_count_v1(const char *const *, const uint64_t *, uint64_t count) { return count; }
int64_t demo_slow_v1(int64_t value) { usleep(300000); return value; }
// These two keep a block, so the audit repeats them a second time however slow the machine is.
int64_t demo_once_v1(int64_t value) { static Box *kept; if (kept) abort(); kept = box(1); return value; }
int64_t demo_stuck_v1(int64_t value) { static Box *kept; while (kept) pause(); kept = box(1); return value; }
int64_t demo_hurried_v1(const char *text, uint64_t size) {
    static int calls;
    static bool is_guarded = (uintptr_t)(text + size) % getpagesize() == 0;
    while (is_guarded && ++calls > 1000) pause();
    return 0;
}
int64_t demo_unused_v1() { return 0; }
"""
FUNCTIONS = [
    direct("send", "void", safe=True, text="utf8"),
    fallible("connect", BOX),
    *(direct(name, text="utf8") for name in ("length", "size", "hurried")),
    direct("count", words="utf8-list"),
    *(direct(name, value="i64") for name in ("slow", "once", "stuck")),
    direct("unused"),
]
CASES = {
    "effects": 'send(text="mail")\nown Box box = connect()\nnumber(box)',
    "overruns": 'length(text="a")',
    "loops": 'int turn = 0\nwhile turn < 3000:\n    size(text="a")\n    make(number=turn)\n    turn = turn + 1',
    "hurries": 'int turn = 0\nwhile turn < 1001:\n    hurried(text="a")\n    turn = turn + 1',
    "lists": f"count(words={json.dumps(['a'] * 600)})",
    **{name: f"{name}(value=1)" for name in ("slow", "once", "stuck")},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return package(tmp_path_factory.mktemp("command"), CODE, FUNCTIONS, CASES)


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path / "a café")


def effects(root):
    return [len((root / name).read_text()) for name in ("sent", "connected")]


def test_it_repeats_side_effects_and_says_so(root):
    audited = Audited(root, "--case=effects")
    assert min(effects(root)) > 1
    assert audited.stderr.startswith("The audit repeats native calls, and so their side effects.")
    uncalled = [
        f"api.{name}" for name in ("make", "length", "size", "hurried", "count", "slow", "once", "stuck", "unused")
    ]
    assert audited.coverage["uncalled"] == uncalled
    assert "`api.stuck` and `api.unused`." in audited.summary


@pytest.mark.parametrize(
    "names", [["api.send", "demo_connect_v1"], ["demo_send_v1", BOX], ["api.send", "demo_box_release_v1"]]
)
def test_an_exempt_entry_is_called_once(root, names):
    write(root / "aug-lsp.toml", f"audit-exempt = {json.dumps(names)}\n")
    audited = Audited(root, "--case=effects")
    assert (effects(root), audited.said) == ([1, 1], [])
    assert "Exempt from repetition: `api.send` and `api.connect`." in audited.summary


def test_an_exempt_entry_is_still_guarded(root):
    write(root / "aug-lsp.toml", 'audit-exempt = "api.length"\n')
    assert Audited(root, "--case=overruns").about("length")["code"] == "promise/input-overrun"


@pytest.mark.parametrize(
    ("setting", "underlined", "advice"),
    [
        ('audit-exempt = ["api.sned"]', "api.sned", "did you mean `api.send`?"),
        ('audit-exempt = ["send"]', "send", "did you mean `api.send`?"),
    ],
)
def test_a_misspelt_exemption_is_reported_and_nothing_is_repeated(root, setting, underlined, advice):
    write(root / "aug-lsp.toml", setting)
    audited = Audited(root, "--case=effects")
    [finding] = audited.findings
    assert (audited.underlined(finding), audited.status, effects(root)) == (underlined, 1, [1, 1])
    assert finding["message"].endswith(advice)
    assert "no call was repeated" in audited.summary


def test_a_misspelt_key_runs_nothing(root):
    write(root / "aug-lsp.toml", 'audit_exempt = ["api.send"]')
    done = run_cli("test", "--audit", "--library=libdemo.so", "--case=effects", cwd=root)
    assert (done.returncode, (root / "sent").exists()) == (2, False)


def test_what_could_not_be_finished_is_named_and_fails_nothing(root):
    audited = Audited(root, *(f"--case={name}" for name in ("slow", "once", "stuck")), timeout=3)
    assert (audited.said, audited.status) == ([], 0)
    # One repetition of the slow call shows that it keeps nothing.
    once, stuck = audited.incomplete
    assert once.endswith("audited:once: while its calls were repeated, the process died of an abort (SIGABRT)")
    assert stuck.endswith("audited:stuck: while its calls were repeated, time ran out")


def test_a_case_that_only_the_audit_makes_too_slow_keeps_its_status(root):
    audited = Audited(root, "--case=hurries", timeout=3)
    assert (audited.said, audited.cases) == ([], {"hurries": "passed"})
    assert "so it was run again without it" in audited.summary


def test_long_loops_and_lists_are_guarded_in_part(root):
    audited = Audited(root, "--case=loops", "--case=lists")
    assert (audited.said, set(audited.cases.values())) == ([], {"passed"})
    reason = "its inputs were too many or too large for all of them to be guarded"
    assert audited.incomplete == [f"api.size: {reason}", f"api.count: {reason}"]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="a process cannot be kept to one core here")
def test_a_check_that_the_platform_cannot_make_is_named(root):
    core = min(os.sched_getaffinity(0))
    audited = Audited(root, "--case=lists", preexec_fn=lambda: os.sched_setaffinity(0, [core]))
    assert "This platform cannot check for races between short calls (one core is available)." in audited.summary


@pytest.mark.parametrize("name", ["full", "concise", "sarif", "github"])
def test_every_format_shows_the_finding_and_the_summary(root, name):
    done = run_cli("test", "--audit", "--library=libdemo.so", "--case=overruns", f"--format={name}", cwd=root)
    assert done.returncode == 1
    assert "promise/input-overrun" in done.stdout
    assert "read past the end of `text`" in done.stdout
    assert "found 1 broken promise" in done.stdout


def test_an_ignored_finding_fails_nothing(root):
    audited = Audited(root, "--case=overruns", "--ignore=promise/input-overrun")
    assert (audited.said, audited.status) == ([], 0)


def test_without_the_flag_nothing_is_audited(root):
    done = run_cli("test", "--library=libdemo.so", "--case=effects", "--case=overruns", "--format=json", cwd=root)
    assert (done.returncode, effects(root), "audit" in json.loads(done.stdout)) == (0, [1, 1], False)
