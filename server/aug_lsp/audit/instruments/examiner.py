"""Makes the checks that need only one call: of its status, its outputs, the heap and the host's settings."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeAlias

from aug_lsp.audit.instruments import heap, host, outputs
from aug_lsp.audit.instruments.watcher import HeapWatcher
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind
from aug_lsp.ffi.watching import Call, Release, Watcher

FaultKind: TypeAlias = Literal["record", "bounds", "freed", "ignored", "empty", "untouched", "host", "loading"]

# Without the watcher, asking whether a block was freed can take a tenth of a second.
_FREED_CHECKS_PER_ENTRY = 16
_LARGEST_SIZE = 2**63


class _Progress(threading.local):
    settings: host.Settings
    cells: outputs.WatchedCells | None = None


class Examiner(Watcher):
    """Put it last among the watchers, so that it is the first to see what C returned."""

    def __init__(self, watcher: HeapWatcher, report: Callable[[FaultKind, str], None]) -> None:
        """It starts the watcher. `report` gets words that complete "the function ...", while that function runs."""
        self._watcher = watcher
        self._report = report
        self._now = _Progress()
        self._usual = host.start_as_august_does()
        self._left_by_loading: list[str] = []
        self._freed_checks: Counter[str] = Counter()
        self._tells_new_from_malloc = True
        self.writes_output: set[str] = set()
        """The symbols that wrote an output on some success. A report of "untouched" holds only for the others."""
        heap.prepare()
        watcher.start()

    def unavailable(self) -> list[str]:
        """The checks that cannot be made in this process, in words that follow "cannot check for"."""
        missing = [] if outputs.sees_touches() else ["untouched outputs"]
        if not host.knows_float_mode():
            missing.append("a changed floating-point mode")
        if not host.counts_open_files():
            missing.append("files left open")
        if not self._watcher.is_watching:
            missing.append("misuse of the heap (that needs glibc 2.33's own malloc, on x86-64 or Arm64)")
        elif not self._tells_new_from_malloc:
            missing.append("`new` released with `free` (a library has operators of its own)")
        if heap.has_sanitizer():
            missing.append("leaks (a sanitizer's allocator is in use)")
        return missing

    def before_load(self) -> None:
        self._now.settings = host.settings()

    def after_load(self) -> None:
        self._tells_new_from_malloc = self._watcher.watch_loaded_code()
        self._left_by_loading += host.changes(self._now.settings, host.settings(), self._usual)

    def before(self, call: Call) -> None:
        while self._left_by_loading:
            self._report("loading", self._left_by_loading.pop())
        self._now.settings = host.settings()

    def output_cells(self, call: Call) -> int | None:
        if call.entry.symbol in self.writes_output or call.entry.result.kind is Kind.RESOURCE:
            return None
        self._now.cells = outputs.WatchedCells()
        return self._now.cells.address

    def returned(self, call: Call) -> None:
        if self._now.cells is not None:
            self._take_outputs(call, self._now.cells)
            self._now.cells = None
        # This comes early, before anything can allocate the freed block again.
        if call.cells is not None and call.status and self._left_freed_output(call, call.cells.pointer):
            call.cells.pointer = None
            self._report("freed", "failed and freed its output, but left the pointer set")
        self._watcher.check(*_result_range(call))
        if text := outputs.record_fault(call):
            self._report("record", text)
        elif text := outputs.status_fault(call):
            self._report("empty" if call.status else "ignored", text)
        if text := outputs.bounds_fault(call):
            self._report("bounds", text)
        self._check_host()

    def before_release(self, release: Release) -> None:
        self._now.settings = host.settings()

    def after_release(self, release: Release) -> None:
        self._watcher.check()
        self._check_host()

    def _check_host(self) -> None:
        if (after := host.settings()) != self._now.settings:
            for change in host.changes(self._now.settings, after, self._usual):
                self._report("host", f"left {change}")

    def _take_outputs(self, call: Call, cells: outputs.WatchedCells) -> None:
        untouched = cells.hand_over(call)
        if call.status:
            return
        if untouched is None:
            self.writes_output.add(call.entry.symbol)
        # Returning at once is a usual answer to an empty input.
        elif not any(argument in ("", b"", []) for argument in call.arguments):
            self._report("untouched", f"succeeded without touching {untouched}")

    def _left_freed_output(self, call: Call, address: int | None) -> bool:
        kind, symbol = call.entry.result.kind, call.entry.symbol
        if address is None or not (kind is Kind.RESOURCE or kind in BUFFER_KINDS):
            return False
        is_freed = self._watcher.is_freed(address)
        if is_freed is None and self._freed_checks[symbol] < _FREED_CHECKS_PER_ENTRY:
            is_freed = heap.was_freed(address, is_memory=kind is not Kind.RESOURCE)
            self._freed_checks[symbol] += not is_freed
        return bool(is_freed)


def _result_range(call: Call) -> tuple[int, int]:
    """The address and size of a handle or a buffer that a call returned."""
    kind = call.entry.result.kind
    if call.cells is None or call.status or not (kind is Kind.RESOURCE or kind in BUFFER_KINDS):
        return 0, 0
    return call.cells.pointer or 0, min(outputs.result_bytes(call), _LARGEST_SIZE)
