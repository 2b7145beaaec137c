"""Writes programs that August could run: each handle ends once, and none is both lent for change and passed again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import structs

from aug_lsp.contract.entries import Entries, FunctionEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.replay.program import Call, Constant, Program, Release, Step


class Draft:
    """A program under construction. Its steps are constants, calls and releases, and no constant is shared."""

    def __init__(self, entries: Entries, functions: Mapping[str, FunctionEntry]) -> None:
        self._entries = entries
        self._functions = functions
        self._steps: list[Step] = []
        self.call_count = 0
        self.last_arguments: Sequence[Any] = ()
        self.given: list[tuple[View, Any]] = []
        """Each argument so far that is no handle, with its parameter."""
        self.live: dict[int, str] = {}
        """The resource of each handle that is still owned, by the handle's number."""

    def call(self, entry: FunctionEntry, arguments: Sequence[Any], model: Call | None = None) -> int:
        """`arguments` has a number for each handle, and a value for anything else. Returns the result's number.

        The call takes over the `model`'s failing allocation and null pointers.
        """
        args = []
        for param, value in zip(entry.params, arguments, strict=True):
            if param.kind is not Kind.RESOURCE:
                self._steps.append(Constant(param.kind, value, out=len(self._steps) + 1))
                self.given.append((param, value))
            elif param.ownership is Ownership.CONSUME:
                del self.live[value]
            args.append(value if param.kind is Kind.RESOURCE else len(self._steps))
        out = 0 if entry.result.kind is Kind.VOID else len(self._steps) + 1
        call = Call(entry.identity, out=out, args=tuple(args))
        if model is not None:
            call = structs.replace(call, failing_allocation=model.failing_allocation, null_inputs=model.null_inputs)
        self._steps.append(call)
        self.call_count += 1
        self.last_arguments = arguments
        if entry.result.resource is not None:
            self.live[out] = entry.result.resource
        return out

    def release(self, handle: int) -> None:
        del self.live[handle]
        self._steps.append(Release(args=(handle,)))

    def copy(self, steps: Iterable[Step], known: dict[int, Any]) -> None:
        """Add another program's steps, but none that needs a handle which is gone or an entry which is not fuzzed.

        `known` gives that program's constants and handles by its own numbers, and is brought up to date.
        """
        for step in steps:
            if isinstance(step, Constant):
                known[step.out] = step.value
            elif isinstance(step, Release) and known.get(step.args[0]) in self.live:
                self.release(known[step.args[0]])
            elif isinstance(step, Call) and (entry := self._functions.get(step.function)):
                arguments = [known.get(value) for value in step.args]
                if self.can_pass(entry, arguments):
                    out = self.call(entry, arguments, step)
                    if entry.result.kind is Kind.RESOURCE:
                        known[step.out] = out

    def finish(self, order: Iterable[int] = ()) -> Program:
        """Release the handles in `order`, and then the others as the end of a block does, the oldest first."""
        for handle in dict.fromkeys([*order, *self.live]):
            self.release(handle)
        return Program(self._entries, tuple(self._steps))

    def can_pass(self, entry: FunctionEntry, arguments: Sequence[Any]) -> bool:
        return all(
            value in self.live if param.kind is Kind.RESOURCE else value is not None
            for param, value in zip(entry.params, arguments, strict=True)
        )


def shares_a_changed_handle(program: Program) -> bool:
    """Whether some call borrows a handle that it also gets as another argument, which August's compiler rejects."""
    functions = program.functions
    return any(
        param.ownership is Ownership.BORROW and call.args.count(value) > 1
        for call in program.calls
        for param, value in zip(functions[call.function].params, call.args, strict=True)
    )
