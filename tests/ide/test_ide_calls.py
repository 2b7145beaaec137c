"""Semantic tokens, the call hierarchy, snippets, and the lengths that follow a renamed label."""

import pytest

from aug_lsp.base.text import Source
from aug_lsp.codegen.style import BlockStyle
from aug_lsp.ide.call_hierarchy import callable_at, incoming_calls, outgoing_calls
from aug_lsp.ide.completion import complete
from aug_lsp.ide.completion.snippets import declaration_snippets, snippet_item, statement_snippets
from aug_lsp.ide.rename.rename import rename
from aug_lsp.ide.semantic_tokens import semantic_tokens
from aug_lsp.syntax.parser import parse
from support.editing import at, open_at, save, typing
from support.projects import TENSOR, copy_example, edit

API = TENSOR / "src/api.aug"
BODY = "return _sum(tensor)"
HOLDING = """\
keep(own Tensor given, borrow List<int> lent, Tensor seen, int plain):
    pass
pass_on(Tensor seen):
    own Tensor given = tensor(values=[1.0])
    sum(tensor=given)
    keep(given, lent=[1], seen, plain=nowhere)
‸test add:"""


def test_tokens_mark_ownership_moves_and_native_calls():
    snapshot, path, _ = typing(API, "test add:", HOLDING)
    source = Source(path, snapshot.buffers[path])
    tokens = semantic_tokens(snapshot, path)

    def marks(word):
        return [" ".join((item.type, *item.modifiers)) for item in tokens if source.text(item.location) == word]

    assert marks("given") == [
        "parameter declaration owned",
        "variable declaration owned",
        "variable owned",
        "variable owned moved",
    ]
    assert marks("lent") == ["parameter declaration borrowed", "parameter"]
    assert marks("seen") == ["parameter declaration borrowed", "parameter declaration borrowed", "parameter borrowed"]
    assert marks("plain") == ["parameter declaration", "parameter"]
    assert marks("_sum") == ["function declaration native", "function native"]
    assert marks("keep") == ["function declaration", "function"]
    assert marks("nowhere") == []


def names(calls):
    return {item.name: len(places) for item, places in calls.items()}


def test_the_hierarchy_runs_down_to_c_and_up_again():
    place = at(API, "assert(‸sum(")
    snapshot, wrapper = place[0], callable_at(*place)
    (extern,) = outgoing_calls(snapshot, wrapper)
    (symbol,) = outgoing_calls(snapshot, extern)
    assert (extern.name, symbol.name, symbol.detail) == ("_sum", "aug_torch_tensor_sum_v1", "C, adapter.cpp")
    assert outgoing_calls(snapshot, symbol) == {}
    assert list(incoming_calls(snapshot, symbol)) == [extern]
    assert list(incoming_calls(snapshot, extern)) == [wrapper]
    suite = next(item for item in incoming_calls(snapshot, wrapper) if item.name == "test add")
    assert names(outgoing_calls(snapshot, suite))["sum"] == 2


def test_methods_and_top_level_code_are_callers(tmp_path):
    text = "import Till from till\ntill = Till(cash=1)\ntill.count()\ntill.count()\n--- till.aug\n"
    text += "Till(int cash) implements Error:\n  ‸count():\n    return one() + self.cash\n"
    text += "  other():\n    return two()\n"
    place = open_at(tmp_path, f"--- main.aug\n{text}one():\n  return 1\ntwo():\n  return 2\n")
    snapshot, method = place[0], callable_at(*place)
    assert names(outgoing_calls(snapshot, method)) == {"one": 1}
    callers = incoming_calls(snapshot, method)
    assert names(callers) == {"main.aug": 2}
    assert names(outgoing_calls(snapshot, *callers)) == {"Till": 1, "Till.count": 2}


@pytest.mark.parametrize(
    ("typed", "label", "snippet"),
    [
        ("return _ad‸", "_add", "_add(left=${1:left}, right=${2:right})"),
        ("return _liveT‸", "_liveTensors", "_liveTensors()"),
        ("return _values(tensor).ge‸", "get", "get(index=${1:index})"),
        ("throw TensorE‸", "TensorError", "TensorError(code=${1:code}, message=${2:message})"),
        ("return _ad‸(left, right)", "_add", None),
        ("TensorE‸", "TensorError", None),
        ("in‸", "int", None),
        ("uns‸", "unsafe …", "unsafe:\n    ${1:pass}"),
    ],
)
def test_placeholders(typed, label, snippet):
    items = complete(*typing(API, BODY, typed), templates=True).items
    assert next(item.snippet for item in items if item.label == label) == snippet


@pytest.mark.parametrize("style", [BlockStyle(), BlockStyle(braces=True, step="\t")])
def test_every_template_parses(style):
    texts = [snippet_item(*each).text for each in declaration_snippets(style).items()]
    texts += [style.block("f()", snippet_item(*each).text) for each in statement_snippets(style).items()]
    assert [text for text in texts if parse(Source(API, f"{text}\n".encode())).problems] == []


@pytest.mark.parametrize(
    ("length", "new", "expected"),
    [
        ("frame_length", "packed", "*packed, uint64_t packed_length,"),
        ("frameSize", "packed", "*packed, uint64_t packedSize,"),
        ("framed", "packed", "*packed, uint64_t framed,"),
        ("frame_length", "result", "*frame, uint64_t frame_length,"),
    ],
)
def test_a_length_follows_its_label_in_the_prototype(tmp_path, length, new, expected):
    root = copy_example(tmp_path / "zstd", "zstd")
    (header,) = (path for path in root.rglob("*.h") if "frame_length" in path.read_text())
    edit(header, "frame_length", length)
    save(rename(*at(root / "src/api.aug", "_decompress(Bytes ‸frame"), new))
    assert expected in header.read_text()
