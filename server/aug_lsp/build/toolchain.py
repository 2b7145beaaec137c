"""Finds and runs the system's compilers and pkg-config. `$CC`, `$CXX`, their flags and `$PKG_CONFIG` apply."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.installing import how_to_install_library, how_to_install_tool
from aug_lsp.build.progress import QUIET, Progress

Language: TypeAlias = Literal["C", "C++"]

_VARIABLES: dict[Language, tuple[str, str]] = {"C": ("CC", "CFLAGS"), "C++": ("CXX", "CXXFLAGS")}
_USUAL_COMPILERS: dict[Language, tuple[str, ...]] = {"C": ("cc", "gcc", "clang"), "C++": ("c++", "g++", "clang++")}
_SECONDS = 3600
_MEMORY_BYTES = 16 * 2**30


class Output(Struct, frozen=True):
    status: int
    text: str
    """Standard output and error together."""


def compiler(language: Language = "C") -> list[str]:
    """The words that start the compiler, the first being an absolute path. Raises `CannotBuild`."""
    variable = _VARIABLES[language][0]
    advice = f"install one with {how_to_install_tool(language)}, or name one with ${variable}"
    if words := environment_words(variable):
        if (program := _find_program(words[0])) is None:
            raise CannotBuild(f"${variable} names the compiler `{words[0]}`, which was not found; {advice}")
        return [program, *words[1:]]
    names = [*(_partner_of_cc() if language == "C++" else ()), *_USUAL_COMPILERS[language]]
    for program in filter(None, map(_find_program, names)):
        return [program]
    raise CannotBuild(f"no {language} compiler was found; {advice}")


def user_flags(language: Language) -> list[str]:
    return [*environment_words("CPPFLAGS"), *environment_words(_VARIABLES[language][1])]


def environment_words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise CannotBuild(f"${variable} cannot be split into words: {str(error).lower()}") from None


def dylib_flags(file_name: str) -> list[str]:
    """A program on macOS looks for a library by its install name. The default is the output's temporary path."""
    return ["-dynamiclib", "-install_name", f"@rpath/{file_name}"]


def run_path_flags(folders: Sequence[str]) -> list[str]:
    """Flags that make the loader search these folders. Unlike `-Wl,`, they allow a comma in a name."""
    return [word for folder in dict.fromkeys(folders) for word in ("-Xlinker", "-rpath", "-Xlinker", folder)]


def run_tool(
    words: Sequence[str], folder: Path, progress: Progress = QUIET, environment: Mapping[str, str] | None = None
) -> Output:
    """Runs it in `folder`, with messages in English and `environment` added. Raises `CannotBuild` or `Cancelled`."""
    # Imported here, since a build with nothing to do starts no process.
    from aug_lsp.process.commands import CommandError, run_command

    variables = {**os.environ, "PWD": os.path.realpath(folder), "LANGUAGE": "en", **(environment or {})}
    try:
        done = run_command(
            words,
            _SECONDS,
            folder=folder,
            environment=variables,
            merges_output=True,
            memory_bytes=_MEMORY_BYTES,
            while_waiting=progress.stop_if_cancelled,
        )
    except CommandError as error:
        raise CannotBuild(f"`{os.path.basename(words[0])}` {error}") from None
    return Output(done.returncode, os.fsdecode(done.stdout))


def package_flags(packages: Sequence[str], kind: Literal["--cflags", "--libs"], folder: Path) -> list[str]:
    """What pkg-config gives for the packages. Raises `CannotBuild`."""
    if not packages:
        return []
    name, *options = environment_words("PKG_CONFIG") or ["pkg-config"]
    if (program := _find_program(name)) is None:
        raise CannotBuild(f"`{name}` was not found; install it with {how_to_install_tool('pkg-config')}")
    command = [program, *options]
    answer = run_tool([*command, "--silence-errors", kind, *packages], folder)
    if answer.status == 0:
        try:
            return shlex.split(answer.text)
        except ValueError as error:
            raise CannotBuild(f"what `{name}` printed cannot be split into words: {str(error).lower()}") from None
    for package in packages:
        bare_name = re.split(r"[\s<>=!]", package)[0]
        if run_tool([*command, "--modversion", bare_name], folder).status:
            advice = f"{how_to_install_library(bare_name)}, or add the folder of its .pc file to $PKG_CONFIG_PATH"
            raise CannotBuild(f"pkg-config does not find `{bare_name}`; {advice}")
    complaint = run_tool([*command, "--print-errors", kind, *packages], folder).text.strip()
    raise CannotBuild(f"pkg-config failed: {complaint}")


def _partner_of_cc() -> list[str]:
    """The C++ compiler beside `$CC`, so that one library is not made by two compilers."""
    for word in environment_words("CC")[:1]:
        folder, name = os.path.split(word)
        partner = name.replace("clang", "clang++").replace("gcc", "g++")
        if partner != name:
            return [os.path.join(folder, partner)]
    return []


def _find_program(name: str) -> str | None:
    """Like `shutil.which`, whose import alone takes longer than a build with nothing to do."""
    candidates = [name] if os.sep in name else [os.path.join(folder, name) for folder in os.get_exec_path()]
    return next(
        (os.path.abspath(path) for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None
    )
