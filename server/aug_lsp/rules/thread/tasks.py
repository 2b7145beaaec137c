"""Where a task may start and be kept, and what `always` may do."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.codegen.blocks import wrapping_fix
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import AccessFault

START = Rule(
    "thread/start",
    Severity.ERROR,
    """
    ## What it finds
    `start` stands outside every `scope` of its function, or is not followed by a call.

    ## Why it matters
    A `scope` waits for its tasks before it ends. Nothing would wait for this one, so the compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     sumAside(Tensor t) returns float:
    -    pending = start sum(tensor=t)
    -    return wait for pending
    +    scope:
    +        pending = start sum(tensor=t)
    +        return wait for pending
    ```

    ## Fix
    Unsafe. The fix puts the statement, and those that use its task, in a `scope`. The task ends with that block.
    """,
)

TASK_ESCAPES = Rule(
    "thread/task-escapes",
    Severity.ERROR,
    """
    ## What it finds
    A task is returned, assigned to a variable outside its `scope`, or stored in a field or by `append`.

    ## Why it matters
    A task ends with its `scope`, so the compiler rejects anything that could keep it for longer.

    ## Example
    ```diff
    --- src/api.aug
     sumAside(Tensor t):
         scope:
             pending = start sum(tensor=t)
    -        return pending
    +        return wait for pending
    ```

    ## Fix
    None. Pass on the task's result instead. Build a list of tasks with a literal or a comprehension.
    """,
)

ALWAYS = Rule(
    "thread/always",
    Severity.ERROR,
    """
    ## What it finds
    An `always` block returns or starts a task.

    ## Why it matters
    The block also runs while an error or a cancellation passes through. The compiler lets it neither hide that nor
    begin new work.

    ## Example
    ```diff
    --- src/api.aug
     sumOrZero(Tensor t) returns float:
         try:
             sum(tensor=t)
         always:
    -        return 0.0
    +        pass
         return 0.0
    ```

    ## Fix
    None. Move the statement after the block.
    """,
)


def finding(context: Context, fault: AccessFault) -> Diagnostic | None:
    place = context.at(fault.node)
    match fault.problem:
        case "start-without-scope":
            fix = wrapping_fix(context.snapshot, context.module, fault.node, "scope")
            return START.at(place, "a task can start only inside a `scope` block of the same function", fixes=[fix])
        case "start-without-call":
            return START.at(place, f"`start` needs a call, and {context.quote(fault.node)} is not one")
        case "start-in-always":
            return ALWAYS.at(place, "a task cannot start in an `always` block")
        case "return-in-always":
            return ALWAYS.at(place, "an `always` block cannot return")
        case "task-escapes":
            keyword = fault.related and context.keyword(fault.related, "scope")
            return TASK_ESCAPES.at(
                place,
                f"{context.quote(fault.node)} would keep a task after its `scope` has ended",
                related=context.note(keyword, "the task ends with this scope"),
                help="pass on its result, or build a list of tasks with a literal or a comprehension",
            )
    return None
