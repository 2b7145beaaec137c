import json

import pytest

from support.projects import apply_fix, check, copy_example, described, edit, findings, lay_out, repin, underlined


def only(root):
    (finding,) = findings(root)
    return finding


def test_a_missing_declaration_is_added_with_its_imports(tmp_path):
    root = lay_out(
        tmp_path,
        """
        --- src/bindings.aug
        extern C resource Book
        error Failure(int code, string message)
        --- src/api.aug
        """,
        functions=[described("api._open", "bindings.Book", "bindings.Failure", path="utf8")],
        resources=["bindings.Book"],
    )
    finding = only(root)
    assert (finding.code, underlined(finding)) == ("symbol/missing-declaration", '"_open"')
    assert finding.fixes[0].safe
    apply_fix(finding.fixes[0])
    assert findings(root) == []
    assert (root / "src/api.aug").read_text().endswith("extern C _open(string path) returns own Book unless Failure\n")


def test_text_in_the_descriptor_never_becomes_code(tmp_path):
    entry = described("api._ping", keys={"uses": ["Disk.read\nrun() { pass }"]})
    finding = only(lay_out(tmp_path, "--- src/api.aug\n", functions=[entry]))
    assert [fix.title for fix in finding.fixes] == ["Remove the entry of `_ping`"]


def test_a_missing_entry_is_added_in_the_style_of_the_others(tmp_path):
    root = copy_example(tmp_path)
    declaration = "extern C _rowMeans(borrow Tensor tensor) returns List<float> unless TensorError changes tensor\n"
    edit(root / "src/api.aug", "extern C _liveTensors", f"{declaration}extern C _liveTensors")
    apply_fix(next(item for item in findings(root) if item.code == "symbol/missing-entry").fixes[0])
    entry = json.loads((root / "native.abi.json").read_text())["functions"][-1]
    assert entry["symbol"] == "aug_torch_row_means_v1"
    assert entry["result"] == {"kind": "f64-list", "release": "aug_torch_values_release_v1"}
    assert (entry["params"][0]["ownership"], entry["changes"]) == ("borrow", ["tensor"])
    assert {item.family for item in findings(root)} <= {"header"}


def test_a_declaration_that_no_entry_can_describe_says_why():
    (finding,) = check(
        """
        --- src/api.aug
        extern C _names() returns Bytes
        #        ^^^^^^ symbol/missing-entry
        """,
        functions=[],
    )
    assert not finding.fixes
    assert "needs an `unless` clause" in finding.help


def test_a_forgotten_scalar_extern_warns_but_a_c_library_function_does_not():
    check(
        """
        --- src/api.aug
        extern C _ping()
        extern C log1p(float x) returns float
        extern C _threadCount() returns int
        #        ^^^^^^^^^^^^ symbol/plain-ffi
        """,
        functions=[described("api._ping")],
    )


def test_a_rename_on_one_side_is_one_finding_and_the_name_in_use_wins():
    check(
        """
        --- src/api.aug
        extern C _total(int n) returns int
        #        ^^^^^^ symbol/misnamed: `_total` here, but `_sum` in the descriptor
        total(int n) returns int:
            unsafe:
                return _total(n)
        """,
        functions=[described("api._sum", "i64", n="i64")],
        fixed='"name": "_total"',
    )


def test_a_renamed_file_is_one_finding(tmp_path):
    root = copy_example(tmp_path)
    (root / "src/api.aug").rename(root / "src/calls.aug")
    (root / "src/export.aug").write_text("")
    finding = only(root)
    assert "`_tensor`, `_add` and 4 more in `api`" in finding.message
    apply_fix(finding.fixes[0])
    assert findings(root) == []


def test_a_moved_resource_takes_its_views_along(tmp_path):
    root = copy_example(tmp_path)
    (root / "native.abi.json").write_text((root / "native.abi.json").read_text().replace('"bindings', '"handles'))
    repin(root)
    apply_fix(only(root).fixes[0])
    assert findings(root) == []


def test_a_missing_module_is_one_finding(tmp_path):
    finding = only(lay_out(tmp_path, functions=[described("io._a"), described("io._b")]))
    assert finding.message == "`_a` and `_b` should be declared in src/io.aug, which does not exist"


def test_a_half_typed_declaration_is_not_also_missing(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/api.aug", "_sum(Tensor tensor) returns float unless TensorError", "_sum(Tensor ")
    assert {item.family for item in findings(root)} == {"syntax"}


def test_a_broken_descriptor_does_not_orphan_the_declarations(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "native.abi.json", '"format": 1,', '"format": 1')
    repin(root)
    assert only(root).family == "descriptor"


def test_a_name_is_declared_once_and_is_not_built_in():
    check(
        """
        --- main.aug
        --- maths.aug
        extern C cbrt(float x) returns float
        extern C cbrt(int x) returns int
        #        ^^^^ symbol/duplicate-declaration: declared twice
        extern C exit(c_int status)
        #        ^^^^ symbol/duplicate-declaration: built in
        """
    )


def test_a_resource_that_views_name_cannot_be_removed(tmp_path):
    root = lay_out(
        tmp_path,
        "--- src/api.aug\nrecord Book(int id)\nextern C _open() returns own Book unless E\n"
        "error E(int code, string message)\n",
        functions=[described("api._open", "api.Book", "api.E")],
        resources=["api.Book", "api.Spare"],
    )
    titles = [fix.title for finding in findings(root) for fix in finding.fixes]
    assert titles == ["Add `extern C resource Spare`", "Remove the entry of `Spare`"]


def test_a_resource_renamed_in_its_entry_alone_is_renamed_back(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "native.abi.json", '"name": "Tensor"', '"name": "Grid"')
    repin(root)
    misnamed = next(finding for finding in findings(root) if finding.code == "symbol/misnamed")
    apply_fix(misnamed.fixes[0])
    assert findings(root) == []


@pytest.mark.parametrize(
    ("file", "old", "new", "code"),
    [
        ("bindings", "resource Tensor", "resource Vector", "symbol/misnamed"),
        ("bindings", "extern C resource Tensor", "", "symbol/missing-declaration"),
        ("contracts", "TensorError(", "TensorFault(", "error/unknown-class"),
    ],
)
def test_a_described_name_that_is_gone_is_not_reported_again_at_its_imports(tmp_path, file, old, new, code):
    root = copy_example(tmp_path)
    edit(root / f"src/{file}.aug", old, new)
    assert only(root).code == code


def test_the_imports_are_reported_once_the_descriptor_has_followed(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/contracts.aug", "TensorError(", "TensorFault(")
    apply_fix(only(root).fixes[0])
    stale = [item.location.path.name for item in findings(root) if item.code == "import/unknown-name"]
    assert sorted(stale) == ["api.aug", "export.aug"]


def test_the_fixes_follow_a_file_that_was_renamed(tmp_path):
    root = copy_example(tmp_path)
    (root / "src/bindings.aug").rename(root / "src/handles.aug")
    for _ in ("descriptor", "import", "export"):
        apply_fix(findings(root)[0].fixes[0])
    assert findings(root) == []


def test_a_source_folder_that_was_renamed_is_one_fault(tmp_path):
    root = copy_example(tmp_path)
    (root / "src").rename(root / "august")
    assert only(root).code == "manifest/source"
    apply_fix(only(root).fixes[0])
    assert findings(root) == []


def test_a_manifest_without_a_format_does_not_orphan_the_externs(tmp_path):
    root = copy_example(tmp_path)
    (root / "aug-package.json").write_text("{}")
    assert only(root).code == "manifest/key"
