"""The `packages:` block of main.yaml. The file is the compiler's own line-based format, and not real YAML."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.layout import CONFIGURATION
from aug_lsp.project.snapshot import Snapshot, read

_ALIAS = re.compile(r"(?!august$)[a-z][a-z0-9_]*")
_COMMENT = re.compile(r"(^|\s)#.*")


class Configuration(Struct, frozen=True):
    packages: Mapping[str, str]
    locations: Mapping[str, Location]
    """Of each alias."""
    faults: tuple[tuple[Location, str], ...] = ()


@query
def configuration(snapshot: Snapshot, root: Path) -> Configuration:
    source = read(snapshot, root / CONFIGURATION)
    if not isinstance(source, Source):
        return Configuration({}, {})
    packages: dict[str, str] = {}
    locations: dict[str, Location] = {}
    faults = []
    for number, text in _package_lines(source):
        alias, _, specifier = (part.strip() for part in text.partition(":"))
        start = source.lines.start(number) + len(source.indentation(source.lines.start(number)))
        location = Location(source.path, start, min(start + len(alias.encode()), source.lines.end(number)))
        if alias in packages:
            faults.append((location, f"the alias `{alias}` is given twice"))
        elif not _ALIAS.fullmatch(alias):
            rule = "it is a lower-case letter, then lower-case letters, digits or `_`, and not `august`"
            faults.append((location, f"`{alias}` cannot be an alias: {rule}"))
        elif not specifier:
            faults.append((location, f"`{alias}` needs a repository URL, a path or `npm:name@version` after a colon"))
        packages.setdefault(alias, re.sub(r"^(['\"])(.*)\1$", r"\2", specifier))
        locations.setdefault(alias, location)
    return Configuration(packages, locations, tuple(faults))


def _package_lines(source: Source) -> list[tuple[int, str]]:
    lines = []
    block_indentation: int | None = None
    for number in range(len(source.lines)):
        text = _COMMENT.sub("", source.lines.text(number)).rstrip()
        indentation = len(text) - len(text.lstrip())
        if not text:
            continue
        if block_indentation is not None and indentation > block_indentation:
            lines.append((number, text))
        else:
            block_indentation = indentation if text.lstrip() == "packages:" else None
    return lines
