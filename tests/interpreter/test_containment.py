"""Whatever the code does costs one case, and nothing runs in an editor without consent."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from aug_lsp.evaluation import session
from aug_lsp.evaluation.evaluator import Evaluator
from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, Policy, Request
from aug_lsp.process import lifecycle, linux
from aug_lsp.process.supervisor import Limits, Run
from support.projects import copy_example, underlined, write
from support.running import gadget_package, run_cases, run_code, said
from support.tools import AUG_LSP

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow a process that far")

MISBEHAVING = """
wrapped(int how) { unsafe { misbehave(how) } }
made() returns own Gadget { unsafe { return make(number=1) } }
spin() { while 1 > 0 { pass } }
descend(int n) returns int { return descend(n) + 1 }
test wrapped:
    when hostile:
        it case:
            own Gadget before = made()
            assert(true)
            {statement}
        it next:
            unsafe { assert(live() == 0) }
"""


@pytest.fixture
def evaluator():
    running = Evaluator()
    yield running
    running.close()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return answer


def hanging_child(root):
    """The process in which `misbehave(how=4)` is waiting."""
    witness = root / "pid"
    return int(eventually(lambda: witness.exists() and witness.read_text().strip()))


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] in ("", "Z")


@pytest.fixture
def late_clock(monkeypatch):
    """A case's time counts only once it has made its gadget, so that a short limit ends nothing but the hang."""
    starts = {}

    def began(run):
        return starts.setdefault(run, time.monotonic()) if "Gadget #1" in repr(run.messages) else None

    monkeypatch.setattr(Run, "began", property(began))


@pytest.mark.usefixtures("late_clock")
@pytest.mark.parametrize(
    ("statement", "timeout", "message", "notes"),
    [
        (
            "wrapped(how=1)",
            60,
            "crash: the process died of a segmentation fault (SIGSEGV) in the native function `misbehave`",
            ["misbehave"],
        ),
        (
            "wrapped(how=2)",
            60,
            "crash: the process died of an abort (SIGABRT) in the native function `misbehave`",
            ["misbehave"],
        ),
        (
            "wrapped(how=3)",
            60,
            "crash: the process exited with status 0 in the native function `misbehave`",
            ["misbehave"],
        ),
        ("wrapped(how=4)", 2, "limit: stopped in the native function `misbehave` after running for 2 s", ["misbehave"]),
        (
            "wrapped(how=5)",
            60,
            "limit: stopped in the native function `misbehave` after using 200 MiB of memory",
            ["misbehave"],
        ),
        (
            "wrapped(how=6)",
            60,
            "limit: stopped in the native function `misbehave` after writing 1 MiB of output",
            ["misbehave"],
        ),
        ("spin()", 2, "limit: stopped after running for 2 s", ["1 > 0"]),
        ("descend(n=0)", 60, "limit: calls nest too deeply in `descend`", ["descend(n)"]),
    ],
)
def test_misbehaviour_costs_one_case(tmp_path, gadget_library, monkeypatch, statement, timeout, message, notes):
    memory = 200 * 2**20 if "memory" in message else 2**33
    if "memory" in message:
        # A fork would start out as large as pytest, which earlier tests may have grown past the limit.
        monkeypatch.setenv("AUG_LSP_START", "fresh")
    monkeypatch.setattr(session, "EDITOR_LIMITS", Limits(60, memory, 2**20))
    api = gadget_package(tmp_path, MISBEHAVING.replace("{statement}", statement))
    results = run_cases(api, Policy(frozenset({gadget_library})), libraries=(gadget_library,), timeout=timeout)
    (finding,) = results["case"].findings
    assert said(results["case"]) == f"eval/{message}"
    assert (underlined(finding), [underlined(note) for note in finding.related]) == (statement, notes)
    assert [value.text for value in results["case"].values] == ["Gadget #1"]
    assert (results["case"].status, results["next"].status) == ("failed", "passed")


def test_a_crash_quotes_the_last_output(tmp_path, gadget_library):
    (finding,) = run_code(gadget_package(tmp_path), "misbehave(how=2)", libraries=(gadget_library,)).findings
    assert finding.help.endswith("\nthe output was:\nthe heap is sad")


def test_a_crash_in_a_release_names_the_resource(tmp_path, gadget_library):
    told = said(run_code(gadget_package(tmp_path), "g = make(number=666); 1", libraries=(gadget_library,)))
    assert told.endswith("(SIGABRT) in the release function `demo_gadget_release_v1`, on a `Gadget`")


