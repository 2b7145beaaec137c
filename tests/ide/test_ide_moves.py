import pytest

from aug_lsp.ide.rename.files import edits_for_moves
from aug_lsp.ide.results import Refusal
from aug_lsp.project.snapshot import Snapshot
from support.editing import save
from support.projects import copy_example, described, findings, lay_out, write

NESTED = """
    --- src/export.aug
    export total from api
    export folder rates
    --- src/api.aug
    import rate and fee from rates
    import deep from rates.inner
    total():
        return rate() + fee() + deep()
    --- src/rates/export.aug
    export rate from interest
    export fee from fees
    export folder inner
    --- src/rates/interest.aug
    extern C _rate() returns int
    rate():
        unsafe:
            return _rate()
    --- src/rates/fees.aug
    fee():
        return 1
    --- src/rates/inner/export.aug
    export deep from down
    --- src/rates/inner/down.aug
    deep():
        return 1
"""


@pytest.fixture
def nested(tmp_path):
    return lay_out(tmp_path, NESTED, functions=[described("rates/interest._rate", "i64")])


def move(root, old, new):
    edits = edits_for_moves(Snapshot(), [(root / old, root / new)])
    assert not isinstance(edits, Refusal), edits.reason
    save(edits)
    (root / old).rename(root / new)
    assert [item.message for item in findings(root)] == []
    return edits


@pytest.mark.parametrize(("old", "new"), [("api", "calls"), ("bindings", "handles"), ("contracts", "errors")])
def test_renaming_a_module(tmp_path, old, new):
    root = copy_example(tmp_path)
    write(root / "aug-lsp.toml", '[viewers]\n"bindings.Tensor" = "api.values"\n')
    move(root, f"src/{old}.aug", f"src/{new}.aug")
    assert f'"{new}' in (root / "native.abi.json").read_text()
    assert old not in (root / "aug-lsp.toml").read_text()


def test_renaming_a_folder(nested):
    move(nested, "src/rates", "src/prices")
    assert "import deep from prices.inner" in (nested / "src/api.aug").read_text()
    assert '"module": "prices/interest"' in (nested / "native.abi.json").read_text()


def test_moving_a_file_out_of_a_folder_splits_its_import(nested):
    move(nested, "src/rates/interest.aug", "src/interest.aug")
    assert "import rate from interest\nimport fee from rates\n" in (nested / "src/api.aug").read_text()
    assert (nested / "src/export.aug").read_text().endswith("export rate from interest\n")


def test_a_move_keeps_the_comments_of_the_lines_that_it_rewrites(nested):
    for path, keyword in ((nested / "src/api.aug", "import"), (nested / "src/rates/export.aug", "export")):
        write(path, path.read_text().replace(f"{keyword} rate", f"{keyword} /* yearly */ rate"))
    move(nested, "src/rates/interest.aug", "src/interest.aug")
    assert "import fee from rates /* yearly */\n" in (nested / "src/api.aug").read_text()
    assert "/* yearly */" in (nested / "src/rates/export.aug").read_text()


def test_moving_a_file_into_a_folder_exports_what_is_imported(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/types/export.aug", "")
    move(root, "src/bindings.aug", "src/types/bindings.aug")
    assert (root / "src/types/export.aug").read_text() == "export Tensor from bindings\n"
    assert "export folder types" in (root / "src/export.aug").read_text()


def test_moving_a_folder_up(nested):
    move(nested, "src/rates/inner", "src/inner")
    assert "import deep from inner\n" in (nested / "src/api.aug").read_text()


def test_renaming_the_source_folder_edits_only_the_manifest(nested):
    assert [(edit.path.name, edit.text) for edit in move(nested, "src", "lib")] == [("aug-package.json", '"lib"')]


@pytest.mark.parametrize(("old", "new"), [("src/api.aug", "api.txt"), ("README.md", "NOTES.md"), (".", "../elsewhere")])
def test_moves_that_need_nothing(nested, old, new):
    assert edits_for_moves(Snapshot(), [((nested / old).resolve(), (nested / new).resolve())]) == ()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("src/bindings.aug", "src/my-types.aug", "cannot name the module `my-types`"),
        ("src/bindings.aug", "src/test.aug", "No import or export can name `test`"),
        ("src/bindings.aug", "src/types/bindings.aug", "Create src/types/export.aug first"),
        ("src/api.aug", "src/calls/api.aug", "could not import `Tensor`"),
    ],
)
def test_moves_that_cannot_be_followed(tmp_path, old, new, reason):
    root = copy_example(tmp_path)
    assert reason in edits_for_moves(Snapshot(), [(root / old, root / new)]).reason


def test_a_file_may_not_hide_a_folder(nested):
    answer = edits_for_moves(Snapshot(), [(nested / "src/rates/fees.aug", nested / "src/rates/inner.aug")])
    assert "would hide the folder `inner`" in answer.reason
