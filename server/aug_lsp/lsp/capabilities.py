"""What the client can do."""

from typing import Any

from aug_lsp.base.text import Unit


class Capabilities:
    """Reads capabilities from plain JSON, since lsprotocol rejects all of `initialize` for one unknown value."""

    def __init__(self, announced: object = None) -> None:
        self._announced = announced

    def has(self, path: str) -> bool:
        return self._at(path) is True

    def listed(self, path: str) -> list[Any]:
        value = self._at(path)
        return value if isinstance(value, list) else []

    def renders_markdown(self, path: str) -> bool:
        formats = [name for name in self.listed(path) if name in ("markdown", "plaintext")]
        return formats[:1] == ["markdown"]

    @property
    def unit(self) -> Unit:
        known = (Unit(name) for name in self.listed("general.positionEncodings") if name in list(Unit))
        return next(known, Unit.UTF16)

    def _at(self, path: str) -> object:
        value = self._announced
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value
