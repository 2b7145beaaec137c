"""Commands that run code and the Python API build. Checking, editors and installed packages do not."""

import json
import os

import pytest

from aug_lsp import api
from aug_lsp.build.cache import last_built, project_folder
from aug_lsp.evaluation.results import BUILD_OR_CHOOSE, Policy
from aug_lsp.host.libraries import Library, candidates
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from support.building import COMMAND, SOURCES, built, counter_package
from support.installing import install
from support.projects import edit, findings, write
from support.running import run_cases, run_code, said
from support.tools import AUG_LSP, require, run_cli

MAIN = "import count from demo\n\nprint(value=count())\n"
WITNESS = 'build = "touch ran"\nlibrary = "out.so"\n'
COMMANDS = [["test"], ["test", "--audit"], ["eval", "src/api.aug", "count()"], ["trace", "src/api.aug", "count()"]]


def make_old(path):
    os.utime(path, (1_000_000, 1_000_000))


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_each_command_builds_and_shows_errors(tmp_path, words):
    root = counter_package(tmp_path)
    done = run_cli(*words, cwd=root)
    assert (done.returncode, "Compiling native/src/count.c\n" in done.stderr) == (0, True)
    edit(root / "native/src/extra.c", "2", "absent")
    done = run_cli(*words, cwd=root)
    assert (done.returncode, (done.stdout + done.stderr).count("--> native/src/extra.c:1:26")) == (1, 1)


def test_a_saved_trace_is_replayed_on_a_fresh_build(tmp_path):
    root = counter_package(tmp_path)
    write(root / "saved.json", run_cli("trace", "src/api.aug", "count()", "--emit", "json", cwd=root).stdout)
    edit(root / "native/src/extra.c", "2", "3")
    assert "43" in run_cli("trace", "saved.json", cwd=root).stdout
    edit(root / "native/src/extra.c", "3", "absent")
    done = run_cli("trace", "saved.json", cwd=root)
    assert (done.returncode, "extra.c:1: " in done.stderr) == (1, True)


