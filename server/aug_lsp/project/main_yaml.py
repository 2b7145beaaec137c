"""Reads main.yaml. The file is the compiler's own line-based format, and not real YAML."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.layout import CONFIGURATION
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.syntax.encoding import encoding_problem

_ALIAS = r"(?!august$)[a-z][a-z0-9_]*"
_COMMENT = r"(^|\s)#.*"


class Configuration(Struct, frozen=True):
    packages: Mapping[str, str]
    locations: Mapping[str, Location]
    """Where each alias is written."""
    faults: tuple[tuple[Location, str], ...] = ()
    complete: bool = True
    """False when the file could not be read as lines, so that any name may be an alias."""


@query
def configuration(snapshot: Snapshot, root: Path) -> Configuration:
    source = read(snapshot, root / CONFIGURATION)
    if not isinstance(source, Source):
        fault = Location(source.path, 0, 0), f"this file cannot be read: {source.reason}"
        return Configuration({}, {}) if source.missing else Configuration({}, {}, (fault,), complete=False)
    if wrongly_saved := _saving_fault(source):
        return Configuration({}, {}, (wrongly_saved,), complete=False)
    packages: dict[str, str] = {}
    locations: dict[str, Location] = {}
    faults = []
    for number, section, text in block_lines(source):
        if section != "packages":
            continue
        alias, _, specifier = (part.strip() for part in text.partition(":"))
        start = source.lines.start(number) + len(source.indentation(source.lines.start(number)))
        location = Location(source.path, start, min(start + len(alias.encode()), source.lines.end(number)))
        if alias in packages:
            faults.append((location, f"the alias `{alias}` is given twice"))
        elif not re.fullmatch(_ALIAS, alias):
            rule = "it is a lower-case letter, then lower-case letters, digits or `_`, and not `august`"
            faults.append((location, f"`{alias}` cannot be an alias: {rule}"))
        elif not specifier:
            faults.append((location, f"`{alias}` needs a repository URL, a path or `npm:name@version` after a colon"))
        packages.setdefault(alias, unquoted(specifier))
        locations.setdefault(alias, location)
    return Configuration(packages, locations, tuple(faults))


@query
def top_level_value(snapshot: Snapshot, root: Path, key: str) -> str:
    """The value of a key outside any block, without quotes. Empty if there is none."""
    source = read(snapshot, root / CONFIGURATION)
    lines = map(source.lines.text, range(len(source.lines))) if isinstance(source, Source) else ()
    values = (re.sub(_COMMENT, "", line).partition(":")[2] for line in lines if line.startswith(f"{key}:"))
    return next(values, "").strip().strip("'\"")


@query
def list_items(snapshot: Snapshot, root: Path, key: str) -> tuple[str, ...]:
    """The `- item` lines that follow a key such as `libraries:`, without quotes."""
    source = read(snapshot, root / CONFIGURATION)
    lines = map(source.lines.text, range(len(source.lines))) if isinstance(source, Source) else ()
    items, is_inside = [], False
    for line in filter(None, (re.sub(_COMMENT, "", line).strip("\ufeff \t\r\n") for line in lines)):
        if (item := re.fullmatch(r"-\s+(['\"]?)(.+)\1", line)) is None:
            is_inside = line == f"{key}:"
        elif is_inside:
            items.append(item[2])
    return tuple(items)


def _saving_fault(source: Source) -> tuple[Location, str] | None:
    """An encoding or line end that the compiler would misread. It expects UTF-8 and LF or CRLF.

    An invalid byte in a comment does no harm.
    """
    problem = encoding_problem(source.data)
    if problem and problem.kind == "encoding":
        return source.locate(problem), problem.message
    for number in range(len(source.lines)):
        _, *joined = source.lines.text(number).strip().split("\r")
        if any(re.sub(_COMMENT, "", text).strip() for text in joined):
            start = source.lines.start(number)
            return Location(source.path, start, start), "this file ends lines with CR alone; save it with LF or CRLF"
    return None


def block_lines(source: Source) -> Iterator[tuple[int, str, str]]:
    """Each line that is not blank: its number, the key of the block or list that holds it, if any, and its text."""
    section, section_indentation = "", 0
    for number in range(len(source.lines)):
        line = re.sub(_COMMENT, "", source.lines.text(number)).rstrip()
        text = line.lstrip()
        indentation = len(line) - len(text)
        if not text:
            continue
        is_item = text.startswith("- ") and section != "packages"
        if section and (indentation > section_indentation or is_item):
            yield number, section, text
        else:
            section, section_indentation = text[:-1] if text.endswith(":") else "", indentation
            yield number, "", text


def unquoted(value: str) -> str:
    return re.sub(r"^(['\"])(.*)\1$", r"\2", value)
