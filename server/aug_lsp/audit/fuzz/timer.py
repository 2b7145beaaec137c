"""Ends a child whose call takes too long."""

import signal

from msgspec import Struct

SIGNALS = (signal.SIGPROF, signal.SIGALRM) if hasattr(signal, "SIGPROF") else ()
_PROCESSOR_SHARE, _CLOCK_SHARE = 1 / 20, 1 / 5


class CallTimer(Struct, frozen=True):
    """Processor time is the main limit, so that a busy machine gives the same verdicts. The clock catches waiting."""

    timeout: float
    """The project's time limit for a case. One call gets a share of it."""

    def start(self, calls: int = 1) -> None:
        signal.setitimer(signal.ITIMER_PROF, calls * self.timeout * _PROCESSOR_SHARE)
        signal.setitimer(signal.ITIMER_REAL, calls * self.timeout * _CLOCK_SHARE)

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
