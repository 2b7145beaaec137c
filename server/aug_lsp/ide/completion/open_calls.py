"""Finds the call whose arguments the cursor is in. It reads tokens, because the call is rarely closed yet."""

from msgspec import Struct

from aug_lsp.ide.completion.repair import before_type_arguments, cursor_context
from aug_lsp.ide.cursor import Cursor, Token
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_word


class OpenCall(Struct, frozen=True):
    signature: Signature
    given: frozenset[str]
    """The labels of the arguments before the cursor's."""
    argument: list[Token]
    """The tokens of the cursor's argument, up to the word that is being typed."""


def open_call(snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, bracket: int) -> OpenCall | None:
    """The call that the open bracket at this token index begins, if its callee is known."""
    tokens = cursor.tokens
    signature = _callee(snapshot, parsed, cursor, bracket) if tokens[bracket].text == "(" else None
    if signature is None:
        return None
    arguments: list[list[Token]] = [[]]
    for token in tokens[bracket + 1 :]:
        if token.text == "," and token.depth == tokens[bracket].depth + 1:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return OpenCall(signature, frozenset(filter(None, map(label_of, arguments[:-1]))), arguments[-1])


def label_of(argument: list[Token]) -> str | None:
    """The label among an argument's tokens. A word alone is its own label."""
    is_labelled = len(argument) == 1 or (len(argument) > 1 and argument[1].text in ("=", "to"))
    return argument[0].text if is_labelled else None


def _callee(snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, bracket: int) -> Signature | None:
    tokens, at = cursor.tokens, before_type_arguments(cursor.tokens, bracket - 1)
    if at < 0 or not is_word(name := tokens[at].text):
        return None
    if at and tokens[at - 1].text == ".":
        member = Lookup(snapshot).members(cursor_context(snapshot, parsed, cursor, at - 1).receiver).get(name)
        return member if isinstance(member, Signature) else None
    return Lookup(snapshot).function(lookup(scope(snapshot, parsed.source.path), name))
