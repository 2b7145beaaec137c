"""Run the language server on standard input and output."""

import gc
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="speak on standard input and output (the default)")
    # VS Code's client may append this. `initialize` names the same process.
    parser.add_argument("--clientProcessId", help=SUPPRESS)


def run(arguments: Namespace) -> int:
    if sys.stdin is not None and sys.stdin.isatty():
        print("aug-lsp is waiting for an editor to speak LSP. To check files, run `aug-lsp --check`.", file=sys.stderr)
    # One collection after the imports is quicker than hundreds during them.
    gc.disable()
    from aug_lsp.lsp.main_loop import serve

    gc.enable()
    return serve()
