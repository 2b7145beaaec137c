"""The file and folder names that August and aug-lsp give a meaning."""

from pathlib import Path

MANIFEST = "aug-package.json"
DESCRIPTOR = "native.abi.json"
MAIN = "main.aug"
EXPORT = "export.aug"
CONFIGURATION = "main.yaml"
LOCK = "aug.lock.json"
INSTALLED = ".aug-packages"
SETTINGS = "aug-lsp.toml"
NATIVE_FOLDER = "native"
PUBLIC_FOLDER = "native/include"

STANDARD_LIBRARY = Path(__file__).resolve().with_name("august")
"""Our own August sources for the standard library."""


def is_skipped(name: str) -> bool:
    """Whether the compiler passes over a file or folder of this name."""
    return name.startswith(".") or name in ("node_modules", "dist")
