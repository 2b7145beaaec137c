"""`eval`, `test` and `run`, as they are typed; and the examples in the manual of their findings."""

import json
import os
import re
import subprocess
import sys

import pytest

from aug_lsp.rules.catalogue import all_rules, page
from support.manual import assert_page_describes_fixes
from support.projects import copy_example, edit, write
from support.running import run_cases
from support.tools import REPOSITORY, run_cli

UNSUPPORTED = "// >>> 'a'.graphemes()\n"


@pytest.fixture
def tensor(tmp_path):
    return copy_example(tmp_path / "dossier é")


def test_eval_prints_the_value_alone(tensor):
    done = run_cli("eval", "src/api.aug", "print(value=21.0); tensor(values=[21.0])", cwd=tensor)
    assert (done.returncode, done.stdout) == (0, "21\nTensor [21.0]\n")
    assert "stand-in" in done.stderr


def test_eval_shows_an_escaped_error_on_the_code(tensor):
    code = "add(left=tensor(values=[1.0, 2.0]), right=tensor(values=[]))"
    done = run_cli("eval", "src/api.aug", code, cwd=tensor)
    assert done.returncode == 1
    assert re.match(r'error\[eval/uncaught-error\]: uncaught `TensorError\(code=\d+, message=".+"\)`', done.stdout)
    assert f"<code>:1:1\n 1 | {code}" in done.stdout


def test_eval_says_when_the_settings_hide_its_finding(tensor):
    write(tensor / "aug-lsp.toml", 'select = ["signature"]')
    done = run_cli("eval", "src/api.aug", "1 / 0", cwd=tensor)
    assert (done.returncode, done.stdout) == (1, "The code did not run to its end; `select` or `ignore` hides why.\n")


def test_run_as_json_reports_a_success_too(tmp_path):
    write(tmp_path / "main.aug", "print(value=1)")
    done = run_cli("run", "--format", "json", cwd=tmp_path)
    assert (done.returncode, done.stdout, json.loads(done.stderr)["diagnostics"]) == (0, "1\n", [])


def test_eval_as_json(tensor):
    report = json.loads(run_cli("eval", "src/api.aug", "print(value=1); 2", "--format", "json", cwd=tensor).stdout)
    assert (report["value"], report["output"], report["diagnostics"]) == ("2", "1\n", [])


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["eval", "src/absent.aug", "1"], "No such file"),
        (["eval", "src", "1"], "it is a folder"),
        (["eval", "native.abi.json", "1"], "not an August source file"),
        (["run"], "there is no main.aug"),
        (["test", "--case", "sums_to_zeor"], "did you mean `sums_to_zero`?"),
    ],
)
def test_wrong_usage(tensor, words, reason):
    done = run_cli(*words, cwd=tensor)
    assert (done.returncode, done.stdout, reason in done.stderr) == (2, "", True)


def test_test_shows_progress_operands_and_the_library(tensor):
    edit(tensor / "src/api.aug", "== 23.0", "== 24.0")
    done = run_cli("test", "--case", "add:lengths", cwd=tensor)
    assert done.returncode == 1
    assert "[2/3] src/api.aug:add:lengths:stretches_one_item ... failed\n" in done.stderr
    assert "assertion failed: `23.0 == 24.0`" in done.stdout
    assert done.stdout.endswith("own adapter was not tested.\nRan 3 cases: 2 passed and 1 failed.\n")


def test_a_syntax_error_is_reported_once_however_many_cases_reach_it(tensor):
    edit(tensor / "src/api.aug", "return _add(left, right)", "return _add(left right)")
    report = json.loads(run_cli("test", "--format", "json", cwd=tensor).stdout)
    assert [finding["code"] for finding in report["diagnostics"]] == ["syntax/invalid"]
    assert {case["status"] for case in report["cases"]} == {"passed", "failed"}


