"""aug-lsp.toml. A key that is wrong keeps its default, and the others still count."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.base.text import BOM, Location, Position, Source
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot, read, setting_overrides

MAX_TIMEOUT = 86_400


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
    timeout: float = 10.0
    viewers: Mapping[str, str] = {}
    """A resource's identity, such as `bindings.Book`, to the function that shows its contents, such as `api.report`."""
    audit_exempt: tuple[str, ...] = ()
    """Entries, by identity or C symbol, whose calls the audit must not repeat."""
    named_files: tuple[Path, ...] = ()
    """Not a key of the file: those named on the command line, which `exclude` does not reach."""
    excluded_outright: tuple[Patterns, ...] = ()
    """Not a key of the file: `--exclude`."""


class SettingsFile(Struct, frozen=True):
    settings: Settings
    faults: tuple[tuple[Location, str], ...] = ()


class _WrongValue(Exception):
    """Its text says what the value should be."""


@query
def settings(snapshot: Snapshot, root: Path) -> Settings:
    """A project's settings under those of the command line or the editor, whose `ignore` adds to the project's."""
    own = settings_file(snapshot, root).settings
    merged = structs.replace(own, **setting_overrides(snapshot))
    return structs.replace(merged, ignore=tuple(dict.fromkeys(own.ignore + merged.ignore)))


@query
def settings_file(snapshot: Snapshot, folder: Path) -> SettingsFile:
    source = read(snapshot, folder / SETTINGS)
    if not isinstance(source, Source):
        fault = (Location(source.path, 0, 0), f"{SETTINGS} cannot be read: {source.reason}")
        return SettingsFile(Settings(), () if source.missing else (fault,))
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
    return SettingsFile(Settings(**values), tuple(faults))


def locate_word(source: Source, word: str) -> Location:
    """Where a key or a string first stands outside a comment. tomllib keeps no positions."""
    pattern = rb"(?m)^[^#\n]*?(?<![\w/-])(" + re.escape(word.encode("utf-8", "replace")) + rb")(?![\w/-])"
    found = re.search(pattern, source.data)
    return Location(source.path, *(found.span(1) if found else (0, 0)))


def _syntax_fault(source: Source, error: Exception) -> tuple[Location, str]:
    if isinstance(error, UnicodeDecodeError):
        return Location(source.path, error.start, error.start), f"{SETTINGS} is not UTF-8; save it in that encoding"
    if isinstance(error, RecursionError):
        return Location(source.path, 0, 0), f"{SETTINGS} is nested too deeply"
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


def _defines(value: Any, folder: Path) -> tuple[str, ...]:
    texts = _texts(value, folder)
    if not all(re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?(=[^\r\n]*)?", text) for text in texts):
        raise _WrongValue('a list of macros, each "NAME" or "NAME=VALUE"')
    return texts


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
    "timeout": ("timeout", _seconds),
    "viewers": ("viewers", _viewers),
    "audit-exempt": ("audit_exempt", _texts),
}
