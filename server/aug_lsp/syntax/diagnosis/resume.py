"""Where a broken item ends, and what it was going to declare. Both are judged by shape, not by the grammar."""

from aug_lsp.syntax.diagnosis.lookahead import DECLARATION_KEYWORDS, Lookahead
from aug_lsp.syntax.diagnosis.tokens import CLOSERS, EOF, FUNCTION_NAMES, NAME, Token
from aug_lsp.syntax.nodes import Broken, Name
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
    """Where the item ends that goes on from `start`, and began on a line with `prefix`."""
    token = tokens.skim(start)
    on_first_line = True
    while True:
        end = min(tokens.partners.get(token.start, token.end), tokens.limit) if token.kind in CLOSERS else token.end
        previous, token = token, tokens.skim(end)
        if token.kind == EOF or (token.kind == "}" and in_braces):
            return end
        if token.after_break:
            on_first_line = False
            found = tokens.prefix(token.start)
            continues = found == prefix and _continues(tokens, token, is_arm)
            if prefix.startswith(found) and not continues and token.kind not in (")", "]", "}"):
                return end
            if token.kind in DECLARATION_KEYWORDS and not prefix and tokens.after(token).is_word and not in_braces:
                return end
        elif previous.kind == ";" and on_first_line and tokens.text[start : start + 3] != "for":
            return end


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
        for word in ("C", "resource", "value", "pure"):
            if tokens.after(token).text == word:
                token = tokens.after(token)
    elif token.kind not in DECLARATION_KEYWORDS:
        following = tokens.after(token)
        if token.text in ("error", "choice", "forward") and following.kind == NAME:
            return following
        return _undecorated_name(tokens, token)
    token = tokens.after(token)
    token = tokens.after_annotations(token) or token
    return token if token.kind in FUNCTION_NAMES else None


def _undecorated_name(tokens: Lookahead, token: Token) -> Token | None:
    """Of a function, a class, a field or a variable."""
    if token.kind in ("mutable", "own"):
        token = tokens.after(token)
    following = tokens.after_type(token)
    if following and following.kind == NAME and not following.after_break:
        return tokens.name_after_extra_words(token) or following
    return token if token.kind in FUNCTION_NAMES else None
