"""Compiles `sources` into a shared library in the cache, making again only what is out of date."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from aug_lsp.build import cache, records, toolchain
from aug_lsp.build.errors import BuildFailed, CannotBuild
from aug_lsp.build.progress import Progress
from aug_lsp.build.recipe import PLAIN, Recipe, Variant
from aug_lsp.build.toolchain import Language, Output
from aug_lsp.project.sources import CPP_SUFFIXES

# Without optimisation every call and allocation stays where the source has it, for the audit and for debuggers.
_COMPILE_FLAGS = ("-g", "-O0", "-fPIC", "-fno-omit-frame-pointer", "-pthread", "-ftabstop=1")
_LANGUAGE_FLAGS: dict[Language, tuple[str, ...]] = {
    "C": ("-Werror=implicit-function-declaration",),
    "C++": ("-std=gnu++20",),
}
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "SDKROOT")
_LIBRARY_SUFFIXES = (".a", ".so", ".dylib")
_STRICT = "-Wl,--no-undefined"
_FROM_HOST = "aug_native_cancelled_v1"
"""August's runtime defines it, so a library may leave it undefined."""
_KEPT_LIBRARIES = 8
"""Each link makes a new file, since a command that is still running may load the last one again."""


class _Unit(Struct, frozen=True):
    """One source file. The name of its object file stands for the compiler and the flags too."""

    source: Path
    command: list[str]
    object_file: Path
    searched: tuple[Path, ...]


def compile_library(recipe: Recipe, variant: Variant, progress: Progress) -> Path:
    folder = cache.project_folder(recipe.root) / variant.name
    commands = _compile_commands(recipe, variant)
    link_flags = _link_flags(recipe, variant)
    units = [_unit(recipe, source, commands[_language_of(source)], folder) for source in recipe.sources]
    linker = toolchain.compiler("C++" if "C++" in commands else "C")
    with cache.locked(folder, progress):
        if outdated := [unit for unit in units if not records.is_current(unit.object_file, unit.searched)]:
            _compile_all(recipe, outdated, progress)
        library = _link(recipe, [*linker, *(str(unit.object_file) for unit in units), *link_flags], folder, progress)
        if variant == PLAIN:
            _publish(library, cache.last_built(recipe.root))
    return library


def _language_of(source: Path) -> Language:
    return "C++" if source.suffix in CPP_SUFFIXES else "C"


def _compile_commands(recipe: Recipe, variant: Variant) -> dict[Language, list[str]]:
    compilers = {language: toolchain.compiler(language) for language in set(map(_language_of, recipe.sources))}
    flags = [
        *_COMPILE_FLAGS,
        *(f"-I{folder}" for folder in recipe.include_folders),
        *(f"-D{define}" for define in recipe.defines),
        *toolchain.package_flags(recipe.pkg_config, "--cflags", recipe.root),
    ]
    return {
        language: [*words, *_LANGUAGE_FLAGS[language], *flags, *toolchain.user_flags(language), *variant.compile_flags]
        for language, words in compilers.items()
    }


def _link_flags(recipe: Recipe, variant: Variant) -> list[str]:
    flags = [*toolchain.environment_words("LDFLAGS"), *variant.link_flags]
    folders = []
    for name in recipe.link:
        if "/" in name or name.endswith(_LIBRARY_SUFFIXES):
            if not (recipe.root / name).is_file():
                raise CannotBuild(f"`link` names {name}, which does not exist")
            flags.append(str(recipe.root / name))
            folders.append(str((recipe.root / name).parent))
        else:
            flags.append(f"-l{name}")
    flags += toolchain.package_flags(recipe.pkg_config, "--libs", recipe.root)
    folders += _library_folders(flags, recipe.root)
    if sys.platform == "darwin":
        undefined = "-Wl,-undefined,dynamic_lookup" if variant.allows_undefined else f"-Wl,-U,_{_FROM_HOST}"
        kind = [*toolchain.dylib_flags(cache.last_built(recipe.root).name), undefined]
    else:
        kind = ["-shared", *([] if variant.allows_undefined else [_STRICT])]
    return [*kind, *flags, *toolchain.run_path_flags(folders), "-pthread", "-lm"]


def _library_folders(flags: Sequence[str], root: Path) -> list[str]:
    named = [
        flag[2:] or following for flag, following in zip(flags, [*flags[1:], ""], strict=False) if flag[:2] == "-L"
    ]
    return [str(root / name) for name in (*named, *os.environ.get("LIBRARY_PATH", "").split(os.pathsep)) if name]


