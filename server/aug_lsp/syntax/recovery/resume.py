"""Guesses from indentation and brackets where a broken item ends, and which name it was going to declare."""

from aug_lsp.syntax.lexer import EOF, FUNCTION_NAMES, NAME, Token
from aug_lsp.syntax.nodes import Broken, Name
from aug_lsp.syntax.recovery.lookahead import DECLARATION_KEYWORDS, Lookahead
from aug_lsp.syntax.words import words_in

# A line that begins with one of these belongs to the item above, unless it is indented less.
_CONTINUATIONS = frozenset(
    (")", "]", "{", ".", ",", ":", "=", "=>", "+", "*", "/", "%", "<", ">", "==", "!=", "&&", "||", "and", "or", "to",
     "otherwise", "as", "in", "with", "returns", "streams", "unless", "throws", "uses", "changes", "implements",
     "extends", "else", "catch", "always")
)  # fmt: skip
_FOREIGN_CONTINUATIONS = ("elif", "finally", "except")
_UNNAMED = ("import", "export", "test", "implement", "include", "bind", "initialize")


def item_end(tokens: Lookahead, start: int, prefix: str, *, in_braces: bool, is_arm: bool = False) -> int:
    """Where the item ends whose first token is at `start`, on a line with `prefix`."""
    token = tokens.skim(start)
    # The semicolons of `for i = 0; i < n; i++` end no item.
    semicolon_ends = token.kind != "for"
    while True:
        end = _past(tokens, token)
        previous, token = token, tokens.skim(end)
        if token.after_break or token.kind == EOF or (token.kind == "}" and in_braces):
            return rest_end(tokens, end, prefix, in_braces=in_braces, is_arm=is_arm)
        if previous.kind == ";" and semicolon_ends:
            return end


def rest_end(tokens: Lookahead, end: int, prefix: str, *, in_braces: bool, is_arm: bool = False) -> int:
    """Like `item_end`, for an item that is known to reach `end` at least."""
    while True:
        token = tokens.skim(end)
        if token.kind == EOF or (token.kind == "}" and in_braces):
            return end
        if token.after_break and token.kind not in (")", "]", "}"):
            found = tokens.prefix(token.start)
            if prefix.startswith(found) and not (found == prefix and _continues(tokens, token, is_arm)):
                return end
            if token.kind in DECLARATION_KEYWORDS and not prefix and not in_braces and tokens.after(token).is_word:
                return end
        end = _past(tokens, token)


def _past(tokens: Lookahead, token: Token) -> int:
    """The end of a token, or of the bracket that closes it."""
    return min(tokens.partners.get(token.start, token.end), tokens.limit)


def _continues(tokens: Lookahead, token: Token, is_arm: bool) -> bool:
    if token.kind == "{":
        return not tokens.sees_pattern(token)
    return (token.kind in _CONTINUATIONS and not (is_arm and token.kind == "else")) or (
        token.text in _FOREIGN_CONTINUATIONS
    )


def broken(tokens: Lookahead, start: int, end: int, *, declares: bool) -> Broken:
    words = words_in(tokens.text[start:end])
    name = _declared_name(tokens, tokens.at(start), end) if declares else None
    return Broken(start, end, Name(name.start, name.end, name.text) if name and name.end <= end else None, words)


def _declared_name(tokens: Lookahead, token: Token, end: int) -> Token | None:
    token = tokens.after_annotations(token) or token
    if token.kind in _UNNAMED:
        return None
    if token.kind == "endpoint":
        while token.kind != "as" and token.end < end and token.kind != EOF:
            token = tokens.after(token)
    elif token.kind == "extern":
        for word in ("C", '"C"', "resource", "value", "pure"):
            if tokens.after(token).text == word:
                token = tokens.after(token)
    elif token.kind not in DECLARATION_KEYWORDS:
        following = tokens.after(token)
        if token.text in ("error", "choice", "forward") and following.kind == NAME:
            return following
        return _undecorated_name(tokens, token)
    token = tokens.after(token)
    token = tokens.after_annotations(token) or token
    return tokens.name_after_extra_words(token) or (token if token.kind in FUNCTION_NAMES else None)


def _undecorated_name(tokens: Lookahead, token: Token) -> Token | None:
    """The name of a function, class, field or variable, none of which begins with a keyword."""
    if token.kind in ("mutable", "own"):
        token = tokens.after(token)
    following = tokens.after_type(token)
    if following and following.kind == NAME and not following.after_break:
        return tokens.name_after_extra_words(token) or following
    return token if token.kind in FUNCTION_NAMES else None
