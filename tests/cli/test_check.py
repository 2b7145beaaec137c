import json
import os
import subprocess

import pytest

from support.projects import copy_example, edit, write
from support.systems import odd_file_names, posix_only, runs_code
from support.tools import AUG_LSP, REPOSITORY, run_cli


def reported(*arguments, cwd):
    done = run_cli("--check", "--format", "json", *arguments, cwd=cwd)
    return done.returncode, json.loads(done.stdout)["diagnostics"]


def test_every_example_but_the_drifted_one_is_clean():
    done = run_cli("--check", "--strict", "examples", cwd=REPOSITORY)
    assert done.returncode == 0
    assert done.stdout.endswith(": no problems.\n")


def test_the_drifted_example_has_its_four_mismatches(tmp_path):
    status, found = reported(cwd=copy_example(tmp_path, "drifted"))
    assert status == 1
    assert sorted(item["code"].split("/")[0] for item in found) == ["error", "ownership", "symbol", "thread"]


@pytest.mark.parametrize("name", ["full", "concise", "json", "github"])
def test_each_format_as_a_user_sees_it(tmp_path, name, snapshot):
    assert run_cli("check", "--format", name, cwd=copy_example(tmp_path, "drifted")).stdout == snapshot


def test_sarif_has_rules_places_and_fixes(tmp_path):
    copy_example(tmp_path / "my päckage", "drifted")
    log = json.loads(run_cli("--check", "--format", "sarif", "--select", "ownership", cwd=tmp_path).stdout)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "ownership/parameter"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20p%C3%A4ckage/src/api.aug"},
        "region": {"startLine": 7, "startColumn": 15, "endLine": 7, "endColumn": 18},
    }
    changed = [change["artifactLocation"]["uri"].split("/")[-1] for change in result["fixes"][1]["artifactChanges"]]
    assert sorted(changed) == ["aug-package.json", "native.abi.json"]


@pytest.mark.parametrize("named", [["src/bindings.aug"], ["native.abi.json"], ["native/a.h", "src/api.aug", "."]])
def test_naming_any_of_its_files_checks_the_whole_package_once(tmp_path, named):
    root = copy_example(tmp_path, "drifted")
    write(root / "native/a.h", "")
    assert reported(*named, cwd=root) == reported(cwd=root)


def test_exclude_skips_a_project_or_a_file_unless_it_is_named(tmp_path):
    copy_example(tmp_path / "good")
    copy_example(tmp_path / "bad", "drifted")
    assert reported("--exclude", "bad", cwd=tmp_path) == (0, [])
    assert len(reported("--exclude", "bad", "bad", cwd=tmp_path)[1]) == 4
    assert len(reported("--exclude", "api.aug", cwd=tmp_path)[1]) == 1
    assert len(reported("--exclude", "api.aug", "bad/src/api.aug", cwd=tmp_path)[1]) == 4


def test_a_warning_fails_only_under_strict(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/extra.aug", "extern C _threadCount() returns int\n")
    assert reported(cwd=root)[0] == 0
    assert reported("--strict", cwd=root)[0] == 1
    write(root / "aug-lsp.toml", "strict = true\n")
    assert reported(cwd=root)[0] == 1
    assert reported("--ignore", "call,symbol/plain-ffi", cwd=root) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--check", "absent"], "aug-lsp: absent: "),
        (["--check", "--select", "ownrship"], "did you mean `ownership`?"),
        (["--check", "--library", "absent.so"], "absent.so"),
        (["--check", "--diff", "--format", "json"], "cannot be combined"),
        (["--fix"], "`--fix` needs a command before it"),
        (["--chek"], "did you mean `--check`?"),
        (["test", REPOSITORY / "examples/tensor/native.abi.json"], "is not an August source file"),
        (["chek"], "did you mean `check`?"),
        (["explain", "unless"], "did you mean `error/unless`?"),
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, arguments, says):
    done = run_cli(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr


@runs_code
def test_a_format_for_programs_still_names_the_value(tmp_path):
    done = run_cli("eval", write(tmp_path / "a.aug", ""), "1 + 2", "--format", "github", cwd=tmp_path)
    assert done.stdout == "aug-lsp: The code ran to its end, and gave `3`.\n"


@posix_only("uses `preexec_fn`")
def test_a_closed_output_leaves_the_exit_status(tmp_path):
    assert run_cli("--check", cwd=copy_example(tmp_path, "drifted"), preexec_fn=lambda: os.close(1)).returncode == 1


def test_an_empty_folder_says_that_nothing_was_checked(tmp_path):
    done = run_cli("--check", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "Found no August project or source file to check.\n")


def test_explain_prints_the_page(tmp_path):
    printed = run_cli("explain", "ownership/parameter", cwd=tmp_path).stdout
    assert printed.startswith("ownership/parameter (error)\n")
    assert "    +extern C _sum(Tensor tensor)" in printed


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
@posix_only("Windows has no pseudo-terminals")
def test_colour_on_a_terminal(tmp_path, variables, coloured):
    screen, terminal = os.openpty()
    command, env = [AUG_LSP, "--check", "--select", "thread"], {**os.environ, "TERM": "xterm", **variables}
    subprocess.run(command, cwd=copy_example(tmp_path, "drifted"), stdout=terminal, env=env, check=False)
    assert (b"\x1b[1;31merror" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def test_carets_stand_under_their_token_after_tabs_and_wide_characters(tmp_path):
    write(tmp_path / "main.aug", "")
    write(tmp_path / "a.aug", 'f():\n\tx = "茶"; Absent a = 1\n')
    assert '2 |     x = "茶"; Absent a = 1\n  |               ^^^^^^\n' in run_cli("--check", cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["full", "concise", "github"])
@odd_file_names
def test_users_text_cannot_drive_a_terminal_or_a_workflow(tmp_path, name):
    root = copy_example(tmp_path / "a,b\n::stop")
    edit(root / "native.abi.json", '"format": 1,', '"format": 1, "\\u001b[2J\\n::error::100%": 1,')
    printed = run_cli("--check", "--format", name, "--select", "descriptor", cwd=tmp_path).stdout
    assert "\x1b" not in printed
    assert not any(line.startswith(("::stop", "::error::")) for line in printed.splitlines())
    assert "100%" in printed


def test_a_check_imports_nothing_that_it_does_not_need(tmp_path):
    root = copy_example(tmp_path, "drifted")
    done = run_cli("--check", cwd=root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aug_lsp.rules.check" in imported
    heavy = {"pygls", "lsprotocol", "clang", "elftools", "macholib", "pefile", "ctypes"}
    assert imported & {*heavy, "aug_lsp.interpreter", "aug_lsp.ffi", "aug_lsp.replay"} == set()


def test_a_project_that_is_large_enough_for_two_cores_has_every_finding(tmp_path):
    (tmp_path / "main.aug").write_text("print(value=1)\n")
    for number in range(40):
        value = '"text"' if number % 13 == 0 else "1"
        (tmp_path / f"part{number:02}.aug").write_text(f"count() returns int {{ return {value} }}\n")
    status, found = reported(cwd=tmp_path)
    assert (status, [item["path"] for item in found]) == (1, ["part00.aug", "part13.aug", "part26.aug", "part39.aug"])
