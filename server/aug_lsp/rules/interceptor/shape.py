"""What an interceptor's declaration must hold."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.rules.context import Context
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


def check_shapes(context: Context) -> Iterator[Diagnostic]:
    for node in context.items(nodes.Class):
        if node.form == "interceptor":
            yield from _check_shape(context, node)


def _check_shape(context: Context, node: nodes.Class) -> Iterator[Diagnostic]:
    for field in parameters_in(node):
        if not field.resolve:
            yield SHAPE.at(
                context.at(field),
                f"`{field.name.text}` must be a `resolve` field, because an annotation cannot pass it",
                fixes=[context.insertion("Add `resolve`", field.start, "resolve ")],
            )
    methods = {method.name.text: method for method in reversed(node.methods)}
    around = methods.get("around")
    if around is None:
        if similar := closest("around", methods):
            name = methods[similar].name
            message = f"`{node.name.text}` has no `around` method{did_you_mean('around')}"
            yield SHAPE.at(context.at(name), message, fixes=[context.respell(name, "around")])
        else:
            yield SHAPE.at(context.at(node.name), f"`{node.name.text}` needs an `around` method")
        return
    if around.body is None:
        yield SHAPE.at(context.at(around.name), "`around` needs a body")
    if around.signature.type_parameters:
        message = f"`around` cannot have type parameters; declare them on `{node.name.text}`"
        yield SHAPE.at(context.at(around.signature.type_parameters[0]), message)
    if around.annotations:
        message = "`around` cannot be intercepted; put this annotation on the function that it wraps"
        yield SHAPE.at(context.at(around.annotations[0]), message)
