"""The keys of main.yaml that the compiler accepts, and what each of them holds."""

import re
from collections.abc import Mapping

from msgspec import Struct

from aug_lsp.base.wording import code_listing


class Value(Struct, frozen=True):
    pattern: str
    description: str
    """Worded to follow "must be"."""
    choices: tuple[str, ...] = ()
    maximum: int | None = None

    def accepts(self, text: str) -> bool:
        if not re.fullmatch(self.pattern, text):
            return False
        return self.maximum is None or (len(text) <= len(str(self.maximum)) and int(text) <= self.maximum)


class ListOf(Struct, frozen=True):
    item: Value


class Block(Struct, frozen=True):
    keys: Mapping[str, "Value | ListOf | Block"]


def _one_of(*choices: str) -> Value:
    return Value("|".join(choices), code_listing(choices, "or"), choices)


def _count(unit: str, maximum: int | None = None) -> Value:
    limits = f"from 1 to {maximum}" if maximum else "at least 1"
    return Value("[1-9][0-9]*", f"a number of {unit} in plain digits, {limits}", maximum=maximum)


LIBRARY_NAME = Value(r"[A-Za-z0-9_.+-]+", "a library's name, of letters, digits, `_`, `.`, `+` and `-`")
DEPENDENCY_RULE = Value(
    r"([A-Za-z0-9_./*-]+)\s*+:\s*+([A-Za-z0-9_./*, -]*)", "a folder, a colon and the folders that it may import from"
)
_SWITCH = _one_of("true", "false")
_TEXT = Value(r"[^\x00-\x1f]+", "text without tabs or control characters")
_ROUTE = Value(r"/[^\x00-\x1f?#]*", "a path that starts with `/` and has no `?` or `#`")
_BYTES = _count("bytes", 64 * 1024 * 1024)
_TIMEOUT = _count("milliseconds", 3_600_000)
_LINTS = ("architecture", "broad_errors", "discarded_errors", "public_docs", "public_helpers", "wildcard_imports")

PACKAGES = Block({})
"""Its keys are the project's own aliases."""
ROUTES = {"path": "/openapi.json", "docs": "/docs"}
"""The two keys of `openapi` that name a route, with their defaults."""
KEYS: Mapping[str, Value | ListOf | Block] = {
    "assignment": _one_of("equals", "to"),
    "backend": _one_of("c", "llvm"),
    "block_style": _one_of("braces", "indent"),
    "compiler": Value(r"[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z0-9.-]+)?", "one exact version, such as `1.0.0`"),
    "indentation": _one_of("spaces", "tabs"),
    "libraries": ListOf(LIBRARY_NAME),
    "library_paths": ListOf(Value(".*", "a folder")),
    "lint": ListOf(_one_of(*_LINTS)),
    "max_dependencies": _count("files"),
    "max_public_symbols": _count("names"),
    "module_dependencies": ListOf(DEPENDENCY_RULE),
    "openapi": Block(
        {"docs": _ROUTE, "enabled": _SWITCH, "output": _TEXT, "path": _ROUTE, "title": _TEXT, "version": _TEXT}
    ),
    "optimization": _one_of("debug", "release"),
    "output": Value(".+", "a path"),
    "packages": PACKAGES,
    "spec": Block({"require_comments": _one_of("none", "public", "all")}),
    "strict_modules": _SWITCH,
    "web": Block(
        {
            "body_limit": _BYTES,
            "drain_timeout": _TIMEOUT,
            "headers_timeout": _TIMEOUT,
            "host": _TEXT,
            "http3": _SWITCH,
            "max_requests": _count("requests", 65_536),
            "request_timeout": _TIMEOUT,
            "response_limit": _BYTES,
            "tls": Block({"ca": _TEXT, "certificate": _TEXT, "private_key": _TEXT}),
        }
    ),
}
