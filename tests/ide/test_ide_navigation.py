import pytest

from aug_lsp.ide.folding import folding_ranges
from aug_lsp.ide.navigation import declaration, definition, highlights, implementation, references
from aug_lsp.ide.outline import document_symbols, workspace_symbols
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from support.editing import at, open_at, shown
from support.projects import TENSOR, lay_out

API, DESCRIPTOR, HEADER = TENSOR / "src/api.aug", TENSOR / "native.abi.json", TENSOR / "native/include/aug_torch.h"


def words(locations):
    """Each as its file's name and its text."""
    return [f"{place.path.name} {shown(place).partition(' ')[2]}".strip() for place in locations]


def test_definition_leads_from_a_call_to_the_prototype_and_back():
    def onward(location):
        (found,) = definition(Snapshot(), location.path, location.start)
        return found

    (extern,) = definition(*at(API, "return ‸_sum"))
    entry = onward(extern)
    assert words([extern, entry]) == ["api.aug _sum", "native.abi.json _sum"]
    assert onward(entry) == extern
    (prototype,) = definition(*at(DESCRIPTOR, "‸aug_torch_tensor_sum_v1"))
    assert words([prototype, onward(prototype)]) == [
        "aug_torch.h aug_torch_tensor_sum_v1",
        "api.aug _sum",
    ]
    assert words(definition(*at(HEADER, "‸aug_torch_tensor_release_v1"))) == ["bindings.aug Tensor"]
    assert declaration(*at(HEADER, "‸aug_torch_tensor_sum_v1")) == [extern]
    assert words(implementation(*at(API, "assert(‸sum("))) == ["adapter.cpp aug_torch_tensor_sum_v1"]


@pytest.mark.parametrize(
    ("path", "marked", "expected"),
    [
        (API, "import ‸Tensor", "bindings.aug Tensor"),
        (API, "from ‸contracts", "contracts.aug"),
        (API, "_add(Tensor ‸left", "native.abi.json left"),
        (API, "// >>> ‸add(", "api.aug add"),
        (API, "test ‸add", "api.aug add"),
        (TENSOR / "src/export.aug", "‸TensorError", "contracts.aug TensorError"),
        (TENSOR / "src/bindings.aug", "resource ‸Tensor", "native.abi.json Tensor"),
        (DESCRIPTOR, "contracts.‸TensorError", "contracts.aug TensorError"),
        (DESCRIPTOR, "‸contracts.TensorError", "contracts.aug"),
        (DESCRIPTOR, '"‸right"', "api.aug right"),
    ],
)
def test_definitions(path, marked, expected):
    assert words(definition(*at(path, marked))) == [expected]


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("till.‸cash", "main.aug:1 cash"),
        ("till.‸count(extra=1)", "main.aug:2 count"),
        ("till.count(‸extra=1)", "main.aug:2 extra"),
        ("Till(‸start=1)", "main.aug:1 start"),
        ("‸till", "main.aug:4 till"),
    ],
)
def test_members_and_labels(tmp_path, use, expected):
    text = "Till(int start to cash) implements Error:\n  count(int extra):\n    return cash\ntill = Till(start=1)\n"
    assert list(map(shown, definition(*open_at(tmp_path, f"--- main.aug\n{text}{use}\n")))) == [expected]


def test_each_segment_of_an_import_leads_to_its_folder(tmp_path):
    text = "--- main.aug\nimport f from ‸a.b\n--- a/export.aug\nexport folder b\n--- a/b/export.aug\n"
    snapshot, path, offset = open_at(tmp_path, text)
    assert [definition(snapshot, path, at)[0].path.parent.name for at in (offset, offset + 2)] == ["a", "b"]


@pytest.mark.parametrize(("path", "marked"), [(API, "return ‸_sum"), (HEADER, "‸aug_torch_tensor_sum_v1")])
def test_references_cross_all_sides(path, marked):
    assert set(words(references(*at(path, marked)))) == {
        "api.aug _sum",
        "native.abi.json _sum",
        "native.abi.json aug_torch_tensor_sum_v1",
        "aug_torch.h aug_torch_tensor_sum_v1",
        "adapter.cpp aug_torch_tensor_sum_v1",
    }


def test_references_can_leave_out_the_declaration():
    place = at(API, "\n‸values(")
    assert set(references(*place)) - set(references(*place, include_declaration=False)) == set(definition(*place))


def test_highlights_tell_writes_from_reads_and_scopes_apart(tmp_path):
    text = "--- a.aug\nx(int n):\n  ‸x = 1\n  x = x + x(n)\n  for x in [1]:\n    x\n"
    marks = [(shown(mark.location), mark.writes) for mark in highlights(*open_at(tmp_path, text))]
    assert marks == [("a.aug:2 x", True), ("a.aug:3 x", True), ("a.aug:3 x", False)]


OUTLINED = """
    --- a.aug
    import b from b
    import c from c
    // one
    // two
    Till(int cash) implements Error:
        count() returns int {
            return [
                1,
            ]
        }
    test Till till:
        when open:
            it "counts":
                pass
"""


def test_document_symbols(tmp_path):
    def tree(items):
        return [(item.name, item.kind.value, item.detail, *tree(item.children)) for item in items]

    assert tree(document_symbols(Snapshot(), lay_out(tmp_path, OUTLINED) / "a.aug")) == [
        ("Till", "class", "class", ("cash", "field", "int"), ("count", "method", "() returns int")),
        ("test Till", "test", "", ("when open", "test", "", ("it counts", "test", ""))),
    ]
    assert tree(document_symbols(Snapshot(), DESCRIPTOR))[:2] == [
        ("bindings.Tensor", "struct", "aug_torch_tensor_release_v1"),
        ("api._tensor", "function", "aug_torch_tensor_from_f64_v1"),
    ]


def test_workspace_symbols_put_the_closest_first():
    snapshot = Snapshot()
    found = workspace_symbols(snapshot, [package_of(snapshot, API)], "SUM")
    assert [item.name for item in found] == ["sum", "_sum", "aug_torch_tensor_sum_v1"]
    assert workspace_symbols(snapshot, [package_of(snapshot, API)], "^]\\") == []


def test_folds(tmp_path):
    def lines(path):
        data = path.read_bytes()
        folds = folding_ranges(Snapshot(), path)
        return [(data.count(b"\n", 0, fold.start) + 1, data.count(b"\n", 0, fold.end) + 1, fold.kind) for fold in folds]

    root = lay_out(
        tmp_path, OUTLINED + '    --- native.abi.json\n    {"a": "{",\n     "b": [\n      oops\n     ]\n    }\n'
    )
    assert lines(root / "a.aug") == [
        (1, 2, "imports"), (3, 4, "comment"), (5, 10, None), (6, 9, None), (7, 8, None),
        (11, 14, None), (12, 14, None), (13, 14, None),
    ]  # fmt: skip
    assert lines(root / "native.abi.json") == [(1, 4, None), (2, 3, None)]
