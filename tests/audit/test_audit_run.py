"""`aug-lsp run --audit`."""

import json
from pathlib import Path

import pytest

from support.auditing import direct, package
from support.projects import write
from support.tools import run_cli

CODE = r"""
static const char *kept;
int64_t demo_keep_v1(const char *text, uint64_t length) { kept = text; return length; }
int64_t demo_first_v1() { return kept[0]; }
int64_t demo_lose_v1(int64_t size) { return memset(malloc(size), 1, size) != nullptr; }
int64_t demo_say_v1(int64_t number) { puts("from C"); fflush(stdout); return number; }
int64_t demo_mark_v1(int64_t number) { fclose(fopen("mark", "w")); return number; }
"""
FUNCTIONS = [
    direct("keep", text="utf8"),
    direct("first"),
    direct("lose", size="i64"),
    direct("say", number="i64"),
    direct("mark", number="i64"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = package(tmp_path_factory.mktemp("program"), CODE, FUNCTIONS, {"nothing": ""})

    def audited(statements, *options, cwd=root):
        names = " and ".join(function["name"] for function in FUNCTIONS)
        body = "".join(f"    {statement}\n" for statement in statements)
        # The program lies inside the library, to reach externs that are not exported.
        ignored = "// aug-lsp: ignore[syntax/misplaced]"
        main = write(root / "src/main.aug", f"import {names} from api\n{ignored}\nunsafe:\n{body}")
        library = root / "libdemo.so"
        return run_cli("run", main, "--audit", "--timeout=60", "--library", library, *options, cwd=cwd)

    return audited


def test_an_honest_program_writes_its_output_once(run):
    done = run(["print(value=say(number=4))"])
    assert (done.returncode, done.stdout) == (0, "from C\n4\n")
    assert "found no broken promise" in done.stderr


def test_a_broken_promise_fails_the_run_and_stays_off_standard_output(run):
    done = run(['keep(text="a")', "print(value=first())"], "--format=json")
    assert (done.returncode, done.stdout) == (1, "97\n")
    report = json.loads(done.stderr[done.stderr.index("{") :])
    assert [(item["code"], item["path"]) for item in report["diagnostics"]] == [("promise/kept-input", "src/main.aug")]
    assert "api.lose" in report["audit"]["uncalled"]


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--strict"], 1)])
def test_a_leak_fails_only_a_strict_run(run, options, status):
    done = run(["lose(size=100)"], *options)
    assert done.returncode == status
    assert "warning[promise/leak]" in done.stderr


def test_the_programs_own_exit_status_stands(run):
    assert run(['keep(text="a")', "first()", "exit(status=3)"]).returncode == 3


def test_calls_are_repeated_in_the_folder_where_the_program_ran(run, tmp_path):
    done = run(["mark(number=1)"], cwd=tmp_path)
    assert (tmp_path / "mark").exists()
    assert not (Path(done.args[2]).parents[1] / "mark").exists()
