"""Whether git changes a file's line ends, so that its digest would differ from one copy to the next."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.project.discovery import folders_above
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot, read, stamp
from aug_lsp.rules.manifest.git import ask_git


def git_converts(snapshot: Snapshot, path: Path, data: bytes) -> bool:
    """LF under `core.autocrlf` does not count: it is what git stores, and what other machines get."""
    if b"\r\n" in data:
        return _normalises(snapshot, path)
    # Nearly every file ends here, without starting git.
    is_in_question = any(b"eol=crlf" in source.data for source in _attribute_files(snapshot, path))
    if not is_in_question or b"\n" not in data:
        return False
    attributes = _attributes(snapshot, path)
    return attributes.get("eol") == "crlf" and attributes.get("text") != "unset"


@query
def _normalises(snapshot: Snapshot, path: Path) -> bool:
    attributes = _attributes(snapshot, path)
    text = attributes.get("text")
    if text == "unset":
        return False
    if text == "set" or (text is None and "eol" in attributes):
        return True
    if text is None:
        automatic = ask_git(path.parent, "config", "--type=bool-or-str", "--get", "core.autocrlf").output or b""
        if automatic.strip().lower() not in (b"true", b"input"):
            return False
    # Left to decide for itself, git keeps CRLF in a file that was committed with it.
    stored = ask_git(path.parent, "ls-files", "--eol", "--", path.name).output or b""
    return not stored.startswith((b"i/crlf", b"i/mixed"))


@query
def _attributes(snapshot: Snapshot, path: Path) -> dict[str, str]:
    """`text` and `eol` as git words them, leaving out what is unspecified."""
    sources = _attribute_files(snapshot, path)
    for name in ("config", "index"):
        stamp(snapshot, _folders(snapshot, path)[0] / ".git" / name)
    output = ask_git(path.parent, "check-attr", "-z", "text", "eol", "--", path.name).output
    if output is None:
        return _read_attributes(sources, path)
    fields = output.decode("utf-8", "replace").split("\0")
    return {name: value for name, value in zip(fields[1::3], fields[2::3], strict=False) if value != "unspecified"}


def _read_attributes(sources: list[Source], path: Path) -> dict[str, str]:
    """For a folder that git cannot be asked about, such as one that is not a repository yet."""
    attributes: dict[str, str] = {}
    for source in sources:
        for pattern, *words in filter(None, map(str.split, source.data.decode("utf-8-sig", "replace").splitlines())):
            if not pattern.startswith("#") and Patterns(source.path.parent, (pattern,)).verdict(path):
                for word in words:
                    name, _, value = ("-text" if word == "binary" else word).partition("=")
                    attributes[name.lstrip("-")] = "unset" if name.startswith("-") else value or "set"
    return attributes


def _attribute_files(snapshot: Snapshot, path: Path) -> list[Source]:
    folders = _folders(snapshot, path)
    paths = [*(folder / ".gitattributes" for folder in folders), folders[0] / ".git/info/attributes"]
    return [source for found in paths if isinstance(source := read(snapshot, found), Source)]


def _folders(snapshot: Snapshot, path: Path) -> list[Path]:
    return [*folders_above(snapshot, path.parent), path.parent]
