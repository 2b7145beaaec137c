"""Turns what gcc, clang, their linkers and build commands print into findings."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import east_asian_width

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import counted
from aug_lsp.build.errors import CannotBuild
from aug_lsp.build.installing import how_to_install_library
from aug_lsp.build.recipe import Recipe
from aug_lsp.build.toolchain import Output
from aug_lsp.process.posix import describe_signal
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.build.failures import COMMAND, COMPILE, LINK
from aug_lsp.rules.rule import Rule

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_PLACE = r"(?P<file>\S.*?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
_MESSAGE = re.compile(rf"{_PLACE}: (?:fatal )?(?P<kind>error|warning|note): (?P<text>.*)")
_CONTEXT = re.compile(rf"(?:In file included from | +from )?{_PLACE}(?:[:,]|: +required from .*)")
_MAKE_FOLDER = re.compile(r"\S+: Entering directory [`'](.*)'")
_MISSING_HEADER = re.compile(r"(\S+): No such file or directory|`(.+)` file not found")
_MISSING_LIBRARY = re.compile(
    r"(?:cannot find|unable to find library|not found for) -l([^\s:]+)|library '(.+)' not found"
)
_UNDEFINED = (
    # GNU ld and gold, then lld.
    re.compile(r"(?m)^(?:\S*ld\S*: )?(?P<file>.+?):(?P<line>\d{1,9}):.* undefined reference to [`'](?P<name>.+)'"),
    re.compile(r"undefined symbol: (?P<name>.+)\n>>> referenced by (?:.*\()?(?P<file>.+?):(?P<line>\d{1,9})"),
)
_TOKEN = re.compile(rb"""\w+|"[^"]*"|<[\w./-]+>|[\xc0-\xff][\x80-\xbf]*|.?""")
_COMMAND_NOT_FOUND = 127
_LINES_QUOTED = 20
_MOST_NOTES = 4
_MOST_ERRORS = 50


class _Message(Struct):
    location: Location
    text: str
    notes: list[Note]


def compile_findings(recipe: Recipe, output: Output) -> list[Diagnostic]:
    return _Reader(recipe, output).errors() or [_failure(COMPILE, recipe, "the compiler", output)]


def link_findings(recipe: Recipe, output: Output) -> list[Diagnostic]:
    """Raises `CannotBuild` for a library that is not installed."""
    if missing := _MISSING_LIBRARY.search(output.text):
        name = missing[1] or missing[2]
        advice = f"{how_to_install_library(name)}, or add its folder to $LIBRARY_PATH"
        raise CannotBuild(f"the linker does not find `-l{name}`; {advice}")
    return _Reader(recipe, output).undefined_symbols() or [_failure(LINK, recipe, "the linker", output)]


def command_findings(recipe: Recipe, output: Output) -> list[Diagnostic]:
    reader = _Reader(recipe, output)
    return [*reader.errors(), *reader.undefined_symbols()] or [_failure(COMMAND, recipe, f"`{recipe.command}`", output)]


def _failure(rule: Rule, recipe: Recipe, subject: str, output: Output) -> Diagnostic:
    """A failure that names no line of C. The help quotes the end of what was printed."""
    status = output.status
    ending = f"failed with status {status}" if status > 0 else f"died of {describe_signal(-status)}"
    advice = "; install the program that it did not find" if status == _COMMAND_NOT_FOUND else ""
    lines = [line[:300] for line in _COLOUR.sub("", output.text).strip().splitlines()[-_LINES_QUOTED:]]
    quoted = "\n".join(["the output ended with:", *lines]) if lines else None
    return rule.at(recipe.place, f"{subject} {ending}{advice}", help=quoted)


