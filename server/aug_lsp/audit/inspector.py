"""Watches native calls in the child: guards their inputs, has them examined, and records a sample of them."""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from aug_lsp.audit.instruments.examiner import Examiner, FaultKind
from aug_lsp.audit.instruments.guards import Guards, may_be_null
from aug_lsp.audit.instruments.watcher import HeapWatcher
from aug_lsp.audit.journal import Busy, Fault, Gap, Line, Loan, Site, Tally
from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import Kind
from aug_lsp.evaluation.child import Child
from aug_lsp.ffi.handles import Handle
from aug_lsp.ffi.watching import Call, Release, Watcher
from aug_lsp.interpreter.runtime.positions import OUTERMOST
from aug_lsp.replay.observations import Entered, Event, Holds
from aug_lsp.replay.program import Program, failing_allocation, has_null_inputs
from aug_lsp.replay.record.calls import CallRecorder, Describe
from aug_lsp.replay.record.journal import JournalLine

# A guarded input costs system calls and a page or more, and a loop must still end within the case's time.
_GUARDED_CALLS_PER_SITE = 1000
_GUARDED_INPUTS = 20_000
_GUARDED_BYTES = 256 << 20
_GUARDED_ITEMS_PER_LIST = 500
# A loop is repeated as its first few turns.
_RECORDED_CALLS_PER_SITE = 4
_RECORDED_BYTES = 64 << 20
_LONGEST_KEY = 4096


class _Progress(threading.local):
    """The state of the call that this thread is making."""

    def __init__(self) -> None:
        self.site = self.release_site = 0
        self.loans: list[Loan] = []
        self.parts_lent: Counter[str] = Counter()


