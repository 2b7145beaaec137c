"""Parses JSON as JavaScript does, and says in plain words what is wrong with text that is not JSON."""

import json
import re
import sys
from typing import Any

from msgspec import Struct

from aug_lsp.base.diagnostics import Fix
from aug_lsp.base.edits import replace_range
from aug_lsp.base.text import BOM, Location, Source

MAX_DEPTH = 100
MAX_SAFE_INTEGER = 2**53 - 1

_SPACE = b" \t\r\n"
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_SURROGATE = r"u[dD][89a-fA-F][0-9a-fA-F]{2}"
_ESCAPE = rf"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|({_SURROGATE})|.)"
_TOKEN = rb"""(?s)//[^\r\n]*|\#[^\r\n]*|/\*.*?\*/|'[^'\r\n]*'|"(?:[^"\\\r\n]++|\\.)*+"|[\w$+.-]+|.[\x80-\xbf]*"""
_WORDS = {"true": "true", "false": "false", "null": "null", "none": "null", "nil": "null"}


class Problem(Struct, frozen=True):
    location: Location
    message: str
    fix: Fix | None = None
    tolerated: bool = False
    """Whether the compiler reads the file all the same."""


class Parsed(Struct, frozen=True):
    value: Any = None
    problem: Problem | None = None
    has_value: bool = False
    repeating: tuple[dict[str, Any], ...] = ()
    """The objects in whose text a key occurs twice."""


class _NotANumber(ValueError):
    pass


def _refuse_constant(text: str) -> None:
    raise _NotANumber(text)


# It fails just where the full decoder does, in less than half the time, because it keeps no value.
_SYNTAX_CHECKER = json.JSONDecoder(object_hook=len, parse_int=len, parse_constant=_refuse_constant)


def parse(source: Source, *, likely_broken: bool = False) -> Parsed:
    """Parses a file. With a byte order mark, or invalid UTF-8 in a string, there is both a problem and a value.

    `likely_broken` changes no result: it makes a syntax error quicker to find, and valid text slower to read.
    """
    skipped = len(BOM) if source.data.startswith(BOM) else 0
    if unusable := _not_text(source, skipped):
        return Parsed(problem=unusable)
    repeating = []

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            repeating.append(built)
        return built

    decoder = json.JSONDecoder(
        object_pairs_hook=build_object, parse_float=_number, parse_int=_number, parse_constant=_refuse_constant
    )
    try:
        text = _decode(source.data[skipped:])
        if likely_broken:
            _SYNTAX_CHECKER.decode(text)
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        before = source.data[skipped:].decode("utf-8", "surrogateescape")[: error.pos]
        offset = skipped + len(before.encode("utf-8", "surrogateescape"))
        return Parsed(problem=_explain(source, offset, error.msg))
    except _NotANumber:
        found = next(found for found in re.finditer(_STRING + rb"|(NaN|-?Infinity)", source.data) if found[1])
        return Parsed(problem=_at(source, *found.span(), f"JSON has no `{found[1].decode()}`: numbers must be finite"))
    except RecursionError:
        return Parsed(problem=_too_deep(source))
    if _is_too_deep(value):
        return Parsed(problem=_too_deep(source))
    return Parsed(value, _marked(source) if skipped else _stray_bytes(source), True, tuple(repeating))


def without_strings(data: bytes) -> bytes:
    return re.sub(_STRING, b"", data)


def parse_string(quoted: bytes) -> str:
    return str(json.loads(_decode(quoted)))


