"""Builds a reproducer with the system's compiler, and reads what came of it."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.wording import code_listing
from aug_lsp.contract.binary.model import Image
from aug_lsp.contract.binary.reader import digest_of, read_binary
from aug_lsp.programs.reproducer import ENTRY_SYMBOL
from aug_lsp.programs.steps import Refusal

_SECONDS = 300
_LINES_QUOTED = 20


class Executable(Struct, frozen=True):
    data: bytes
    fingerprint: str
    target: str
    entry: str
    needs: dict[Path, list[str]]
    """The symbols that it takes from each library."""


def compile_reproducer(
    source: str, source_path: Path, symbols: Collection[str], libraries: Sequence[Path]
) -> Executable:
    """`$CC`, `$CFLAGS` and `$LDFLAGS` apply. A debugger will look for the source at `source_path`."""
    compiler = [*(_words("CC") or ["cc"]), "-std=c11", "-g", "-ffp-contract=off", *_words("CFLAGS")]
    folders = dict.fromkeys(str(path.parent) for path in libraries)
    search = [word for folder in folders for word in ("-Xlinker", "-rpath", "-Xlinker", folder)]
    with tempfile.TemporaryDirectory(prefix="aug-lsp-") as name:
        folder = Path(name)
        (folder / source_path.name).write_text(source, encoding="ascii")
        # Mapping the folder away also makes equal programs build to equal bytes.
        mapping = f"-ffile-prefix-map={os.path.realpath(folder)}={source_path.parent}"
        _run([*compiler, mapping, "-c", f"./{source_path.name}", "-o", "code.o"], folder)
        _run([*compiler, "code.o", *map(str, libraries), *search, *_words("LDFLAGS"), "-o", "program"], folder)
        image = _image(folder / "code.o")
        if not image.offers(ENTRY_SYMBOL):
            raise Refusal(f"the compiler's output does not define `{ENTRY_SYMBOL}`")
        data, digest = (folder / "program").read_bytes(), digest_of(folder / "program")
    return Executable(data, f"sha256:{digest}", image.target, ENTRY_SYMBOL, _needs(symbols, libraries))


def _needs(symbols: Collection[str], libraries: Sequence[Path]) -> dict[Path, list[str]]:
    needs: dict[Path, list[str]] = {}
    missing = sorted(symbols)
    for path in libraries:
        image = _image(path)
        needs[path] = [symbol for symbol in missing if image.gap or image.offers(symbol)]
        missing = [symbol for symbol in missing if symbol not in needs[path]]
    if missing:
        raise Refusal(f"no library exports {code_listing(missing, 'or')}, which the reproducer calls")
    return needs


def _image(path: Path) -> Image:
    binary = read_binary(path)
    if binary.problem:
        raise Refusal(f"{path.name} {binary.problem}")
    return binary.images[0]


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise Refusal(f"${variable} cannot be split into words: {str(error).lower()}") from None


def _run(command: Sequence[str], folder: Path) -> None:
    # The command runs elsewhere, so a compiler that is named by a relative path would not be found.
    program = os.path.abspath(command[0]) if os.sep in command[0] else command[0]
    try:
        done = subprocess.run(
            [program, *command[1:]],
            cwd=folder,
            env={**os.environ, "PWD": os.path.realpath(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS,
        )
    except OSError as error:
        advice = "install a C compiler, name one with $CC, or use `--emit c`"
        raise Refusal(f"the compiler `{command[0]}` did not start: {error.strerror}; {advice}") from None
    except subprocess.TimeoutExpired:
        raise Refusal(f"the compiler `{command[0]}` did not finish within {_SECONDS} s") from None
    if done.returncode:
        lines = done.stdout.decode("utf-8", "replace").splitlines()[:_LINES_QUOTED]
        raise Refusal("\n".join([f"the compiler `{command[0]}` failed, with status {done.returncode}", *lines]))
