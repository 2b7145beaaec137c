"""Looks ahead to tell which construct begins at a token, as the grammar's scanner does, but tolerating mistakes."""

from aug_lsp.syntax.lexer import ASSIGNS, FUNCTION_NAMES, NAME, Token, Tokens
from aug_lsp.syntax.limits import MAX_NESTING

CLAUSES = ("returns", "unless", "uses", "changes", "throws", "->")
DECLARATION_KEYWORDS = frozenset(
    ("import", "export", "extern", "endpoint", "fixture", "record", "interface", "capability", "interceptor",
     "composition", "test", "class", "function")
)  # fmt: skip
_PARAMETER_MODIFIERS = ("resolve", "mutable", "own", "borrow", "optional", "immutable")
_MAX_ANNOTATIONS = 64


class Lookahead(Tokens):
    """Each `after_...` method gives the token that follows a construct, or None if no such construct is there."""

    def after_angles(self, token: Token, *, declaring: bool = False) -> Token | None:
        """Skips an optional `<...>` of types, or of type parameters if `declaring`."""
        if token.kind != "<":
            return token
        depth, after_name = 1, False
        while 0 < depth <= MAX_NESTING:
            token = self.after(token)
            if token.is_word:
                if not declaring and (after_name or token.kind not in (NAME, "optional", "immutable")):
                    return None
            elif not after_name or token.kind not in ("<", ">", ",", "?"):
                return None
            depth += (token.kind == "<") - (token.kind == ">")
            after_name = token.kind in (NAME, ">", "?")
        return None if depth else self.after(token)

    def after_type(self, token: Token) -> Token | None:
        for modifier in ("optional", "immutable"):
            if token.kind == modifier:
                token = self.after(token)
        following = self.after_angles(self.after(token)) if token.kind == NAME else None
        return self.after(following) if following and following.kind == "?" else following

    def after_brackets(self, opener: Token) -> Token | None:
        end = self.partners.get(opener.start)
        return self.at(end) if end and end <= self.limit else None

    def after_annotations(self, token: Token) -> Token | None:
        for _ in range(_MAX_ANNOTATIONS):
            if token.kind != "[":
                break
            name = self.after(token)
            closer = self.after_angles(self.after(name)) if name.kind == NAME else None
            if closer and closer.kind == "(":
                closer = self.after_brackets(closer)
            if not closer or closer.kind != "]":
                return None
            token = self.after(closer)
        return token

    def sees_annotations(self, token: Token) -> bool:
        following = self.after_annotations(token)
        if following is None or following is token:
            return False
        if following.kind == "[" or following.kind in DECLARATION_KEYWORDS:
            return True
        opener = self.after(following)
        return self.sees_declaration(following) or (opener.kind == "(" and opener.start not in self.partners)

    def sees_declaration(self, token: Token) -> bool:
        """Whether a function or a class begins here, perhaps after another language's words such as `def`."""
        return self.sees_function(token) or self.sees_class(token) or self.name_after_extra_words(token) is not None

    def sees_parameter(self, token: Token) -> bool:
        if token.kind in _PARAMETER_MODIFIERS:
            return self.after(token).kind not in ASSIGNS
        label = self.after_type(token)
        return label is not None and label.is_word and self.after(label).kind in (",", ")", *ASSIGNS)

    def sees_closure(self, opener: Token) -> bool:
        following = self.after_brackets(opener)
        return following is not None and following.kind == "=>"

    def sees_function(self, name: Token) -> bool:
        opener = self.after_angles(self.after(name), declaring=True) if name.kind in FUNCTION_NAMES else None
        if opener is None or opener.kind != "(":
            return False
        first = self.after(opener)
        # `f(a < b, c > d)` may be a call, unless `a` is capitalised like a type.
        may_compare = first.text[:1] > "Z" and self.after(first).kind == "<"
        if self.sees_parameter(first) and not may_compare:
            return True
        following = self.after_brackets(opener)
        if following is None:
            return False
        if following.kind == "{":
            return first.kind == ")" or self.sees_parameter(first) or not following.after_break
        return following.kind in (":", "=>", *CLAUSES)

    def sees_class(self, name: Token) -> bool:
        token = self.after_angles(self.after(name), declaring=True) if name.kind == NAME else None
        if token and token.kind == "(":
            token = self.after_brackets(token)
        if token and token.kind == "=>":
            return True
        if token and token.kind in ("unless", "throws"):
            token = self.after_type(self.after(token))
            while token and token.kind in (",", "and"):
                token = self.after_type(self.after(token))
        return token is not None and token.kind == "implements"

    def name_after_extra_words(self, token: Token) -> Token | None:
        """The `f` of `def f(` or `static List<int> f(`."""
        for _ in range(4):
            following = self.after(token) if token.kind in ("class", "function") else self.after_type(token)
            if following is None or following.after_break or not following.is_word:
                return None
            opener = self.after_angles(self.after(following), declaring=True)
            if following.kind == NAME and (token.kind in ("class", "function") or (opener and opener.kind == "(")):
                return following
            token = following
        return None

    def sees_typed_name(self, token: Token) -> bool:
        name = self.after_type(token)
        if name is None:
            return False
        # A reserved name gets a better message as a declaration.
        named = name.kind == NAME or (name.is_word and not name.after_break and name.kind not in ("to", "as", "from"))
        return named and self.after(name).kind in ASSIGNS

    def sees_pattern(self, opener: Token) -> bool:
        following = self.after_brackets(opener)
        if following is None or following.kind not in ASSIGNS:
            return False
        token = opener
        while token.start < following.start and token.kind in (NAME, "(", ")", "{", "}", ",", ":"):
            token = self.after(token)
        return token.start >= following.start