def test_a_project_that_does_not_build_hides_no_other(tmp_path):
    edit(counter_package(tmp_path / "broken") / "native/src/extra.c", "2", "absent")
    counter_package(tmp_path / "sound", COMMAND)
    report = json.loads(run_cli("test", "--format", "json", cwd=tmp_path).stdout)
    assert [case["status"] for case in report["cases"]] == ["failed", "passed"]
    assert [item["path"] for item in report["diagnostics"]] == ["broken/native/src/extra.c"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_options_build_c_and_cpp_with_a_system_library(tmp_path, compiler):
    root = counter_package(tmp_path / "[demo]", settings=None)
    (root / "native/src/extra.c").unlink()
    text = '#include <string>\n#include <zlib.h>\nextern "C" int extra() { return std::stoi(TWO) * !!zlibVersion(); }\n'
    write(root / "native/src/extra.cpp", text)
    options = ["--sources", "*/native/src/*", "--pkg-config", "zlib", "--define", 'TWO="2"']
    done = run_cli("test", *options, cwd=tmp_path, env={"CC": require(compiler)})
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Ran 1 case: 1 passed.")


def test_the_build_option_may_name_a_library_that_is_not_there_yet(tmp_path):
    command = "cc -shared -fPIC -Inative/include native/src/*.c -o made.so"
    done = run_cli("test", "--build", command, "--library", "made.so", cwd=counter_package(tmp_path))
    assert (done.returncode, "Called made.so." in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("settings", "status", "expected"),
    [
        (WITNESS, 2, "succeeded, but did not make the library"),
        ('build = "true"', 2, "name what it made as `library`"),
        (f'build = "{AUG_LSP} test"', 1, "which would run it again"),
    ],
)
def test_a_command_that_gives_no_library_is_refused(tmp_path, settings, status, expected):
    done = run_cli("test", cwd=counter_package(tmp_path, settings))
    assert (done.returncode, expected in done.stdout + done.stderr) == (status, True)


def test_an_application_compiles_its_plain_externs(tmp_path):
    write(tmp_path / "main.aug", "import two from lib\n\nprint(value=two())\n")
    write(tmp_path / "lib.aug", "extern C extra() returns c_int\n\ntwo():\n    unsafe:\n        return extra()\n")
    write(tmp_path / "extra.c", "int extra(void) { return 2; }\n")
    assert run_cli("run", "--sources", "extra.c", cwd=tmp_path).stdout == "2\n"


@pytest.mark.parametrize("settings", [SOURCES, COMMAND])
def test_a_folder_dependency_is_built_from_its_own_settings(tmp_path, settings):
    counter_package(tmp_path / "demo", settings)
    write(tmp_path / "app/main.yaml", "packages:\n  demo: ../demo\n")
    write(tmp_path / "app/main.aug", MAIN)
    done = run_cli("run", "app", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "42\n")


def test_an_installed_packages_command_never_runs(tmp_path):
    installed = install(tmp_path / "app", demo=counter_package(tmp_path / "demo", WITNESS))["demo"]
    write(tmp_path / "app/main.aug", MAIN)
    for words in (["run"], ["test", installed], ["eval", installed / "src/api.aug", "count()"]):
        assert "Running" not in run_cli(*words, cwd=tmp_path / "app").stderr
    with pytest.raises(api.Unavailable):
        api.load(installed).count()
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize("settings", [WITNESS, SOURCES + 'pkg-config = "zlib"'])
def test_checking_runs_nothing_and_imports_no_builder(tmp_path, settings):
    root = counter_package(tmp_path / "demo", settings)
    write(tmp_path / "pkg-config", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    done = run_cli("--check", cwd=root, env={"PYTHONPROFILEIMPORTTIME": "1", "PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert "aug_lsp.project.settings" in done.stderr
    assert "aug_lsp.build" not in done.stderr
    assert not (root / "ran").exists()
    assert not project_folder(root).exists()


@pytest.mark.parametrize("settings", [WITNESS, SOURCES])
def test_an_editor_says_that_a_build_is_needed(tmp_path, settings):
    root = counter_package(tmp_path, settings)
    result = run_code(root / "src/api.aug", "count()", Policy(consented=frozenset([root])))
    assert said(result) == f"eval/unsupported: the library needs to be built; {BUILD_OR_CHOOSE}"
    assert not project_folder(root).exists()


def test_an_editor_runs_the_last_build_with_consent_and_says_when_it_is_old(tmp_path):
    root = counter_package(tmp_path)
    built(root)
    path, allowed = root / "src/api.aug", Policy(consented=frozenset([last_built(root)]))
    assert [consent.path for consent in run_code(path, "count()", Policy()).consents] == [last_built(root)]
    assert said(run_code(path, "count()", allowed)) == "42"
    make_old(last_built(root))
    assert said(run_code(path, "count()", allowed)).startswith("library/outdated: a build is needed: ")
    assert built(root)[1] == []
    assert said(run_code(path, "count()", allowed)) == "42"


def test_an_editor_offers_a_dependencys_last_build(tmp_path):
    root = counter_package(tmp_path / "demo")
    built(root)
    write(tmp_path / "app/main.yaml", "packages:\n  demo: ../demo\n")
    snapshot = Snapshot()
    application = package_of(snapshot, write(tmp_path / "app/main.aug", MAIN))
    assert candidates(snapshot, application) == (Library((last_built(root),), of_dependency=True),)


def test_a_named_library_is_not_built_and_its_age_is_told(tmp_path):
    root = counter_package(tmp_path, COMMAND)
    built(root)
    assert "library/outdated" not in [item.code for item in findings(root)]
    for path in (root / "out.so", *root.glob("native/src/*")):
        make_old(path)
    sentence = "out.so is older than native/include/base.h"
    [result] = run_cases(root / "src/api.aug", libraries=(root / "out.so",)).values()
    assert (result.status, result.remarks) == ("passed", (f"{sentence}; build it again.",))
    assert [item.message for item in findings(root) if item.code == "library/outdated"] == [sentence]


def test_the_python_api_builds_and_sees_an_edit(tmp_path):
    root = counter_package(tmp_path)
    assert api.load(root).count() == 42
    edit(root / "native/src/extra.c", "2", "3")
    assert api.load(root).count() == 43
    edit(root / "native/src/extra.c", "3", "absent")
    with pytest.raises(api.Unavailable, match=r"extra\.c:1: .*`absent`"):
        api.load(root)
