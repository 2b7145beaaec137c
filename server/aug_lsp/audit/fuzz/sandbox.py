"""A session whose every job runs confined, in an empty folder of its own."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import structs

from aug_lsp.evaluation.child import Child, Job
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session
from aug_lsp.interpreter.runtime.outcomes import Outcome
from aug_lsp.process.supervisor import Limits, Streams


class Sandbox(Session):
    is_confined = True
    """Jobs get their empty folder even when they are not confined."""
    memory_bytes: int | None = None
    """A limit for each job, if it is lower than the session's own."""

    def run(self, job: Job, streams: Streams | None = None) -> CaseResult:
        with tempfile.TemporaryDirectory(prefix="aug-lsp-fuzz-", ignore_cleanup_errors=True) as name:
            work = partial(_prepared, job.work, Path(name) if self.is_confined else None)
            return super().run(structs.replace(job, work=work, folder=Path(name)), streams)

    def _limits(self, job: Job, *, is_streamed: bool) -> Limits:
        limits = super()._limits(job, is_streamed=is_streamed)
        return structs.replace(limits, memory_bytes=min(limits.memory_bytes, self.memory_bytes or limits.memory_bytes))


def _prepared(work: Callable[[Child], Outcome], scratch: Path | None, child: Child) -> Outcome:
    # Rust takes a long time to print a backtrace, and the frames are recorded anyway.
    os.environ["RUST_BACKTRACE"] = "0"
    if scratch is not None:
        child.confine(scratch)
    return work(child)