class _Reader:
    def __init__(self, recipe: Recipe, output: Output) -> None:
        self._recipe = recipe
        self._text = _COLOUR.sub("", output.text)
        self._is_clang = re.search(r"\d errors? generated\.", self._text) is not None
        self._snapshot = Snapshot()
        self._folders = [*(recipe.root / name for name in _MAKE_FOLDER.findall(self._text)[::-1]), recipe.root]

    def errors(self) -> list[Diagnostic]:
        return list(dict.fromkeys(map(self._finding, list(self._error_messages())[:_MOST_ERRORS])))

    def undefined_symbols(self) -> list[Diagnostic]:
        """One finding for all of them, since one missing library usually explains them all."""
        uses: dict[str, Location] = {}
        for use in (use for pattern in _UNDEFINED for use in pattern.finditer(self._text)):
            name = use["name"]
            if name not in uses and (location := self._locate(use, word=name.partition("(")[0].split("::")[-1])):
                uses[name] = location
        if not uses:
            return []
        (first, location), *others = uses.items()
        more = f", or {counted(len(others), 'other symbol')} that the sources use" if others else ""
        notes = [Note(place, f"`{name}` is undefined too") for name, place in others[:_MOST_NOTES]]
        advice = None if self._recipe.command else "add its library to `link` or `pkg-config`, or its file to `sources`"
        return [LINK.at(location, f"nothing that is linked defines `{first}`{more}", related=notes, help=advice)]

    def _error_messages(self) -> Iterator[_Message]:
        """Each error. Its notes, which follow it, are added as the iteration goes on."""
        context: list[Note] = []
        error: _Message | None = None
        for line in self._text.split("\n"):
            if found := _MESSAGE.fullmatch(line[:2000]):
                location, text = self._locate(found), _with_backticks(found["text"])
                if found["kind"] != "note":
                    error = _Message(location, text, context) if location and found["kind"] == "error" else None
                    yield from [error] if error else []
                elif error and location:
                    error.notes.append(Note(location, text))
                context = []
            elif (found := _CONTEXT.fullmatch(line[:2000])) and (location := self._locate(found)):
                context.append(Note(location, "reached from here"))

    def _finding(self, error: _Message) -> Diagnostic:
        """An error inside another library's header is shown at the project's line that led to it."""
        location, notes = error.location, [note for note in error.notes if note.location != error.location]
        own = [note for note in notes if self._is_own(note.location.path)]
        if own and not self._is_own(location.path):
            location, notes = own[-1].location, [Note(location, "the error is here"), *own[:-1]]
        advice = next((note.message for note in error.notes if note.location == error.location), None)
        if missing := _MISSING_HEADER.fullmatch(error.text):
            advice = f"{how_to_install_library(missing[1] or missing[2])}; or name its folder in `include`"
        return COMPILE.at(location, error.text, related=notes[:_MOST_NOTES], help=advice)

    def _is_own(self, path: Path) -> bool:
        return path.is_relative_to(self._recipe.root) or path in self._recipe.sources

    def _locate(self, place: re.Match[str], word: str = "") -> Location | None:
        """The token at the column, else `word`, else the whole line. None unless the file has that line."""
        paths = (Path(os.path.realpath(folder / place["file"].replace("\0", ""))) for folder in self._folders)
        source = next((found for path in paths if isinstance(found := read(self._snapshot, path), Source)), None)
        number = int(place["line"]) - 1
        if source is None or not 0 <= number < len(source.lines):
            return None
        start = source.lines.start(number)
        line = source.data[start : source.lines.end(number)].rstrip()
        if column := place.groupdict().get("column"):
            token = _TOKEN.match(line, self._offset_of(line, int(column) - 1))
        else:
            named = word and re.search(rb"\b%b\b" % re.escape(os.fsencode(word)), line)
            token = named or re.search(rb"\S.*|$", line)
        return Location(source.path, start + token.start(), start + token.end()) if token else None

    def _offset_of(self, line: bytes, column: int) -> int:
        """Clang and gcc before 11 count bytes. Later ones count a terminal's cells, where a tab is 8 unless we ask."""
        text, tab_size = line.decode("utf-8", "surrogateescape"), 8 if self._recipe.command else 1
        cells, offset = 0, 0
        for character in text:
            if cells >= column:
                break
            cells += tab_size - cells % tab_size if character == "\t" else 1 + (east_asian_width(character) in "WF")
            offset += len(character.encode("utf-8", "surrogateescape"))
        starts_token = any(token.start() == offset and token[0].strip() for token in _TOKEN.finditer(line))
        return offset if starts_token and not self._is_clang else min(max(column, 0), len(line))


def _with_backticks(text: str) -> str:
    return re.sub(r"\u2018([^\u2019]*)\u2019|(?<!\w)'([^']+)'", lambda quoted: f"`{quoted[1] or quoted[2]}`", text)
