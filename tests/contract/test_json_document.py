import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.base.edits import apply_edits
from aug_lsp.base.text import Source
from aug_lsp.contract.json import edits
from aug_lsp.contract.json.document import JsonDocument
from support.json_documents import pointers

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text('aé😀"\\,:]', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('aé"1', max_size=2), inner, max_size=3),
    max_leaves=8,
)


def document(text):
    return JsonDocument(Source(Path("/a.json"), text.encode() if isinstance(text, str) else text))


@pytest.mark.parametrize(
    ("text", "under", "says", "fixed"),
    [
        ('{"é": 1,\n}', ",", "no comma after", '{"é": 1\n}'),
        ("[1, ]", ",", "no comma after", "[1 ]"),
        ('{"a": 1, // why\r\n"b": 2}', "// why", "no comments", None),
        ("/* a\nb */{}", "/* a\nb */", "no comments", None),
        ("\ufeff{}", "{", "byte order mark", "{}"),
        ('{"NaN": NaN}', "NaN", "no `NaN`", None),
        ("[-Infinity]", "-Infinity", "finite", None),
        ("{'a': 1}", "'a'", "double quotes", '{"a": 1}'),
        ("{a: 1}", "a", "a key needs double quotes", '{"a": 1}'),
        ("[True]", "True", "`true`", "[true]"),
        ('{"a": 1\n "b": 2}', '"b"', "comma is missing", '{"a": 1,\n "b": 2}'),
        ("[010]", "010", "not a JSON number", None),
        ("[0x1F]", "0x1F", "not a JSON number", None),
        ('["a\\q"]', "\\", "no such escape", None),
        ('["abc\n]', '"abc', "never closed", None),
        ('{"a": [1', "1", "the file ends here", None),
        ('{"a" 1}', "1", "expected `:`", None),
        ('{"a": }', "}", "expected a value", None),
        ("{} {}", "{", "the end of the file", None),
        ("{\u00a0}", "\u00a0", "U+00A0", None),
        ("{\n<<<<<<< HEAD\n}", "<<<<<<<", "merge conflict", None),
        (" \n", "", "empty", None),
        ("{}".encode("utf-16"), "", "UTF-16", None),
        (b"\x7fELF\0\0", "", "binary", None),
        (b'["caf\xe9"]', "\ufffd", "0xE9", None),
        pytest.param("[" * 101 + "]" * 101, "[", "nested", None, id="deep"),
        pytest.param("[" * 100_000, "[", "nested", None, id="endless"),
        pytest.param('{"a": ' + "[" * 100_000, "[", "nested", None, id="endless in an object"),
    ],
)
def test_a_syntax_problem_is_located_and_explained(text, under, says, fixed):
    found = document(text)
    problem = found.problem
    assert found.source.text(problem.location) == under
    assert says in problem.message
    assert (problem.fix and apply_edits(found.source.data, problem.fix.edits).decode()) == fixed


def test_values_are_read_as_javascript_reads_them():
    found = document('{"a": 0, "a": [1.0, 1e3, 0.5, "\\ud800\\\\ud800\\ud83d\\ude00", 1e999, ' + "9" * 5000 + "]}")
    assert found.problem is None
    assert repr(found.value["a"][:4]) == repr([1, 1000, 0.5, "\ufffd\\ud800😀"])
    assert found.value["a"][4] == found.value["a"][5] > 1e308
    assert found.source.text(found.locate(("a", 1))) == "1e3"
    assert [(pointer, place.start) for pointer, place in found.overridden()] == [(("a",), 6)]


def test_places_that_stand_for_larger_or_missing_values():
    found = document('{"list": [{"x": 1, "name": "é"}, {}]}')
    text = found.source.text
    assert text(found.locate(("list", 1, "absent"))) == "{}"
    assert text(found.anchor(("list", 0))) == text(found.locate_key(("list", 0, "absent"))) == '"é"'
    assert text(found.anchor(("list",))) == '"list"'
    assert found.pointer_at(2) == (("list",), True)
    assert document("{").pointer_at(0) is None


@settings(deadline=None, max_examples=60)
@given(VALUES, st.sampled_from([None, 1, "\t"]), st.booleans())
def test_every_value_is_found_and_can_be_edited(value, indent, escaped):
    found = document(json.dumps(value, indent=indent, ensure_ascii=escaped).replace("\n", "\r\n"))

    def after(changes, pointer):
        return document(apply_edits(found.source.data, changes)).get(pointer)

    for pointer in [(), *pointers(value)]:
        location, old = found.locate(pointer), found.get(pointer)
        assert json.loads(found.source.text(location)) == old
        assert found.pointer_at(location.start) == (pointer, False)
        assert after(edits.set_value(found, pointer, {"k": [1]}), pointer) == {"k": [1]}
        if isinstance(old, dict):
            assert after(edits.set_member(found, pointer, "k", [1]), pointer) == {**old, "k": [1]}
            for key in old:
                assert after(edits.remove(found, (*pointer, key)), pointer) == {k: old[k] for k in old if k != key}
        if isinstance(old, list):
            for index in range(len(old) + 1):
                assert after(edits.insert_item(found, pointer, index, 7), pointer) == [*old[:index], 7, *old[index:]]
                assert after(edits.remove(found, (*pointer, index)), pointer) == old[:index] + old[index + 1 :]


@settings(deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*(bytes([b]) for b in b"{}[],:\"'\\/*u1-. \n\0\xff\xc3"), b"NaN", b'"a"']), max_size=9)
)
def test_any_bytes_give_a_value_or_a_problem_inside_the_file(pieces):
    found = document(b"".join(pieces))
    assert found.has_value or 0 <= found.problem.location.start <= found.problem.location.end <= len(found.source.data)


@pytest.mark.parametrize("style", [{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_write_what_the_files_formatter_would(style, newline):
    def written(value):
        return json.dumps(value, **style).replace("\n", newline).encode()

    found = document(written({"a": [{"x": 1}], "b": []}))
    for changes, expected in [
        (edits.append_item(found, ("a",), {"y": [2]}), {"a": [{"x": 1}, {"y": [2]}], "b": []}),
        (edits.append_item(found, ("b",), {"y": 2}, 3), {"a": [{"x": 1}], "b": [{"y": 2}, 3]}),
        (edits.set_member(found, (), "c", [1], after="a"), {"a": [{"x": 1}], "c": [1], "b": []}),
        (edits.rename_key(found, ("a",), "z"), {"z": [{"x": 1}], "b": []}),
        (edits.remove(found, ("a", 0)), {"a": [], "b": []}),
        (edits.remove(found, ("b",)), {"a": [{"x": 1}]}),
    ]:
        assert apply_edits(found.source.data, changes) == written(expected)


def test_a_new_item_stays_on_one_line_like_its_neighbour():
    found = document('{\n  "a": [\n    {"x": 1}\n  ]\n}')
    changed = apply_edits(found.source.data, edits.append_item(found, ("a",), {"y": 2}))
    assert changed == b'{\n  "a": [\n    {"x": 1},\n    {"y": 2}\n  ]\n}'
