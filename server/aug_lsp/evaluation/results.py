"""The requests, policies and results of evaluation."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.ffi.crashes import CodeMap
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary as UsedLibrary
from aug_lsp.interpreter.runtime.outcomes import Value as Value
from aug_lsp.process.lifecycle import START_VARIABLE
from aug_lsp.process.supervisor import Cancelled as Cancelled
from aug_lsp.rules.eval.failures import CRASH, LIMIT

Status: TypeAlias = Literal["passed", "failed", "unsupported"]

CODE_NAME = "<code>"
"""The file name in the locations of code that was given as text."""
BUILD_OR_CHOOSE = "build the library, or choose another: see the quick fixes"
"""Ends the message about a missing or unfit library in an editor, which offers both actions wherever it does."""


class Policy(Struct, frozen=True):
    """What may run. By default only the bundled library does, with no file access and no plain C."""

    consented: frozenset[Path] = frozenset()
    """The `Consent.path`s that the user has allowed for this project."""
    trusted: bool = False
    """Everything may run, under the project's own time limit. For the command line alone."""

    def allows(self, path: Path) -> bool:
        return self.trusted or path in self.consented


class Consent(Struct, frozen=True):
    """Something that was not allowed to run, and would once `path` is in the policy."""

    project: Path
    path: Path
    """A library; or the project's root, which stands for file access and plain C calls."""
    action: str
    """Completes "allow this project to ..."."""


class CaseResult(Struct, frozen=True):
    id: str
    status: Status
    findings: tuple[Diagnostic, ...] = ()
    values: tuple[Value, ...] = ()
    """In source order. A local that a loop sets again has its last value."""
    result: Value | None = None
    """The last value of code that was given as text."""
    output: str = ""
    libraries: tuple[UsedLibrary, ...] = ()
    consents: tuple[Consent, ...] = ()
    exit_status: int = 0
    """What the program gave to `exit`."""
    extra: bytes = b""
    """What the job passed to `Child.attach`, in an encoding of its own."""
    remarks: tuple[str, ...] = ()
    """Sentences about libraries that were there, and were not used."""
    load_failed: bool = False
    """It ended because a library could not be loaded."""
    code_map: CodeMap = CodeMap()
    """For `frames.with_frames`, which shows the stacks that the job recorded."""
    crash_stack: tuple[int, ...] = ()
    death_status: int | None = None
    """If its process died: the exit status, negated for a signal."""

    @property
    def death(self) -> Diagnostic | None:
        """The crash or the limit that ended it."""
        return next((item for item in self.findings if item.code in (CRASH.code, LIMIT.code)), None)

    @property
    def stop_reason(self) -> str | None:
        """Why it did not run to its end. Warnings do not count."""
        return next((item.message for item in self.findings if item.severity is not Severity.WARNING), None)


class Request(Struct, frozen=True):
    """Every example and case of a file, unless `case_id` picks one or `code` stands in for them."""

    path: Path
    buffers: Mapping[Path, bytes] = {}
    """Every unsaved file, as in `Snapshot.buffers`. Pass a copy, as another thread reads it."""
    overrides: Mapping[str, object] = {}
    """As in `Snapshot.overrides`."""
    policy: Policy = Policy()
    case_id: str | None = None
    code: str | None = None
    job_maker: str | None = None
    """`module:function` of `(snapshot, case) -> Job`, to do something else with each case. Never a user's text."""


class Reply(Struct, frozen=True):
    """From the helper to an `Evaluator`: one for each case of a request, and then one without a result."""

    request_number: int
    result: CaseResult | None = None
    position: int = 0
    """Where the case starts in its file."""
    refusal: str | None = None


class CannotEvaluate(Exception):
    """Nothing could run. Its text is a lower-case sentence for the user."""


def require_child_processes() -> None:
    # Even a fresh child needs POSIX signals, sessions and pipes, and `fork` is the sign of a system that has them.
    if not hasattr(os, "fork"):
        raise CannotEvaluate("evaluation needs `fork`, which this system lacks; on Windows, run it under WSL")
    if (choice := os.environ.get(START_VARIABLE, "")) not in ("", "fork", "fresh"):
        raise CannotEvaluate(f"${START_VARIABLE} is `{choice}`, and must be `fork` or `fresh`")
