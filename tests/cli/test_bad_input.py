"""Whatever is wrong with one file, it gets a located finding and the rest is still checked."""

import json
from pathlib import Path

import pytest

from aug_lsp.project.snapshot import MAX_FILE_BYTES
from support.projects import copy_example, edit, findings, repin, write
from support.systems import make_link, make_pipe
from support.tools import REPOSITORY, capped, run_cli


def besides_the_witness(root):
    """The findings other than one that is planted to show that checking went on."""
    write(root / "src/witness.aug", "import absent from bindings\n")
    done = run_cli("--check", "--format", "json", cwd=root, preexec_fn=capped)
    found = json.loads(done.stdout)["diagnostics"]
    assert done.returncode == 1
    assert all((root / item["path"]).is_file() for item in found)
    others = [item for item in found if item["path"] != "src/witness.aug"]
    assert len(found) == len(others) + 1
    return others


def oversized(path):
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)


SPOILERS = {
    "binary": lambda path: path.write_bytes(bytes(range(256)) * 64),
    "UTF-16": lambda path: path.write_bytes("record Point()\n".encode("utf-16")),
    "deep": lambda path: path.write_bytes(b"[" * 100_000),
    "oversized": oversized,
    "pipe": make_pipe,
    "device": lambda path: make_link(path, "/dev/zero"),
    "link loop": lambda path: make_link(path, path.name),
}


@pytest.mark.parametrize("how", SPOILERS)
@pytest.mark.parametrize("name", ["src/api.aug", "native.abi.json"])
def test_a_spoilt_file_is_one_finding(tmp_path, name, how):
    root = copy_example(tmp_path)
    (root / name).unlink()
    SPOILERS[how](root / name)
    if (root / "native.abi.json").is_file():
        repin(root)
    (finding,) = besides_the_witness(root)
    assert finding["path"] == name or name in finding["message"]


@pytest.mark.parametrize("how", SPOILERS)
@pytest.mark.parametrize("name", ["aug-package.json", "aug-lsp.toml"])
def test_a_spoilt_configuration_is_one_finding(tmp_path, name, how):
    root = copy_example(tmp_path)
    (root / name).unlink(missing_ok=True)
    SPOILERS[how](root / name)
    (finding,) = besides_the_witness(root)
    assert finding["path"] == name or name in finding["message"]


def test_a_stray_byte_is_reported_where_it_stands(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/api.aug", (root / "src/api.aug").read_bytes().replace(b"Copies", b"Copi\xe9s"))
    (finding,) = besides_the_witness(root)
    assert (finding["path"], finding["start"]) == ("src/api.aug", {"line": 4, "column": 9})
    assert "UTF-8" in finding["message"]


def test_lines_that_end_with_cr_alone_are_named_as_the_cause(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/api.aug", (root / "src/api.aug").read_bytes().replace(b"\n", b"\r"))
    (finding,) = besides_the_witness(root)
    assert "CR alone" in finding["message"]


def test_an_empty_source_is_fine_and_an_empty_descriptor_is_not(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/empty.aug", "")
    write(root / "native.abi.json", "")
    repin(root)
    assert [item["path"] for item in besides_the_witness(root)] == ["native.abi.json"]


def test_a_file_without_read_permission(tmp_path, monkeypatch):
    # The superuser reads any file, so taking the permission away would not do everywhere.
    def refuse(path, *arguments, opened=Path.open, **options):
        if path.name == "api.aug":
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments, **options)

    root = copy_example(tmp_path)
    monkeypatch.setattr(Path, "open", refuse)
    assert [item.message for item in findings(root)] == ["src/api.aug cannot be read: permission denied"]


@pytest.mark.skipif(not str(REPOSITORY).isascii(), reason="in ASCII, Python cannot find an editable install there")
@pytest.mark.parametrize("locale", ["C", "POSIX", "tr_TR.ISO-8859-9"])
def test_any_locale_and_any_path_give_the_same_findings(tmp_path, locale):
    root = copy_example(tmp_path / "Ünal's 茶 package", "drifted")
    edit(root / "src/api.aug", "_sum(own", "_sum(/* größe */ own")
    variables = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name in ("full", "json"):
        expected = run_cli("--check", "--format", name, cwd=tmp_path).stdout
        assert "Ünal" in expected or "\\u00dcnal" in expected
        assert run_cli("--check", "--format", name, cwd=tmp_path, env=variables).stdout == expected
