"""`aug-lsp fuzz` on small libraries with known faults."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from aug_lsp.audit.fuzz.engine import fuzz
from aug_lsp.audit.fuzz.results import Plan
from aug_lsp.audit.fuzz.sandbox import Sandbox
from aug_lsp.evaluation.results import Policy
from aug_lsp.process.confinement import obstacle
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from support.auditing import BOX, direct, fallible, package
from support.projects import edit, write
from support.systems import glibc_only
from support.tools import AUG_LSP, REPOSITORY, run_cli

pytestmark = glibc_only("needs the heap watcher")
CAN_CONFINE = obstacle() is None
CONFINEMENT = [] if CAN_CONFINE else ["--unconfined"]

# An honest library that checks an allocation, so that a missing check elsewhere is no policy.
CAREFUL = """
int32_t demo_careful_v1(Error error) {
    void *p = malloc(8); if (!p) return fail(error, "no memory"); free(p); return 0;
}
"""
DIVIDE = """
#include <signal.h>
int64_t demo_divide_v1(int64_t by) {
#ifdef __aarch64__
    if (!by) raise(SIGFPE); // Arm divides by zero without a fault.
#endif
    return by < 0 ? 0 : 100 / by;
}
"""


def library(root, code, *functions, cases=None):
    return package(root, code, list(functions), cases or {"plain": "subject()"})


def fuzz_until(root, is_done, *entries):
    """Runs in this process until `is_done(status)`, so that no verdict depends on the machine's speed."""
    snapshot = Snapshot({"libraries": (root / "libdemo.so",)})
    ours, theirs = os.pipe()

    def tell(status):
        if is_done(status):
            os.write(theirs, b"x")

    try:
        sandbox = Sandbox(snapshot, Policy(trusted=True), ours)
        sandbox.is_confined = CAN_CONFINE
        plan = Plan(1, 600, [f"api.{name}" for name in entries])
        result = fuzz(snapshot, sandbox, enclosing_package(snapshot, root), plan, tell)
    finally:
        os.close(ours)
        os.close(theirs)
    assert result.was_interrupted, [item.finding.message for item in result.found]
    return result


def report(root, *arguments, seconds=0.01, status=1):
    """With next to no time to search, this shrinks and reports the failures that `fuzz_until` has kept."""
    options = ["--library", "libdemo.so", "--seconds", seconds, "--format", "json", *CONFINEMENT]
    done = run_cli("fuzz", *options, *arguments, cwd=root)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


