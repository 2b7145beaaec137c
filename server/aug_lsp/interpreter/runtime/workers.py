"""Copies a worker's inputs to its own heap, and enforces August's limits on their size."""

from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.exceptions import Invalid, builtin_error
from aug_lsp.interpreter.runtime.values import Bytes, Callback, Frame, Instance, Table, encode, is_number, type_name

_MAX_PENDING = 1024
_MAX_JOB_BYTES = 16 * 2**20
_MAX_TOTAL_BYTES = 64 * 2**20
_VALUE_BYTES = 16


class WorkerPool:
    """Counts pending workers and their input bytes. Results are not copied, since a worker has ended by then."""

    def __init__(self) -> None:
        self._pending = 0
        self._bytes = 0

    def admit(self, arguments: Frame, place: Location) -> tuple[Frame, int]:
        """Returns copies of the inputs and their size. Throws `ConcurrencyError` if they are over a limit."""
        copier = _Copier(place)
        copies = [copier.copy(value) for value in arguments]
        if self._pending >= _MAX_PENDING:
            raise builtin_error("ConcurrencyError", f"{_MAX_PENDING} workers are pending already", place)
        if copier.size > _MAX_JOB_BYTES or self._bytes + copier.size > _MAX_TOTAL_BYTES:
            raise builtin_error("ConcurrencyError", "the workers' inputs are too large", place)
        self._pending += 1
        self._bytes += copier.size
        return copies, copier.size

    def finish(self, size: int) -> None:
        self._pending -= 1
        self._bytes -= size


class _Copier:
    def __init__(self, place: Location) -> None:
        self._place = place
        self._copies: dict[int, Any] = {}
        self.size = 0

    def copy(self, value: Any) -> Any:
        self.size += _VALUE_BYTES
        if value is None or isinstance(value, bool) or is_number(value):
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = self._copy_object(value)
        return self._copies[id(value)]

    def _copy_object(self, value: Any) -> Any:
        if isinstance(value, str):
            self.size += len(encode(value))
            return value
        if isinstance(value, Bytes):
            self.size += len(value)
            return Bytes(value)
        if isinstance(value, list | tuple):
            return type(value)([self.copy(item) for item in value])
        if isinstance(value, Table):
            return Table(value.kind, [(self.copy(key), self.copy(item)) for key, item in value.entries.values()])
        if isinstance(value, Instance) and not value.cls.methods:
            return Instance(value.cls, [self.copy(field) for field in value.fields])
        # `mapWorkers` passes on the name of a function, which holds no data.
        if isinstance(value, Callback) and not value.captured:
            return value
        raise Invalid(f"only data can cross to a worker, and `{type_name(value)}` is not data", self._place)