@pytest.mark.parametrize("name", ["concise", "json", "sarif", "github"])
def test_test_in_every_format(tensor, name):
    write(tensor / "src/more.aug", "// >>> print(value='::noise'); 1\n// 2\n")
    done = run_cli("test", "src/more.aug", "--format", name, cwd=tensor)
    assert (done.returncode, "eval/example" in done.stdout) == (1, True)
    assert not any(line.startswith("::noise") for line in (done.stdout + done.stderr).splitlines())
    if name == "json":
        assert [(case["id"], case["status"]) for case in json.loads(done.stdout)["cases"]] == [
            ("src/more.aug:example:1", "failed")
        ]


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        (UNSUPPORTED, [], 2),
        (UNSUPPORTED + "\n// >>> 1\n", [], 0),
        (UNSUPPORTED + "\n// >>> 1\n", ["--strict"], 1),
        ("// >>> 1\n// 2\n", ["--ignore", "eval"], 1),
        ("// >>> 1\n// 2\n", ["--exclude", "cases.aug"], 0),
        ("test f when\n", [], 1),
        ("", [], 0),
        ("", ["--strict"], 1),
        ("// >>> 1\n", ["--strict"], 0),
        ("// >>> 1\n", ["--strict", "--exclude", "cases.aug"], 1),
    ],
)
def test_exit_status_of_test(tmp_path, text, words, status):
    write(tmp_path / "main.aug", "")
    write(tmp_path / "cases.aug", text)
    assert run_cli("test", *words, cwd=tmp_path).returncode == status


def test_a_strict_run_needs_a_case(tmp_path):
    expected = (1, "Found no test case or example to run. A strict run needs at least one.\n")
    without_a_project = run_cli("test", "--strict", cwd=tmp_path)
    assert (without_a_project.returncode, without_a_project.stdout) == expected
    write(tmp_path / "main.aug", "")
    write(tmp_path / "aug-lsp.toml", "strict = true\n")
    by_setting = run_cli("test", cwd=tmp_path)
    assert (by_setting.returncode, by_setting.stdout) == expected


@pytest.mark.parametrize(
    ("ending", "status", "complaint"),
    [
        ("", 0, ""),
        ("exit(status=7)", 7, ""),
        ("exit(status=256)", 1, ""),
        ("1 / 0", 1, "ArithmeticError"),
        ("= =", 1, "syntax"),
        ("Json(value=1)", 2, "`Json`"),
    ],
)
def test_run_leaves_standard_output_to_the_program(tmp_path, ending, status, complaint):
    write(tmp_path / "app/main.aug", f"print(value=arguments().join(separator='+'));\n{ending}\n")
    done = run_cli("run", "app", "--argument", "é", "--argument=-b", cwd=tmp_path, env={"LC_ALL": "C"})
    assert (done.returncode, done.stdout) == (status, "" if complaint in ("syntax", "ArithmeticError") else "é+-b\n")
    assert complaint in done.stderr
    assert bool(done.stderr) == bool(complaint)


def manual_examples():
    for code, rule in all_rules().items():
        if found := code.startswith("eval/") and re.search(r"```diff\n--- (.+?)\n(.+?)```", page(rule), re.DOTALL):
            yield pytest.param(code, *found.groups(), id=code)


@pytest.mark.parametrize(("code", "name", "diff"), list(manual_examples()))
def test_the_example_of_a_manual_page(tensor, code, name, diff):
    faulty, mended = ("".join(line[1:] or "\n" for line in diff.splitlines(True) if line[0] != other) for other in "+-")
    path = tensor / name
    if not path.exists():
        write(path, mended)
    assert {result.status for result in run_cases(path).values()} == {"passed"}
    edit(path, mended, faulty)
    found = [finding for result in run_cases(path).values() for finding in result.findings]
    assert {finding.code for finding in found} == {code}
    assert_page_describes_fixes(code, found)


def test_the_commands_in_the_manual_print_what_it_shows():
    manual = (REPOSITORY / "docs/evaluation.md").read_text()
    sessions = re.findall(r"(?m)^\$ aug-lsp (eval \S+) '(.+)'\n((?:[^$`].*\n)+)", manual)
    assert sessions
    for words, code, shown in sessions:
        assert run_cli(*words.split(), code, cwd=REPOSITORY).stdout == shown


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a case is not forked")
def test_ctrl_c_during_a_fork_is_not_lost():
    script = (
        "import os, signal, sys; from aug_lsp.cli.main import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))\n"
        "sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "eval", "examples/least-squares/src/api.aug", "1"]
    environment = {**os.environ, "AUG_LSP_START": "fork"}
    done = subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")
