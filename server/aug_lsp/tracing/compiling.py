"""Builds a reproducer with the system's compiler, and reads what came of it."""

import os
import tempfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.signals import deferred_signals
from aug_lsp.build import toolchain
from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.linking import in_any_order
from aug_lsp.contract.binary.model import Binary, Image
from aug_lsp.contract.binary.reader import digest_of, read_binary, read_program
from aug_lsp.replay.program import Refusal
from aug_lsp.replay.to_c.reproducer import ENTRY_SYMBOL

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
    debug_data: bytes | None
    """On macOS, its debug information, which belongs at `debug_path`. Elsewhere that is part of `data`."""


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


def debug_path(program: Path) -> Path:
    """Where Apple's compiler writes a program's debug information, and where lldb looks for it."""
    return Path(f"{program}.dSYM", "Contents/Resources/DWARF", program.name)


def compile_reproducer(
    source: str, source_path: Path, libraries: Sequence[Path], flags: Sequence[str] = ()
) -> Executable:
    """`$CC`, `$CFLAGS` and `$LDFLAGS` apply. A debugger will look for the source at `source_path`."""
    search = toolchain.run_path_flags([str(path.parent) for path in libraries])
    with (
        deferred_signals(interrupt=True),
        tempfile.TemporaryDirectory(prefix="aug-lsp-", ignore_cleanup_errors=True) as name,
    ):
        folder = Path(name)
        (folder / source_path.name).write_text(source, encoding="ascii")
        (folder / _MARK_FILE).write_text(f'const char aug_lsp_mark[] = "{_PROGRAM_MARK}";\n', encoding="ascii")
        mapping = f"-ffile-prefix-map={os.path.realpath(folder)}={source_path.parent}"
        inputs = [f"./{source_path.name}", "-xc", _MARK_FILE, "-xnone", *in_any_order([*map(str, libraries)])]
        _compile([*flags, mapping, *inputs, *search, "-o", "program"], folder)
        image = _image(read_program(folder / "program"), "the compiler's output")
        data, digest = (folder / "program").read_bytes(), digest_of(folder / "program")
        debug_file = debug_path(folder / "program")
        debug_data = debug_file.read_bytes() if debug_file.is_file() else None
    entry = ENTRY_SYMBOL if image.offers(ENTRY_SYMBOL) else f"{ENTRY_SYMBOL}, whose name has been stripped"
    needs: dict[Path, list[str]] = {}
    rest = sorted(image.needs)
    for path in libraries:
        needs[path] = list(filter(_image(read_binary(path), path.name).offers, rest))
        rest = [symbol for symbol in rest if symbol not in needs[path]]
    system = [symbol for symbol in rest if not symbol.startswith("_")]
    return Executable(data, f"sha256:{digest}", image.target, entry, needs, system, debug_data)


def _image(binary: Binary, name: str) -> Image:
    if binary.problem:
        raise Refusal(f"{name} {binary.problem}")
    return binary.images[0]


def _compile(arguments: Sequence[str], folder: Path) -> None:
    try:
        compiler = toolchain.compiler()
        flags = ["-std=c11", "-g", "-ffp-contract=off", *toolchain.user_flags("C")]
        words = [*compiler, *flags, *arguments, *toolchain.environment_words("LDFLAGS")]
        output = toolchain.run_tool(words, folder, environment={"TMPDIR": str(folder)})
    except CannotBuild as reason:
        raise Refusal(f"{reason}; `--emit c` needs no compiler") from None
    if output.status:
        heading = f"the compiler `{os.path.basename(compiler[0])}` failed, with status {output.status}"
        raise Refusal("\n".join([heading, *output.text.splitlines()[:_LINES_QUOTED]]))
