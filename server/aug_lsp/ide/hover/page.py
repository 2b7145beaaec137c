"""Builds hover text as Markdown and as plain text at once. Users' text is escaped, so it never acts as Markdown."""

import re
from collections.abc import Iterable
from pathlib import Path

from aug_lsp.ide.results import Text

_CODE_SPAN = re.compile(r"((?<!`)`[^`\n]+`(?!`))")
# Some editors show the backslashes, so only characters that would act as Markdown are escaped.
_ACTIVE = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+#>=])")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LIST_ITEM = re.compile(r"\n\s*(?=(?:[-*+]|\d+[.)])\s)")


class Page:
    """A sequence of code blocks, paragraphs and lists. In prose, backticks mark code, as in a finding's message."""

    def __init__(self) -> None:
        self._markdown: list[str] = []
        self._plain: list[str] = []

    def code(self, language: str, text: str) -> "Page":
        text = _printable(text)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
        return self._add(f"{fence}{language}\n{text}\n{fence}", text)

    def prose(self, text: str | None) -> "Page":
        for paragraph in re.split(r"\n\s*\n", text or ""):
            if lines := [_one_line(part) for part in _LIST_ITEM.split(paragraph) if part.strip()]:
                self._add("  \n".join(map(_escaped, lines)), "\n".join(lines))
        return self

    def facts(self, sentences: Iterable[str | None]) -> "Page":
        lines = [_one_line(sentence) for sentence in sentences if sentence]
        if len(lines) <= 1:
            return self.prose("".join(lines))
        return self._add("\n".join(f"- {_escaped(line)}" for line in lines), "\n".join(f"- {line}" for line in lines))

    def text(self) -> Text:
        return Text("\n\n".join(self._markdown), "\n\n".join(self._plain))

    def text_if_any(self) -> Text | None:
        return self.text() if self._plain else None

    def _add(self, markdown: str, plain: str) -> "Page":
        self._markdown.append(markdown)
        self._plain.append(plain)
        return self


def shown_path(root: Path, path: Path) -> str:
    """The path relative to a package's root, or absolute if it lies outside."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def _one_line(text: str) -> str:
    return _printable(" ".join(text.split()))


def _escaped(line: str) -> str:
    parts = _CODE_SPAN.split(line)
    parts[::2] = (_ACTIVE.sub(r"\\\g<0>", part) for part in parts[::2])
    return _BLOCK_MARK.sub(r"\1\\\2", "".join(parts))
