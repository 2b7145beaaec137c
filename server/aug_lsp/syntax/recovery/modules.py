"""Imports, exports and bindings."""

from aug_lsp.syntax.lexer import NAME, STRING
from aug_lsp.syntax.recovery.blocks import Holds
from aug_lsp.syntax.recovery.statements import StatementReader
from aug_lsp.syntax.recovery.wording import quote


class ModuleReader(StatementReader):
    def import_line(self) -> None:
        self.advance()
        self._imported_names()
        self.expect("from", "`and` or `from`" if self.previous.kind == NAME else None)
        self._module_path()
        self.end()

    def _imported_names(self) -> None:
        if self.kind == "*":
            self.respell("August spells `*` as `everything`", "everything")
        elif not self.take("everything"):
            self.name("a name to import, or `everything`")
            commas = []
            while separator := self.take("and", ","):
                commas += [separator] if separator.kind == "," else []
                self.name("a name to import")
            if commas:
                edits = [self.respelling(comma, "and") for comma in commas]
                self.foreign(commas[0], "imported names are joined with `and`, not `,`", "Change to `and`", *edits)

    def _module_path(self) -> None:
        self.name("a module", (NAME, STRING))
        while self.take("."):
            self.name("a module")

    def from_import(self) -> None:
        """`from module import a, b`."""
        keyword, start, before = self.advance(), self.token.start, len(self.problems)
        self._module_path()
        module = self.written(start, self.previous.end)
        self.expect("import")
        start = self.token.start
        self._imported_names()
        del self.problems[before:]
        # Going by tokens leaves out the comments between the names, which `keep_comments` puts back.
        words, token = [], self.tokens.at(start)
        while token.start < self.previous.end:
            words.append({",": "and", "*": "everything"}.get(token.text, token.text))
            token = self.tokens.after(token)
        wanted = f"import {' '.join(words)} from {module}"
        edit = self.edit(keyword.start, self.previous.end, wanted)
        self.foreign(keyword, f"the names come first: write {quote(wanted)}", f"Change to {quote(wanted)}", edit)
        self.end()

    def export_line(self) -> None:
        keyword = self.advance()
        if keyword.kind == "export" and self.take("folder"):
            self.name("the name of a folder")
        else:
            self.name("a name to export, or `folder`")
            self.expect("from")
            self.name("a module in this folder")
        self.end()

    def binding(self) -> None:
        if self.kind not in ("implement", "bind"):
            raise self.expected("`implement`")
        keyword = self.advance()
        self.name("a type")
        self.type_arguments()
        if keyword.kind == "bind":
            edits = [self.respelling(keyword, "implement")]
            edits += [self.respelling(self.token, "with")] if self.kind == "to" else []
            message = "a binding is written `implement Key with Implementation`"
            self.foreign(keyword, message, "Change to `implement … with`", *edits)
        if not (keyword.kind == "bind" and self.take("to")):
            self.expect("with")
        self.type()
        self.take("shared", "fresh", "scoped")
        self.take("mutable")
        self.end()

    def include(self) -> None:
        self.advance()
        self.name("the name of a composition")
        self.end()

    def composition(self) -> None:
        anchor = self.advance()
        self.name()
        self.body(anchor, self.binding, Holds.PARTS)
