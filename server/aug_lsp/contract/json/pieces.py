"""Splits a JSON object's lists into the texts of their items, so that after an edit only new texts need reading."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import DecodeError, Raw, Struct
from msgspec.json import Decoder

from aug_lsp.base.text import Source
from aug_lsp.contract.json.parser import Parsed, parse

_MEMBERS, _ITEMS = Decoder(dict[str, Raw]), Decoder(list[Raw])
_KEY = re.compile(rb'\s*[{,]\s*"([^"]*)"\s*:\s*')


class Pieces(Struct, frozen=True):
    skeleton: dict[str, Any]
    """The object, in which each list holds the texts of its items. Those have not been fully checked."""
    lists: dict[int, list[bytes]]
    """The same lists, by the offset of the opening bracket."""


def split(source: Source) -> Pieces | None:
    """None unless the text is an object that has no problem or repeated key, outside the items of its lists."""
    try:
        return _split(source)
    except (DecodeError, ValueError, RecursionError):
        return None


def _split(source: Source) -> Pieces | None:
    data, at = source.data, 0
    pieces = Pieces({}, {})
    for key, text in _MEMBERS.decode(data).items():
        # msgspec gives no positions, and hides a repeated key. Following its members through the text tells both.
        found = _KEY.match(data, at)
        if found is None or found[1] != key.encode() or not data.startswith(memoryview(text), found.end()):
            return None
        at = found.end() + len(text)
        if data.startswith(b"[", found.end()):
            pieces.skeleton[key] = pieces.lists[found.end()] = list(map(bytes, _ITEMS.decode(text)))
            continue
        # The brackets put the value as deep as it is in the file, where depth has a limit.
        parsed = parse(Source(source.path, b"[%b]" % bytes(text)))
        if parsed.problem or parsed.repeating:
            return None
        pieces.skeleton[key] = parsed.value[0]
    return pieces if data[at:].strip() == b"}" else None


def parse_pieces(source: Source, pieces: Pieces, known: Mapping[bytes, Any]) -> tuple[Parsed, Mapping[bytes, Any]]:
    """What `parse` gives, taking the items' values from `known` where it has them, and the next `known`."""
    values = {text: known.get(text) for texts in pieces.lists.values() for text in texts}
    new = [text for text, value in values.items() if value is None]
    parsed = parse(Source(source.path, b"[[%b]]" % b",".join(new)))
    if parsed.problem:
        return parse(source), known
    values.update(zip(new, parsed.value[0], strict=True))
    root = {
        key: [values[text] for text in value] if isinstance(value, list) else value
        for key, value in pieces.skeleton.items()
    }
    # A value does not show that its text repeats a key, so such a text must be parsed each time.
    return Parsed(root, None, True, parsed.repeating), known if parsed.repeating else values
