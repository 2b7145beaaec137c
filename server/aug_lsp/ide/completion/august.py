"""Completion in August source. The tokens before the cursor decide what kind of word is offered."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from aug_lsp.codegen.august import can_declare, declaration_text, identities_used
from aug_lsp.codegen.imports import imports_for
from aug_lsp.codegen.style import BlockStyle, block_style
from aug_lsp.contract.entries import Entry, FunctionEntry
from aug_lsp.ide.completion.modules import offer_in_export, offer_in_import
from aug_lsp.ide.completion.offers import Offers
from aug_lsp.ide.completion.open_calls import open_call
from aug_lsp.ide.completion.repair import CursorContext, cursor_context
from aug_lsp.ide.completion.snippets import call_snippet, declaration_snippets, snippet_item, statement_snippets
from aug_lsp.ide.cursor import Cursor, is_in_header, read_cursor
from aug_lsp.ide.hover.declarations import header
from aug_lsp.ide.names.in_source import code_at
from aug_lsp.ide.names.targets import node_of
from aug_lsp.ide.outline import KIND_OF_FORM
from aug_lsp.ide.results import Completion, Completions, ItemKind
from aug_lsp.project.layout import EXPORT, MAIN
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import (
    BUILTIN_ERRORS,
    BUILTIN_FUNCTIONS,
    BUILTIN_TYPES,
    CLASS_FORMS,
    Form,
    Symbol,
    declarations,
    is_private,
)
from aug_lsp.semantics.names.variables import Binding, BindingKind
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.types.builtins import FUNCTIONS
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Field, Signature
from aug_lsp.semantics.types.types import ERROR, NOT_TYPES, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import item_index
from aug_lsp.syntax.words import is_name, is_word

_DECLARING = ("import", "extern", "test", "record", "error", "interface", "capability", "choice", "interceptor",
              "composition", "endpoint", "fixture", "forward")  # fmt: skip
_CLAUSES = ("returns", "unless", "uses", "changes", "implements")
_STATEMENTS = ("return", "own", "unsafe", "if", "else", "for", "while", "match", "when", "try", "catch", "always",
               "throw", "scope", "borrow", "lock", "freeze", "resolve", "yield", "break", "continue", "pass", "it",
               "optional", "implement", "include")  # fmt: skip
_OPERANDS = ("true", "false", "null", "not", "start", "wait", "match")
_OPERATORS = ("and", "or", "otherwise", "with", "in", "to", "as")
_BEFORE_TYPE = ("returns", "own", "optional", "immutable", "implements", "extends", "mutable", "resolve", "implement")
_TYPES = sorted(BUILTIN_TYPES, key=lambda name: (name[0].isupper(), name in BUILTIN_ERRORS, name))
_ARGUMENTS_AHEAD = re.compile(rb"[ \t]*[(<]")
_LABEL_AHEAD = re.compile(rb"\s*(=(?!=)|to\b)")


def complete_source(snapshot: Snapshot, path: Path, offset: int, templates: bool) -> Completions | None:
    parsed = code_at(snapshot, path, offset)
    cursor = read_cursor(parsed, offset)
    if cursor is None:
        return None
    offers = Offers(cursor.prefix)
    if path.name == EXPORT:
        offer_in_export(offers, snapshot, parsed, cursor)
    elif cursor.statement and cursor.statement[0].text == "import":
        offer_in_import(offers, snapshot, parsed, cursor)
    elif is_in_header(parsed, cursor):
        _Completer(snapshot, parsed, cursor, offers, templates).in_header()
    else:
        _Completer(snapshot, parsed, cursor, offers, templates).in_body()
    return offers.finish(cursor.word_start, cursor.word_end)


class _Completer:
    def __init__(
        self, snapshot: Snapshot, parsed: nodes.Module, cursor: Cursor, offers: Offers, templates: bool
    ) -> None:
        self.snapshot = snapshot
        self.parsed = parsed
        self.path = parsed.source.path
        self.cursor = cursor
        self.offers = offers
        self.templates = templates
        self.lookup = Lookup(snapshot)

    def in_header(self) -> None:
        cursor, last = self.cursor, self.cursor.last()
        words = [token.text for token in cursor.statement]
        is_member = bool(self.parsed.source.indentation(cursor.start))
        if words in ([], ["extern"], ["extern", "C"], ["extern", "C", "resource"]):
            if words or not is_member:
                self._missing_declarations(only_resources="resource" in words)
            first = ("mutable", "initialize", "pass") if is_member else _DECLARING
            self._keywords(*{"": first, "extern": ("C",), "C": ("resource",)}.get(last, ()))
            if is_member and not words:
                self._types()
            elif not words:
                self._templates(declaration_snippets)
        elif words == ["test"] or (words[0] == "forward" and last == "to"):
            self._symbols(lambda symbol: symbol.path == self.path or last == "to")
        elif cursor.open_brackets and cursor.tokens[cursor.open_brackets[-1]].start >= cursor.start:
            if last in ("(", ",", "<", "[", "borrow", *_BEFORE_TYPE):
                self._types()
                self._keywords(*(("own", "borrow", "optional", "resolve") if last in "(," else ()))
        else:
            self._in_clauses(words)

    def in_body(self) -> None:
        cursor, last = self.cursor, self.cursor.last()
        words = [token.text for token in cursor.statement]
        if words and words[0] in _CLAUSES:
            self._in_clauses(words)
        elif not words and self._continues_extern():
            self._keywords(*_CLAUSES[:-1])
        elif words in (["for"], ["it"]) or (last == ":" and not cursor.statement[-1].depth):
            return
        elif words == ["when"]:
            self._keywords("null", "some")
            self._symbols(lambda symbol: symbol.form in CLASS_FORMS)
        elif words[:1] == ["for"] and "in" not in words:
            self._keywords("in")
        elif last == ".":
            self._members(cursor_context(self.snapshot, self.parsed, cursor, len(cursor.tokens) - 1))
        elif last == "catch":
            self._errors()
        elif last in _BEFORE_TYPE or (last == "<" and cursor.last(2) in BUILTIN_TYPES):
            self._types()
        elif last and last not in ("start", "wait", "worker") and (is_name(last) or last[0] in '")]}0123456789'):
            # After a type comes a new name, which nothing can suggest.
            self._keywords(*(_OPERATORS if cursor.prefix and last not in BUILTIN_TYPES and last[0].islower() else ()))
        else:
            self._operands()

    def _continues_extern(self) -> bool:
        """True on an indented line below an extern. An extern has no body, so the line must hold a clause."""
        index = item_index(self.parsed, self.cursor.start - 1)
        return index >= 0 and self.path.name != MAIN and isinstance(self.parsed.items[index], nodes.Extern)

    def _in_clauses(self, words: list[str]) -> None:
        last = words[-1]
        clause = next((word for word in reversed(words) if word in (*_CLAUSES, "extends", "from")), None)
        if last == "." and clause == "uses":
            self._operations(words[-2])
        elif last in ("unless", "uses", "changes", "from", "and", ",", "<", *_BEFORE_TYPE):
            if clause == "unless":
                self._errors()
            elif clause == "uses":
                self._keywords("C")
                self._symbols(lambda symbol: symbol.form is Form.CAPABILITY)
            elif clause == "changes":
                ends = (index for index, word in enumerate(words) if word in (",", ")") and index)
                self.offers.add_words((words[at - 1] for at in ends if is_word(words[at - 1])), ItemKind.VARIABLE)
            else:
                self._types()
                self._keywords(*(("own", "optional") if last == "returns" else ()))
        elif ")" in words and last != ":":
            self._keywords(
                *(word for word in _CLAUSES if word not in words and (word, words[0]) != ("implements", "extern"))
            )

    def _operands(self) -> None:
        cursor = self.cursor
        around = cursor_context(self.snapshot, self.parsed, cursor)
        variables = around.resolver.variables_at(around.offset)
        if cursor.last() in ("(", ",") and cursor.open_brackets and self._labels(variables):
            return
        self.offers.add(reversed(variables.items()), lambda _, variable: self._variable(around, variable))
        if around.resolver.owner and around.resolver.owner.form not in NOT_TYPES:
            self._keywords("self")
        symbols = scope(self.snapshot, self.path).symbols()
        usable = ((item.name, item) for item in symbols if not cursor.statement or item.form is not Form.RESOURCE)
        self.offers.add(usable, self._operand)
        self.offers.add(((name, FUNCTIONS[name]) for name in sorted(BUILTIN_FUNCTIONS)), self._builtin_function)
        if not cursor.statement:
            self._keywords(*_STATEMENTS, *(("import", "serve") if self.path.name == MAIN else ()))
            self._templates(statement_snippets)
        self._keywords(*_OPERANDS, *(("worker",) if cursor.last() == "start" else ()))
        self.offers.add_words(
            (name for name in _TYPES if cursor.prefix and name not in BUILTIN_FUNCTIONS), ItemKind.CLASS
        )

    def _labels(self, variables: dict[str, Binding]) -> bool:
        """Offers the call's remaining labels. Returns true if only a label can begin this argument."""
        call = open_call(self.snapshot, self.parsed, self.cursor, self.cursor.open_brackets[-1])
        if call is None or not call.signature.checked or any(item.positional for item in call.signature.parameters):
            return False
        has_sign = _LABEL_AHEAD.match(self.parsed.source.data, self.cursor.word_end)
        left = [
            (item.label, item) for item in call.signature.parameters if not (item.injected or item.label in call.given)
        ]
        self.offers.add(
            ((label, item) for label, item in left if has_sign or label in variables),
            lambda label, item: Completion(label, ItemKind.VARIABLE, str(item)),
        )
        if not has_sign:
            self.offers.add(left, lambda label, item: Completion(f"{label}=", ItemKind.PROPERTY, str(item)))
        return True

    def _members(self, around: CursorContext) -> None:
        is_inside = around.receiver.symbol is not None and around.receiver.symbol == around.resolver.owner
        members = self.lookup.members(around.receiver).items()
        self.offers.add(
            ((name, item) for name, item in members if is_inside or not is_private(name)),
            lambda name, item: self._called(_member(name, item), item if isinstance(item, Signature) else None),
        )

    def _operations(self, holder: str) -> None:
        symbol = scope(self.snapshot, self.path).get(holder)
        if holder == "C":
            self._symbols(lambda symbol: symbol.form is Form.EXTERN)
        elif isinstance(symbol, Symbol):
            self.offers.add(self.lookup.members(Type(holder, symbol)).items(), _member)

    def _errors(self) -> None:
        self._symbols(lambda item: item.form not in NOT_TYPES and ERROR in self.lookup.lineage(Type(item.name, item)))
        self.offers.add_words(["Error", *sorted(BUILTIN_ERRORS)], ItemKind.CLASS)

    def _types(self) -> None:
        self._symbols(lambda symbol: symbol.form not in NOT_TYPES)
        self.offers.add_words(_TYPES, ItemKind.CLASS)

    def _symbols(self, is_wanted: Callable[[Symbol], bool]) -> None:
        found = scope(self.snapshot, self.path).symbols()
        self.offers.add(((symbol.name, symbol) for symbol in found if is_wanted(symbol)), self._symbol)

    def _keywords(self, *words: str) -> None:
        self.offers.add_words(words, ItemKind.KEYWORD)

    def _templates(self, snippets: Callable[[BlockStyle], dict[str, str]]) -> None:
        """Offers whole statements or declarations, where nothing follows on the line."""
        if self.templates and self._ends_line():
            self.offers.add(snippets(block_style(self.snapshot, self.path)).items(), snippet_item)

    def _ends_line(self) -> bool:
        source, end = self.parsed.source, self.cursor.word_end
        return not source.data[end : source.line_end(end)].strip()

    def _called(self, item: Completion, signature: Signature | None) -> Completion:
        """The item with placeholders for its arguments, unless arguments are written already."""
        if _ARGUMENTS_AHEAD.match(self.parsed.source.data, self.cursor.word_end):
            return item
        return structs.replace(item, snippet=call_snippet(item.label, signature))

    def _operand(self, name: str, symbol: Symbol) -> Completion:
        # A class that begins a statement is most likely the type of a new variable.
        is_type = not self.cursor.statement and symbol.form not in NOT_TYPES
        return self._called(self._symbol(name, symbol), None if is_type else self.lookup.function(symbol))

    def _builtin_function(self, name: str, signature: Signature) -> Completion:
        is_type = not self.cursor.statement and name in BUILTIN_TYPES
        return self._called(Completion(name, ItemKind.FUNCTION, str(signature)), None if is_type else signature)

    def _missing_declarations(self, *, only_resources: bool) -> None:
        """Offers a whole declaration for each descriptor entry of this module that has none."""
        source, cursor = self.parsed.source, self.cursor
        if not self._ends_line() or cursor.start < source.line_start(cursor.offset):
            return
        described = module_entries(self.snapshot, self.path)
        written = {name for name, node in declarations(self.snapshot, self.path).items() if node.start != cursor.start}
        entries: list[Entry] = [*described.resources.values()]
        entries += [] if only_resources else described.functions.values()
        lead = "extern C " if not cursor.statement and "extern".startswith(cursor.prefix) else ""
        self.offers.add(((lead + item.name, item) for item in entries if item.name not in written), self._declaration)

    def _declaration(self, name: str, entry: Entry) -> Completion | None:
        if isinstance(entry, FunctionEntry) and not can_declare(entry):
            return None
        text, detail = declaration_text(entry), entry.symbol if isinstance(entry, FunctionEntry) else entry.release
        imports = imports_for(self.snapshot, self.path, identities_used(entry)) or []
        start = self.cursor.start
        # LSP forbids extra edits that touch the replaced text, so such an import joins the replacement.
        before = "".join(edit.text for edit in imports if edit.start == start).replace("\r\n", "\n")
        apart = tuple(edit for edit in imports if not start <= edit.start <= self.cursor.word_end)
        typed = self.parsed.source.data[start : self.cursor.word_start].decode("utf-8", "replace")
        return Completion(text, ItemKind.FUNCTION, detail, before + text, start, typed + name, other_edits=apart)

    def _symbol(self, name: str, symbol: Symbol) -> Completion:
        node = node_of(self.snapshot, symbol)
        detail = header(module(self.snapshot, symbol.path).source, node) if node else ""
        return Completion(name, KIND_OF_FORM[symbol.form], detail)

    def _variable(self, around: CursorContext, variable: Binding) -> Completion:
        if variable.written_type is not None:
            detail = around.resolver.parsed.source.text(variable.written_type)
        else:
            known = around.resolver.types.of(variable.name)
            detail = str(known) if known.is_known else ""
        kind = ItemKind.FIELD if variable.kind is BindingKind.FIELD else ItemKind.VARIABLE
        return Completion(
            variable.name.text, kind, f"{variable.modifier.text} {detail}" if variable.modifier else detail
        )


def _member(name: str, member: Field | Signature) -> Completion:
    if isinstance(member, Field):
        return Completion(name, ItemKind.FIELD, str(member.type) if member.type.is_known else "")
    return Completion(name, ItemKind.METHOD, str(member))
