"""Files as they were in a git revision."""

import os
from pathlib import Path

from aug_lsp.cli.errors import CannotRun
from aug_lsp.cli.terminal import shown_path
from aug_lsp.rules.contract.git import ask_git


def resolve_revision(folder: Path, revision: str) -> str | None:
    """The revision's tree, in the repository that holds `folder`. None for `HEAD` before the first commit."""
    repository = ask_git(folder, "rev-parse", "--git-dir")
    if repository.output is None:
        raise CannotRun(
            f"`{revision}` is not a folder, and git cannot look it up in {shown_path(folder)}: {repository.complaint}"
        )
    tree = ask_git(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{tree}}").output
    if tree is not None:
        return tree.decode().strip()
    if revision in ("HEAD", "@"):
        return None
    is_shallow = ask_git(folder, "rev-parse", "--is-shallow-repository").output == b"true\n"
    advice = "; this clone is shallow, so fetch the revision first" if is_shallow else ""
    raise CannotRun(f"`{revision}` is neither a folder nor a revision that git knows{advice}")


def read_at(tree: str, path: Path) -> bytes | None:
    """The stored bytes, with no filter applied. None when the tree has no such file."""
    listed = ask_git(path.parent, "ls-tree", "-z", tree, "--", path.name)
    if listed.output == b"":
        return None
    if listed.output is not None:
        mode, _, name = listed.output.partition(b"\t")[0].decode().split()
        listed = ask_git(path.parent, "cat-file", "blob", name)
        if mode == "120000" and listed.output is not None:
            return _follow_link(tree, path, listed.output.decode("utf-8", "surrogateescape"))
    if listed.output is None:
        raise CannotRun(f"git cannot read the earlier {shown_path(path)}: {listed.complaint}")
    return listed.output


def top_folder(folder: Path) -> Path:
    return folder / os.fsdecode(ask_git(folder, "rev-parse", "--show-cdup").output or b"").strip()


def files_named(top: Path, tree: str, name: str) -> list[Path]:
    """Their paths from the repository's top."""
    listed = ask_git(top, "ls-tree", "-r", "-z", "--name-only", tree).output or b""
    return [Path(path) for path in os.fsdecode(listed).split("\0") if path.rpartition("/")[2] == name]


def read_from_top(top: Path, tree: str, relative: Path) -> bytes | None:
    """For a file whose folder may be gone."""
    return ask_git(top, "cat-file", "blob", f"{tree}:{relative.as_posix()}").output


def _follow_link(tree: str, path: Path, target: str) -> bytes | None:
    return ask_git(path.parent, "cat-file", "blob", f"{tree}:./{target}").output
