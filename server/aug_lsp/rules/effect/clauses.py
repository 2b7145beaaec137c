"""An extern's `uses` and `changes`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.base.wording import Vocabulary, code_listing, did_you_mean, with_article
from aug_lsp.codegen.august import can_declare, effects_clause, set_clause
from aug_lsp.codegen.imports import import_edit
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.binding_sides import Sides
from aug_lsp.rules.imports.undefined import declared_elsewhere
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import lookup, scope
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Symbol, declaration, declarations
from aug_lsp.semantics.native.bindings import bindings
from aug_lsp.semantics.native.differences import WrongEffects, effect_texts
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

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

    A path starts at a parameter, which must be `borrow` or `own`.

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
    The compiler rejects it once the function is called. Until then this is a warning.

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
    declare = sides.fix_declaration(
        f"Declare `{due}`" if due else f"Remove the `{keyword}` clause",
        [set_clause(sides.source, sides.signature, keyword, due)],
    )
    return MISMATCH.at(
        sides.at(surplus[0] if surplus else clause or sides.binding.declaration.name),
        f"`{sides.name}` {keyword} {here} here, but {there} in the descriptor",
        related=[sides.note("described here", *steps)],
        fixes=[
            declare if not due or can_declare(sides.entry) else None,
            Fix(f"Change `{keyword}` in the descriptor", set_value(sides.document, sides.pointer(keyword), written)),
        ],
    )


def check_effect_paths(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    """Checks the names in `uses` and `changes`, unless the extern differs from its entry: that is reported first."""
    text = module(snapshot, path).source
    for name, node in declarations(snapshot, path).items():
        if not isinstance(node, nodes.Extern):
            continue
        binding = bindings(snapshot, path).get(name)
        differences = binding.differences if binding else ()
        if node.signature.changes and not differences:
            yield from _check_changes(snapshot, text, node, node.signature.changes)
        if node.signature.uses and WrongEffects("uses") not in differences:
            yield from _check_uses(snapshot, text, node, node.signature.uses)


def _check_changes(snapshot: Snapshot, text: Source, node: nodes.Extern, clause: nodes.Effects) -> Iterator[Diagnostic]:
    parameters = {parameter.name.text: parameter for parameter in node.signature.parameters.items}
    labels = Vocabulary(parameters)
    for root in {path.parts[0].text: path.parts[0] for path in reversed(clause.paths)}.values():
        parameter = parameters.get(root.text)
        if parameter is None and root.text != "self":
            message = f"`{root.text}` is not a parameter of `{node.name.text}`"
            yield CHANGES.at(
                text.locate(root),
                message + did_you_mean(labels.closest(root.text)),
                related=_described(snapshot, text, node, "changes"),
            )
        elif parameter is not None and parameter.ownership is None:
            yield CHANGES.at(
                text.locate(root),
                f"`{node.name.text}` changes `{root.text}`, which is neither `borrow` nor `own`",
                related=[Note(text.locate(parameter), "declared here"), *_described(snapshot, text, node, "changes")],
            )


def _check_uses(snapshot: Snapshot, text: Source, node: nodes.Extern, clause: nodes.Effects) -> Iterator[Diagnostic]:
    labels = {parameter.name.text for parameter in node.signature.parameters.items} | {"self"}
    if package_of(snapshot, text.path).kind == "loose":
        return
    for path in clause.paths:
        # A parameter may be a capability, and a longer path one of its fields.
        if path.parts[0].text in labels or len(path.parts) != 2:
            continue
        fault = _uses_fault(snapshot, text.path, *path.parts)
        if fault is None:
            continue
        place, message = fault
        elsewhere = declared_elsewhere(snapshot, text.path, place.text) if place is path.parts[0] else []
        edits = [import_edit(snapshot, text.path, symbol) for symbol in elsewhere if symbol.form is Form.CAPABILITY]
        yield USES.at(
            text.locate(place),
            message,
            related=_described(snapshot, text, node, "uses"),
            fixes=[Fix(f"Import `{place.text}`", (edit,), safe=len(edits) == 1) for edit in edits if edit],
            severity=None if node.name.text in _called_names(snapshot, text.path) else Severity.WARNING,
        )


def _uses_fault(
    snapshot: Snapshot, path: Path, owner: nodes.Name, operation: nodes.Name
) -> tuple[nodes.Name, str] | None:
    names = scope(snapshot, path)
    if owner.text == "C":
        target = names.get(operation.text)
        if target is UNKNOWN or (target is not None and target.form is Form.EXTERN):
            return None
        return operation, f"`{operation.text}` is not an extern that this file declares or imports"
    meaning = lookup(names, owner.text)
    if meaning is None:
        return owner, f"`{owner.text}` is not a capability that this file declares or imports"
    # A class or an interface may inherit the operation from a capability.
    if not isinstance(meaning, Symbol) or meaning.form in (Form.CLASS, Form.INTERFACE):
        return None
    capability = declaration(snapshot, meaning)
    if not isinstance(capability, nodes.Interface):
        return owner, f"`{owner.text}` is {with_article(meaning.form)}, and not a capability"
    operations = _operations(snapshot, meaning)
    if operation.text in operations or capability.extends or capability.broken:
        return None
    suggestion = did_you_mean(operations.closest(operation.text))
    return operation, f"the capability `{owner.text}` has no operation `{operation.text}`{suggestion}"


@query
def _operations(snapshot: Snapshot, capability: Symbol) -> Vocabulary:
    node = declarations(snapshot, capability.path).get(capability.name)
    return Vocabulary(method.name.text for method in (node.methods if isinstance(node, nodes.Interface) else ()))


@query
def _called_names(snapshot: Snapshot, path: Path) -> frozenset[str]:
    callees = (call.callee for call in walk(module(snapshot, path)) if isinstance(call, nodes.Call))
    return frozenset(callee.text for callee in callees if isinstance(callee, nodes.Name))


def _described(snapshot: Snapshot, text: Source, node: nodes.Extern, keyword: str) -> list[Note]:
    binding = bindings(snapshot, text.path).get(node.name.text)
    return [Sides(snapshot, binding).note("the descriptor says the same", keyword)] if binding else []
