"""What the `uses` and `changes` clauses may name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import Vocabulary, code_listing, did_you_mean, with_article
from aug_lsp.codegen.august import can_declare, effects_clause
from aug_lsp.codegen.imports import import_edit
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import declared_elsewhere
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.call_graph import implementers
from aug_lsp.semantics.flow.effect_clauses import BadUse, ClauseReader
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.native.bindings import bindings, deviations
from aug_lsp.semantics.native.differences import WrongEffects, effect_texts
from aug_lsp.semantics.types.definitions import members_in
from aug_lsp.semantics.types.headers import Header, function_headers
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

MISMATCH = Rule(
    "effect/mismatch",
    Severity.ERROR,
    """
    ## What it finds
    The declaration and its entry list different `uses` or `changes`.

    The lists are compared as text. Their order does not matter, but a repeated item counts.

    ## Why it matters
    Callers are checked against the declared effects, so the compiler requires both sides to agree.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _sum(Tensor tensor) returns float unless TensorError changes tensor
    +extern C _sum(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Unsafe. One fix changes the declaration and another the entry; either side may be the wrong one.
    """,
)
CHANGES = Rule(
    "effect/changes",
    Severity.ERROR,
    """
    ## What it finds
    `changes` names something that the function cannot change.

    A path starts at `self`, in a method, or at a parameter, which must be `borrow` or `own`.

    ## Why it matters
    The compiler rejects the declaration: a plain parameter may only be read.

    ## Example
    ```diff
    --- src/extra.aug
    -extern C fill(int size) changes size
    +extern C fill(int size)
    ```

    ## Fix
    None. Correct the path, or declare the parameter `borrow`.
    """,
)
USES = Rule(
    "effect/uses",
    Severity.ERROR,
    """
    ## What it finds
    `uses` names neither an operation of a capability nor `C.` and an extern that this file can see.

    ## Why it matters
    The compiler rejects it. For a function without a body it does so only once that is called or implemented, and
    until then this is a warning.

    ## Example
    ```diff
    --- src/extra.aug
    +import Console from august.io
     extern C beep() uses Console.write
    ```

    ## Fix
    Sometimes safe. The fix imports a capability that is declared elsewhere. It is safe when there is only one of that
    name.
    """,
)


def wrong_effects(sides: Sides, keyword: Literal["uses", "changes"]) -> Diagnostic:
    clause: nodes.Effects | None = getattr(sides.signature, keyword)
    described: tuple[str, ...] = getattr(sides.entry, keyword)
    unmatched, surplus = list(described), []
    for path in clause.paths if clause else ():
        if path.text in unmatched:
            unmatched.remove(path.text)
        else:
            surplus.append(path)
    written, due = effect_texts(clause), effects_clause(keyword, described)
    here, there = (code_listing(paths) or "nothing" for paths in (written, described))
    steps = (keyword, described.index(unmatched[0])) if unmatched else (keyword,)
    return MISMATCH.at(
        sides.at(surplus[0] if surplus else clause or sides.declaration.name),
        f"`{sides.name}` {keyword} {here} here, but {there} in the descriptor",
        related=[sides.note("described here", *steps)],
        fixes=[
            sides.fix_clause(keyword, due) if not due or can_declare(sides.entry) else None,
            Fix(f"Change `{keyword}` in the descriptor", set_value(sides.document, sides.pointer(keyword), written)),
        ],
    )


def check_effect_paths(context: Context) -> Iterator[Diagnostic]:
    """Checks the names in `uses` and `changes`, unless an extern differs from its entry: that is reported first."""
    reader = None
    for header in function_headers(context.snapshot, context.path):
        clauses = header.node.signature
        if not (clauses.uses or clauses.changes):
            continue
        differing = deviations(context.snapshot, context.path).differences
        differences = () if header.owner else differing.get(header.node.name.text, ())
        if clauses.changes and not differences:
            yield from _check_changes(context, header, clauses.changes)
        if clauses.uses and WrongEffects("uses") not in differences and not context.is_loose:
            reader = reader or ClauseReader(context.snapshot, context.path)
            faults = (reader.resolve(header, item) for item in clauses.uses.paths)
            yield from (_bad_use(context, header, fault) for fault in faults if isinstance(fault, BadUse))


def _check_changes(context: Context, header: Header, clause: nodes.Effects) -> Iterator[Diagnostic]:
    node = header.node
    parameters = {parameter.name.text: parameter for parameter in node.signature.parameters.items}
    labels = Vocabulary(parameters)
    for root in {path.parts[0].text: path.parts[0] for path in reversed(clause.paths)}.values():
        parameter, described = parameters.get(root.text), _described(context, header, "changes")
        if root.text == "self":
            if header.owner is None and isinstance(node, nodes.Function):
                yield CHANGES.at(context.at(root), f"`{node.name.text}` is not a method, so it has no `self` to change")
        elif parameter is None:
            message = f"`{root.text}` is not a parameter of `{node.name.text}`{did_you_mean(labels.closest(root.text))}"
            advice = "a field is changed through `self`" if root.text in members_in(header.owner) else None
            yield CHANGES.at(context.at(root), message, related=described, help=advice)
        elif parameter.ownership is None:
            yield CHANGES.at(
                context.at(root),
                f"`{node.name.text}` changes `{root.text}`, which is neither `borrow` nor `own`",
                related=context.note(parameter, "declared here") + described,
            )


def _bad_use(context: Context, header: Header, fault: BadUse) -> Diagnostic:
    word = fault.word.text
    elsewhere = declared_elsewhere(context, word) if fault.problem == "no-source" else []
    edits = [
        import_edit(context.snapshot, context.path, symbol) for symbol in elsewhere if symbol.form is Form.CAPABILITY
    ]
    return USES.at(
        context.at(fault.word),
        _message(context.snapshot, fault),
        related=_described(context, header, "uses"),
        fixes=[Fix(f"Import `{word}`", (edit,), safe=len(edits) == 1) for edit in edits if edit],
        severity=None if _is_read_by_compiler(context, header) else Severity.WARNING,
    )


def _message(snapshot: Snapshot, fault: BadUse) -> str:
    word, type_ = fault.word.text, fault.type
    match fault.problem:
        case "no-extern":
            return f"`{word}` is not an extern that this file declares or imports"
        case "no-source":
            return f"`{word}` is not a capability that this file declares or imports, nor a parameter or a field"
        case "no-field":
            return f"`{type_}` has no field `{word}`"
        case "no-operation" if type_.symbol is not None:
            suggestion = did_you_mean(_operations(snapshot, type_.symbol).closest(word))
            return f"the capability `{type_.name}` has no operation `{word}`{suggestion}"
    kind = with_article(type_.form) if type_.form and type_.name == word else f"of type `{type_}`"
    return f"`{word}` is {kind}, and not a capability"


@query
def _operations(snapshot: Snapshot, capability: Symbol) -> Vocabulary:
    return Vocabulary(Lookup(snapshot).method_names(Type(capability.name, capability)))


def _is_read_by_compiler(context: Context, header: Header) -> bool:
    """The compiler reads the `uses` of a function without a body only where that is called or implemented."""
    has_body = isinstance(header.node, nodes.Function) and header.node.body
    if has_body or header.node.name.text in _called(context.snapshot, context.path):
        return True
    return header.owner is not None and header.key.symbol in implementers(context.snapshot, context.package)


@query
def _called(snapshot: Snapshot, path: Path) -> frozenset[str]:
    return frozenset(
        call.callee.name for body in typed(snapshot, path).all_bodies for call in body.calls.values() if call.callee.key
    )


def _described(context: Context, header: Header, keyword: str) -> list[Note]:
    is_paired = not header.owner and header.node.name.text in bindings(context.snapshot, context.path)
    return context.described(header.key.symbol, "the descriptor says the same", keyword) if is_paired else []
