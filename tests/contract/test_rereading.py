"""After an edit, a descriptor is read again only where it changed, and to the same result as a fresh reading."""

import json
import re
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.base.text import BOM, Source
from aug_lsp.contract import descriptor
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.json import document
from aug_lsp.contract.json.parser import parse
from aug_lsp.project.native import descriptor_file
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.check import check_package
from support.contracts import TYPIST_EDITS, changed, original, typed_in
from support.json_documents import pointers
from support.projects import TENSOR

NAME = "native.abi.json"
# fmt: off
VALUES = [
    b'"x"', b'"_add"', b'"left"', b'"direct"', b'"i64"', b'"a:b"', b'"\\u003a"', b'"\\ud800"', b'"\xff"', b'"\xc3\xa9"',
    b"1", b"1.0", b"1e999", b"9007199254740993", b"null", b"false", b"[]", b"{}", b"NaN",
    b"[" * 97 + b"]" * 97, b"[" * 98 + b"]" * 98, b"[" * 100 + b"]" * 100,
]
MEMBERS = [
    b'"format": 1,', b'"functions": [],', b'"name": "x",', b'"uses": ["\\u003a"],', b'"minimum": 2, "maximum": 1,',
]
# fmt: on


def edited(data, chance):
    """Changes a value, adds a key, copies, moves or removes an entry, or types or deletes anything anywhere."""
    if chance.random() < 0.3:
        return typed_in(data.decode("latin-1"), chance.choice(TYPIST_EDITS), chance.randrange(9)).encode("latin-1")

    def some(pattern):
        return chance.choice([found.span() for found in re.finditer(pattern, data, re.DOTALL)] or [(0, 0)])

    entry, at = some(rb"\n    \{.*?\n    \},"), chance.randrange(len(data) + 1)
    (start, end), text = chance.choice(
        [
            (some(rb'(?<=: )(?:"[^"]*"|\w+|\[\])'), chance.choice(VALUES)),
            (some(rb'(?<=\w)(?=")'), b"x"),
            (some(rb'(?<=\n) (?= +"\w+":)'), chance.choice(MEMBERS)),
            (some(rb"(?<=\n    \},)|(?<=\": \[)(?=\n)"), data[slice(*entry)]),
            (entry, chance.choice([b"", chance.choice(VALUES) + b","])),
            ((at, at + chance.randrange(3)), chance.choice([b"", b" ", b"\r\n", b'"', b",", b"}", b"[", b"\\"])),
            ((0, 0), chance.choice([b" ", b" ", BOM])),
        ]
    )
    return data[:start] + text + data[end:]


def versions(chance, count):
    """Each is an edit of one of the last few, or an older one again, so that what was broken gets mended."""
    history = [changed(NAME, {})]
    for _ in range(count):
        history.append(edited(chance.choice(history[-3:]), chance) if chance.random() < 0.7 else chance.choice(history))
    return history


def read(data, earlier=None):
    return read_descriptor(Source(Path("/", NAME), data), earlier)


def everything(found):
    places = [found.document.place(pointer) for pointer in pointers(found.document.value) if len(pointer) < 4]
    return found.entries, found.faults, repr(found.document.value), places


def read_whole(data):
    """With no short cut: the parser reads the whole text, and each function is searched for faults."""
    with (
        patch.object(document, "split", return_value=None),
        patch.object(document, "parse", lambda source, **_: parse(source)),
        patch.object(descriptor, "decode_function", return_value=None),
    ):
        return read(data)


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_reading_again_equals_reading_afresh(chance):
    found = None
    for data in versions(chance, 8):
        found = read(data, found)
        # Asking for the value leaves more behind for the next reading, so try it both ways.
        if chance.random() < 0.7:
            assert everything(found) == everything(read(data)) == everything(read_whole(data))


@settings(max_examples=4)
@given(st.randoms(use_true_random=True))
def test_checking_again_equals_checking_afresh(chance):
    def check(snapshot, data):
        snapshot.set_buffer(TENSOR / NAME, data)
        return check_package(snapshot, package_of(snapshot, TENSOR / NAME))

    snapshot = Snapshot()
    for data in versions(chance, 5):
        assert check(snapshot, data) == check(Snapshot(), data)


def test_only_the_changed_entry_is_read_again_even_after_broken_json():
    root = original(NAME, ())
    root["functions"][0]["thread"] = "any"
    snapshot, path = Snapshot(), Path(NAME).resolve()

    def texts_read(text):
        snapshot.set_buffer(path, text.encode())
        with patch.object(descriptor, "_read_item", wraps=descriptor._read_item) as reader:
            descriptor_file(snapshot, path)
        return [json.loads(call.args[-1]) for call in reader.call_args_list]

    assert texts_read(json.dumps(root)) == root["resources"] + root["functions"]
    earlier = descriptor_file(snapshot, path).document.get(("functions", 1))
    assert texts_read(json.dumps(root)[:-1]) == []
    root["functions"][2]["symbol"] = "other"
    root["functions"].reverse()
    assert texts_read(json.dumps(root)) == [root["functions"][-3]]
    assert descriptor_file(snapshot, path).document.value["functions"][-2] is earlier
