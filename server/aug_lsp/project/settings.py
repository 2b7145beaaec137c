"""Reads aug-lsp.toml. A key with a wrong value keeps its default, and the other keys still apply."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.base.text import BOM, Location, Position, Source
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.project.layout import INSTALLED, SETTINGS
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot, read, setting_overrides

MAX_TIMEOUT = 86_400
MAX_KEY_PARTS = 100
"""tomllib's time and memory grow with the square of a dotted key's parts."""
MAX_GLOB_LENGTH = 1000
"""fnmatch's time grows with the square of a pattern's length."""

_KEY_PART = rb"""(?:[\w-]++|"(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?)"""
_COMMENT_OR_LONG_STRING = rb'''#.*|"""(?:\\[\s\S]|[^"\\]|"(?!""))*+"*''' + rb"|'''(?:[^']|'(?!''))*+'*"
_ADDED_BY_OPTIONS = ("include_folders", "defines", "link", "pkg_config")
_WORD = rb"[\w/\x80-\xff-]+|\S"


class Settings(Struct, frozen=True):
    select: tuple[str, ...] = ()
    """Codes or families. Empty selects every rule."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strict: bool = False
    headers: tuple[Path, ...] = ()
    libraries: tuple[Path, ...] = ()
    include_folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    """`NAME` or `NAME=VALUE`."""
    sources: tuple[str, ...] = ()
    """Globs that start at the project's root. `project.sources.source_files` expands them."""
    link: tuple[str, ...] = ()
    """Names as in `-l`, or paths of libraries."""
    pkg_config: tuple[str, ...] = ()
    build_command: str | None = None
    timeout: float = 10.0
    viewers: Mapping[str, str] = {}
    """A resource's identity, such as `bindings.Book`, to the function that shows its contents, such as `api.report`."""
    audit_exempt: tuple[str, ...] = ()
    """Entries, by identity or C symbol, whose calls the audit must not repeat."""
    dependencies: Mapping[str, Path] = {}
    """The folder for a dependency that is not installed, by its alias or its specifier, with or without the pin."""
    unknown_folders: tuple[Path, ...] = ()
    """Folders in place that are taken as not installed, while a project is checked. Not a key of the file."""
    named_files: tuple[Path, ...] = ()
    """The files named on the command line, which `exclude` does not affect. Not a key of the file."""
    excluded_outright: tuple[Patterns, ...] = ()
    """The patterns of `--exclude`. Not a key of the file."""
    build_options: Mapping[Path | None, "Settings"] = {}
    """`--sources` and its companions, by the root of the project that they are for; None is for any. Not a key."""
    built_libraries: Mapping[Path, tuple[Path, ...]] = {}
    """By a project's root, what this command has compiled. It replaces that project's `libraries`. Not a key."""


class SettingsFile(Struct, frozen=True):
    settings: Settings
    faults: tuple[tuple[Location, str], ...] = ()


class _WrongValue(Exception):
    """Its text says what the value should be."""


@query
def settings(snapshot: Snapshot, root: Path) -> Settings:
    """A project's settings, overridden by the command line's or the editor's. `ignore` lists are added up."""
    own = settings_file(snapshot, root).settings
    merged = structs.replace(own, **setting_overrides(snapshot))
    if given := merged.build_options.get(root) or merged.build_options.get(None):
        merged = _with_build_options(merged, given)
    libraries = merged.built_libraries.get(root, merged.libraries)
    return structs.replace(merged, libraries=libraries, ignore=tuple(dict.fromkeys(own.ignore + merged.ignore)))


def is_built_here(snapshot: Snapshot, root: Path) -> bool:
    """Whether commands that run code build the project's library. An installed package is never built."""
    chosen = settings(snapshot, root)
    # `--library` says what to run, unless it names the result of `--build`.
    is_replaced = "libraries" in setting_overrides(snapshot) and not any(
        given.build_command for given in chosen.build_options.values()
    )
    return bool(chosen.sources or chosen.build_command) and not is_replaced and INSTALLED not in root.parts


def _with_build_options(chosen: Settings, given: Settings) -> Settings:
    """`--sources` or `--build` replaces both of those settings. The other options add to theirs."""
    way = given if given.sources or given.build_command else chosen
    added = {key: getattr(chosen, key) + getattr(given, key) for key in _ADDED_BY_OPTIONS}
    return structs.replace(chosen, sources=way.sources, build_command=way.build_command, **added)


@query
def settings_file(snapshot: Snapshot, folder: Path) -> SettingsFile:
    source = read(snapshot, folder / SETTINGS)
    if not isinstance(source, Source):
        fault = (Location(source.path, 0, 0), f"{SETTINGS} cannot be read: {source.reason}")
        return SettingsFile(Settings(), () if source.missing else (fault,))
    if key_place := _overlong_key(source):
        message = f"{SETTINGS} is not read: this key has more than the limit of {MAX_KEY_PARTS} dotted parts"
        return SettingsFile(Settings(), ((key_place, message),))
    try:
        import tomllib

        table = tomllib.loads(source.data.removeprefix(BOM).decode())
    except (ValueError, RecursionError) as error:
        return SettingsFile(Settings(), (_syntax_fault(source, error),))
    values: dict[str, Any] = {}
    faults = []
    for key, value in table.items():
        if key not in _KEYS:
            faults.append((locate_word(source, key), f"`{key}` is not a setting{did_you_mean(closest(key, _KEYS))}"))
            continue
        field, convert = _KEYS[key]
        try:
            values[field] = convert(value, folder)
        except _WrongValue as wanted:
            faults.append((locate_word(source, key), f"`{key}` must be {wanted}"))
    if values.get("sources") and "build_command" in values:
        faults.append((locate_word(source, "build"), "`build` and `sources` both say how to build; keep one of them"))
    return SettingsFile(Settings(**values), tuple(faults))


def option_fault(key: str, value: object) -> str | None:
    """What an option's value should be, if the setting of the same name would not take it."""
    try:
        _KEYS[key][1](value, Path())
    except _WrongValue as wanted:
        return str(wanted)
    return None


def locate_word(source: Source, word: str) -> Location:
    """Where a key or a string first stands outside a comment. tomllib keeps no positions."""
    wanted, places = word.encode("utf-8", "replace"), _word_places(source)
    pieces = list(re.finditer(_WORD, wanted.partition(b"#")[0]))
    if pieces:
        rarest = min(pieces, key=lambda piece: len(places.get(piece[0], ())))
        for place in places.get(rarest[0], ()):
            start = place - rarest.start()
            ends_whole = start + pieces[-1].start() in places.get(pieces[-1][0], ())
            if start in places.get(pieces[0][0], ()) and ends_whole and source.data.startswith(wanted, start):
                return Location(source.path, start, start + len(wanted))
    return Location(source.path, 0, 0)


@lru_cache(maxsize=1)
def _word_places(source: Source) -> dict[bytes, dict[int, None]]:
    """Where each word and sign outside a comment starts, in order."""
    places: dict[bytes, dict[int, None]] = {}
    for found in re.compile(rb"#.*|" + _WORD).finditer(source.data, source.lines.start(0)):
        places.setdefault(found[0], {})[found.start()] = None
    return places


def _overlong_key(source: Source) -> Location | None:
    """The first part of a key that has too many. Dots in strings and comments do not count."""
    further_parts = rb"(?:[ \t]*+\.[ \t]*+%b){%d}" % (_KEY_PART, MAX_KEY_PARTS)
    for found in re.finditer(rb"%b|(%b)(%b)?" % (_COMMENT_OR_LONG_STRING, _KEY_PART, further_parts), source.data):
        if found[2]:
            return Location(source.path, *found.span(1))
    return None


def _overlong_integer(source: Source) -> Location | None:
    for found in re.finditer(rb"%b|(%b)" % (_COMMENT_OR_LONG_STRING, _KEY_PART), source.data):
        digits = (found[1] or b"").lstrip(b"-").replace(b"_", b"")
        if digits.isdigit() and len(digits) > sys.get_int_max_str_digits():
            return Location(source.path, *found.span())
    return None


def _syntax_fault(source: Source, error: Exception) -> tuple[Location, str]:
    if isinstance(error, UnicodeDecodeError):
        return Location(source.path, error.start, error.start), f"{SETTINGS} is not UTF-8; save it in that encoding"
    if isinstance(error, RecursionError):
        return Location(source.path, 0, 0), f"{SETTINGS} is nested too deeply"
    # Python's `int` refuses so long a number, and tomllib passes that on without a place.
    if type(error) is ValueError and (number := _overlong_integer(source)):
        return number, f"{SETTINGS} is not read: this integer has too many digits"
    reason, _, place = str(error).partition(" (at ")
    numbers = [int(number) - 1 for number in re.findall(r"\d+", place)]
    offset = source.lines.offset(Position(*numbers)) if len(numbers) == 2 else len(source.data.rstrip())
    return Location(source.path, offset, offset), f"{SETTINGS} is not valid TOML: {reason[:1].lower()}{reason[1:]}"


def _texts(value: Any, _: Path) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item and "\0" not in item for item in items):
        raise _WrongValue("a string or a list of strings")
    return tuple(items)


