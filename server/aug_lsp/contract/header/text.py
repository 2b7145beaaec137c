"""Finds includes, words and parameter lists in a header's text, without a preprocessor."""

import re

from msgspec import Struct

from aug_lsp.contract.header.model import Include

_INCLUDE = rb'(?:#[ \t]*(?:include|import)|__has_include[ \t]*\()[ \t]*(?:"([^"\0\r\n]+)"|<([^<>\0\r\n]+)>)'
_COMMENT = rb"/\*.*?(?:\*/|\Z)|//(?:\\\r?\n|[^\n])*"
_STRING = rb'"(?<!\\")(?:\\.|[^"\\\n])*+"'
"""An escaped quote starts none. Otherwise a string that is never closed would be read again from each of them."""
_RAW_STRING = rb'"(?<=\bR")(?P<mark>[^\s()\\]{0,16})\(.*?(?:\)(?P=mark)"|\Z)'
_LITERAL = rb"%b|%b|'(?:\\.|[^'\\\n])'" % (_RAW_STRING, _STRING)
_TOKEN = rb"%b|(?P<token>%b|\w+|\.\.\.|\S)" % (_COMMENT, _STRING)
_MOST_BRACKETS = 32
"""How deep a parameter list may nest. Without a limit, `f(f(f(...)))` would be read again from each name."""
_UNDERLINED = rb'\w+|"[^"\r\n]*"|<[^>\r\n]*>|[\xc0-\xff][\x80-\xbf]*|\S'
_CONDITION = (
    rb"(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\r?\n|[^\n])*)"
    rb"(?:\s*#[ \t]*define[ \t]+(\w+)[ \t]*(1)?[ \t]*\r?$)?"
)
_GUARD_NAME = rb"_(?:H|INCLUDED)_*$"
_BETWEEN_TYPE_AND_NAME = rb"(?:\s*\b(?:[A-Z_][A-Z\d_]*|__\w+)\b(?:\s*\(\([^;]*?\)\))?)*"
"""Macros, calling conventions and attributes."""


class Range(Struct, frozen=True):
    start: int
    end: int


class Layout(Struct, frozen=True):
    """Where the parts of a prototype are written."""

    inside: Range
    """Between the parentheses."""
    params: tuple[Range, ...]
    """With `...`, and without a lone `void`."""


def includes_in(data: bytes) -> list[Include]:
    """Every include, even in comments and skipped branches. Offering Clang a file that it never opens is harmless."""
    found = dict.fromkeys(re.findall(_INCLUDE, data))
    return [Include((quoted or angled).decode("utf-8", "replace"), bool(quoted)) for quoted, angled in found]


def tests_foreign_macros(data: bytes) -> bool:
    """Whether a condition names a macro that another file could define. Guards and compilers' own macros do not."""
    return any(map(_foreign_macros, re.finditer(_CONDITION, without_comments(data))))


def foreign_macros_at(code: bytes, line_start: int) -> set[bytes]:
    """The macros of that kind in the condition on one line."""
    found = re.compile(_CONDITION).match(code, line_start)
    return _foreign_macros(found) if found else set()


def _foreign_macros(found: re.Match[bytes]) -> set[bytes]:
    condition, defined, value = found.groups(b"")
    guard = defined if not value or re.search(_GUARD_NAME, defined) else b""
    return set(re.findall(rb"\b[A-Za-z]\w*", condition)) - {b"defined", guard}


def find_word(data: bytes, word: str) -> Range | None:
    """The word's first occurrence outside a comment."""
    if word.encode() not in data:
        return None
    found = re.search(rb"\b%b\b" % re.escape(word.encode()), without_comments(data))
    return Range(*found.span()) if found else None


def token_at(data: bytes, offset: int) -> Range:
    """The token at the offset, or else the one that ends there, which is where Clang reports something missing."""
    if found := re.compile(_UNDERLINED).match(data, offset):
        return Range(*found.span())
    found = re.compile(rb"(?:\w+|[!-~])\Z").search(data, max(offset - 200, 0), offset)
    return Range(found.start() if found else offset, offset)


def layout_after(data: bytes, name_end: int) -> Layout | None:
    """The parameter list that follows a name, or None if there is none or it holds a directive."""
    params: list[Range] = []
    current: Range | None = None
    depth = opened = 0
    for found in re.compile(_TOKEN, re.DOTALL).finditer(data, name_end):
        token = found["token"]
        if token is None:
            continue
        if token in (b"#", b";") or depth > _MOST_BRACKETS or (depth == 0 and token != b"("):
            return None
        if depth == 0:
            depth, opened = 1, found.end()
        elif depth == 1 and token in (b",", b")"):
            if current is not None and data[current.start : current.end] != b"void":
                params.append(current)
            if token == b")":
                return Layout(Range(opened, found.start()), tuple(params))
            current = None
        else:
            depth += (token in (b"(", b"[")) - (token in (b")", b"]"))
            current = Range(current.start if current else found.start(), found.end())
    return None


def type_before(data: bytes, name_start: int, written: str) -> Range | None:
    """Where the type that precedes a name is written, if that is on one line and in the words that Clang prints."""
    words = set(re.findall(rb"\w+|\S", written.encode()))
    implied = {b"int", b"signed"} if words & {b"int", b"long", b"short"} else set()
    word = b"|".join(rb"\b%b\b" % one if re.match(rb"\w", one) else re.escape(one) for one in sorted(words | implied))
    pattern = re.compile(rb"((?:%b)(?:[ \t]*(?:%b))*)%b\s*\Z" % (word, word, _BETWEEN_TYPE_AND_NAME))
    found = pattern.search(data, max(name_start - 400, 0), name_start)
    if found is None or set(re.findall(rb"\w+|\S", found[1])) | implied != words | implied:
        return None
    line_before = data[data.rfind(b"\n", 0, found.start()) + 1 : found.start()]
    return None if re.search(rb"//|(?:^|\r)[ \t]*#[^\r]*\Z", line_before) else Range(*found.span(1))


def without_comments(data: bytes) -> bytes:
    """Replaces comments with spaces, so that offsets stay the same. A `/*` in a string starts none.

    A CR alone ends a line for C compilers, so it becomes an LF.
    """
    data = re.sub(rb"\r(?!\n)", b"\n", data)
    pattern = rb"(%b)|%b" % (_LITERAL, _COMMENT)
    return re.sub(pattern, lambda found: found[1] or b" " * len(found[0]), data, flags=re.DOTALL)