def _decode(data: bytes) -> str:
    """Decodes UTF-8, replacing each invalid byte or lone surrogate with U+FFFD so that every value can be printed."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = re.sub("[\udc80-\udcff]", "\ufffd", data.decode("utf-8", "surrogateescape"))
    if "\\" in text:
        return re.sub(_ESCAPE, lambda found: "\\ufffd" if found[1] else found[0], text)
    return text


def _number(text: str) -> int | float:
    """Reads a number as JavaScript does, so `1.0` is the integer 1. An overflow becomes the largest finite number."""
    number = max(-sys.float_info.max, min(float(text), sys.float_info.max))
    return int(number) if number.is_integer() and abs(number) <= MAX_SAFE_INTEGER else number


def _is_too_deep(value: Any) -> bool:
    containers = (dict, list)
    level = [value] if type(value) in containers else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in containers
        ]
        if not level:
            return False
    return True


def _too_deep(source: Source) -> Problem:
    depth = offset = 0
    for found in re.finditer(_STRING + rb"|([\[{])|([\]}])", source.data):
        depth += bool(found[1]) - bool(found[2])
        offset = found.start()
        if depth > MAX_DEPTH:
            break
    return _at(source, offset, offset + 1, f"lists and objects are nested more than {MAX_DEPTH} levels deep")


def _not_text(source: Source, skipped: int) -> Problem | None:
    data = source.data
    if not data[skipped:].strip(_SPACE):
        return _at(source, 0, 0, "the file is empty; it must hold a JSON object")
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")):
        return _at(source, 0, 0, "the file is saved as UTF-16; the compiler reads only UTF-8")
    if b"\0" in data and not data[skipped:].lstrip(_SPACE).startswith(b"{"):
        return _at(source, 0, 0, "the file holds binary data, not JSON")
    return None


def _marked(source: Source) -> Problem:
    fix = _change(source, "Remove the byte order mark", 0, len(BOM), "", safe=True)
    return _at(source, len(BOM), len(BOM) + 1, "the compiler refuses the byte order mark that starts this file", fix)


def _stray_bytes(source: Source) -> Problem | None:
    try:
        source.data.decode()
    except UnicodeDecodeError as error:
        message = f"byte 0x{source.data[error.start]:02X} is not valid UTF-8; save the file as UTF-8"
        return Problem(Location(source.path, error.start, error.end), message, tolerated=True)
    return None


def _explain(source: Source, offset: int, complaint: str) -> Problem:
    """Rewords an error of Python's decoder. The start of its `complaint` tells what it expected."""
    data = source.data
    if complaint.startswith(("Unterminated", "Invalid")):
        return _explain_string(source, offset, complaint)
    previous = len(data[:offset].rstrip(_SPACE)) - 1
    found = re.compile(_TOKEN).match(data, offset)
    if found is None:
        return _at(source, previous, previous + 1, "the file ends here, before every `{` and `[` is closed")
    token, end = found[0].decode("utf-8", "replace"), found.end()
    if complaint.startswith("Illegal trailing comma"):
        return _trailing_comma(source, offset)
    if token in ("}", "]") and data[previous : previous + 1] == b",":
        return _trailing_comma(source, previous)
    if data.startswith((b"//", b"/*", b"#"), offset):
        return _at(source, offset, end, "JSON has no comments")
    if data.startswith((b"<<<<<<<", b"=======", b">>>>>>>"), offset):
        return _at(source, offset, offset + 7, "this is the marker of an unresolved merge conflict")
    if complaint.startswith("Expecting ','") and token[0] in '"{[':
        fix = _change(source, "Add the comma", previous + 1, previous + 1, ",")
        return _at(source, offset, end, f"a comma is missing before {_show(token)}", fix)
    if complaint.startswith(("Expecting value", "Expecting property")) and (
        habit := _explain_habit(source, offset, end, token, is_key="property" in complaint)
    ):
        return habit
    # The parser stops inside `0x1F` or `010`, where the longest valid number ends.
    begun = re.search(rb"-?[0-9][0-9.eE+-]*\Z", data[max(offset - 40, 0) : offset])
    if (begun and token[0].isalnum()) or token[0] in "+-.":
        start = offset - (len(begun[0]) if begun else 0)
        return _at(source, start, end, f"{_show(data[start:end].decode('utf-8', 'replace'))} is not a JSON number")
    return _at(source, offset, end, f"expected {_expectation(complaint)}, found {_show(token)}")


def _explain_habit(source: Source, start: int, end: int, token: str, is_key: bool) -> Problem | None:
    """Explains syntax that JavaScript or Python accepts and JSON does not, such as single quotes or `None`."""
    if token[0] in "'“”‘’":
        quoted = json.dumps(token[1:-1], ensure_ascii=False)
        is_plain = len(token) > 1 and "\\" not in token
        fix = _change(source, "Use double quotes", start, end, quoted, safe=True) if is_plain else None
        return _at(source, start, end, 'JSON strings need plain double quotes (`"`)', fix)
    if not is_key and (word := _WORDS.get(token.lower())):
        fix = _change(source, f"Change to `{word}`", start, end, word, safe=True)
        return _at(source, start, end, f"JSON spells this `{word}`", fix)
    if token[0].isascii() and (token[0].isalpha() or token[0] in "_$"):
        fix = _change(source, "Add double quotes", start, end, f'"{token}"')
        return _at(source, start, end, f"{'a key' if is_key else 'text'} needs double quotes: {_show(token)}", fix)
    return None


def _explain_string(source: Source, offset: int, complaint: str) -> Problem:
    data = source.data
    if "escape" in complaint:
        start = data.rfind(b"\\", 0, offset + 1)
        return _at(source, start, start + 1, "JSON has no such escape; a backslash itself is written `\\\\`")
    if complaint.startswith("Unterminated"):
        return _at(source, offset, offset + 1, "this string is never closed")
    if data[offset] in b"\r\n":
        start = max(data.rfind(b'"', 0, offset), data.rfind(b"\n", 0, offset) + 1)
        return _at(source, start, offset, "a string on this line is never closed")
    message = f"a string cannot hold this control character; write it as `\\u{data[offset]:04x}`"
    return _at(source, offset, offset + 1, message)


def _trailing_comma(source: Source, offset: int) -> Problem:
    fix = _change(source, "Remove the comma", offset, offset + 1, "", safe=True)
    return _at(source, offset, offset + 1, "JSON allows no comma after the last item", fix)


def _expectation(complaint: str) -> str:
    for start, expected in (
        ("Expecting property", "a key in double quotes"),
        ("Expecting ':'", "`:` after the key"),
        ("Expecting ','", "`,` or the matching closing bracket"),
        ("Extra data", "the end of the file"),
    ):
        if complaint.startswith(start):
            return expected
    return "a value"


def _show(token: str) -> str:
    if token == "\ufffd":
        return "a byte that is not valid UTF-8"
    if not token.isprintable():
        return f"U+{ord(token[0]):04X}" if len(token) == 1 else "a string"
    return f"`{token}`" if len(token) <= 40 else f"`{token[:40]}…`"


def _at(source: Source, start: int, end: int, message: str, fix: Fix | None = None) -> Problem:
    return Problem(Location(source.path, start, end), message, fix)


def _change(source: Source, title: str, start: int, end: int, text: str, safe: bool = False) -> Fix:
    return Fix(title, (replace_range(source, start, end, text),), safe)
