"""Writes the journal of a run of the interpreter: native calls, releases, and the floats between them."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec import Struct, structs

from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ffi import watching
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.exceptions import Unsupported
from aug_lsp.replay.observations import Entered, Holds, Left
from aug_lsp.replay.program import Call, Compare, Constant, Escape, Item, Pack, Release, Step, Unrecorded, identical
from aug_lsp.replay.record.journal import Described, Entry, Named, Took, Withdrawn
from aug_lsp.replay.record.traced_float import TEXT, Followed, plain
from aug_lsp.replay.run import error_of
from aug_lsp.replay.verify import is_of_kind

Describe: TypeAlias = Callable[[FunctionEntry], Entries]
"""The one function, with its package's resources, under identities that no other package has."""

MOST_STEPS = 500_000
_TEXT_KINDS = (Kind.UTF8, Kind.BYTES, Kind.UTF8_LIST)


class Seen(Struct, frozen=True):
    """A value that the step at this position gave or compared."""

    position: int
    number: int
    kind: Kind
    value: Any

    def holds(self, value: Any) -> bool:
        value = bytes(value) if isinstance(value, bytes) else value
        return type(value) is type(self.value) and identical(value, self.value)


class Recorder(watching.Watcher):
    def __init__(self, send: Callable[[list[Entry]], None], describe: Describe) -> None:
        self._send = send
        self._describe = describe
        # While one task is in C, the others go on.
        self._lock = threading.RLock()
        self._unsent: list[Entry] = []
        self._values = 0
        self._identities: dict[int, str] = {}
        self._lengths: dict[int, int] = {}
        self._handles: dict[Handle, int] = {}
        self._unnamed: set[Handle] = set()
        self._running: dict[object, tuple[int, int]] = {}
        self.position = 0
        """Of the next step."""
        self.in_text: dict[int, None] = {}
        """The values on which any text may depend, because floats have been written out."""
        self.results: list[Seen] = []
        """What calls gave, but for handles."""
        self.last_compared: list[Seen] = []

    def note(self, *entries: Entry) -> None:
        with self._lock:
            self._unsent += entries

    def flush(self) -> None:
        with self._lock:
            if self._unsent:
                self._send(self._unsent)
                self._unsent = []

    def take(self, step: Step) -> int:
        """Its position."""
        with self._lock:
            self._unsent.append(Took(step))
            self.position += 1
            return self.position - 1

    def define(self, step: Step) -> int:
        with self._lock:
            self._check_size()
            self._values += 1
            self.take(structs.replace(step, out=self._values))
            return self._values

    def number_of(self, value: Any) -> int:
        """Of a float, a list of floats or a handle. An int is widened."""
        if isinstance(value, Handle):
            return self._handles[value]
        if isinstance(value, list | tuple):
            return self._number_of_list(value)
        if not isinstance(value, Followed):
            return self.define(Constant(Kind.F64, plain(value)))
        if not value.number and value.item_of is not None:
            value.number = self.define(Item(value.item_of[1], args=value.item_of[:1]))
        return value.number

    def followed(self, value: Any, number: int) -> Any:
        """A float or a list of floats, as the value with this number."""
        self.note(Holds(number, list(map(plain, value)) if isinstance(value, list) else plain(value)))
        if not isinstance(value, list):
            return Followed(value, self, number)
        self._lengths[number] = len(value)
        return [Followed(item, self, 0, (number, index)) for index, item in enumerate(value)]

    def compared(self, step: Compare, *operands: float) -> None:
        self._check_size()
        position, pairs = self.take(step), zip(step.args, operands, strict=True)
        self.last_compared = [
            Seen(position, number, Kind.F64, plain(value)) for number, value in pairs if isinstance(value, Followed)
        ]

    def escaped(self, value: Followed, through: str) -> None:
        self._check_size()
        self.take(Escape(through, args=(self.number_of(value),)))
        if through == TEXT:
            self.in_text[value.number] = None

    def unrecorded(self, what: str, sources: list[int], result: Any) -> Any:
        """Something that no step can express has made `result` from these values."""
        if not isinstance(result, float):
            self.take(Unrecorded(what, args=tuple(sources)))
            return result
        return self.followed(result, self.define(Unrecorded(what, args=(*sources, self.number_of(plain(result))))))

    def name(self, handle: Handle, name: str) -> None:
        if handle in self._unnamed and name.isidentifier():
            self._unnamed.remove(handle)
            self.note(Named(self._handles[handle], name))
            self.flush()

    def before(self, call: watching.Call) -> None:
        params = call.entry.params
        if len(params) != len(call.arguments):
            return
        with self._lock:
            args = tuple(self._argument(param.kind, value) for param, value in zip(params, call.arguments, strict=True))
            if not all(args):
                return
            step = Call(self._identity(call.entry), args=args)
            self._check_size()
            out = 0 if call.entry.result.kind is Kind.VOID else self.define(step)
            self._enter(call, self.position - 1 if out else self.take(step), out)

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
        if kind is Kind.RESOURCE:
            self._handles[value] = out
            self._unnamed.add(value)
            return value
        self.results.append(Seen(position, out, kind, value))
        if kind in (Kind.F64, Kind.F64_LIST):
            return self.followed(value, out)
        self.note(Holds(out, value))
        return value

    def _argument(self, kind: Kind, value: Any) -> int:
        """0 for a value of another kind, with which C is not reached."""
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
        if not is_of_kind(value, kind):
            return 0
        number = self.define(Constant(kind, value))
        if kind in _TEXT_KINDS and self.in_text:
            number = self.define(Unrecorded(TEXT, args=(*self.in_text, number)))
            # It depends on all of them, and so can stand for them from now on.
            self.in_text = {number: None}
        return number

    def _number_of_list(self, items: list[Any] | tuple[Any, ...]) -> int:
        if not any(isinstance(item, Followed) for item in items):
            return self.define(Constant(Kind.F64_LIST, list(map(plain, items))))
        origins = [item.item_of if isinstance(item, Followed) else None for item in items]
        whole = origins[0][0] if origins[0] else 0
        if origins == [(whole, index) for index in range(self._lengths.get(whole, 0))]:
            return whole
        return self.define(Pack(args=tuple(map(self.number_of, items))))

    def _identity(self, entry: FunctionEntry) -> str:
        if id(entry) not in self._identities:
            described = self._describe(entry)
            self.note(Described(described))
            self._identities[id(entry)] = described.functions[0].identity
        return self._identities[id(entry)]

    def _check_size(self) -> None:
        if self.position > MOST_STEPS:
            raise Unsupported(f"a trace holds at most {MOST_STEPS:,} steps; try this with less data or fewer rounds")
