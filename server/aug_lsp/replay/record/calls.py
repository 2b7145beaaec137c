"""Records native calls and releases as the steps of a program. Tracing and the audit both use it."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec import structs

from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi import watching
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.exceptions import Unsupported
from aug_lsp.replay.observations import Entered, Holds, Left
from aug_lsp.replay.program import Call, Constant, Release, Step
from aug_lsp.replay.record.journal import Described, JournalLine, NextStep, Withdrawn
from aug_lsp.replay.record.traced_float import plain
from aug_lsp.replay.run import error_of
from aug_lsp.replay.verify import is_of_kind

Describe: TypeAlias = Callable[[FunctionEntry], Entries]
"""Gives the one function with its package's resources, under identities that no other package has."""

MOST_STEPS = 500_000


class CallRecorder(watching.Watcher):
    """Every argument but a handle is recorded as a constant."""

    def __init__(self, send: Callable[[list[JournalLine]], object], describe: Describe) -> None:
        self._send = send
        self._describe = describe
        # While one task is in C, the others go on.
        self._lock = threading.RLock()
        self._unsent: list[JournalLine] = []
        self._values = 0
        self._identities: dict[int, str] = {}
        self._handles: dict[Handle, int] = {}
        self._running: dict[object, tuple[int, int]] = {}
        self.position = 0
        """The position that the next step will have."""

    def note(self, *entries: JournalLine) -> None:
        with self._lock:
            self._unsent += entries

    def flush(self) -> None:
        with self._lock:
            if self._unsent:
                self._send(self._unsent)
                self._unsent = []

    def take(self, step: Step) -> int:
        """Add a step, and return its position."""
        with self._lock:
            self._unsent.append(NextStep(step))
            self.position += 1
            return self.position - 1

    def define(self, step: Step) -> int:
        with self._lock:
            self._check_size()
            self._values += 1
            self.take(structs.replace(step, out=self._values))
            return self._values

    def number_of(self, value: Any) -> int:
        """The number of the value for a float or a list of floats. An int is widened."""
        if isinstance(value, list | tuple):
            return self.define(Constant(Kind.F64_LIST, list(map(plain, value))))
        return self.define(Constant(Kind.F64, plain(value)))

    def before(self, call: watching.Call) -> None:
        self.begin(call)

    def begin(self, call: watching.Call, site: int = 0) -> bool:
        """Record a call's start. False if an argument is of the wrong kind, or a handle that was not recorded."""
        params = call.entry.params
        if len(params) != len(call.arguments):
            return False
        with self._lock:
            args = tuple(self._argument(param.kind, value) for param, value in zip(params, call.arguments, strict=True))
            if not all(args):
                return False
            step = Call(self._identity(call.entry), site=site, args=args)
            self._check_size()
            out = 0 if call.entry.result.kind is Kind.VOID else self.define(step)
            self._enter(call, self.position - 1 if out else self.take(step), out)
        return True

    def after(self, call: watching.Call) -> None:
        if call not in self._running:
            return
        position, out = self._running.pop(call)
        if call.error is not None:
            self.note(Left(position, error_of(call.error)) if call.reached_c else Withdrawn(position))
        else:
            self.note(Left(position))
            if out:
                call.result = self._result(position, out, call.entry.result.kind, call.result)
        self.flush()

    def before_release(self, release: watching.Release) -> None:
        if release.handle in self._handles:
            self._enter(release.handle, self.take(Release(args=(self._handles[release.handle],))), 0)

    def after_release(self, release: watching.Release) -> None:
        if release.handle in self._running:
            self.note(Left(self._running.pop(release.handle)[0]))
            self.flush()

    def _enter(self, key: object, position: int, out: int) -> None:
        self._running[key] = position, out
        self.note(Entered(position))
        self.flush()

    def _result(self, position: int, out: int, kind: Kind, value: Any) -> Any:
        """Note a call's result, and return what the code gets in its place."""
        if kind is Kind.RESOURCE:
            self._handles[value] = out
        else:
            self.note(Holds(out, value))
        return value

    def _argument(self, kind: Kind, value: Any) -> int:
        """The argument's value number, or 0 if it cannot be recorded."""
        if kind is Kind.RESOURCE:
            return self._handles.get(value, 0) if isinstance(value, Handle) else 0
        if kind is Kind.F64:
            return self.number_of(value) if isinstance(value, int | float) else 0
        if kind is Kind.F64_LIST:
            are_numbers = isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value)
            return self.number_of(value) if are_numbers else 0
        if isinstance(value, bytes | list | tuple):
            value = bytes(value) if isinstance(value, bytes) else list(value)
        elif kind is not Kind.BOOL and isinstance(value, bool):
            value = int(value)
        return self.define(Constant(kind, value)) if is_of_kind(value, kind) else 0

    def _identity(self, entry: FunctionEntry) -> str:
        if id(entry) not in self._identities:
            described = self._describe(entry)
            self.note(Described(described))
            self._identities[id(entry)] = described.functions[0].identity
        return self._identities[id(entry)]

    def _check_size(self) -> None:
        if self.position > MOST_STEPS:
            raise Unsupported(f"a trace holds at most {MOST_STEPS:,} steps; try this with less data or fewer rounds")
