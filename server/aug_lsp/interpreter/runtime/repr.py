"""Formats values as August source, for hints, `eval` and failure messages."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.values import Bytes, Instance, Shared, Table, type_name

_MAX_ITEMS = 1000
_MAX_CHARACTERS = 100_000
_MAX_DEPTH = 50
_SHORT = 72
_MAX_PLAIN_EXPONENT = 24
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\0", '"': r"\"", "\\": "\\\\"}
# Also escaped: control characters, line separators, marks that reorder text, and bytes that were not UTF-8.
_ESCAPED = re.compile('[\\x00-\\x1f"\\\\\\x7f-\\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')


def numbered(handle: Handle) -> str:
    return f"{handle.resource.name} #{handle.number}"


def show(value: Any, view: Callable[[Handle], str] = numbered) -> str:
    """The value on one line. `view` formats each resource in it."""
    return _Writer(view).write(value)


def scalar_text(value: Any) -> str | None:
    """Null, a bool, an int or a string as plain text. None for any other value."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | str) else None


def shorten(text: str, width: int = _SHORT) -> str:
    if len(text) <= width:
        return text
    head, closer = text[:width], text[-1] if text[-1] in ')]}"' else ""
    comma = head.rfind(", ")
    return f"{head[: comma + 2] if comma > width // 2 else head}…{closer}"


class _Writer:
    def __init__(self, view: Callable[[Handle], str]) -> None:
        self._view = view
        self._open: list[int] = []
        self._room = _MAX_CHARACTERS

    def write(self, value: Any) -> str:
        if id(value) in self._open or len(self._open) > _MAX_DEPTH:
            return "…"
        self._open.append(id(value))
        text = self._container(value)
        self._open.pop()
        if text is None:
            text = self._leaf(value)
            self._room -= len(text)
        self._room -= 2
        return text

    def _container(self, value: Any) -> str | None:
        if isinstance(value, list):
            return f"[{self._items(value, self.write)}]"
        if isinstance(value, tuple):
            return f"({self._items(value, self.write)}{',' * (len(value) == 1)})"
        if isinstance(value, Table):
            return f"{{{self._items(value.items(), self._entry if value.kind == 'Map' else self.write)}}}"
        if isinstance(value, Shared):
            return f"Shared(value={self.write(value.value)})"
        if isinstance(value, Instance):
            labels = [item.label for item in value.cls.constructor.inputs]
            fields = list(zip([*labels, *list(value.cls.fields)[len(labels) :]], value.fields, strict=True))
            return f"{value.cls.name}({self._items(fields, lambda field: f'{field[0]}={self.write(field[1])}')})"
        return None

    def _leaf(self, value: Any) -> str:
        if isinstance(value, float):
            return _float(float(value))
        if isinstance(value, str):
            return f'"{_ESCAPED.sub(_escape, value[:_MAX_CHARACTERS])}{"…" * (len(value) > _MAX_CHARACTERS)}"'
        if isinstance(value, Bytes):
            rest = f" … {len(value) - _MAX_ITEMS:,} more" if len(value) > _MAX_ITEMS else ""
            return f"Bytes [{value[:_MAX_ITEMS].hex(' ')}{rest}]"
        return self._view(value) if isinstance(value, Handle) else scalar_text(value) or f"<{type_name(value)}>"

    def _entry(self, entry: tuple[Any, Any]) -> str:
        return f"{self.write(entry[0])}: {self.write(entry[1])}"

    def _items(self, items: Sequence[Any], write: Callable[[Any], str]) -> str:
        parts = []
        for item in items[:_MAX_ITEMS]:
            if self._room <= 0:
                break
            parts.append(write(item))
        if len(parts) < len(items):
            parts.append(f"… {len(items) - len(parts):,} more")
        return ", ".join(parts)


def _float(number: float) -> str:
    """Formats a float without an exponent, as August's literals have none, unless it is very large or small."""
    text = repr(number)
    if not math.isfinite(number) or "e" not in text or abs(int(text.partition("e")[2])) > _MAX_PLAIN_EXPONENT:
        return text
    from decimal import Decimal

    plain = f"{Decimal(text):f}"
    return plain if "." in plain else f"{plain}.0"


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{{{ord(found[0]):x}}}"
