"""What can be told from a header's text without a preprocessor."""

import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from aug_lsp.contract.header.model import Include

STUBS = Path(__file__).with_name("stubs")
WHOLE_STUBS = frozenset({"stdint.h", "stddef.h", "stdbool.h", "stdalign.h", "stdnoreturn.h", "stdarg.h", "assert.h"})
"""The other stubs leave out names that the real header declares, so a name that is unknown after one may be valid."""

_INCLUDE = rb'(?:#[ \t]*(?:include|import)|__has_include[ \t]*\()[ \t]*(?:"([^"\0\r\n]+)"|<([^>\0\r\n]+)>)'
_COMMENT = rb"/\*.*?(?:\*/|\Z)|//(?:\\\r?\n|[^\n])*"
_TOKEN = _COMMENT + rb'|(?P<token>"(?:\\.|[^"\\\n])*"|\w+|\.\.\.|\S)'
_CONDITION = rb"(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\r?\n|[^\n])*)(?:\s*#[ \t]*define[ \t]+(\w+)[ \t]*\r?$)?"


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
    """Those in comments and skipped branches too: offering Clang a file that it never asks for does no harm."""
    found = dict.fromkeys(re.findall(_INCLUDE, data))
    return [Include((quoted or angled).decode("utf-8", "replace"), bool(quoted)) for quoted, angled in found]


@cache
def stub(name: str) -> bytes | None:
    """Our version of a standard header."""
    if re.fullmatch(r"(sys/)?[a-z]+\.h", name) and (STUBS / name).is_file():
        return (STUBS / name).read_bytes()
    return None


def tests_foreign_macros(data: bytes) -> bool:
    """Whether a condition names a macro that another file could define. Guards and compilers' own macros do not."""
    for condition, guard in re.findall(_CONDITION, re.sub(_COMMENT, b" ", data, flags=re.DOTALL)):
        if set(re.findall(rb"\b[A-Za-z]\w*", condition)) - {b"defined", guard}:
            return True
    return False


def token_at(data: bytes, offset: int) -> Range:
    """The word, included name or character there."""
    found = re.compile(rb'\w+|"[^"\r\n]*"|<[^>\r\n]*>|[\xc0-\xff][\x80-\xbf]*|\S').match(data, offset)
    return Range(offset, found.end() if found else offset)


def layout_after(data: bytes, name_end: int) -> Layout | None:
    """None unless a plain parameter list follows."""
    params: list[Range] = []
    current: Range | None = None
    depth = opened = 0
    for found in re.compile(_TOKEN, re.DOTALL).finditer(data, name_end):
        token = found["token"]
        if token is None:
            continue
        if token in (b"#", b";") or (depth == 0 and token != b"("):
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
    """Where the type that precedes a name is written, if it is spelled as Clang prints it."""
    words = rb"\s*".join(re.escape(word.encode()) for word in re.findall(r"\w+|\S", written))
    pattern = re.compile(rb"\b(" + words + rb")\s*(?:\b[A-Z_][A-Z\d_]*\s+)?\Z")
    found = pattern.search(data, max(name_start - 400, 0), name_start)
    return Range(*found.span(1)) if found else None
