"""What is asked of an evaluation, and what comes back."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.interpreter.runtime.outcomes import UsedLibrary as UsedLibrary
from aug_lsp.interpreter.runtime.outcomes import Value as Value

Status: TypeAlias = Literal["passed", "failed", "unsupported"]

CODE_NAME = "<code>"
"""The file name in the locations of code that was given as text."""


class Policy(Struct, frozen=True):
    """What may run. By default only the bundled library does, with no file access and no plain C."""

    consented: frozenset[Path] = frozenset()
    """The `Consent.path`s that the user has allowed for this project."""
    trusted: bool = False
    """Everything may run, under the project's own time limit. For the command line alone."""


class Consent(Struct, frozen=True):
    """Something that was held back, and would run once `path` is in the policy."""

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
    """What another kind of job has to report, in an encoding of its own."""
    remarks: tuple[str, ...] = ()
    """Sentences about libraries that were there, and were not used."""
    load_failed: bool = False
    """It ended because a library could not be loaded."""

    @property
    def stop_reason(self) -> str | None:
        """Why it did not run to its end. A warning stops nothing."""
        return next((item.message for item in self.findings if item.severity is not Severity.WARNING), None)


class Request(Struct, frozen=True):
    """Every example and case of a file, unless `case_id` picks one or `code` stands in for them."""

    path: Path
    buffers: Mapping[Path, bytes] = {}
    """Every unsaved file, as in `Snapshot.buffers`. Pass a copy."""
    overrides: Mapping[str, object] = {}
    """As in `Snapshot.overrides`."""
    policy: Policy = Policy()
    case_id: str | None = None
    code: str | None = None
    job_maker: str | None = None
    """`module:function` of `(snapshot, case) -> Job`, to do something else with each case. Never a user's text."""


class CannotEvaluate(Exception):
    """Nothing could run. Its text is a lower-case sentence for the user."""


class Cancelled(Exception):
    """The caller no longer wants the answer."""


def require_fork() -> None:
    if not hasattr(os, "fork"):
        raise CannotEvaluate("evaluation needs `fork`, which this system lacks; on Windows, run it under WSL")