def _unit(recipe: Recipe, source: Path, command: list[str], folder: Path) -> _Unit:
    key = cache.digest(source, command, records.stamp_of(command[0]), *map(os.environ.get, _SEARCH_VARIABLES))
    return _Unit(source, command, folder / f"{source.stem[:40]}-{key}.o", (source.parent, *recipe.include_folders))


def _compile_all(recipe: Recipe, units: Sequence[_Unit], progress: Progress) -> None:
    """Compiles side by side, and goes on after an error, so that one file's errors do not hide another's."""
    from concurrent.futures import ThreadPoolExecutor

    from aug_lsp.build.compiler_output import compile_findings

    is_over = False
    shared = Progress(progress.say, lambda: is_over or progress.is_cancelled())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            outputs = list(pool.map(lambda unit: _compile(recipe, unit, shared), units))
        finally:
            is_over = True
    if failed := [output for output in outputs if output.status]:
        raise BuildFailed(list(dict.fromkeys(found for output in failed for found in compile_findings(recipe, output))))


def _compile(recipe: Recipe, unit: _Unit, progress: Progress) -> Output:
    progress.stop_if_cancelled()
    progress.say(f"Compiling {os.path.relpath(unit.source, recipe.root)}")
    dependencies, began = unit.object_file.with_suffix(".d"), time.time_ns()
    files = ["-MD", "-MT", "object", "-MF", str(dependencies), "-c", str(unit.source), "-o", str(unit.object_file)]
    output = toolchain.run_tool([*unit.command, *files], recipe.root, progress)
    if output.status == 0:
        records.remember(unit.object_file, records.read_dependencies(dependencies, recipe.root), unit.searched, began)
        if output.text.strip():
            progress.say(output.text.rstrip())
    return output


def _link(recipe: Recipe, command: list[str], folder: Path, progress: Progress) -> Path:
    """The library's folder is named after all that goes into it, so a library that exists is up to date."""
    key = cache.digest(command, [records.stamp_of(path) for path in _link_inputs(command, recipe.root)])
    library = folder / key / cache.last_built(recipe.root).name
    if records.is_current(library, ()):
        return library
    progress.say(f"Linking {library.name}")
    partial = folder / "linking"
    output = _run_linker([*command, "-o", str(partial)], recipe.root, progress)
    if output.status:
        from aug_lsp.build.compiler_output import link_findings

        raise BuildFailed(link_findings(recipe, output))
    library.parent.mkdir(exist_ok=True)
    partial.replace(library)
    records.remember(library, (), (), 0)
    _drop_old_libraries(folder)
    return library


def _run_linker(command: list[str], root: Path, progress: Progress) -> Output:
    output = toolchain.run_tool(command, root, progress)
    if output.status and _STRICT in command and _FROM_HOST in output.text:
        # ELF linkers share no flag that excuses one symbol. So a trial with a stand-in checks the others.
        output = toolchain.run_tool([*command, f"-Wl,--defsym,{_FROM_HOST}=0"], root, progress)
        if output.status == 0:
            return toolchain.run_tool([word for word in command if word != _STRICT], root, progress)
    return output


def _link_inputs(command: Sequence[str], root: Path) -> list[str]:
    """The files that the command names, and where its `-l` may lead outside the system's own folders."""
    names = [word[2:] for word in command if word.startswith("-l")]
    folders = _library_folders(command, root)
    searched = (f"{folder}/lib{name}{suffix}" for folder in folders for name in names for suffix in _LIBRARY_SUFFIXES)
    return [*(word for word in command if os.path.isabs(word) and os.path.isfile(word)), *searched]


def _drop_old_libraries(folder: Path) -> None:
    from shutil import rmtree

    linked = sorted((path for path in folder.iterdir() if path.is_dir()), key=lambda path: path.stat().st_mtime_ns)
    for path in linked[:-_KEPT_LIBRARIES]:
        rmtree(path, ignore_errors=True)


def _publish(library: Path, latest: Path) -> None:
    """Copies it to the path that editors know, in one step. The copy's time says when it was last up to date."""
    origin = latest.with_suffix(".origin")
    with suppress(OSError):
        if origin.read_bytes() == os.fsencode(library):
            os.utime(latest)
            return
    from shutil import copy

    origin.unlink(missing_ok=True)
    os.replace(copy(library, latest.with_suffix(".partial")), latest)
    origin.write_bytes(os.fsencode(library))
