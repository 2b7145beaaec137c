"""Decides which of the checker's errors stop the code that is about to run."""

from collections.abc import Iterator, Sequence
from functools import cache

from aug_lsp.base.diagnostics import Diagnostic, Rejection
from aug_lsp.base.text import Span
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import Rejected
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.semantics.names.imports import imported_symbols
from aug_lsp.semantics.names.symbols import Form, Symbol, declaration, is_declaration
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import doc_comment
from aug_lsp.syntax.walk import children

_NEVER_ENTERED = frozenset(
    {Form.CAPABILITY, Form.CHOICE, Form.COMPOSITION, Form.FORWARD, Form.INTERFACE, Form.RESOURCE}
)


class Legality:
    """A function or a class is reached when it is entered. Any other declaration, and an import, when it is named."""

    def __init__(self, definitions: Definitions, environment: Environment) -> None:
        self._snapshot = definitions.snapshot
        self._origin = definitions.origin
        self._rejections = cache(environment.compile_errors)
        self._import_errors = cache(self._find_import_errors)
        self._names_a_fault = cache(self._may_name_a_fault)
        self._declaration_errors = cache(self._find_declaration_errors)
        self._own_errors_and_needs = cache(self._examine)

    def require(self, origin: Origin, node: nodes.Node, without: Sequence[nodes.Node] = ()) -> None:
        """Raises `Rejected` for errors in a node, its doc comment or what it names, outside the parts `without`."""
        found = self._within(origin, node, without)
        if not found and self._names_a_fault(origin):
            names = _names_used(origin, node, without)
            found = [
                Rejection(origin.locate(name), error) for name in names for error in self._behind(origin, name.text)
            ]
        if found:
            stop = Rejected(list(dict.fromkeys(each.finding for each in found)))
            if found[0].place != found[0].finding.location:
                stop.trace.append(found[0].place)
            raise stop

    def _within(self, origin: Origin, node: nodes.Node, without: Sequence[nodes.Node]) -> list[Rejection]:
        """The errors in the node itself. That of a second declaration of its name counts as its own."""
        rejections = self._rejections(origin)
        if not rejections:
            return []
        name = getattr(node, "name", None) if node in origin.parsed.items else None
        twins = [item for item in origin.parsed.items if name and is_declaration(item) and item.name.text == name.text]
        wholes = [_documented(origin, node), *(twin.name for twin in twins)]
        left_out = [_documented(origin, part) for part in without]
        return [
            each
            for each in rejections
            if any(whole.start <= each.place.start <= whole.end for whole in wholes)
            and not any(part.start <= each.place.start < part.end for part in left_out)
        ]

    def _may_name_a_fault(self, origin: Origin) -> bool:
        """Spares sound programs the search for the names that each function uses."""
        return any(self._behind(origin, name) for name in origin.names.known)

    def _behind(self, origin: Origin, name: str) -> list[Diagnostic]:
        """The errors in a name's import, or else in its declaration if that is never entered."""
        symbol = _never_entered(origin, name)
        return self._import_errors(self._origin(origin.path)).get(name) or (
            self._declaration_errors(symbol) if symbol else []
        )

    def _find_import_errors(self, origin: Origin) -> dict[str, list[Diagnostic]]:
        """By imported name. An error on one name of a line does not concern the others."""
        found: dict[str, list[Diagnostic]] = {}
        for line in (item for item in origin.parsed.items if isinstance(item, nodes.Import)):
            for each in self._rejections(origin):
                if line.start <= each.place.start < line.end:
                    blamed = [name for name in line.names if name.start <= each.place.start < name.end] or line.names
                    names = [name.text for name in blamed]
                    for name in names or [
                        symbol.name for symbol in imported_symbols(self._snapshot, origin.path, line)
                    ]:
                        found.setdefault(name, []).append(each.finding)
        return found

    def _find_declaration_errors(self, symbol: Symbol) -> list[Diagnostic]:
        """The errors of the nearest faulty declaration among this one and those that it names, directly or not."""
        pending, seen = [symbol], {symbol}
        for current in pending:
            errors, needs = self._own_errors_and_needs(current)
            if errors:
                return errors
            pending += (other for other in needs if other not in seen)
            seen.update(needs)
        return []

    def _examine(self, symbol: Symbol) -> tuple[list[Diagnostic], list[Symbol]]:
        origin, node = self._origin(symbol.path), declaration(self._snapshot, symbol)
        # An interface's default method is entered like any other.
        bodies = [method.body for method in node.methods if method.body] if isinstance(node, nodes.Interface) else []
        names = dict.fromkeys(name.text for name in _names_used(origin, node, bodies))
        errors = [each.finding for each in self._within(origin, node, bodies)]
        errors += (error for name in names for error in self._import_errors(origin).get(name, ()))
        return errors, [other for name in names if (other := _never_entered(origin, name))]


def _never_entered(origin: Origin, name: str) -> Symbol | None:
    meaning = origin.names.get(name)
    return meaning if isinstance(meaning, Symbol) and meaning.form in _NEVER_ENTERED else None


def _names_used(origin: Origin, node: nodes.Node, without: Sequence[nodes.Node]) -> Iterator[nodes.Name]:
    """The names that may mean a declaration, so no label, member or variable. A bare `Node` is the whole file."""
    pending = (children(origin.parsed) if type(node) is nodes.Node else [node])[::-1]
    left_out = set(without)
    while pending:
        current = pending.pop()
        if current in left_out:
            continue
        match current:
            case nodes.TypeName(name=name) | nodes.Annotation(name=name) | nodes.Include(name=name):
                yield name
            case nodes.Call(callee=nodes.Name() as name) | nodes.Forward(target=name):
                yield name
            case nodes.Name() if current in origin.scopes.free:
                yield current
        pending += children(current)[::-1]


def _documented(origin: Origin, node: nodes.Node) -> Span:
    doc = doc_comment(origin.parsed, node)
    return nodes.Node(doc.comment.start, node.end) if doc else node
