"""The `aug-lsp` command: picks a command and imports that one alone."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from aug_lsp import __version__
from aug_lsp.cli.exit_status import COULD_NOT_RUN, INTERRUPTED, CannotRun
from aug_lsp.cli.terminal import printable
from aug_lsp.syntax.limits import RECURSION_LIMIT

COMMANDS = {
    "check": "check every project under a folder, or the project that holds a file",
    "explain": "show a rule's manual page",
    "eval": "run statements in the scope of a module and show the last value",
    "test": "run test cases and `// >>>` examples",
    "run": "run an application's main.aug",
    "fuzz": "audit calls that are generated from the descriptor",
    "init": "start a native package whose one case passes",
    "generate": "write externs, descriptor entries, a C header or adapter stubs from another side",
    "breaking": "compare the descriptor and the exports with earlier ones",
    "trace": "record the native calls that some code makes, as a program",
    "serve": "be a language server on standard input and output",
}


def run_and_exit() -> NoReturn:
    """The program's entry point. It leaves without freeing each object and module, which the system does at once."""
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
        print(f"aug-lsp: {printable(str(reason), keep_lines=True)}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"aug-lsp: {printable(str(error))}", file=sys.stderr)
        # Python would fail once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except Exception as error:
        if os.environ.get("AUG_LSP_DEBUG"):
            raise
        advice = "Please report it; AUG_LSP_DEBUG=1 shows where it happened."
        print(f"aug-lsp: internal error: {printable(repr(error))}\n{advice}", file=sys.stderr)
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
        return _answer_without_command(words)
    # A command that ends soon gains little from collecting its many small, long-lived values, and a check nothing.
    if name != "serve":
        gc.set_threshold(0 if name == "check" else 200_000, 50, 100)
        _import_msgspec_alone()
    command = import_module(f"aug_lsp.cli.commands.{name}")
    status: int = command.run(_parse(name, command.add_arguments, rest))
    gc.freeze()
    return status


def _parse(name: str, add_arguments: Callable[[argparse.ArgumentParser], None], words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        f"aug-lsp {name}", description=_sentence(COMMANDS[name]), formatter_class=_HelpFormatter, allow_abbrev=False
    )
    add_arguments(parser)
    arguments, left_over = parser.parse_known_args(words)
    # The slower way also takes operands on both sides of an option, and reports what is still left over.
    return parser.parse_intermixed_args(words) if left_over else arguments


class _HelpFormatter(argparse.HelpFormatter):
    """argparse makes a formatter for each option, and would import `shutil` to learn the terminal's width."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=_terminal_width() - 2)


def _terminal_width() -> int:
    with suppress(KeyError, ValueError):
        return int(os.environ["COLUMNS"])
    with suppress(OSError):
        return os.get_terminal_size().columns or 80
    return 80


def _answer_without_command(words: list[str]) -> int:
    """Shows the help or the version, or says what is wrong."""
    parser = argparse.ArgumentParser(
        "aug-lsp",
        usage="aug-lsp [--stdio] | --check [PATH...] | COMMAND [--help]",
        description="Holds an August package's extern declarations, descriptor, C header and library to each other.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"aug-lsp {__version__}")
    parser.add_argument("--check", action="store_true", help="the same as the command `check`")
    parser.add_argument("--stdio", action="store_true", help="the same as the command `serve`, and as no argument")
    parser.parse_known_args(words)

    from aug_lsp.base.wording import closest, did_you_mean

    suggestion = closest(words[0], [*COMMANDS, "--check", "--stdio"])
    if suggestion is None and words[0].startswith("-"):
        raise CannotRun(f"`{words[0]}` needs a command before it, such as `check`; see `aug-lsp --help`")
    if suggestion is None and os.path.exists(words[0]):
        suggestion = f"aug-lsp --check {words[0]}"
    raise CannotRun(f"`{words[0]}` is not a command{did_you_mean(suggestion) or '; see `aug-lsp --help`'}")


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


def _sentence(purpose: str) -> str:
    return f"{purpose[0].upper()}{purpose[1:]}."
