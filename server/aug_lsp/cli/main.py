"""The `aug-lsp` command: picks a command and imports that one alone."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

from aug_lsp.cli import own_modules
from aug_lsp.cli.commands import COMMANDS
from aug_lsp.cli.exit_status import COULD_NOT_RUN, INTERRUPTED, CannotRun
from aug_lsp.syntax.limits import RECURSION_LIMIT

_COMMANDS_THAT_RUN_CODE = ("eval", "test", "run", "fuzz", "trace")


def run_and_exit() -> None:
    """The program's entry point. It leaves without freeing each object and module, which the system does at once."""
    own_modules.install()
    status: int | None = None

    # The first handler to be registered runs last, after the threads have ended and the other handlers have run.
    @atexit.register
    def leave() -> None:
        if status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    status = main()
    sys.exit(status)


def main() -> int:
    _prepare_process()
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except CannotRun as reason:
        _complain(str(reason), keep_lines=True)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            _complain(str(error))
        # Python would fail once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except Exception as error:
        if os.environ.get("AUG_LSP_DEBUG"):
            raise
        _complain(f"internal error: {error!r}")
        print("Please report it; AUG_LSP_DEBUG=1 shows where it happened.", file=sys.stderr)
        return COULD_NOT_RUN
    return status


def _dispatch(words: list[str]) -> int:
    if words and words[0] in COMMANDS:
        name, rest = words[0], words[1:]
    elif "--check" in words:
        name, rest = "check", [word for word in words if word != "--check"]
    elif not words or "--stdio" in words:
        name, rest = "serve", words
    else:
        from aug_lsp.cli.arguments import answer_without_command

        return answer_without_command(words)
    if sys.platform == "win32":
        from aug_lsp.cli.large_stack import enlarge_new_stacks, run_on_new_thread

        enlarge_new_stacks()
        # The server's main thread only waits.
        if name != "serve":
            return run_on_new_thread(lambda: _run(name, rest))
    return _run(name, rest)


def _run(name: str, rest: list[str]) -> int:
    # A command that ends soon gains little from collecting its many small, long-lived values, and a check nothing.
    if name != "serve":
        gc.set_threshold(0 if name == "check" else 200_000, 50, 100)
        _import_msgspec_alone()
    if name in _COMMANDS_THAT_RUN_CODE:
        from aug_lsp.base.signals import remember_dropped_interrupts

        remember_dropped_interrupts()
    command = import_module(f"aug_lsp.cli.commands.{name}")
    # pre-commit runs the check without options, and argparse would add 5% to a small one.
    if name == "check" and not any(word.startswith("-") for word in rest):
        status: int = command.run_without_options(rest)
    else:
        from aug_lsp.cli.arguments import parse

        status = command.run(parse(name, command.add_arguments, rest))
    gc.freeze()
    return status


def _complain(text: str, *, keep_lines: bool = False) -> None:
    from aug_lsp.cli.terminal import printable

    print(f"aug-lsp: {printable(text, keep_lines=keep_lines)}", file=sys.stderr)


def _prepare_process() -> None:
    sys.setrecursionlimit(RECURSION_LIMIT)
    for name in ("stdout", "stderr"):
        # Python has no stream for a descriptor that was closed before it started.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            # What a program reads is UTF-8 in every locale; a terminal keeps its own encoding.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _import_msgspec_alone() -> None:
    """Imports msgspec without `typing_extensions`, which it does not need and which slows a small check by 8%."""
    if "typing_extensions" in sys.modules:
        return
    # Python refuses to import a module that is None here.
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        import_module("msgspec")
    finally:
        del sys.modules["typing_extensions"]