FAULTS = r"""
int64_t demo_first_v1(const char *data, uint64_t length) { if (!data) __builtin_trap(); return length; }
int32_t demo_cut_v1(const char *text, uint64_t size, void **out, uint64_t *length, Error error) {
    uint64_t kept = size < 5 ? size : 5;
    if (!(*out = malloc(kept + 1))) return fail(error, "no memory");
    memcpy(*out, text, *length = kept);
    return 0;
}
int32_t demo_careless_v1(Error) { char *p = (char *)malloc(8); *p = 1; free(p); return 0; }
int32_t demo_child_v1(Box *parent, Box **out, Error) { *out = box(0); (*out)->text = (char *)parent; return 0; }
int64_t demo_parent_v1(Box *box) { return box->text ? ((Box *)box->text)->number : 0; }
int32_t demo_rank_v1(const double *items, uint64_t count, Error error) {
    void *sorted = malloc(16);
    if (!sorted) return fail(error, "no memory");
    for (uint64_t at = 0; at < count; at++) if (isnan(items[at])) return fail(error, "not a number");
    free(sorted);
    return 0;
}
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    functions = [
        direct("divide", by="i64"),
        direct("first", data="bytes"),
        fallible("cut", "utf8", text="utf8"),
        fallible("careless"),
        fallible("careful"),
        fallible("child", BOX, parent=BOX),
        direct("parent", box=BOX),
        fallible("rank", items="f64-list"),
    ]
    return library(tmp_path_factory.mktemp("faulty"), DIVIDE + CAREFUL + FAULTS, *functions)


@pytest.mark.parametrize(
    ("entries", "code", "message", "calls", "audit_says"),
    [
        (["divide"], "crash", "(SIGFPE) in `demo_divide_v1`", ["_divide(by=0)"], "eval/crash"),
        (["first"], "crash", "in `demo_first_v1`", ["// The empty input is a null pointer."], None),
        (["cut"], "invalid-result", "`demo_cut_v1` returned text that is not UTF-8", ["cut(text="], "eval/"),
        (["parent"], "use-after-free", "`demo_parent_v1` read", ["own Box released_box1 = box1"], "use-after-free"),
        (["rank"], "leak", "`demo_rank_v1` loses about 16 bytes each time it fails", ["catch Failure"], "promise/leak"),
    ],
)
def test_a_fault_is_found_shrunk_and_shown_as_a_test_that_meets_it(
    faulty, tmp_path, monkeypatch, entries, code, message, calls, audit_says
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    [found] = fuzz_until(faulty, lambda status: status.failures, *entries).found
    kept = report(faulty, "--strict", *(word for name in entries for word in ("--entry", name)))
    assert [item["code"] for item in kept["diagnostics"]] == [f"promise/{code}"]
    # A replay does not search, so these seconds only keep a slow machine from cutting the shrinking short.
    shown = report(faulty, "--strict", "--replay", found.trace, seconds=600)
    [finding], [failure] = shown["diagnostics"], shown["fuzz"]["packages"][0]["failures"]
    assert (finding["code"], finding["path"]) == (f"promise/{code}", "native.abi.json")
    assert message in finding["message"]
    assert f'"{entries[0]}"' in (faulty / "native.abi.json").read_text().splitlines()[finding["start"]["line"] - 1]
    assert all(call.lstrip("_") in failure["test"] for call in calls), failure["test"]
    assert [item["code"] for item in report(faulty, "--strict", "--replay", failure["trace"])["diagnostics"]] == [
        finding["code"]
    ]
    module = faulty / "src/api.aug"
    original = module.read_text()
    try:
        module.write_text(original + failure["test"] + "\n")
        checked = json.loads(run_cli("--check", "--format", "json", cwd=faulty).stdout)["diagnostics"]
        assert [
            item["message"]
            for item in checked
            if item["start"]["line"] > original.count("\n") and item["path"] == "src/api.aug"
        ] == []
        if audit_says:
            assert (
                audit_says
                in run_cli("test", "--audit", "--case", "fuzzed", "--library", "libdemo.so", cwd=faulty).stdout
            )
    finally:
        module.write_text(original)


def test_the_tests_for_two_faults_of_one_function_can_both_be_pasted(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    code = (
        "int64_t demo_divide_v1(int64_t by) { if (by == 1) __builtin_trap(); return by < 0 ? 0 : *(volatile int *)0; }"
    )
    root = library(tmp_path / "p", code + "\n", direct("divide", by="i64"))
    module = root / "src/api.aug"
    for groups in (["fuzzed", "fuzzed_2"], ["fuzzed", "fuzzed_2", "fuzzed_3", "fuzzed_4"]):
        found = fuzz_until(root, lambda status: status.failures >= 2, "divide").found
        assert "as a group for `test divide` in src/api.aug" in found[1].finding.help
        module.write_text(module.read_text() + "".join(f"{item.test}\n" for item in found))
        cases = json.loads(run_cli("test", "--library", "libdemo.so", "--format", "json", cwd=root).stdout)["cases"]
        assert [case["id"].split(":")[2] for case in cases if case["status"] == "failed"] == groups
        assert "test/" not in run_cli("--check", cwd=root).stdout


def test_sarif_has_the_finding_with_its_test(faulty, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    fuzz_until(faulty, lambda status: status.failures, "divide")
    [result] = report(faulty, "--entry", "divide", "--format", "sarif")["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("promise/crash", "error")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "native.abi.json"
    assert "divide(by=0)" in result["message"]["text"]


def test_a_seed_repeats_the_calls_that_reach_the_library(tmp_path):
    code = r"""
    int32_t demo_note_v1(Box *box, const char *text, uint64_t size, int64_t number, Error error) {
        uint64_t hash = box->number;
        for (uint64_t at = 0; at < size; at++) hash = hash * 31 + text[at];
        FILE *log = fopen(getenv("CALL_LOG"), "a");
        if (log) fprintf(log, "%lu %ld\n", hash, number), fclose(log);
        return number == 0x51EED || (size > 2 && text[1] == 'Q') ? fail(error, "refused") : 0;
    }
    """
    root = library(tmp_path / "p", code, fallible("note", box=BOX, text="utf8", number="i64"))
    write(root / "aug-lsp.toml", f'sources = ["demo.cpp"]\ninclude = ["{REPOSITORY}/native/include"]\ntimeout = 600\n')

    def first_calls(seed, hash_seed):
        log = write(tmp_path / f"{seed}-{hash_seed}.log", "")
        environment = {**os.environ, "CALL_LOG": str(log), "PYTHONHASHSEED": hash_seed, "TMPDIR": str(tmp_path)}
        command = [AUG_LSP, "fuzz", "--unconfined", "--seconds", "600", "--seed", seed]
        with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.DEVNULL) as process:
            while len(calls := log.read_text().splitlines()) <= 500 and process.poll() is None:
                time.sleep(0.05)
            process.terminate()
        return calls[:500]

    calls = first_calls("5", "1")
    assert any(call.endswith(f" {0x51EED}") for call in calls)
    assert first_calls("5", "2") == calls != first_calls("6", "1")


def test_an_unchecked_allocation_is_a_warning_only_beside_a_checked_one(faulty, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for entries, severity in [(["careless"], "info"), (["careless", "careful"], "warning")]:
        [found] = fuzz_until(faulty, lambda status: status.failures and status.calls > 200, *entries).found
        assert (found.finding.code, found.finding.severity) == ("promise/unchecked-allocation", severity)
        assert found.finding.message.startswith("when its allocation 1 fails, the process died")


def test_decisions_and_slowness_are_listed_and_are_no_findings(tmp_path):
    code = """
    int32_t demo_stop_v1(Error) { void *p = malloc(8); if (!p) abort(); free(p); return 0; }
    int32_t demo_reserve_v1(int64_t size, Error) { if (size > 1 << 30) abort(); return 0; }
    int32_t demo_count_v1(int32_t to, Error) { while (to == INT32_MAX) {} return 0; }
    int32_t demo_silent_v1(Error) { return 1; }
    """
    functions = [fallible("stop"), fallible("reserve", size="i64"), fallible("count", to="i32"), fallible("silent")]
    result = fuzz_until(library(tmp_path, code, *functions), lambda status: status.calls > 1500)
    assert result.found == []
    tallies = result.tallies
    assert tallies["api.stop"].starved
    assert tallies["api.reserve"].refused
    assert tallies["api.count"].slow
    assert not any(tally.crashed for tally in tallies.values())
    assert tallies["api.silent"].failed
    assert not tallies["api.silent"].succeeded


def test_cases_are_seeds_and_an_exempt_entry_is_never_called(tmp_path):
    code = r"""
    int32_t demo_query_v1(const char *text, uint64_t size, int64_t limit, Error error) {
        if (size != 14 || memcmp(text, "OPEN SESAME 42", 14)) return fail(error, "syntax");
        return limit < 0 ? *(volatile int *)0 : 0;
    }
    int32_t demo_launch_v1(Error) { close(creat(MARK, 0600)); return 0; }
    """
    code = f'#include <fcntl.h>\n#define MARK "{tmp_path / "launched"}"\n' + code
    cases = {"seed": 'query(text="OPEN SESAME 42", limit=1)\nlaunch()'}
    root = library(tmp_path / "p", code, fallible("query", text="utf8", limit="i64"), fallible("launch"), cases=cases)
    write(root / "aug-lsp.toml", 'audit-exempt = ["api.launch"]\n')
    [found] = fuzz_until(root, lambda status: status.failures).found
    assert 'query(text="OPEN SESAME 42", limit=-' in found.test
    # Unconfined, a call would leave its mark.
    shown = report(root, "--unconfined", seconds=1)
    assert "Did not call `api.launch`: it is exempt." in shown["summary"]
    assert not (tmp_path / "launched").exists()
    run_cli("test", "--library", "libdemo.so", cwd=root)
    assert (tmp_path / "launched").exists()
    edit(root / "aug-lsp.toml", "api.launch", "api.lunch")
    assert "Nothing was fuzzed." in report(root)["summary"]


@pytest.mark.skipif(not CAN_CONFINE, reason="this system cannot confine a process")
def test_generated_calls_write_nothing_outside_their_folder(tmp_path):
    code = f"""
    int32_t demo_save_v1(Error error) {{
        FILE *outside = fopen("{tmp_path / "escaped"}", "w"), *inside = fopen("note", "w");
        if (inside) fclose(inside);
        if (outside) fclose(outside);
        return inside ? 0 : fail(error, "no scratch folder");
    }}
    """
    root = library(tmp_path / "p", code, fallible("save"))
    assert fuzz_until(root, lambda status: status.calls, "save").tallies["api.save"].succeeded
    assert not (tmp_path / "escaped").exists()
    assert not (root / "note").exists()


def test_ctrl_c_reports_what_was_found(faulty, tmp_path):
    command = [
        AUG_LSP,
        "fuzz",
        *CONFINEMENT,
        "--library",
        "libdemo.so",
        "--entry",
        "divide",
        "--seconds",
        "600",
        "--format",
        "concise",
    ]
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen(
        command,
        cwd=faulty,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "1 found" in line)
        process.send_signal(signal.SIGINT)
        lines = process.communicate()[0].splitlines()
    assert process.returncode == 1
    assert "error[promise/crash]" in lines[0]
    assert lines[-1].startswith("Interrupted. Fuzzed 1 entry")
    assert list(Path(tmp_path).rglob("demo_divide_v1-crash-*.json"))


def test_the_bundled_library_is_named_as_a_stand_in():
    done = run_cli("fuzz", *CONFINEMENT, "--seconds", 1, "--seed", 3, cwd=REPOSITORY / "examples/least-squares")
    assert done.returncode == 0, done.stdout
    assert "It is a stand-in" in done.stdout
    assert done.stdout.endswith("with --seed 3: found no broken promise.\n")


def test_the_environment_gives_the_default_seed():
    root, environment = REPOSITORY / "examples/least-squares", {"AUG_LSP_FUZZ_SEED": "41"}
    assert "with --seed 41:" in run_cli("fuzz", *CONFINEMENT, "--seconds", 0.2, cwd=root, env=environment).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--entry", "divid"], "no entry is named `divid`; did you mean `divide`?"),
        (["--replay", "native.abi.json"], "native.abi.json is not a saved trace"),
        (["--seconds", "0"], "`0` is not a number of seconds"),
    ],
)
def test_wrong_usage_is_explained(faulty, arguments, said):
    done = run_cli("fuzz", *CONFINEMENT, *arguments, cwd=faulty)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_run_that_can_call_nothing_is_not_clean(faulty):
    done = run_cli("fuzz", *CONFINEMENT, cwd=faulty)
    assert done.returncode == 2
    assert "Did not call" in done.stdout
    assert done.stdout.endswith("Nothing was fuzzed.\n")
