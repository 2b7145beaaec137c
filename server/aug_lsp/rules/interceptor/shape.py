"""What an interceptor's declaration must hold."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert
from aug_lsp.base.text import Source
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.imports.undefined import respell
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.syntax import nodes

SHAPE = Rule(
    "interceptor/shape",
    Severity.ERROR,
    """
    ## What it finds
    An interceptor lacks a plain `around` method with a body, or has a field that is not `resolve`.

    `around` has no type parameters and no annotations.

    ## Why it matters
    An annotation makes the interceptor and calls its `around`, and has no way to pass anything else. The compiler
    rejects the declaration.

    ## Example
    ```diff
    --- src/extra.aug
     interceptor Quiet:
    -    arround():
    +    around():
             next()
    ```

    ## Fix
    Unsafe. The fixes correct a misspelt `around`, or add `resolve`.
    """,
)


def check_shapes(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    parsed = module(snapshot, path)
    for node in parsed.items:
        if isinstance(node, nodes.Class) and node.form == "interceptor":
            yield from _check_shape(parsed.source, node)


def _check_shape(text: Source, node: nodes.Class) -> Iterator[Diagnostic]:
    for field in parameters_in(node):
        if not field.resolve:
            yield SHAPE.at(
                text.locate(field),
                f"`{field.name.text}` must be a `resolve` field, because an annotation cannot pass it",
                fixes=[Fix("Add `resolve`", (insert(text, field.start, "resolve "),))],
            )
    methods = {method.name.text: method for method in reversed(node.methods)}
    around = methods.get("around")
    if around is None:
        if similar := closest("around", methods):
            name = methods[similar].name
            message = f"`{node.name.text}` has no `around` method{did_you_mean('around')}"
            yield SHAPE.at(text.locate(name), message, fixes=[respell(text, name, "around")])
        else:
            yield SHAPE.at(text.locate(node.name), f"`{node.name.text}` needs an `around` method")
        return
    if around.body is None:
        yield SHAPE.at(text.locate(around.name), "`around` needs a body")
    if around.signature.type_parameters:
        message = f"`around` cannot have type parameters; declare them on `{node.name.text}`"
        yield SHAPE.at(text.locate(around.signature.type_parameters[0]), message)
    if around.annotations:
        message = "`around` cannot be intercepted; put this annotation on the function that it wraps"
        yield SHAPE.at(text.locate(around.annotations[0]), message)
