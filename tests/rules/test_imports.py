import json

import pytest

from aug_lsp.project.dependencies import url_alias
from support.installing import install
from support.projects import TENSOR, apply_fix, check, copy_example, edit, findings, lay_out, write

SHAPES = """
        --- main.aug
        --- shapes/export.aug
        export Circle from round
        internal Arc from round
        export folder solid
        --- shapes/round.aug
        record Circle(float radius)
        record Arc(float angle)
        record _Secret()
        --- shapes/solid/export.aug
        export Cube from boxes
        --- shapes/solid/boxes.aug
        record Cube(float side)
"""


def beside_shapes(text, **options):
    return check(SHAPES + text.lstrip("\n"), **options)


def test_every_way_to_reach_a_declaration():
    beside_shapes(
        """
        --- shapes/use.aug
        import Arc from round
        import Cube from solid
        record Sketch(Arc arc, Cube cube)
        --- deep/er/use.aug
        import everything from shapes
        import Cube from shapes.solid
        import Console from august.io
        import Clock and Instant from august.time
        record Pair<T implements Data>(T first, Circle circle, Cube cube, Instant at)
        """
    )


def test_each_wrong_import_is_marked_on_its_word_and_its_names_raise_nothing_more():
    beside_shapes(
        """
        --- use.aug
        import Circel from shapes
        #      ^^^^^^ import/unknown-name: did you mean `Circle`?
        import _Secret from shapes
        #      ^^^^^^^ import/private
        import Cube from shapes.solids
        #                       ^^^^^^ import/unknown-module: did you mean `solid`?
        import Ball from nowhere
        #                ^^^^^^^ import/unknown-module
        record Sketch(Circel circle, Cube cube, Ball ball, _Secret secret)
        """
    )


def test_an_internal_name_is_not_offered(tmp_path):
    (finding,) = findings(lay_out(tmp_path, SHAPES + "        --- use.aug\n        import Arc from shapes\n"))
    assert finding.message == "`shapes` does not export `Arc`"


def test_a_missing_import_is_reported_once_and_joins_an_existing_line():
    (finding,) = beside_shapes(
        """
        --- shapes/use.aug
        import Circle from round
        record Sketch(Arc first, Arc second)
        #             ^^^ import/undefined: is not imported
        """,
        fixed="import Circle and Arc from round",
    )
    assert finding.fixes[0].safe


@pytest.mark.parametrize(
    ("opening", "fixed"),
    [
        ("/** A sketch. */", "import Cube from shapes.solid\n/** A sketch. */"),
        ("#!/usr/bin/env aug", "#!/usr/bin/env aug\nimport Cube from shapes.solid\n"),
        ("// Licence\n\n        // Remark", "// Licence\nimport Cube from shapes.solid\n\n// Remark"),
    ],
)
def test_a_first_import_parts_no_comment_from_its_subject(opening, fixed):
    text = f"""
        --- use.aug
        {opening}
        record Sketch(Cube cube)
        #             ^^^^ import/undefined
        """
    beside_shapes(text, fixed=fixed)


def test_types_of_other_languages_get_august_s_name():
    check(
        """
        --- main.aug
        --- use.aug
        half(double value) returns String { return "" }
        #    ^^^^^^ import/undefined: did you mean `float`?
        #                          ^^^^^^ import/undefined: did you mean `string`?
        """
    )


def test_export_lines():
    check(
        """
        --- export.aug
        export one from numbers
        export one from numbers
        #      ^^^ import/clash
        export twoo from numbers
        #      ^^^^ import/unknown-name: did you mean `two`?
        export a from letter
        #             ^^^^^^ import/unknown-module: did you mean `letters`?
        export b from letter
        export folder absent
        #             ^^^^^^ import/unknown-module
        --- numbers.aug
        one() { pass }
        two() { pass }
        --- letters.aug
        a() { pass }
        b() { pass }
        """
    )


def test_a_cycle_is_one_finding():
    (finding,) = check(
        """
        --- main.aug
        --- a.aug
        import second from b
        #                  ^ import/cycle: a.aug -> b.aug -> c.aug -> a.aug
        first() { second() }
        --- b.aug
        import third from c
        second() { third() }
        --- c.aug
        import first from a
        third() { first() }
        """
    )
    assert [note.location.path.name for note in finding.related] == ["b.aug", "c.aug"]


def test_each_file_holds_its_own_kinds_of_item():
    check(
        """
        --- main.aug
          record Point()
        # ^^^^^^^^^^^^^^ syntax/misplaced
        --- use.aug
          print(value=1)
        # ^^^^^^^^^^^^^^ syntax/misplaced
          print(value=2)
        """
    )


def test_a_file_outside_any_project_is_not_blamed_for_what_it_cannot_see():
    check("--- alone.aug\nimport Book from bindings\nextern C open() returns own Book unless Failure\n")


def test_a_dependency_that_is_not_installed_is_one_info():
    (finding,) = check(
        """
        --- main.yaml
        packages:
          zip: https://example.org/zip
        --- main.aug
        import Archive from zip
        #                   ^^^ import/not-installed: run `aug install`
        import everything from zip.formats
        own Archive archive = open(level=Level())
        --- use.aug
        import Entry from zip
        """
    )
    assert finding.severity == "info"


