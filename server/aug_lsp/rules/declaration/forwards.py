"""What a `forward` line may point to."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import undefined_name
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.names.symbols import Builtin, Form, Symbol
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.syntax import nodes

FORWARD = Rule(
    "declaration/forward",
    Severity.ERROR,
    """
    ## What it finds
    The target of a `forward` is not a plain function that this file imports by name.

    A plain function has a body, and no type parameters, annotations, `own`, `borrow` or `resolve`. It has no `uses`
    or `changes` either, written or inferred.

    ## Why it matters
    The new name takes over only the parameters, the result and the errors, so the compiler rejects any other target.

    ## Example
    ```diff
    --- src/extra.aug
     import tensor and sum from api
    -forward create to tensor
    +forward total to sum
    ```

    ## Fix
    None. Write an ordinary function that calls the target.
    """,
)


def check_forwards(context: Context) -> Iterator[Diagnostic]:
    imported = {name.text for item in context.items(nodes.Import) for name in item.names}
    for node in context.items(nodes.Forward):
        name, target = node.target.text, context.meaning(node.target)
        if target is None and not context.is_loose:
            yield undefined_name(context, node.target)
        elif isinstance(target, Builtin):
            yield FORWARD.at(context.at(node.target), f"`{name}` cannot be forwarded, because it is built in")
        elif isinstance(target, Symbol) and (reason := _obstacle(context.contracts, target, name in imported)):
            yield FORWARD.at(
                context.at(node.target),
                f"`{name}` cannot be forwarded, because it {reason}",
                related=context.declared(target),
            )


def _obstacle(contracts: Contracts, target: Symbol, is_imported: bool) -> str | None:
    # `call/indirect` reports an extern.
    if target.form is Form.EXTERN:
        return None
    if target.form not in (Form.FUNCTION, Form.FORWARD):
        return f"is {with_article(target.form)}"
    if target.path == contracts.path:
        return "is declared in this file, and only an imported function can be"
    if not is_imported:
        return "is imported by `everything`, and not by its name"
    signature = contracts.lookup.entry(target).signature
    return next(_features(contracts, signature), None) if signature else None


def _features(contracts: Contracts, signature: Signature) -> Iterator[str]:
    """What a function has that a `forward` cannot take over."""
    if signature.is_endpoint:
        yield "is an endpoint"
    if not signature.has_body:
        yield "has no body"
    if signature.variables:
        yield "has type parameters"
    if signature.intercepted:
        yield "has an annotation"
    if signature.owned:
        yield "returns an `own` value"
    yield from (f"takes `{item}`" for item in signature.parameters if item.ownership or item.injected)
    effects = contracts.effects(signature)
    yield from (f"uses `{use}`" for use in sorted(map(str, effects.uses)))
    yield from (f"changes `{path}`" for path in sorted(effects.changes))
