"""August's words and string escapes."""

import re

RESERVED = frozenset(
    """always and as bind borrow break C capability catch changes class composition continue else endpoint everything
    export extends extern false fixture folder for freeze fresh from function handle if immutable implement implements
    import in include initialize interceptor interface it lock match missing mutable not null optional or otherwise out
    own pass pure record resolve return returns scope scoped serve shared some start streams test throw throws to true
    try unless unsafe uses wait when while with yield""".split()  # noqa: SIM905
)

BEFORE_MARKUP = ("return", "yield", "=", "to", "(", "[", "{", ",", ":")
"""The only tokens after which `<` opens an element."""

COMMENT_PATTERN = r"(?:\#|//)(?:[^\r\n]++|\r(?!\n))*+|/\*(?s:.*?)\*/"
STRING_PATTERN = r""""(?:[^"\\]|\\(?s:.))*+"|'(?:[^'\\]|\\(?s:.))*+'"""
"""Whatever searches August text steps over these two. A line comment stops before its LF or CRLF."""

_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def is_word(text: str) -> bool:
    """Whether `text` may be a member or a label."""
    return text.isascii() and text.isidentifier()


def is_name(text: str) -> bool:
    """Whether `text` may name a variable or a declaration: a word that is not reserved."""
    return is_word(text) and text not in RESERVED


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_][A-Za-z0-9_]*", text))


def unescape(text: str, *, interpolated: bool = False) -> str:
    """Decodes the escapes in the text between a string's quotes."""
    if "\\" not in text and not interpolated:
        return text
    escape = r"(?s)\\(.)|\{\{|\}\}" if interpolated else r"(?s)\\(.)"
    return re.sub(escape, lambda found: _CONTROLS.get(found[1], found[1]) if found[1] else found[0][0], text)
