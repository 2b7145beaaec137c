"""Where an extern may be called."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.codegen.blocks import wrapping_fix
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import CallFault

UNSAFE = Rule(
    "call/unsafe",
    Severity.ERROR,
    """
    ## What it finds
    An extern is called outside an `unsafe` block.

    Every call of C must be inside `unsafe`, in tests too. Nested blocks inherit it, and a closure does not.

    ## Why it matters
    August cannot check what C does, so the compiler makes the caller mark the call. The usual shape is a private extern
    and a public wrapper whose body is the `unsafe` block.

    ## Example
    ```diff
    --- src/api.aug
     liveTensors() returns int:
    -    return _liveTensors()
    +    unsafe:
    +        return _liveTensors()
    ```

    ## Fix
    Unsafe. The fix wraps the statement, and the later ones that use its locals. Writing `unsafe` vouches for the call,
    which only you can do.
    """,
)

INDIRECT = Rule(
    "call/indirect",
    Severity.ERROR,
    """
    ## What it finds
    An extern is used as a function value or as the target of `forward`.

    ## Why it matters
    Either would let code call C without `unsafe`.

    ## Example
    ```diff
    --- src/api.aug
    -forward total to _sum
    +total(Tensor tensor):
    +    return sum(tensor)
    ```

    ## Fix
    None. Write a wrapper, and name that.
    """,
)


def findings(context: Context, fault: CallFault) -> Iterator[Diagnostic]:
    name, place = fault.name.text, context.at(fault.name)
    match fault.kind:
        case "needs-unsafe" if fault.related is not None:
            help_ = f"call `{name}` in a wrapper function, and call that here"
            yield UNSAFE.at(place, f"`{name}` is an extern, and a closure is never inside `unsafe`", help=help_)
        case "needs-unsafe":
            fix = wrapping_fix(context.snapshot, context.module, fault.name, "unsafe")
            yield UNSAFE.at(place, f"`{name}` is an extern, so it can only be called inside `unsafe`", fixes=[fix])
        case "as-value" | "forwarded":
            use = "used as a value" if fault.kind == "as-value" else "the target of `forward`"
            help_ = "write a wrapper that calls it inside `unsafe`, and name the wrapper"
            yield INDIRECT.at(place, f"`{name}` is an extern, so it cannot be {use}", help=help_)
