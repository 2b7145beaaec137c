"""Reads a child's messages, and turns them into a trace."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from msgspec import Struct, msgpack

from aug_lsp.evaluation.results import CaseResult
from aug_lsp.process import messages as wire
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Program
from aug_lsp.replay.record.journal import JournalLine, assemble
from aug_lsp.replay.verify import verify
from aug_lsp.rules.eval.failures import ASSERTION, EXAMPLE


class Loaded(Struct, frozen=True, tag=True):
    """The files of a library whose functions are bound."""

    paths: tuple[Path, ...]


class Trace(Struct, frozen=True):
    program: Program
    run: Run
    result: CaseResult
    libraries: tuple[Path, ...]

    @property
    def failed_assertion(self) -> str | None:
        """The message of the first assertion or example that failed, with both sides of its comparison."""
        return next(
            (each.message for each in self.result.findings if each.code in (ASSERTION.code, EXAMPLE.code)), None
        )


Message: TypeAlias = JournalLine | Loaded


def messages_in(result: CaseResult, union: Any = Message) -> list[Any]:
    """What the child sent before it ended. `union` is the type of those messages."""
    return [message for frame in wire.Inbox(_decoder(union)).feed(result.extra) for message in frame]


@cache
def _decoder(union: Any) -> "msgpack.Decoder[Any]":
    return wire.decoder(list[union])


def libraries_in(messages: Sequence[Message]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path for message in messages if isinstance(message, Loaded) for path in message.paths))


def recorded_trace(result: CaseResult) -> Trace:
    messages = messages_in(result)
    journal = (message for message in messages if not isinstance(message, Loaded))
    program, run = assemble(journal, result.death.message if result.death else None, result.stop_reason)
    verify(program)
    return Trace(program, run, result, libraries_in(messages))
