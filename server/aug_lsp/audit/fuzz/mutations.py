"""Makes a new program, from nothing or by changing one that is known."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any

from msgspec import structs

from aug_lsp.audit.fuzz import values
from aug_lsp.audit.fuzz.drafts import Draft
from aug_lsp.audit.fuzz.scope import Scope
from aug_lsp.contract.entries import FunctionEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.replay.program import Call, Constant, Program, Step

_MOST_CALLS = 24
_MOST_REMEMBERED = 200
_MOST_TOKENS = 1000
_LONGEST_TOKEN = 40
_NULLABLE = (Kind.UTF8, Kind.BYTES)


class Mutator:
    """All of its choices come from `random`, so the same seed and the same lessons give the same programs."""

    def __init__(self, scope: Scope, random: Random) -> None:
        self._scope = scope
        self._functions = scope.functions
        self._random = random
        self._tokens: list[bytes] = []
        # By an entry's identity: arguments with which it succeeded. Those of handles are None.
        self._accepted: dict[str, list[list[Any]]] = defaultdict(list)
        # Inputs and results of any entry, so that what `compress` returned reaches `decompress`.
        self._seen: dict[Kind, list[Any]] = defaultdict(list)

    def note_success(self, program: Program, call: Call, result: Any) -> None:
        entry, constants = self._functions[call.function], program.constants
        arguments = [constants.get(value) for value in call.args]
        self._remember(self._accepted[call.function], arguments)
        for view, value in zip((*entry.params, entry.result), (*arguments, result), strict=True):
            if value is not None:
                self._remember(self._seen[view.kind], value)

    def note_words(self, program: Program) -> None:
        """Keep the words of its texts, such as SQL's keywords, for use in other texts."""
        for value in program.constants.values():
            for word in value.split()[:_MOST_REMEMBERED] if isinstance(value, str) else ():
                self.note_token(word.encode())

    def note_token(self, token: bytes) -> None:
        if 0 < len(token) <= _LONGEST_TOKEN and token not in self._tokens:
            self._remember(self._tokens, token, _MOST_TOKENS)

    def draft(self) -> Draft:
        return Draft(self._scope.entries, self._functions)

    def calling(self, entry: FunctionEntry) -> tuple[Program, int]:
        """A program that calls the entry with plain arguments, and the position of that call."""
        draft = self.draft()
        self._add_call(draft, entry, daring=0)
        program = draft.finish()
        return program, program.position_of(program.calls[-1])

    def around(self, use: FunctionEntry, change: FunctionEntry) -> Program:
        """Use a handle, change it and make the first call again, which meets whatever that left out of date."""
        draft = self.draft()
        self._add_call(draft, use, daring=0)
        arguments = draft.last_arguments
        self._add_call(draft, change, daring=0)
        if draft.can_pass(use, arguments):
            draft.call(use, arguments)
        else:
            self._add_call(draft, use, daring=0)
        return draft.finish()

    def orphaning(self, maker: FunctionEntry, use: FunctionEntry) -> Program:
        """Make a handle from others, release those, and then use it."""
        draft = self.draft()
        made = self._add_call(draft, maker, daring=0)
        for handle in [handle for handle in draft.live if handle != made]:
            draft.release(handle)
        self._add_call(draft, use, daring=0)
        return draft.finish()

    def fresh(self) -> Program:
        """A few calls. Each after the first is likely to use a handle that the earlier ones made."""
        random, draft = self._random, self.draft()
        daring = random.choice((0.1, 0.3, 0.8))
        self._add_call(draft, random.choice(self._scope.targets), daring)
        for _ in range(random.choice((1, 2, 4, 7, 11) if draft.live else (0, 0, 1, 2))):
            self._add_step(draft, daring)
        return draft.finish(random.sample(list(draft.live), len(draft.live)))

    def mutated(self, program: Program, other: Program) -> Program:
        """The program with one to three changes. One of them may join it with `other`."""
        for _ in range(self._random.choice((1, 1, 2, 3))):
            roll = self._random.random()
            if roll < 0.6 and (inputs := list(self.inputs(program))):
                position, index, param, value = self._random.choice(inputs)
                program = self.with_argument(program, position, index, self._other_value(param, value))
            else:
                program = self._rearranged(program, other if roll > 0.95 else None)
        return program

    def inputs(self, program: Program) -> Iterator[tuple[int, int, View, Any]]:
        """Each argument that is no handle: its call's position, its index, its parameter and its value."""
        constants = program.constants
        for position, step in enumerate(program.steps):
            if isinstance(step, Call):
                for index, param in enumerate(self._functions[step.function].params):
                    if param.kind is not Kind.RESOURCE:
                        yield position, index, param, constants[step.args[index]]

    def with_argument(self, program: Program, position: int, index: int, value: Any) -> Program:
        call = program.call_at(position)
        # A draft numbers each value by the place of its step.
        at = call.args[index] - 1
        kind = self._functions[call.function].params[index].kind
        return with_step(program, at, Constant(kind, value, out=at + 1))

    def with_null_inputs(self, program: Program) -> Iterator[tuple[int, Program]]:
        """For each empty text or buffer: its call's position, and the program that passes it as a null pointer."""
        for position, _, param, value in self.inputs(program):
            if param.kind in _NULLABLE and not value:
                yield position, with_step(program, position, structs.replace(program.steps[position], null_inputs=True))

    def feeding(self, kind: Kind, value: Any) -> Iterator[Program]:
        """For each parameter that can take a result, a program that passes it there."""
        for entry in self._scope.targets:
            for index, param in enumerate(entry.params):
                if param.kind is kind and values.admits(param, value):
                    yield self.with_argument(*self.calling(entry), index, value)

    def _rearranged(self, program: Program, other: Program | None) -> Program:
        """The program with a step dropped, repeated or added, or with the steps of `other` in its midst."""
        random, draft, known = self._random, self.draft(), dict[int, Any]()
        places = [at for at, step in enumerate(program.steps) if not isinstance(step, Constant)]
        at, roll = random.choice(places), random.random()
        draft.copy(program.steps[:at], known)
        is_full = len(places) > _MOST_CALLS
        if roll < 0.15 or is_full:
            at += 1
        elif other is not None:
            draft.copy(other.steps, {})
        elif roll < 0.3:
            draft.copy(program.steps[at : at + 1], known)
        else:
            if not draft.live or roll < 0.5:
                draft.copy(program.steps[at : at + 1], known)
                at += 1
            self._add_step(draft, daring=0.3)
        draft.copy(program.steps[at:], known)
        return draft.finish() if draft.call_count else self.fresh()

    def _add_step(self, draft: Draft, daring: float) -> None:
        random = self._random
        roll = random.random()
        if draft.live and roll < 0.12:
            draft.release(random.choice(list(draft.live)))
            return
        users = self._scope.users.get(random.choice(list(draft.live.values()))) if draft.live and roll < 0.85 else None
        self._add_call(draft, random.choice(users or self._scope.targets), daring)

    def _add_call(self, draft: Draft, entry: FunctionEntry, daring: float, depth: int = 0) -> int:
        """Add a call, after any that make its handles. `daring` is the share of its values that are unusual."""
        random = self._random
        accepted = self._accepted.get(entry.identity)
        model = random.choice(accepted) if accepted and (not daring or random.random() < 0.8) else None
        arguments: list[Any] = []
        taken: dict[int, Ownership | None] = {}
        for index, param in enumerate(entry.params):
            if param.kind is Kind.RESOURCE:
                arguments.append(self._handle_for(draft, param, taken, daring, depth))
                taken[arguments[-1]] = param.ownership
            elif (earlier := _earlier_values(draft, param)) and random.random() < 0.35:
                arguments.append(random.choice(earlier))
            else:
                value = model[index] if model else values.ordinary(param, random)
                arguments.append(self._other_value(param, value) if random.random() < daring else value)
        return draft.call(entry, arguments)

    def _handle_for(
        self, draft: Draft, param: View, taken: dict[int, Ownership | None], daring: float, depth: int
    ) -> int:
        """A handle that may be passed beside those in `taken`. Only one that is merely read may be passed twice."""
        random = self._random
        usable = [
            handle
            for handle, resource in draft.live.items()
            if resource == param.resource
            and (handle not in taken or (taken[handle] is Ownership.READ and param.ownership is Ownership.READ))
        ]
        if usable and not daring:
            return usable[0]
        if usable and (depth or random.random() < 0.85):
            return random.choice(usable)
        # The maker must not consume a handle that this call has chosen already.
        hidden = {handle: draft.live.pop(handle) for handle in taken}
        makers = self._scope.makers[param.resource or ""]
        handle = self._add_call(draft, makers[0] if depth > 1 else random.choice(makers), daring, depth + 1)
        draft.live = dict(sorted({**draft.live, **hidden}.items()))
        return handle

    def _other_value(self, param: View, value: Any) -> Any:
        random = self._random
        roll = random.random()
        if roll < 0.2:
            # The heavy ones have had their turn in the explorer's sweep.
            return min(random.choices(values.edges(param), k=2), key=values.weight)
        if roll < 0.3:
            return values.ordinary(param, random)
        if roll < 0.45 and (seen := self._seen.get(param.kind)) and values.admits(param, other := random.choice(seen)):
            return other
        return values.changed(param, value, self._tokens, random)

    def _remember(self, items: list[Any], item: Any, most: int = _MOST_REMEMBERED) -> None:
        """When the list is full, its first half stays, since that is where the cases' own values are."""
        if len(items) < most:
            items.append(item)
        else:
            items[self._random.randrange(most // 2, most)] = item


def _earlier_values(draft: Draft, param: View) -> list[Any]:
    """The program's own arguments that fit, so that `get` asks for the key that `put` stored. Namesakes are best."""
    fitting = [
        (other, value) for other, value in draft.given if other.kind is param.kind and values.admits(param, value)
    ]
    return [value for other, value in fitting if other.name == param.name] or [value for _, value in fitting]


def with_step(program: Program, position: int, step: Step) -> Program:
    return Program(program.entries, (*program.steps[:position], step, *program.steps[position + 1 :]))
