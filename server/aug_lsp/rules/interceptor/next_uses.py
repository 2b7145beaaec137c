"""Every use of the name `next`."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.next_calls import next_calls, repeated_next
from aug_lsp.semantics.declarations.places import surroundings
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.model import TypedBody
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

REPEATED = Rule(
    "interceptor/next-twice",
    Severity.ERROR,
    """
    ## What it finds
    A path through `around` can call `next` more than once.

    A loop counts as several calls, and a `catch` or `always` follows every call in its `try`.

    ## Why it matters
    `next` hands the arguments on, owned ones included, so the compiler lets it run at most once. An interceptor
    cannot retry.

    ## Example
    ```diff
    --- src/extra.aug
     interceptor Twice:
         around():
    -        next()
             next()
    ```

    ## Fix
    None. Keep the result in a local, or move the retry to the caller.
    """,
)
NEXT = Rule(
    "interceptor/next",
    Severity.ERROR,
    """
    ## What it finds
    `next` is used outside `around`, or with an argument that does not replace one of its parameters.

    `next()` passes on the target's own arguments. `next(size=0)` replaces one, by its label in `around`. A closure
    cannot call `next`.

    ## Why it matters
    `next` stands for whatever the interceptor wraps, so the compiler rejects it anywhere else.

    ## Example
    ```diff
    --- src/extra.aug
     interceptor Doubling:
         around(int size):
    -        next(sise=size * 2)
    +        next(size=size * 2)
    ```

    ## Fix
    Sometimes safe. Adding the label to `next(size)` is safe. Changing to a similar label is not.
    """,
)
RESERVED = Rule(
    "interceptor/reserved-name",
    Severity.ERROR,
    """
    ## What it finds
    A parameter or a local is called `next`.

    ## Why it matters
    The compiler keeps that name for the call by which an interceptor goes on, in every function.

    ## Example
    ```diff
    --- src/extra.aug
    -after(int next):
    +after(int following):
         pass
    ```

    ## Fix
    None. Choose another name.
    """,
)


def check_next(context: Context) -> Iterator[Diagnostic]:
    scopes = file_scopes(context.snapshot, context.path)
    in_around: set[nodes.Node] = set()
    for key, body in typed(context.snapshot, context.path).bodies.items():
        is_around = key.symbol.form is Form.INTERCEPTOR and key.member == "around"
        if is_around and body.signature and isinstance(body.node, nodes.Function) and body.node.body:
            yield from _check_count(context, body.node.body)
            for call in next_calls(body.node.body):
                in_around.add(call.callee)
                yield from _check_call(context, body, body.signature, call)
    if reserved := [name for name in scopes.writes if name.text == "next" and scopes.declares(name)]:
        allowed = {name for node in walk(context.module) for name in _unchecked_names(node)}
        message = "`next` is reserved for interceptors, so nothing else can have that name"
        yield from (RESERVED.at(context.at(name), message) for name in reserved if name not in allowed)
    callees = (node.callee for node in walk(context.module) if isinstance(node, nodes.Call))
    for name in (*scopes.free, *(callee for callee in callees if isinstance(callee, nodes.Name))):
        if name.text == "next" and name not in in_around and not _is_in_unsound_interceptor(context, name):
            message = "`next` can only be called, and only directly in an interceptor's `around`"
            yield NEXT.at(context.at(name), message)


def _is_in_unsound_interceptor(context: Context, name: nodes.Name) -> bool:
    """Whether `around` is misspelt or repeated there, which is the fault to report."""
    item, _ = surroundings(context.module, name)
    if not (isinstance(item, nodes.Class) and item.form == "interceptor"):
        return False
    key = Key(Symbol(context.path, item.name.text, Form.INTERCEPTOR), "around")
    return key not in typed(context.snapshot, context.path).bodies


def _check_count(context: Context, body: nodes.Block) -> Iterator[Diagnostic]:
    repeat = repeated_next(body)
    if repeat and repeat.first is repeat.second:
        yield REPEATED.at(context.at(repeat.first), "the loop can call `next` again, but it may run only once")
    elif repeat:
        message = "`next` may already have been called, but it may run only once"
        yield REPEATED.at(context.at(repeat.second), message, related=context.note(repeat.first, "the earlier call"))


def _check_call(context: Context, body: TypedBody, around: Signature, call: nodes.Call) -> Iterator[Diagnostic]:
    if call.type_arguments:
        yield NEXT.at(context.at(call.type_arguments[0]), "`next` takes no type arguments; it has the target's")
    parameters, seen = {item.label: item for item in around.parameters if not item.injected}, set()
    for argument in call.arguments:
        label, value = argument.label, argument.value
        if label is None:
            name = value.text if isinstance(value, nodes.Name) and value.text in parameters else None
            fix = context.insertion("Add the label", argument.start, f"{name}=", safe=True) if name else None
            yield NEXT.at(context.at(argument), "an argument of `next` always needs its label", fixes=[fix])
        elif label.text not in parameters:
            similar = closest(label.text, parameters)
            message = f"`around` has no parameter `{label.text}` that `next` can replace{did_you_mean(similar)}"
            yield NEXT.at(context.at(label), message, fixes=[context.respell(label, similar)])
        elif label.text in seen:
            yield NEXT.at(context.at(label), f"`{label.text}` is given twice")
        elif context.lookup.fits(body.type_of(value), parameters[label.text].type) is False:
            message = f"`around` takes `{parameters[label.text]}`, but this is `{body.type_of(value)}`"
            yield NEXT.at(context.at(value), message)
        seen.add(label and label.text)


def _unchecked_names(node: nodes.Node) -> list[nodes.Name]:
    """The names that the compiler lets be `next`, and an extern's, which `signature/forbidden` reports."""
    match node:
        case nodes.Catch() | nodes.Lock() | nodes.Freeze() | nodes.Field():
            return [node.name]
        case (
            nodes.Closure(parameters=listed)
            | nodes.Class(header=nodes.Parameters() as listed)
            | nodes.Extern(signature=nodes.Signature(parameters=listed))
        ):
            return [item.storage or item.name for item in listed.items]
    return []
