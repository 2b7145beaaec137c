"""From what a child attached to its result, to a program and its run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, TypeAlias

from msgspec import Struct

from aug_lsp.evaluation.results import CaseResult
from aug_lsp.process import messages as wire
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Program
from aug_lsp.replay.record.journal import Entry, assemble
from aug_lsp.replay.verify import verify
from aug_lsp.rules.eval.failures import CRASH, LIMIT


class Loaded(Struct, frozen=True, tag=True):
    """The files of a library whose functions are bound."""

    paths: tuple[Path, ...]


class Trace(Struct, frozen=True):
    program: Program
    run: Run
    result: CaseResult
    libraries: tuple[Path, ...]


class _Attaching(Protocol):
    def attach(self, data: bytes) -> None: ...


Message: TypeAlias = Entry | Loaded

_MESSAGES = wire.decoder(list[Message])


def send_to(child: _Attaching) -> Callable[[Sequence[Message]], None]:
    return lambda messages: child.attach(wire.frame(messages))


def messages_in(result: CaseResult) -> list[Message]:
    return [message for frame in wire.Inbox(_MESSAGES).feed(result.extra) for message in frame]


def libraries_in(messages: Sequence[Message]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path for message in messages if isinstance(message, Loaded) for path in message.paths))


def death_in(result: CaseResult) -> str | None:
    return next((finding.message for finding in result.findings if finding.code in (CRASH.code, LIMIT.code)), None)


def recorded_trace(result: CaseResult) -> Trace:
    messages, death = messages_in(result), death_in(result)
    journal = (message for message in messages if not isinstance(message, Loaded))
    program, run = assemble(journal, death, result.stop_reason)
    verify(program)
    return Trace(program, run, result, libraries_in(messages))
