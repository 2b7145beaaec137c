"""Parses a JSON object piece by piece, so that after an edit only the pieces with new text are parsed again.

A piece is the value of one of the object's keys, or an item if that value is a list: in a descriptor, an entry.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Raw, Struct
from msgspec.json import Decoder, encode

from aug_lsp.base.text import Source
from aug_lsp.contract.json.parser import MAX_DEPTH, MAX_SAFE_INTEGER, Parsed, parse

# What msgspec reads as JavaScript does: no fractions and no huge numbers. An entry nests no deeper than this.
_Scalar = str | bool | Annotated[int, Meta(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)] | None
_Flat = _Scalar | dict[str, _Scalar]
_PLAIN = Decoder(_Scalar | dict[str, _Flat | list[_Flat]])
_MEMBERS, _ITEMS = Decoder(dict[str, Raw]), Decoder(list[Raw])
_KEY = re.compile(rb'\s*[{,]\s*"([^"]*)"\s*:\s*')


class Pieces(Struct, frozen=True):
    parsed: Parsed
    values: Mapping[bytes, Any]
    """The values of pieces by their text, to pass on to the next parse."""
    lists: Mapping[int, list[bytes]]
    """The texts of each list's items, by the offset of its bracket."""


def parse_in_pieces(source: Source, known: Mapping[bytes, Any]) -> Pieces:
    """Gives what `parse` gives. A piece whose text is in `known` gets that very value."""
    try:
        return _PieceReader(source, known).read()
    except (DecodeError, ValueError, RecursionError):
        # What is known stays so, since a file is often broken for only a keystroke or two.
        return Pieces(parse(source), known, {})


class _PieceReader:
    """Raises an error for a file that has a problem, or that only the parser can read rightly."""

    def __init__(self, source: Source, known: Mapping[bytes, Any]) -> None:
        self._source = source
        self._known = known
        self._values: dict[bytes, Any] = {}
        self._repeating: list[dict[str, Any]] = []

    def read(self) -> Pieces:
        data, at = self._source.data, 0
        root: dict[str, Any] = {}
        lists: dict[int, list[bytes]] = {}
        for key, text in _MEMBERS.decode(data).items():
            # msgspec gives no positions, and hides a repeated key. Following its members through the text tells both.
            found = _KEY.match(data, at)
            if found is None or found[1] != key.encode() or not data.startswith(memoryview(text), found.end()):
                raise ValueError("a key is repeated or has an escape")
            at = found.end() + len(text)
            if data.startswith(b"[", found.end()):
                lists[found.end()] = items = list(map(bytes, _ITEMS.decode(text)))
                root[key] = list(map(self._value, items))
            else:
                root[key] = self._value(bytes(text))
        if data[at:].strip() != b"}":
            raise ValueError("a key is repeated, or there is none")
        return Pieces(Parsed(root, None, True, tuple(self._repeating)), self._values, lists)

    def _value(self, text: bytes) -> Any:
        value = self._known.get(text) or _plain_value(text)
        if value is None:
            parsed = parse(Source(self._source.path, text))
            if parsed.problem or text.count(b"[") + text.count(b"{") > MAX_DEPTH - 2:
                raise ValueError("the piece has a problem, or may be too deep")
            value = parsed.value
            if parsed.repeating:
                self._repeating += parsed.repeating
                return value
        self._values[text] = value
        return value


def _plain_value(text: bytes) -> Any:
    """Decodes with msgspec, which is twice as fast as the parser. None if the two could disagree."""
    try:
        value = _PLAIN.decode(text)
    except (DecodeError, ValueError):
        return None
    # A repeated key loses its colon on the way back to text. An escape could add one.
    return value if b"\\" not in text and text.count(b":") == encode(value).count(b":") else None
