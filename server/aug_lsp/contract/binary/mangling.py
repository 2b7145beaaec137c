"""Makes the symbols of C++ and Rust readable, by taking out their qualified names. Types are left out."""

import re

_CPP_START = re.compile(r"_Z+(N)?[rVKROL]*(St)?")
_LENGTH = re.compile(r"L?(\d{1,4})")
_RUST_HASH = re.compile(r"h[0-9a-f]{16}")
_RUST_ESCAPES = {
    "$LT$": "<",
    "$GT$": ">",
    "$RF$": "&",
    "$C$": ",",
    "$u20$": " ",
    "$u7b$": "{",
    "$u7d$": "}",
    "..": "::",
}
_RUST_V0_START = re.compile(r"_RI?(?:N[a-zA-Z])+C")
_RUST_V0_LENGTH = re.compile(r"(?:s[0-9a-zA-Z]*_)?([1-9]\d{0,3})_?")


def readable(symbol: str) -> str:
    """`_ZN4demo3Box4readEv` gives `demo::Box::read`. A symbol that is not understood stays as it is."""
    if start := _RUST_V0_START.match(symbol):
        return "::".join(_names(symbol, start.end(), _RUST_V0_LENGTH)) or symbol
    if (start := _CPP_START.match(symbol)) is None:
        # GCC names the parts of a function that it splits `f.cold` or `f.part.0`.
        return symbol.partition(".")[0] or symbol
    names = _names(symbol, start.end(), _LENGTH)[: None if start[1] else 1]
    text = "::".join(["std"] * bool(start[2]) + [name for name in names if not _RUST_HASH.fullmatch(name)])
    for escape, character in _RUST_ESCAPES.items():
        text = text.replace(escape, character)
    return text.replace("_<", "<").replace("_{", "{") if names else symbol


def _names(symbol: str, at: int, length: re.Pattern[str]) -> list[str]:
    """The names from `at` on, each written after its length."""
    names = []
    while found := length.match(symbol, at):
        at = found.end() + int(found[1])
        names.append(symbol[found.end() : at])
    return names
