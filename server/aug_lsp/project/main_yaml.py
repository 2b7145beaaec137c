"""Reads main.yaml into entries. The file is the compiler's own line-based format, and not real YAML.

Every line is kept, right or wrong. `rules/manifest/main_yaml.py` judges them. A project without the file never
imports the table of keys, which keeps its start-up short.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, Source
from aug_lsp.project.layout import CONFIGURATION
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.syntax.encoding import encoding_problem

_SPACE = r"[\s\ufeff]"  # To the compiler, a byte order mark is whitespace wherever it stands.
_COMMENT = rf"(^|{_SPACE})#.*"


class Token(Struct, frozen=True):
    """A key, a value or a list's item."""

    written: str
    location: Location

    @property
    def text(self) -> str:
        """Without its quotes, and without the space between a key and its colon."""
        text = self.written.encode("utf-8", "surrogateescape").decode("utf-8", "replace").rstrip()
        return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


class Entry(Struct, frozen=True):
    """A `key: value` line, with the lines that belong to it."""

    key: Token
    value: Token | None
    """None on a line without a colon, which is then all key."""
    items: list[Token]
    """The `- item` lines that follow it."""
    children: list["Entry"]

    @property
    def text(self) -> str:
        return self.value.text if self.value else ""

    @property
    def location(self) -> Location:
        key = self.key.location
        return Location(key.path, key.start, (self.value or self.key).location.end)


class Configuration(Struct, frozen=True):
    entries: tuple[Entry, ...] = ()
    unreadable: tuple[Location, str] | None = None
    """Why the file could not be read as lines."""

    def find(self, *keys: str) -> list[Entry]:
        """The entries that a path such as `"web", "host"` leads to. There are several if a key is repeated."""
        among = self.entries if len(keys) == 1 else self.inside(*keys[:-1])
        return [entry for entry in among if entry.key.text == keys[-1]]

    def inside(self, *keys: str) -> list[Entry]:
        return [child for block in self.find(*keys) for child in block.children]

    def first(self, *keys: str) -> Entry | None:
        return next(iter(self.find(*keys)), None)

    def text(self, *keys: str) -> str:
        """A key's value, which is empty if the key is absent."""
        entry = self.first(*keys)
        return entry.text if entry else ""

    def items(self, key: str) -> list[Token]:
        return [item for entry in self.find(key) for item in entry.items]

    def packages(self) -> dict[str, Entry]:
        """The first entry of each alias."""
        found: dict[str, Entry] = {}
        for entry in self.inside("packages"):
            found.setdefault(entry.key.text, entry)
        return found

    def may_hide(self, alias: str) -> bool:
        """Whether a fault in the file may be all that keeps this name from being an alias."""
        from aug_lsp.project.main_yaml_keys import KEYS

        if self.unreadable or any(block.text or block.items for block in self.find("packages")):
            return True
        # An alias that is not indented, or one under a misspelt `packages`.
        strays = (entry for entry in self.entries if entry.key.text not in KEYS)
        return any(line.key.text == alias for entry in strays for line in (entry, *entry.children))


@query
def configuration(snapshot: Snapshot, root: Path) -> Configuration:
    source = read(snapshot, root / CONFIGURATION)
    if not isinstance(source, Source):
        fault = Location(source.path, 0, 0), f"this file cannot be read: {source.reason}"
        return Configuration(unreadable=None if source.missing else fault)
    if wrongly_saved := _saving_fault(source):
        return Configuration(unreadable=wrongly_saved)
    return Configuration(tuple(_entries(source)))


def _entries(source: Source) -> list[Entry]:
    """Indentation counts only under a block: a list's items, and a key outside any block, may stand at any depth."""
    from aug_lsp.project.main_yaml_keys import KEYS, Block, ListOf

    top: list[Entry] = []
    blocks: list[tuple[int, Entry]] = []
    last = None
    for indentation, line in _lines(source):
        if last and re.match(r"-\s", line.written):
            last.items.append(_part(line, 1))
            continue
        while blocks and blocks[-1][0] >= indentation:
            blocks.pop()
        key, colon, _ = line.written.partition(":")
        last = Entry(_part(line, 0, len(key)), _part(line, len(key) + 1) if colon else None, [], [])
        (blocks[-1][1].children if blocks else top).append(last)
        # Only a block or a list may lack a value. Any other such key takes the lines below it, to spare them the blame.
        holds = None if blocks else KEYS.get(last.key.text)
        if isinstance(holds, Block) or not (last.text or isinstance(holds, ListOf)):
            blocks.append((indentation, last))
    return top


def _lines(source: Source) -> Iterator[tuple[int, Token]]:
    """Each line that is not blank, without its comment, and how far it is indented."""
    for number in range(len(source.lines)):
        start, end = source.lines.start(number), source.lines.end(number)
        written = re.sub(_COMMENT, "", source.data[start:end].decode("utf-8", "surrogateescape")).rstrip()
        line = _part(Token(written, Location(source.path, start, end)), 0)
        if line.written:
            yield len(written) - len(line.written), line


def _part(whole: Token, start: int, end: int | None = None) -> Token:
    """The characters from `start` up to `end`, without leading whitespace."""
    before = whole.written[:end]
    written = re.sub(rf"^{_SPACE}+", "", before[start:])
    stop = whole.location.start + len(before.encode("utf-8", "surrogateescape"))
    data = written.encode("utf-8", "surrogateescape")
    return Token(written, Location(whole.location.path, stop - len(data), stop))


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