def _paths(value: Any, folder: Path) -> tuple[Path, ...]:
    return tuple(Path(os.path.realpath(folder / text)) for text in _texts(value, folder))


def _globs(value: Any, folder: Path) -> tuple[str, ...]:
    texts = _texts(value, folder)
    if any(len(text) > MAX_GLOB_LENGTH for text in texts):
        raise _WrongValue(f"a list of globs, each within the limit of {MAX_GLOB_LENGTH:,} characters")
    return texts


def _defines(value: Any, folder: Path) -> tuple[str, ...]:
    texts = _texts(value, folder)
    if not all(re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?(=[^\r\n]*)?", text) for text in texts):
        raise _WrongValue('a list of macros, each "NAME" or "NAME=VALUE"')
    return texts


def _names(value: Any, folder: Path) -> tuple[str, ...]:
    texts = _texts(value, folder)
    if any(text.startswith("-") for text in texts):
        raise _WrongValue('a list of names without a leading dash, such as "z" for -lz')
    return texts


def _command(value: Any, _: Path) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise _WrongValue("a shell command, as one string")
    return value


def _flag(value: Any, _: Path) -> bool:
    if not isinstance(value, bool):
        raise _WrongValue("true or false")
    return value


def _seconds(value: Any, _: Path) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= MAX_TIMEOUT:
        raise _WrongValue(f"a number of seconds above 0, {MAX_TIMEOUT:,} at most")
    return float(value)


def _viewers(value: Any, _: Path) -> dict[str, str]:
    # Without quotes, TOML reads `bindings.Book = ...` as a nested table.
    pairs = list(value.items()) if isinstance(value, dict) else [("", None)]
    viewers = {}
    while pairs:
        key, target = pairs.pop()
        if isinstance(target, dict):
            pairs += [(f"{key}.{name}", inner) for name, inner in target.items()]
        elif isinstance(target, str):
            viewers[key] = target
        else:
            raise _WrongValue('a table of lines such as "bindings.Book" = "api.report"')
    return viewers


def _folders(value: Any, folder: Path) -> dict[str, Path]:
    if not isinstance(value, dict) or not all(isinstance(text, str) for text in value.values()):
        raise _WrongValue('a table of lines such as "https://example.org/zip" = "../zip"')
    return {key: _paths(text, folder)[0] for key, text in value.items()}


# The keys are spelt as the command line's options are.
_KEYS: dict[str, tuple[str, Callable[[Any, Path], Any]]] = {
    "select": ("select", _texts),
    "ignore": ("ignore", _texts),
    "exclude": ("exclude", _texts),
    "strict": ("strict", _flag),
    "header": ("headers", _paths),
    "library": ("libraries", _paths),
    "include": ("include_folders", _paths),
    "define": ("defines", _defines),
    "sources": ("sources", _globs),
    "link": ("link", _names),
    "pkg-config": ("pkg_config", _names),
    "build": ("build_command", _command),
    "timeout": ("timeout", _seconds),
    "viewers": ("viewers", _viewers),
    "dependencies": ("dependencies", _folders),
    "audit-exempt": ("audit_exempt", _texts),
}
