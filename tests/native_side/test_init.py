import json

import pytest

from aug_lsp.codegen import starter
from aug_lsp.codegen.style import BlockStyle
from support.projects import findings, write
from support.tools import require, run_cli


def test_a_new_package_checks_tests_and_audits_clean(tmp_path):
    require("cc")
    write(tmp_path / "My Lib/main.yaml", "block_style: braces\nindentation: tabs\n")
    done = run_cli("init", "My Lib", cwd=tmp_path)
    assert done.returncode == 0
    assert "aug-lsp test 'My Lib'" in done.stdout
    assert "Before publishing" in done.stdout
    assert "version() returns string {\n\tunsafe {\n\t\treturn" in (tmp_path / "My Lib/src/api.aug").read_text()
    audited = run_cli("test", "My Lib", "--audit", "--strict", "--format", "json", cwd=tmp_path)
    report = json.loads(audited.stdout)
    assert (audited.returncode, report["diagnostics"]) == (0, [])
    assert [case["status"] for case in report["cases"]] == ["passed"]
    assert findings(tmp_path) == []


@pytest.mark.parametrize(
    ("folder", "host"),
    [
        ("7zip", ("linux", "arm64")),
        ("json", ("macos", "arm64")),
        ("aug-native", ("windows", "x64")),
        ("日本語", ("freebsd", "riscv64")),
    ],
)
def test_any_name_on_any_machine_gives_a_valid_package(tmp_path, monkeypatch, folder, host):
    monkeypatch.setattr(starter, "host_target", lambda: host)
    for name, text in starter.starter_files(starter.package_name_for(folder), ["zlib"], BlockStyle()).items():
        write(tmp_path / name, text)
    assert findings(tmp_path) == []


@pytest.mark.parametrize("present", ["aug-package.json", "native/src/adapter.c", "src"])
def test_nothing_is_written_when_something_is_in_the_way(tmp_path, present):
    write(tmp_path / present, "mine")
    done = run_cli("init", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"aug-lsp: {present} ")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_repository_keeps_its_own_git_files(tmp_path):
    write(tmp_path / ".gitattributes", "mine\n")
    done = run_cli("init", ".", cwd=tmp_path)
    assert "kept .gitattributes; it should have `native.abi.json text eol=lf`" in done.stdout
    assert (tmp_path / ".gitattributes").read_text() == "mine\n"


def test_a_pkg_config_name_cannot_be_an_option(tmp_path):
    done = run_cli("init", "demo", "--pkg-config=--static x", cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
