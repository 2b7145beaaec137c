"""Makes a shared library out of what August would link into a program, so that it can be loaded."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.build import toolchain
from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.installing import how_to_install_library
from aug_lsp.ffi.load_errors import LINKED_MARK
from aug_lsp.ffi.loading import ADDRESS_PREFIX

_LINES_QUOTED = 6
_NOT_FOUND = re.compile(r"(?:cannot find|unable to find library|library not found for) -l([\w.+-]+)|library '(.+)' not")


class LinkFailed(Exception):
    """The linker refused its inputs. The text continues a sentence about them."""


class LinkInputs(Struct, frozen=True):
    archives: tuple[Path, ...] = ()
    shared: tuple[Path, ...] = ()
    system: tuple[str, ...] = ()
    """Names for `-l`."""
    functions: tuple[str, ...] = ()
    """Functions that the archives define. Only the members that they need are linked, as in a program."""
    wishes: tuple[str, ...] = ()
    """Functions to link if some archive of the system has them."""


def link_library(inputs: LinkInputs, output: Path) -> None:
    """Replaces `output` in one step, since another command may be loading it. Raises `LinkFailed` or `CannotBuild`."""
    with tempfile.TemporaryDirectory(dir=output.parent) as name:
        folder = Path(name)
        (folder / "table.c").write_text(_address_table(inputs.functions), encoding="utf-8")
        flags = _flags(inputs, output.name)
        command = [*toolchain.compiler(), "-fPIC", "-fno-builtin", "-w", "table.c", *flags, "-o", "linked"]
        done = toolchain.run_tool(command, folder, environment={"TMPDIR": name})
        if done.status:
            raise _failure(done.text)
        os.replace(folder / "linked", output)


def _address_table(functions: tuple[str, ...]) -> str:
    """C that exports each function's address. A program can link a hidden function, but a library cannot export it."""
    lines = [f"void {name}(void); void (*const {ADDRESS_PREFIX}{name})(void) = {name};\n" for name in functions]
    return "".join([f"const char {LINKED_MARK} = 1;\n", *lines])


def _flags(inputs: LinkInputs, file_name: str) -> list[str]:
    files = [*map(str, inputs.shared), *map(str, inputs.archives), *(f"-l{name}" for name in inputs.system)]
    rest = toolchain.run_path_flags([str(path.parent) for path in inputs.shared])
    rest += toolchain.environment_words("LDFLAGS")
    if sys.platform == "darwin":
        # Apple's linker fails on a wish that nothing grants.
        return [*toolchain.dylib_flags(file_name), "-Wl,-undefined,dynamic_lookup", *files, *rest]
    # -Bsymbolic binds an archive's references to its own variables, as code that was compiled for a program expects.
    options = ["-shared", "-Wl,-Bsymbolic,-z,noexecstack,--no-as-needed", *(f"-Wl,-u,{name}" for name in inputs.wishes)]
    return [*options, *in_any_order(files), *rest]


def in_any_order(libraries: Sequence[str]) -> list[str]:
    """Linker arguments that let static archives need each other, and the maths library, as August's linker does."""
    return [*libraries] if sys.platform == "darwin" else ["-Wl,--start-group", *libraries, "-Wl,--end-group", "-lm"]


def _failure(output: str) -> Exception:
    if found := _NOT_FOUND.search(output):
        name = found[1] or found[2]
        advice = f"{how_to_install_library(name)}, or add its folder to `library_paths`"
        return CannotBuild(f"the linker does not find the library `{name}`; {advice}")
    if "-fPIC" in output:
        return CannotBuild("its code can be linked only into a program; compile it with -fPIC to run it here")
    return LinkFailed("cannot be linked: " + "\n".join(output.strip().splitlines()[:_LINES_QUOTED]))
