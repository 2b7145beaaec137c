"""Describes tokens and indentation in error messages."""

import unicodedata

from aug_lsp.base.wording import counted
from aug_lsp.syntax.encoding import invalid_byte
from aug_lsp.syntax.lexer import INTERPOLATION, OPEN_COMMENT, OPEN_STRING, STRAY, STRING, Token
from aug_lsp.syntax.nodes import Problem

_LONGEST_QUOTE = 40
_QUOTES = "strings are written between `\"` or `'`"
_ADVICE = {
    "&": "write `and` to join conditions",
    "|": "write `or` to join conditions",
    "\\": "to continue a line, end it with an operator or wrap the expression in parentheses",
    "@": "annotations are written `[Name]`",
    "$": 'an interpolated string begins with `$"`',
    **dict.fromkeys("`“”‘’", _QUOTES),
}


def describe(token: Token) -> str:
    return "a string" if token.kind in (STRING, INTERPOLATION) or token.text[:1] in "\"'" else quote(token.text)


def quote(code: str) -> str:
    """Puts code in backticks for a message, shortened and on one line."""
    code = " ".join(code.replace("`", "'").split())[: _LONGEST_QUOTE + 1]
    code = "".join(character if character.isprintable() else "\ufffd" for character in code)
    return f"`{code}`" if len(code) <= _LONGEST_QUOTE else f"`{code[:_LONGEST_QUOTE]}…`"


def lexical_problem(token: Token) -> Problem | None:
    if token.kind == OPEN_STRING:
        return unclosed_string(token.start, token.text[0])
    if token.kind == OPEN_COMMENT:
        return Problem("invalid", token.start, token.start + 2, "this comment is never closed; expected `*/`")
    if token.kind == STRAY:
        return Problem("invalid", token.start, token.end, _stray(token.text.encode("latin-1")))
    return None


def unclosed_string(start: int, opening: str) -> Problem:
    return Problem("invalid", start, start + len(opening), f"this string is never closed; expected `{opening[-1]}`")


def _stray(data: bytes) -> str:
    try:
        character = data.decode()
    except UnicodeDecodeError:
        return invalid_byte(data[0])
    if character.isascii() and character.isprintable() and character != "`":
        shown = f"`{character}`"
    else:
        shown = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".rstrip()
    advice = "names are made of ASCII letters, digits and `_`" if character.isalpha() else _ADVICE.get(character)
    return f"unexpected character {shown}" + (f"; {advice}" if advice else "")


def amount(prefix: str) -> str:
    return counted(len(prefix), "tab" if prefix.startswith("\t") else "space")


def misalignment(prefix: str, base: str, inner: str) -> str:
    """Why a line may not have this prefix in a colon block."""
    block = f"its block is indented by {amount(inner)}"
    if " " in prefix and "\t" in prefix:
        return f"this line's indentation mixes tabs and spaces; {block}"
    if prefix[0] != inner[0]:
        return f"this line is indented by {amount(prefix)}, but {block}; tabs and spaces cannot stand in for each other"
    if len(prefix) > len(inner):
        return (
            f"unexpected indentation: this line is indented by {amount(prefix)}, but {block} and no `:` opens another"
        )
    return (
        f"this line is indented by {amount(prefix)}, which matches no open block; expected {len(base)} or {len(inner)}"
    )