def test_a_crash_in_a_constructor_is_not_blamed_on_the_function(tmp_path, gadget_library, monkeypatch):
    monkeypatch.setenv("GADGET_CURSED", "1")
    told = said(run_code(gadget_package(tmp_path), "live()", libraries=(gadget_library,)))
    assert told.endswith(f"(SIGABRT) while {gadget_library} was being loaded")


def test_a_crash_between_native_calls_suggests_a_thread(tmp_path, gadget_library):
    code = "misbehave(how=14); write_file(path='returned', content=''); while true { pass }"
    (finding,) = run_code(gadget_package(tmp_path), code, libraries=(gadget_library,)).findings
    assert finding.help.startswith("no native call was running")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("misbehave(how=8)", "eval/crash: C closed or wrote to a file descriptor that it did not open"),
        ("misbehave(how=9); print(value=1)", "eval/crash: standard output cannot be written"),
        ("misbehave(how=11); live()", "11"),
    ],
    ids=["closes every descriptor", "closes standard output", "forks and returns twice"],
)
def test_a_library_that_treats_the_process_as_its_own(tmp_path, gadget_library, code, expected):
    assert said(run_code(gadget_package(tmp_path), code, libraries=(gadget_library,))).startswith(expected)


@linux_only
def test_a_daemon_ends_with_its_case(tmp_path, gadget_library):
    assert run_code(gadget_package(tmp_path), "misbehave(how=12)", libraries=(gadget_library,)).status == "passed"
    assert eventually(lambda: is_gone(hanging_child(tmp_path / "src")))


@linux_only
def test_the_memory_of_a_forked_process_counts(tmp_path, gadget_library, monkeypatch):
    monkeypatch.setattr(session, "_COMMAND_MEMORY_BYTES", linux.resident_bytes(os.getpid()) + 100 * 2**20)
    told = said(run_code(gadget_package(tmp_path), "misbehave(how=13)", libraries=(gadget_library,)))
    assert told.endswith("MiB of memory")


def test_a_time_out_mentions_much_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(lifecycle, "resident_bytes", lambda _: 900 * 2**20)
    (finding,) = run_code(copy_example(tmp_path) / "src/api.aug", "while true { pass }", timeout=0.1).findings
    assert finding.help == "by then it was using 900 MiB of memory"


def test_settings_can_only_lower_the_time_limit_of_an_editor(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "EDITOR_LIMITS", Limits(0.2, 2**33, 2**20))
    root = copy_example(tmp_path)
    write(root / "aug-lsp.toml", "timeout = 3600")
    assert said(run_code(root / "src/api.aug", "while true { pass }", Policy())).endswith("after running for 0.2 s")


@pytest.mark.parametrize("place", ["configured", "built"])
def test_nothing_in_a_repository_makes_its_library_load(tmp_path, gadget_library, evaluator, monkeypatch, place):
    monkeypatch.setenv("GADGET_WITNESS", str(witness := tmp_path / "loaded"))
    api = gadget_package(tmp_path / "gadget", "// >>> live()\n// 0\n")
    root = api.parents[1]
    library = write(
        root / ("libown.so" if place == "configured" else ".aug-build/lib/libtensor.so"), gadget_library.read_bytes()
    )
    write(
        root / "aug-lsp.toml",
        'trusted = true\nconsented = ["libown.so"]\n' + 'library = "libown.so"' * (place == "configured"),
    )
    for policy in (Policy(), Policy(frozenset({root, gadget_library})), Policy(trusted=True)):
        (result,) = evaluator.evaluate(Request(api, policy=policy))
        assert (result.status, "only with your consent" in said(result)) == ("unsupported", True)
        assert [(consent.project, consent.path) for consent in result.consents] == [(root, library)]
        assert not witness.exists()
    (result,) = evaluator.evaluate(Request(api, policy=Policy(frozenset({library}))))
    assert (result.status, witness.exists()) == ("passed", True)


@pytest.mark.parametrize("code", ["write_file(path='made', content='')", "creat(path='made', mode=c_int(value=384))"])
def test_files_and_plain_c_need_consent(tmp_path, evaluator, code):
    root = copy_example(tmp_path)
    path = write(root / "src/system.aug", "extern C creat(string path, c_int mode) returns c_int\n")
    (result,) = evaluator.evaluate(Request(path, code=code))
    assert (result.status, [consent.path for consent in result.consents]) == ("unsupported", [root])
    assert not (root / "made").exists()
    (result,) = evaluator.evaluate(Request(path, policy=Policy(frozenset({root})), code=code))
    assert (result.status, (root / "made").exists()) == ("passed", True)


