"""Runs git, to find a repository's remotes and whether it converts line ends. No other module starts git."""

import os
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source, count_crlf
from aug_lsp.project.discovery import folders_above
from aug_lsp.project.patterns import Patterns
from aug_lsp.project.snapshot import Snapshot, read, stamp

_SECONDS = 20
# Git sets these for its hooks. Inherited, they would point every command at the hook's repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# A partial clone would otherwise fetch missing objects through whatever transport it names.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


class Answer(Struct, frozen=True):
    output: bytes | None
    """None when git failed."""
    complaint: str = ""


def ask_git(folder: Path, *arguments: str) -> Answer:
    """Runs a read-only git command in `folder`, offline.

    Pass only commands that apply no filter and run no hook, so that a repository cannot make git run its code.
    """
    import shutil

    from aug_lsp.process.commands import CommandError, run_command

    program = shutil.which("git")
    if program is None or not os.path.isabs(program):
        return Answer(None, "git is not installed")
    command = [program, "--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING} | _OFFLINE
    try:
        done = run_command(command, _SECONDS, environment=environment)
    except CommandError as error:
        return Answer(None, f"git {error}")
    complaint = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
    return Answer(done.stdout if done.returncode == 0 else None, complaint)


@query
def remote_urls(snapshot: Snapshot, top: Path) -> tuple[str, ...]:
    """The URL of each remote of the repository whose work tree is `top`."""
    stamp(snapshot, top / ".git/config")
    output = ask_git(top, "config", "--local", "-z", "--get-regexp", r"^remote\..*\.url$").output or b""
    return tuple(line.partition("\n")[2] for line in os.fsdecode(output).split("\0")[:-1])


def git_converts(snapshot: Snapshot, path: Path, data: bytes) -> bool:
    """Whether git changes the file's line ends, so that its digest would differ from one checkout to the next.

    LF under `core.autocrlf` does not count: it is what git stores, and what other machines get.
    """
    if count_crlf(data):
        return _normalises(snapshot, path)
    # Nearly every file ends here, without starting git.
    is_in_question = any(b"eol=crlf" in source.data for source in _attribute_files(snapshot, path))
    if not is_in_question or b"\n" not in data:
        return False
    attributes = _attributes(snapshot, path)
    return attributes.get("eol") == "crlf" and attributes.get("text") != "unset"


@query
def _normalises(snapshot: Snapshot, path: Path) -> bool:
    """Whether git stores this file's CRLF as LF."""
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
    # With `text=auto` or `core.autocrlf`, git keeps CRLF in a file that was committed with it.
    stored = ask_git(path.parent, "ls-files", "--eol", "--", path.name).output or b""
    return not stored.startswith((b"i/crlf", b"i/mixed"))


@query
def _attributes(snapshot: Snapshot, path: Path) -> dict[str, str]:
    """The file's `text` and `eol` attributes as `git check-attr` prints them, without the unspecified ones."""
    sources = _attribute_files(snapshot, path)
    for name in ("config", "index"):
        stamp(snapshot, _folders(snapshot, path)[0] / ".git" / name)
    output = ask_git(path.parent, "check-attr", "-z", "text", "eol", "--", path.name).output
    if output is None:
        return _read_attributes(sources, path)
    fields = output.decode("utf-8", "replace").split("\0")
    return {name: value for name, value in zip(fields[1::3], fields[2::3], strict=False) if value != "unspecified"}


def _read_attributes(sources: list[Source], path: Path) -> dict[str, str]:
    """Reads the attribute files directly, for when git fails, as it does in a folder that is not a repository yet."""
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