class Inspector(Watcher):
    def __init__(self, child: Child, guards: Guards, heap: HeapWatcher, first_site: int, describe: Describe) -> None:
        """Make it before the library is loaded. It becomes the child's watcher, together with its examiner."""
        self._heap = heap
        self._child = child
        self._guards = guards
        self._recorder = CallRecorder(self._write_recorded, describe)
        self._position = self._failing_allocation = 0
        self._has_null_inputs = False
        self._makers: dict[Handle, int] = {}
        self._first_site = first_site
        self._now = _Progress()
        self._writing = threading.RLock()
        self._sites: dict[tuple[str, str | None, int, int, int, bool], int] = {}
        self._running: dict[int, int] = {}
        self._calls: Counter[int] = Counter()
        self._recorded: Counter[tuple[int, bool]] = Counter()
        self._told: set[object] = set()
        self._loan_count = self._loan_bytes = self._recorded_bytes = 0
        self._examiner = Examiner(heap, self._fault)
        child.watchers = [self, self._examiner]

    def before(self, call: Call) -> None:
        self._now.site = self._site(call.entry.symbol, call.entry.identity)
        self._run(self._now.site)
        self._calls[self._now.site] += 1
        if self._calls[self._now.site] == _GUARDED_CALLS_PER_SITE:
            self._write_once(Busy, Busy())

    def lend(self, call: Call, param: View, data: bytes) -> int | None:
        if self._has_null_inputs and may_be_null(param, data):
            return 0
        site, part = self._now.site, self._next_part(call, param)
        has_room = self._loan_count < _GUARDED_INPUTS and self._loan_bytes + len(data) <= _GUARDED_BYTES
        is_due = part is not None and self._calls[site] <= _GUARDED_CALLS_PER_SITE
        address = self._guards.lend(data) if has_room and is_due else None
        if address is None or part is None:
            self._gap("its inputs were too many or too large for all of them to be guarded")
            return None
        self._loan_count += 1
        self._loan_bytes += len(data)
        self._now.loans.append(loan := Loan(site, call.entry.params.index(param), part, address, len(data)))
        self._write(loan)
        return address

    def after(self, call: Call) -> None:
        while self._now.loans:
            loan = self._now.loans.pop()
            self._guards.revoke(loan.address, loan.size)
        self._now.parts_lent.clear()
        self._run(0)
        self._note_heap_gaps()
        if isinstance(call.result, Handle):
            self._makers[call.result] = self._now.site
        if call.reached_c:
            self._record(call)

    def before_release(self, release: Release) -> None:
        during = release.during if release.handle is None else None
        made_by = self._now.site if release.handle is None else self._makers.pop(release.handle, 0)
        self._now.release_site = self._site(release.symbol, None, made_by, bool(during and during.status))
        self._run(self._now.release_site)
        self._recorder.before_release(release)

    def after_release(self, release: Release) -> None:
        self._recorder.after_release(release)
        self._now.release_site = 0
        self._run(0)

    def observe(self, program: Program, event: Event) -> None:
        """Follow a replay, so that each of its steps is a site of its own."""
        if isinstance(event, Entered):
            self._position = event.position
            self._failing_allocation = failing_allocation(program.steps[event.position])
            self._has_null_inputs = has_null_inputs(program.steps[event.position])

    def finish(self) -> None:
        self._write(Tally(dict(self._calls), self._examiner.writes_output, self._examiner.unavailable()))

    def _note_heap_gaps(self) -> None:
        if self._heap.unfenced:
            reason = "the case allocates so much that reads outside its later blocks, or after their release, go unseen"
            self._write_once("unfenced", Gap(self._now.site, reason))
        elif self._heap.unwatched:
            reason = "a block was too large to be watched, or was aligned to a page"
            self._write_once("unwatched", Gap(self._now.site, reason))

    def _run(self, site: int) -> None:
        """Note that this thread entered a site, or left it (0). While several sites run, none is blamed for a touch."""
        with self._writing:
            self._running.pop(threading.get_ident(), None)
            if site:
                self._running[threading.get_ident()] = site
            sites = set(self._running.values())
            self._guards.running = running = sites.pop() if len(sites) == 1 else 0
            self._heap.enter_on_this_thread(site)
            self._heap.enter(running, 0 if self._now.release_site or not site else self._failing_allocation)

    def _next_part(self, call: Call, param: View) -> Literal["whole", "item", "pointers", "lengths"] | None:
        """Which part of an input is lent next: a list's items, then its two arrays. None for an item past the limit."""
        if param.kind is not Kind.UTF8_LIST:
            return "whole"
        index, count = self._now.parts_lent[param.name], len(call.arguments[call.entry.params.index(param)])
        self._now.parts_lent[param.name] += 1
        if index >= count:
            return "pointers" if index == count else "lengths"
        return "item" if index < _GUARDED_ITEMS_PER_LIST - 1 or index == count - 1 else None

    def _record(self, call: Call) -> None:
        """Record a finished call, if it is among the first few successes or failures of its site."""
        site, failed = self._now.site, call.error is not None
        if self._recorded[site, failed] >= _RECORDED_CALLS_PER_SITE:
            return
        if self._recorded_bytes <= _RECORDED_BYTES and self._recorder.begin(call, site):
            self._recorder.after(call)
            self._recorded[site, failed] += 1
        elif not self._recorded[site, failed]:
            self._gap("a call was not repeated, since the case makes too many or too large ones")

    def _write_recorded(self, entries: Sequence[JournalLine]) -> None:
        """Send the recorded steps. A result is sent only if it could be a key to something that the library keeps."""
        self._recorded_bytes += self._write(
            *(entry for entry in entries if not isinstance(entry, Holds) or _may_be_key(entry.value))
        )

    def _site(self, symbol: str, identity: str | None, made_by: int = 0, is_after_failure: bool = False) -> int:
        key = (symbol, identity, self._child.places.cells[OUTERMOST], self._position, made_by, is_after_failure)
        with self._writing:
            if key not in self._sites:
                self._sites[key] = number = self._first_site + len(self._sites)
                place = self._child.places.read(OUTERMOST) or self._child.job.place
                self._write(Site(number, symbol, identity, place, made_by, is_after_failure, self._failing_allocation))
            return self._sites[key]

    def _fault(self, kind: FaultKind, text: str) -> None:
        site = self._now.release_site or self._now.site
        self._write_once((site, kind, text if kind in ("host", "loading") else None), Fault(site, kind, text))

    def _gap(self, reason: str) -> None:
        self._write_once((self._now.site, reason), Gap(self._now.site, reason))

    def _write_once(self, key: object, line: Line) -> None:
        if key not in self._told:
            self._told.add(key)
            self._write(line)

    def _write(self, *lines: Line) -> int:
        with self._writing:
            return self._child.send(lines)


def _may_be_key(result: object) -> bool:
    return type(result) is int or (isinstance(result, str | bytes) and len(result) <= _LONGEST_KEY)
