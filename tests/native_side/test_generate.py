import argparse
import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings

from aug_lsp.cli.commands import generate
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.coverage import count_checked
from support.native_side import LINUX, MACOS, WINDOWS, descriptors, generated_findings, set_targets, tool
from support.projects import copy_example, described, edit, findings, lay_out, write
from support.tools import run_cli


def generate_into(root, side):
    assert generate.run(argparse.Namespace(side=side, path=str(root), write=True, force=False)) == 0


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def faults(root, snapshot=None):
    return [(found.code, found.location.path.name, found.message) for found in generated_findings(root, snapshot)]


def august_side(root):
    functions = json.loads((root / "native.abi.json").read_text())["functions"]
    for entry in functions:
        entry["symbol"] = entry["result"]["release"] = entry["result"]["releaseLength"] = None
    return sorted(functions, key=lambda entry: (entry["module"], entry["name"]))


def round_trip(root):
    """Returns the generated header."""
    set_targets(root, LINUX, MACOS, WINDOWS)
    generate_into(root, "externs")
    generate_into(root, "header")
    snapshot = Snapshot()
    assert faults(root, snapshot) == []
    assert count_checked(snapshot, enclosing_package(snapshot, root)).headers == 1
    (header,) = (root / "native/include").iterdir()
    text, expected = header.read_text(), august_side(root)
    header.unlink()
    (root / "native.abi.json").unlink()
    generate_into(root, "descriptor")
    assert faults(root) == []
    assert august_side(root) == expected
    return text


def test_what_is_generated_checks_clean_compiles_and_leads_back(tmp_path):
    headers = []

    @settings(max_examples=30)
    @given(descriptors())
    def each(descriptor):
        headers.append(round_trip(lay_out(Path(tempfile.mkdtemp(dir=tmp_path)), **descriptor)))

    each()
    # Starting a compiler costs more than all the rest, so it gets them at once, each with names of its own.
    renamed = (re.sub(r"\b(demo|aug_tensor)_", rf"\g<0>{at}_", text, flags=re.I) for at, text in enumerate(headers))
    whole = write(tmp_path / "all.c", "".join(renamed))
    assert len(set(re.findall(r"#ifndef (\w+_H)\n", whole.read_text()))) == len(headers)
    tool("clang", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-xc", whole, "-xc++", whole)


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
        "old() returns int:",
        "    unsafe:",
        "        return _old()",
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


def test_a_new_entry_takes_the_symbol_that_the_header_has_for_it(tmp_path):
    root = copy_example(tmp_path)
    descriptor = json.loads((root / "native.abi.json").read_text())
    write(root / "native.abi.json", json.dumps(descriptor | {"functions": descriptor["functions"][:-1]}))
    generate_into(root, "descriptor")
    assert json.loads((root / "native.abi.json").read_text())["functions"][-1]["symbol"] == "aug_probe_live_buffers_v1"
    assert faults(root) == []


def test_a_header_is_replaced_only_by_force(tmp_path):
    root = lay_out(tmp_path, functions=[described("api._count", "i64")])
    generate_into(root, "header")
    (header,) = (root / "native/include").iterdir()
    write(header, "/* mine */")
    assert run_cli("generate", "header", "--write", cwd=root).returncode == 2
    assert header.read_text() == "/* mine */"
    assert run_cli("generate", "header", "--write", "--force", cwd=root).returncode == 0
    assert "demo_count_v1(void)" in header.read_text()


def test_no_second_header_is_written_for_the_same_symbols(tmp_path):
    root = copy_example(tmp_path)
    before = contents(root)
    with pytest.raises(CannotRun, match=r"aug_torch\.h exists"):
        generate_into(root, "header")
    assert contents(root) == before


def test_the_headers_of_two_packages_compile_together(tmp_path):
    for name in ("one", "two"):
        root = lay_out(tmp_path / name, functions=[described(f"api._{name}", "i64", "api.Failure")])
        (root / "aug-package.json").unlink()
        generate_into(root, "header")
    both = "".join(f'#include "{header}"\n' for header in tmp_path.rglob("*.h"))
    tool("clang", "-fsyntax-only", "-xc", "-", input=f"{both}void *both[] = {{demo_one_v1, demo_two_v1}};")


def test_a_package_that_august_will_not_read_as_native_is_told_so(tmp_path, capsys):
    root = lay_out(tmp_path, functions=[described("api._count", "i64")])
    (root / "aug-package.json").unlink()
    generate_into(root, "externs")
    assert "review: August reads native.abi.json only when" in capsys.readouterr().err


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
