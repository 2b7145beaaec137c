"""Imports, exports and bindings."""

from aug_lsp.syntax.lexer import NAME, STRING
from aug_lsp.syntax.recovery.blocks import Holds, body
from aug_lsp.syntax.recovery.parser import Parser
from aug_lsp.syntax.recovery.signatures import type_arguments, type_name
from aug_lsp.syntax.recovery.wording import quote


def import_line(p: Parser) -> None:
    p.advance()
    _imported_names(p)
    p.expect("from", "`and` or `from`" if p.previous.kind == NAME else None)
    _module_path(p)
    p.end()


def _imported_names(p: Parser) -> None:
    if p.kind == "*":
        p.respell("August spells `*` as `everything`", "everything")
    elif not p.take("everything"):
        p.name("a name to import, or `everything`")
        commas = []
        while separator := p.take("and", ","):
            commas += [separator] if separator.kind == "," else []
            p.name("a name to import")
        if commas:
            edits = [p.respelling(comma, "and") for comma in commas]
            p.foreign(commas[0], "imported names are joined with `and`, not `,`", "Change to `and`", *edits)


def _module_path(p: Parser) -> None:
    p.name("a module", (NAME, STRING))
    while p.take("."):
        p.name("a module")


def from_import(p: Parser) -> None:
    """Reads and reports Python's `from module import a, b`."""
    keyword, start, before = p.advance(), p.token.start, len(p.problems)
    _module_path(p)
    module = p.written(start, p.previous.end)
    p.expect("import")
    start = p.token.start
    _imported_names(p)
    del p.problems[before:]
    # Going by tokens leaves out the comments between the names, which `keep_comments` puts back.
    words, token = [], p.tokens.at(start)
    while token.start < p.previous.end:
        words.append({",": "and", "*": "everything"}.get(token.text, token.text))
        token = p.tokens.after(token)
    wanted = f"import {' '.join(words)} from {module}"
    p.rewrite(keyword, f"the names come first: write {quote(wanted)}", keyword.start, wanted)
    p.end()


def export_line(p: Parser) -> None:
    keyword = p.advance()
    if keyword.kind == "export" and p.take("folder"):
        p.name("the name of a folder")
    else:
        p.name("a name to export, or `folder`")
        p.expect("from")
        p.name("a module in this folder")
    p.end()


def binding(p: Parser) -> None:
    if p.kind not in ("implement", "bind"):
        raise p.expected("`implement`")
    keyword = p.advance()
    p.name("a type")
    type_arguments(p)
    if keyword.kind == "bind":
        edits = [p.respelling(keyword, "implement")]
        edits += [p.respelling(p.token, "with")] if p.kind == "to" else []
        message = "a binding is written `implement Key with Implementation`"
        p.foreign(keyword, message, "Change to `implement … with`", *edits)
    if not (keyword.kind == "bind" and p.take("to")):
        p.expect("with")
    type_name(p)
    p.take("shared", "fresh", "scoped")
    p.take("mutable")
    p.end()


def include(p: Parser) -> None:
    p.advance()
    p.name("the name of a composition")
    p.end()


def composition(p: Parser) -> None:
    anchor = p.advance()
    p.name()
    body(p, anchor, binding, Holds.PARTS)
