"""Judges the death of a child: a crash, mere slowness, or a stop that the library chose."""

import signal

from msgspec import Struct

from aug_lsp.audit.fuzz import timer
from aug_lsp.audit.fuzz.outcomes import CRASH, SLOW, Symptom, symptom_at
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.replay.program import Call, Program, failing_allocation
from aug_lsp.rules.eval import failures

HUGE = 2**24
"""An integer of this size or more may be a size that a library cannot be expected to serve."""

_FAULTS = ("SIGSEGV", "SIGBUS", "SIGFPE")
_OUT_OF_MEMORY = ("std::bad_alloc", "std::bad_array_new_length", "std::length_error")
# glibc marks its own reports of damaged memory in these ways before it aborts.
_DAMAGE = ("*** ", "free(): ", "malloc(): ", "corrupt")


class Death(Struct, frozen=True):
    program: Program
    position: int
    """The step that was running."""
    result: CaseResult
    finding: Diagnostic

    @property
    def call(self) -> Call | None:
        """The call that was running. For a release, it is the call that made the handle."""
        step = self.program.steps[self.position]
        if isinstance(step, Call):
            return step
        return next((call for call in self.program.calls if step.args == (call.out,)), None)

    @property
    def is_slow(self) -> bool:
        """It reached a limit on time, memory or output."""
        return self.finding.code == failures.LIMIT.code or -(self.result.death_status or 0) in timer.SIGNALS

    @property
    def is_starved(self) -> bool:
        """It died in the call whose allocation was made to fail."""
        return failing_allocation(self.program.steps[self.position]) > 0

    @property
    def is_huge(self) -> bool:
        step = self.program.steps[self.position]
        return isinstance(step, Call) and has_huge_argument(self.program, step)

    @property
    def is_out_of_memory_exception(self) -> bool:
        return any(name in self.finding.message for name in _OUT_OF_MEMORY)

    @property
    def is_deliberate(self) -> bool:
        """The library ended the process as one does that has run out of memory: by `abort`, `exit` or `bad_alloc`."""
        status, message = self.result.death_status, self.finding.message
        is_fault = status is None or any(-status == signal.Signals[name] for name in _FAULTS) or "Sanitizer" in message
        if is_fault or self.is_slow or any(mark in self.result.output[-300:] for mark in _DAMAGE):
            return False
        is_plain = not any(word in message for word in ("exception", "panic", "assertion"))
        return self.is_starved or is_plain or self.is_out_of_memory_exception

    @property
    def symptom(self) -> Symptom | None:
        """None for a stop that is a decision and no fault: on a failed allocation, or on a huge size."""
        if self.is_slow:
            return symptom_at(self.program, SLOW, self.position)
        if self.is_deliberate and (self.is_starved or self.is_huge):
            return None
        return symptom_at(self.program, CRASH, self.position, self.cause)

    @property
    def cause(self) -> str:
        """Where it died if there is debug information, and else how."""
        place = self.finding.related[0].location if self.finding.related else None
        return f"{place.path}:{place.start}" if place else self.finding.message.partition(" (")[0]


def has_huge_argument(program: Program, call: Call) -> bool:
    constants = program.constants
    return any(type(value := constants.get(number)) is int and abs(value) >= HUGE for number in call.args)
