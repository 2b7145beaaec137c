"""Adds declarations to a header that exists, in the look of those that it has."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from aug_lsp.base.edits import Edit, insert
from aug_lsp.base.text import Source
from aug_lsp.semantics.native.headers.comparison import Prototype
from aug_lsp.semantics.native.headers.report import HeaderReport

_REST_OF_THE_LINE = re.compile(rb"\)([\w \t]*);[ \t]*(?://[^\r\n]*|/\*[^\r\n]*\*/)?")
_CLOSING_LINES = (rb"(?m)^#[ \t]*ifdef[ \t]+__cplusplus\s*\}", rb"(?m)^#[ \t]*endif[^\n]*\s*\Z")


class Place(Struct, frozen=True):
    """The end of a line below which prototypes can go, and the macros to write around them."""

    source: Source
    offset: int
    before: str = ""
    after: str = ""

    def declare(self, prototypes: Sequence[str], types: Sequence[str] = ()) -> Edit:
        lines = [*types, *(f"{self.before}{prototype}{self.after};" for prototype in prototypes)]
        return insert(self.source, self.offset, "".join(f"\n{line}" for line in lines))


def places_below_prototypes(report: HeaderReport) -> Iterator[tuple[Place, Prototype]]:
    """A place below each prototype that agrees with the descriptor and is plain enough to copy, the last one first."""
    agreeing = [report.prototypes[symbol][0] for symbol in report.agreeing]
    for model in sorted(agreeing, key=lambda found: (found.source.path, found.declaration.offset), reverse=True):
        source, layout, returns = model.source, model.layout, model.return_type
        if layout is None or returns is None:
            continue
        before = source.data[source.line_start(returns.start) : returns.start]
        after = _REST_OF_THE_LINE.match(source.data, layout.inside.end)
        if after and re.fullmatch(rb"[\w \t]*", before):
            yield Place(source, after.end(), before.decode(), after[1].decode()), model


def words_after(prototype: Prototype) -> str:
    """What stands between a prototype's parameters and its semicolon, if that is only words."""
    layout = prototype.layout
    found = _REST_OF_THE_LINE.match(prototype.source.data, layout.inside.end) if layout else None
    return found[1].decode() if found else ""


def place_at_the_end(source: Source) -> Place:
    """For a header with no prototype to copy: inside its `extern "C"` block or guard, with the macros it defines."""
    closing = next(filter(None, (re.search(pattern, source.data) for pattern in _CLOSING_LINES)), None)
    offset = len(source.data[: closing.start() if closing else None].rstrip())
    export, noexcept = (
        re.search(rb"#[ \t]*define[ \t]+(\w+_%b)\b" % ending, source.data)
        for ending in (b"(?:EXPORT|API)", b"NOEXCEPT")
    )
    return Place(
        source, offset, f"{export[1].decode()} " if export else "", f" {noexcept[1].decode()}" if noexcept else ""
    )
