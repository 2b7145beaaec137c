"""Drops calls and simplifies their arguments, for as long as the same failure remains."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec import structs

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.observations import Failure, Run
from aug_lsp.replay.program import (
    Arithmetic,
    Call,
    Compare,
    Constant,
    Escape,
    Item,
    Local,
    Output,
    Pack,
    Program,
    Refusal,
    Step,
    Unrecorded,
    Wrong,
)
from aug_lsp.replay.rewriting import Builder, needed_steps, rebuilt
from aug_lsp.replay.simpler import simplest
from aug_lsp.replay.timeline import on_one_line
from aug_lsp.replay.verify import verify

_MOST_VALUE_ATTEMPTS = 300


def shrink(program: Program, recorded: Failure | None, run: Callable[[Program], Run]) -> Program:
    """Drop every call that can go, and simplify the arguments. `run` replays a candidate in a fresh process."""
    first = run(program)
    if first.failure is None:
        raise Refusal("there is nothing to shrink: replayed on their own, these calls do not fail")
    # Damaged memory may end each run with another signal, so only the kind has to be the same.
    if recorded is not None and first.failure.kind != recorded.kind:
        raise Refusal(f"replayed on their own, these calls fail in another way: {on_one_line(first.failure.message)}")
    return _Shrinking(program, first, first.failure, run).finish()


class _Shrinking:
    def __init__(self, program: Program, seen: Run, failure: Failure, run: Callable[[Program], Run]) -> None:
        self._program = program
        self._seen = seen
        self._failure = failure
        self._run = run
        # For a wrong value, replacing a call with its result would hide the call that is at fault.
        self._may_substitute = failure.kind in ("fatal", "error")
        self._value_attempts = 0

    def finish(self) -> Program:
        self._accept(self._without_bystanders())
        self._drop_calls()
        # With other inputs, the value that an assertion rejected may be the right one.
        if self._may_substitute and self._simplify_arguments():
            self._drop_calls()
        return self._without_idle_locals()

    def _drop_calls(self) -> None:
        size = max(len(self._calls()) // 2, 1)
        while self._drop_runs_of(size) or size > 1:
            size = max(size // 2, 1)

    def _simplify_arguments(self) -> bool:
        """Returns whether any changed."""
        before = self._program
        self._cut_lists_together()
        for place in self._arguments():
            # A change to an earlier argument may have changed this one, if it is a call's result.
            if (value := self._arguments().get(place)) is not None:
                simplest(value, partial(self._accept_argument, place))
        return self._program is not before

    def _cut_lists_together(self) -> None:
        """Many functions want lists of one length, so that none of them can be cut alone."""
        for length in (0, 1, 2, 4):
            lists = {place: value for place, value in self._arguments().items() if isinstance(value, list)}
            cut = {place: value[:length] for place, value in lists.items() if len(value) > length}
            if len(cut) < 2 or self._accept_arguments(cut):
                return

    def _arguments(self) -> dict[tuple[int, int], Any]:
        """Each argument whose value is known and does not come from a batch, by the ranks of its call and itself."""
        known: dict[int, Any] = {}
        for step in self._program.steps:
            if not all(value in known for value in step.args):
                continue
            if isinstance(step, Constant):
                known[step.out] = step.value
            elif isinstance(step, Pack):
                known[step.out] = [known[value] for value in step.args]
            elif isinstance(step, Local) and step.name not in self._program.varied:
                known[step.out] = known[step.args[0]]
            elif isinstance(step, Arithmetic | Item) and step.out in self._seen.values:
                known[step.out] = self._seen.values[step.out]
        calls = enumerate(self._program.calls)
        return {
            (rank, at): known[value] for rank, call in calls for at, value in enumerate(call.args) if value in known
        }

    def _accept_argument(self, place: tuple[int, int], value: Any) -> bool:
        return self._accept_arguments({place: value})

    def _accept_arguments(self, changes: Mapping[tuple[int, int], Any]) -> bool:
        self._value_attempts += 1
        if self._value_attempts > _MOST_VALUE_ATTEMPTS:
            return False
        builder, functions, rank = Builder(self._program), self._program.functions, 0
        used = {value for step in self._program.steps for value in step.args}
        for step in self._program.steps:
            if isinstance(step, Call):
                args = (
                    builder.constant(param.kind, changes[rank, at]) if (rank, at) in changes else step.args[at]
                    for at, param in enumerate(functions[step.function].params)
                )
                # A result that nothing uses may have any length.
                step = structs.replace(step, args=tuple(args), length=step.length if step.out in used else None)
                rank += 1
            builder.steps.append(step)
        return self._accept(rebuilt(self._program, builder.steps))

    def _drop_runs_of(self, size: int) -> bool:
        """Try to drop each run of `size` calls. It starts at the end, where fewer steps depend on a call."""
        has_shrunk, end = False, len(self._calls())
        while end > 0:
            dropped = set(self._calls()[max(end - size, 0) : end])
            has_shrunk |= any(map(self._accept, self._candidates(dropped)))
            end = min(end - size, len(self._calls()))
        return has_shrunk

    def _calls(self) -> list[int]:
        """The positions of the calls that may be dropped. Without stand-ins, those that the failure needs may not."""
        steps, failing = self._program.steps, self._failure.position
        fixed = None if self._may_substitute or failing is None else steps[failing]
        needed = {value for step in needed_steps(steps, lambda step: step is fixed) for value in step.args}
        return [position for position, step in enumerate(steps) if isinstance(step, Call) and step.out not in needed]

    def _candidates(self, dropped: Collection[int]) -> Iterator[Program]:
        plain = self._without(dropped, None)
        yield plain
        if self._may_substitute:
            tried = [plain]
            for choice in (0, -1):
                if (candidate := self._without(dropped, choice)) not in tried:
                    tried.append(candidate)
                    yield candidate

    def _without(self, dropped: Collection[int], choice: int | None) -> Program:
        """Drop these steps and those that need them. With `choice`, that input handle stands in for a result."""
        types, stand_ins, gone = verify(self._program), dict[int, int](), set[int]()
        steps: list[Step] = []
        for position, step in enumerate(self._program.steps):
            args = tuple(stand_ins.get(value, value) for value in step.args)
            if position not in dropped and gone.isdisjoint(args):
                steps.append(structs.replace(step, args=args))
            elif self._may_substitute and step.out in self._seen.values:
                steps.append(Constant(types[step.out].kind, self._seen.values[step.out], out=step.out))
            elif step.out:
                alike = [value for value in args if value not in gone and types[value] == types[step.out]]
                if choice is not None and alike and types[step.out].kind is Kind.RESOURCE:
                    stand_ins[step.out] = alike[choice]
                else:
                    gone.add(step.out)
        return rebuilt(self._program, steps)

    def _without_bystanders(self) -> Program:
        """Drop the steps that only look at values, since they would keep calls from being dropped."""

        def watches(step: Step) -> bool:
            return isinstance(step, Compare | Escape | Output | Wrong | Unrecorded) and not step.out

        numbered = enumerate(self._program.steps)
        return rebuilt(
            self._program, (step for at, step in numbered if at == self._failure.position or not watches(step))
        )

    def _without_idle_locals(self) -> Program:
        def is_wanted(step: Step) -> bool:
            if isinstance(step, Local):
                return step.name in self._program.varied
            return not isinstance(step, Unrecorded | Constant | Arithmetic | Pack | Item)

        return rebuilt(self._program, needed_steps(self._program.steps, is_wanted))

    def _accept(self, candidate: Program) -> bool:
        try:
            verify(candidate)
        except Refusal:
            # A stand-in may be consumed while it is still needed.
            return False
        seen = self._run(candidate)
        found, wanted = seen.failure, self._failure
        if found is None or (found.kind, found.message) != (wanted.kind, wanted.message):
            return False
        self._program, self._seen, self._failure = candidate, seen, found
        return True
