import argparse
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from aug_lsp.cli.commands import generate
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.native import count_checked
from support.native_side import LINUX, MACOS, WINDOWS, descriptors, set_targets, tool
from support.projects import copy_example, described, edit, findings, lay_out, write
from support.tools import run_cli


def generate_into(root, side):
    assert generate.run(argparse.Namespace(side=side, path=str(root), write=True, force=False)) == 0


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def faults(root):
    return [(found.code, found.location.path.name, found.message) for found in findings(root)]


def august_side(root):
    functions = json.loads((root / "native.abi.json").read_text())["functions"]
    for entry in functions:
        entry["symbol"] = entry["result"]["release"] = entry["result"]["releaseLength"] = None
    return sorted(functions, key=lambda entry: (entry["module"], entry["name"]))


@settings(max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(descriptors())
def test_what_is_generated_checks_clean_compiles_and_leads_back(descriptor):
    with tempfile.TemporaryDirectory() as folder:
        root = lay_out(Path(folder), **descriptor)
        set_targets(root, LINUX, MACOS, WINDOWS)
        generate_into(root, "externs")
        generate_into(root, "header")
        assert faults(root) == []
        snapshot = Snapshot()
        assert count_checked(snapshot, enclosing_package(snapshot, root)) == (1, 0)
        (header,) = (root / "native/include").iterdir()
        tool("clang", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-xc", header, "-xc++", header)
        header.unlink()
        expected = august_side(root)
        (root / "native.abi.json").unlink()
        generate_into(root, "descriptor")
        assert faults(root) == []
        assert august_side(root) == expected


@pytest.mark.parametrize(
    ("side", "printed"),
    [
        ("externs", "// src/api.aug\nimport Tensor from bindings\n"),
        ("header", "aug_torch_values_release_v1(double *released)"),
        ("descriptor", '"symbol": "aug_torch_tensor_sum_v1"'),
    ],
)
def test_it_prints_and_writes_nothing_by_default(tmp_path, side, printed):
    root = copy_example(tmp_path)
    before = contents(root)
    done = run_cli("generate", side, cwd=root / "src")
    assert (done.returncode, done.stderr) == (0, "")
    assert printed in done.stdout
    assert contents(root) == before


def test_externs_are_added_to_files_as_they_are_saved(tmp_path):
    functions = [
        described("api._old", "i64"),
        described("api._new", "bindings.Book", "api.Failure", **{"from": "utf8"}),
    ]
    root = lay_out(tmp_path, functions=functions, resources=["bindings.Book"])
    write(root / "src/api.aug", "\ufeff// Mine.\r\nextern C _old() returns int // kept")
    generate_into(root, "externs")
    assert (root / "src/api.aug").read_bytes().decode().split("\r\n") == [
        "\ufeffimport Book from bindings",
        "",
        "// Mine.",
        "extern C _old() returns int // kept",
        "extern C _new(string from) returns own Book unless Failure",
        "",
        "Failure(int code, string message) implements Error:",
        "    pass",
        "",
        "new(string fromValue) returns own Book:",
        "    unsafe:",
        "        return _new(from=fromValue)",
        "",
    ]
    assert faults(root) == []
    before = contents(root)
    generate_into(root, "externs")
    assert contents(root) == before


def test_new_entries_follow_the_old_bytes_and_their_defaults_are_listed(tmp_path):
    root = copy_example(tmp_path)
    old = (root / "native.abi.json").read_text()
    added = "extern C _title(int width) returns string unless TensorError\nextern C _odd(Map<int, int> m)\n"
    edit(root / "src/api.aug", "extern C", f"{added}extern C")
    done = run_cli("generate", "descriptor", "--write", cwd=root)
    assert done.returncode == 1
    assert "review: `api._title`: symbol `aug_torch_title_v1`, release `aug_torch_text_release_v1`" in done.stderr
    assert "left out: `api._odd`" in done.stderr
    assert (root / "native.abi.json").read_text().startswith(old[: old.rindex("}", 0, old.rindex("]")) + 1])
    assert not [found for found in findings(root) if found.family in ("manifest", "descriptor", "signature")]


def test_a_header_is_replaced_only_by_force(tmp_path):
    root = lay_out(tmp_path, functions=[described("api._count", "i64")])
    generate_into(root, "header")
    (header,) = (root / "native/include").iterdir()
    write(header, "/* mine */")
    assert run_cli("generate", "header", "--write", cwd=root).returncode == 2
    assert header.read_text() == "/* mine */"
    assert run_cli("generate", "header", "--write", "--force", cwd=root).returncode == 0
    assert "demo_count_v1(void)" in header.read_text()


@pytest.mark.parametrize(
    ("side", "second", "status", "says"),
    [
        ("header", described("api._b", "f64", keys={"symbol": "demo_a_v1"}), 2, "need different prototypes"),
        ("header", described("api._b", keys={"symbol": "double"}), 2, "reserved word"),
        ("header", described("api._b", "u128"), 2, "has errors"),
        ("externs", described("api._b", keys={"uses": ["x\nprint(1)"]}), 1, "cannot be written in August"),
        ("externs", described("inner/api._b", error="api.Failure"), 1, "no import can bring `api.Failure`"),
    ],
)
def test_what_cannot_be_generated_is_named(tmp_path, side, second, status, says):
    done = run_cli("generate", side, cwd=lay_out(tmp_path, functions=[described("api._a"), second]))
    assert (done.returncode, says in done.stderr) == (status, True), done.stderr
    assert "_b(" not in done.stdout