def test_unsaved_text_is_evaluated_with_the_edited_case_first(tmp_path, evaluator):
    api = copy_example(tmp_path) / "src/api.aug"
    saved = api.read_bytes()
    before = evaluator.evaluate(Request(api, {api: saved}))
    arrivals = []
    after = evaluator.evaluate(Request(api, {api: saved.replace(b"[10.0]", b"[11.0]")}), on_result=arrivals.append)
    assert {result.status for result in before} == {"passed"}
    assert [result.id for result in after] == [result.id for result in before]
    assert arrivals[0].id.endswith(":stretches_one_item")
    assert [value.text for value in arrivals[0].values] == ["Tensor [11.0]", "Tensor [1.0, 2.0]", "Tensor [12.0, 13.0]"]
    assert said(arrivals[0]) == "eval/assertion: assertion failed: `25.0 == 23.0`"
    assert evaluator.evaluate(Request(api, case_id=arrivals[0].id))[0].status == "passed"
    with pytest.raises(CannotEvaluate, match="no case `absent`"):
        evaluator.evaluate(Request(api, case_id="absent"))


def test_a_request_can_name_another_kind_of_job(tmp_path, evaluator):
    api = copy_example(tmp_path) / "src/api.aug"
    # On its own, `case_job` shows only the values that an example expects.
    (plain,) = evaluator.evaluate(Request(api, case_id="src/api.aug:tensor:empty:sums_to_zero"))
    (other,) = evaluator.evaluate(Request(api, case_id=plain.id, job_maker=f"{session.__name__}:case_job"))
    assert (len(plain.values), other.status, other.values) == (1, "passed", ())


def test_files_of_the_working_directory_do_not_shadow_modules(tmp_path, evaluator, monkeypatch):
    root = copy_example(tmp_path)
    for name in ("msgspec", "ctypes", "sitecustomize"):
        write(root / f"{name}.py", f"open({str(root / 'shadowed')!r}, 'w')")
    monkeypatch.chdir(root)
    assert evaluator.evaluate(Request(root / "src/api.aug", code="_live()"))[0].result.text == "0"
    assert not (root / "shadowed").exists()


def test_cancelling_kills_the_child_and_keeps_the_helper(tmp_path, gadget_library, evaluator):
    api, cancel, children = gadget_package(tmp_path), threading.Event(), []
    given = {"overrides": {"libraries": (gadget_library,)}, "policy": Policy(frozenset({gadget_library}))}

    def cancel_once_it_hangs():
        children.append(hanging_child(tmp_path))
        cancel.set()

    threading.Thread(target=cancel_once_it_hangs).start()
    with pytest.raises(Cancelled):
        evaluator.evaluate(Request(api, code="misbehave(how=4)", **given), cancel)
    assert evaluator.evaluate(Request(api, code="live() + 1", **given))[0].result.text == "1"
    assert is_gone(children[0])


EDITOR = """
import sys
from pathlib import Path
from aug_lsp.evaluation.evaluator import Evaluator
from aug_lsp.evaluation.results import Policy, Request
api, library = map(Path, sys.argv[1:])
Evaluator().evaluate(Request(api, {}, {"libraries": (library,)}, Policy(frozenset({library})), code="misbehave(how=4)"))
"""


@pytest.mark.parametrize(
    ("parent", "how", "ending"),
    [
        ("command", 4, "SIGKILL"),
        ("command", 4, "SIGINT"),
        ("editor", 4, "SIGKILL"),
        pytest.param("command", 10, "SIGKILL", marks=linux_only),
    ],
)
def test_no_child_outlives_a_killed_parent(tmp_path, gadget_library, parent, how, ending):
    api = gadget_package(tmp_path)
    words = {
        "command": [AUG_LSP, "eval", api, f"misbehave(how={how})", "--library", gadget_library, "--timeout", "600"],
        "editor": [sys.executable, "-c", EDITOR, api, gadget_library],
    }
    # A shell starts its background jobs deaf to Ctrl-C.
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words[parent], cwd=tmp_path, preexec_fn=hearing) as process:
        child = hanging_child(tmp_path)
        process.send_signal(signal.Signals[ending])
    assert eventually(lambda: is_gone(child))


def test_without_fork_the_reason_is_given(tmp_path, evaluator, monkeypatch):
    monkeypatch.delattr(os, "fork")
    with pytest.raises(CannotEvaluate, match="needs `fork`"):
        evaluator.evaluate(Request(tmp_path / "a.aug"))
    script = "import os, sys; del os.fork; from aug_lsp.cli.main import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, "test"], cwd=copy_example(tmp_path), capture_output=True)
    assert (done.returncode, b"needs `fork`" in done.stderr) == (2, True)
