"""Parses a command's arguments, and answers a command line that names no command."""

import argparse
import os
from collections.abc import Callable
from contextlib import suppress

from aug_lsp import __version__
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.cli.commands import COMMANDS
from aug_lsp.cli.exit_status import CannotRun


def parse(name: str, add_arguments: Callable[[argparse.ArgumentParser], None], words: list[str]) -> argparse.Namespace:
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


def answer_without_command(words: list[str]) -> int:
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

    suggestion = closest(words[0], [*COMMANDS, "--check", "--stdio"])
    if suggestion is None and words[0].startswith("-"):
        raise CannotRun(f"`{words[0]}` needs a command before it, such as `check`; see `aug-lsp --help`")
    if suggestion is None and os.path.exists(words[0]):
        suggestion = f"aug-lsp --check {words[0]}"
    raise CannotRun(f"`{words[0]}` is not a command{did_you_mean(suggestion) or '; see `aug-lsp --help`'}")


def _sentence(purpose: str) -> str:
    return f"{purpose[0].upper()}{purpose[1:]}."
