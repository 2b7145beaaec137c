"""Builds a reproducer with the system's compiler, and reads what came of it."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.signals import deferred_signals
from aug_lsp.contract.binary.model import Binary, Image
from aug_lsp.contract.binary.reader import digest_of, read_binary, read_program
from aug_lsp.process.commands import CommandError, NotStarted, run_command
from aug_lsp.replay.program import Refusal
from aug_lsp.replay.to_c.reproducer import ENTRY_SYMBOL

_SECONDS = 300
_LINES_QUOTED = 20
_PROGRAM_MARK = "A reproducer, built by aug-lsp trace --compile"
_MARK_FILE = "mark.in"
"""It does not end in `.c`, so the reproducer's source cannot have the same name."""


class Executable(Struct, frozen=True):
    data: bytes
    fingerprint: str
    target: str
    entry: str
    needs: dict[Path, list[str]]
    """The symbols that it takes from each library."""
    system: list[str]
    """Those that it takes from elsewhere, but for the compiler's own, which start with an underscore."""


def with_checksum(source: str) -> str:
    """Adds a second line, by which `is_unedited` knows the file."""
    checksum = sha256(source.encode()).hexdigest()[:16]
    line = f"/* aug-lsp replaces this file only while it is unedited. Checksum: {checksum} */"
    return source.replace("\n", f"\n{line}\n", 1)


def is_unedited(source: bytes) -> bool:
    """Whether this is what `with_checksum` returned, but for line ends that git may have converted."""
    text = source.decode("utf-8", "replace").replace("\r\n", "\n")
    first, _, rest = text.partition("\n")
    return text == with_checksum(first + "\n" + rest.partition("\n")[2])


def is_built_reproducer(program: bytes) -> bool:
    return _PROGRAM_MARK.encode() in program


def compile_reproducer(source: str, source_path: Path, libraries: Sequence[Path]) -> Executable:
    """`$CC`, `$CFLAGS` and `$LDFLAGS` apply. A debugger will look for the source at `source_path`."""
    compiler = [*(_words("CC") or ["cc"]), "-std=c11", "-g", "-ffp-contract=off", *_words("CFLAGS")]
    folders = dict.fromkeys(str(path.parent) for path in libraries)
    search = [word for folder in folders for word in ("-Xlinker", "-rpath", "-Xlinker", folder)]
    with (
        deferred_signals(interrupt=True),
        tempfile.TemporaryDirectory(prefix="aug-lsp-", ignore_cleanup_errors=True) as name,
    ):
        folder = Path(name)
        (folder / source_path.name).write_text(source, encoding="ascii")
        (folder / _MARK_FILE).write_text(f'const char aug_lsp_mark[] = "{_PROGRAM_MARK}";\n', encoding="ascii")
        mapping = f"-ffile-prefix-map={os.path.realpath(folder)}={source_path.parent}"
        inputs = [
            f"./{source_path.name}",
            "-xc",
            _MARK_FILE,
            "-xnone",
            *map(str, libraries),
            *search,
            *_words("LDFLAGS"),
        ]
        _run([*compiler, mapping, *inputs, "-o", "program"], folder)
        image = _image(read_program(folder / "program"), "the compiler's output")
        data, digest = (folder / "program").read_bytes(), digest_of(folder / "program")
    entry = ENTRY_SYMBOL if image.offers(ENTRY_SYMBOL) else f"{ENTRY_SYMBOL}, whose name has been stripped"
    needs: dict[Path, list[str]] = {}
    rest = sorted(image.needs)
    for path in libraries:
        needs[path] = list(filter(_image(read_binary(path), path.name).offers, rest))
        rest = [symbol for symbol in rest if symbol not in needs[path]]
    system = [symbol for symbol in rest if not symbol.startswith("_")]
    return Executable(data, f"sha256:{digest}", image.target, entry, needs, system)


def _image(binary: Binary, name: str) -> Image:
    if binary.problem:
        raise Refusal(f"{name} {binary.problem}")
    return binary.images[0]


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise Refusal(f"${variable} cannot be split into words: {str(error).lower()}") from None


def _run(command: Sequence[str], folder: Path) -> None:
    # The command runs elsewhere, so a compiler that is named by a relative path would not be found.
    program = os.path.abspath(command[0]) if os.sep in command[0] else command[0]
    words = [program, *command[1:]]
    environment = {**os.environ, "PWD": os.path.realpath(folder), "TMPDIR": str(folder)}
    try:
        done = run_command(words, _SECONDS, folder=folder, environment=environment, merges_output=True)
    except CommandError as error:
        advice = "; install a C compiler, name one with $CC, or use `--emit c`" if isinstance(error, NotStarted) else ""
        raise Refusal(f"the compiler `{command[0]}` {error}{advice}") from None
    if done.returncode:
        lines = done.stdout.decode("utf-8", "replace").splitlines()[:_LINES_QUOTED]
        raise Refusal("\n".join([f"the compiler `{command[0]}` failed, with status {done.returncode}", *lines]))
