"""What may happen while a lock is held."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.results import LockFault

UNDER_LOCK = Rule(
    "thread/under-lock",
    Severity.ERROR,
    """
    ## What it finds
    A function with an outside effect is called, or a task is started or waited for, while a `lock` is held.

    A function has such an effect if it has a `uses` clause, if it is plain C, which has no entry to say what it does,
    or if it calls one of those. A described extern whose `uses` is empty may be called under a lock. Locks do not nest.

    ## Why it matters
    Other code waits for as long as the lock is held, and could wait for ever, so the compiler rejects this.

    ## Example
    ```diff
    --- src/api.aug
     extern C cbrt(float x) returns float

     rootOfCount(Shared<List<int>> guarded) returns float:
         int count = 0
         unsafe:
             lock guarded as items:
    -            return cbrt(x=items.length())
    +            count = items.length()
    +        return cbrt(x=count)
    ```

    ## Fix
    None. Copy what you need under the lock, and do the rest after it.
    """,
)

_ACTIONS = {"start": "start a task", "wait": "wait for a task", "lock": "take another lock"}


def findings(context: Context, fault: LockFault) -> Iterator[Diagnostic]:
    action, related = fault.action, context.note(fault.lock.shared, "the lock is taken here")
    if isinstance(action, str):
        message = f"code cannot {_ACTIONS[action]} while a lock is held"
    else:
        message = f"`{action.key or action.name}` has an outside effect, so it cannot be called while a lock is held"
        source = next(iter(context.contracts.effects(action).uses.values()), None)
        if source is None and not action.has_effect:
            return
        if source != action.key:
            related += context.declared(source, f"the effect comes from `{source}`")
    yield UNDER_LOCK.at(context.at(fault.node), message, related=related)