def test_an_installed_package_is_imported_by_alias_and_by_url(tmp_path):
    install(tmp_path, tensor=TENSOR)
    write(tmp_path / "main.aug", "")
    write(tmp_path / "use.aug", "total(Tensor tensor) { pass }\n")
    apply_fix(findings(tmp_path)[0].fixes[0])
    assert (tmp_path / "use.aug").read_text().startswith("import Tensor from tensor\n")
    assert findings(tmp_path) == []

    url = "https://example.org/tensor"
    edit(tmp_path / "aug.lock.json", '"roots": {"tensor"', f'"roots": {{"{url_alias(url)}"')
    write(tmp_path / "use.aug", f'import Tensor and mean from "{url}"\n')
    assert [item.message for item in findings(tmp_path)] == [f"`{url}` does not export `mean`"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("https://example.org/tensor", "https://example.org/older", "another version"),
        ('"tensor": "snapshots/', '"tensor": "../snapshots/', "missing from .aug-packages"),
        ('"format": 1,', '"format": 1', "damaged"),
    ],
)
def test_a_lock_that_cannot_be_followed_says_why(tmp_path, old, new, reason):
    install(tmp_path, tensor=TENSOR)
    write(tmp_path / "main.aug", "import nothing from tensor\n")
    edit(tmp_path / "aug.lock.json", old, new)
    (finding,) = findings(tmp_path)
    assert finding.code == "import/not-installed"
    assert reason in finding.message


@pytest.mark.parametrize("name", ["aug.lock.json", "aug-package.json", "native.abi.json"])
def test_a_byte_order_mark_is_refused_in_every_json_file(tmp_path, name):
    """The compiler reads all three with `JSON.parse`."""
    installed = install(tmp_path, tensor=TENSOR)["tensor"]
    write(tmp_path / "main.aug", "import Tensor from tensor\n")
    assert not any("byte order mark" in item.message for item in findings(tmp_path))
    path = (tmp_path if name == "aug.lock.json" else installed) / name
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert sum("the compiler refuses the byte order mark" in item.message for item in findings(tmp_path)) == 1


def test_an_installed_package_gets_errors_but_no_warning_and_no_fix(tmp_path):
    installed = install(tmp_path, tensor=TENSOR)["tensor"]
    write(tmp_path / "main.aug", "")
    edit(installed / "src/api.aug", "_liveTensors() returns int", "_liveTensors() returns c_int\nextern C _plain()")
    (finding,) = findings(tmp_path)
    assert (finding.code, finding.fixes) == ("signature/result-type", ())


def test_two_packages_cannot_provide_one_symbol(tmp_path):
    root = copy_example(tmp_path)
    install(root, other=TENSOR)
    manifest = json.loads((root / "aug-package.json").read_text())
    write(root / "aug-package.json", json.dumps(manifest | {"name": "fork"}))
    (finding,) = findings(root)
    assert (finding.code, finding.location.path) == ("symbol/two-providers", root / "native.abi.json")


def test_copies_of_one_package_declare_the_same_types(tmp_path):
    copies = install(tmp_path, first=TENSOR, second=TENSOR)
    write(
        tmp_path / "main.aug",
        "import tensor and TensorError from first\nimport sum from second\n"
        "try { sum(tensor=tensor(values=[1.0])) } catch TensorError error { pass }\n",
    )
    assert findings(tmp_path) == []
    edit(copies["second"] / "aug-package.json", '"version": "0.', '"version": "1.')
    assert {"call/argument-type", "error/unhandled"} <= {item.code for item in findings(tmp_path)}


def test_an_alias_in_main_yaml_follows_the_rules_of_one_in_a_manifest():
    check(
        """
        --- main.aug
        --- maths.aug
        --- main.yaml
        packages:
           maths: ../maths
        #  ^^^^^ manifest/alias: clashes with `maths.aug`
           zip: example.org/zip
        #  ^^^ manifest/main-yaml: the source of `zip` must be
           tar: "npm:@acme/tar@1.2.3"
        """
    )


def test_nothing_is_imported_from_a_folder_that_the_compiler_skips():
    check(
        """
        --- main.aug
        import built from dist
        #                 ^^^^ import/unknown-module: skips
        --- dist/export.aug
        export built from output
        --- dist/output.aug
        built() { pass }
        """
    )


@pytest.mark.parametrize("stem", ["test", "größe"])
def test_no_fix_names_a_file_that_no_line_can_name(tmp_path, stem):
    root = lay_out(
        tmp_path,
        """
        --- main.aug
        import Square from shapes
        --- shapes/export.aug
        export Arc from round
        export Line from gone
        --- shapes/round.aug
        record Circle(float radius)
        """,
    )
    write(root / f"shapes/{stem}.aug", "record Square(float side)\nrecord Arc(float angle)\nrecord Line(float size)\n")
    found = findings(root)
    assert [item.code for item in found] == ["import/unknown-name", "import/unknown-name", "import/unknown-module"]
    assert [fix.title for item in found for fix in item.fixes] == []
