"""Files as they were in a git revision."""

import hashlib
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import shown_path
from aug_lsp.project.git import ask_git

_LINK, _SUBMODULE = "120000", "160000"


class Tree(Struct, frozen=True):
    """The files of one revision of the repository whose work tree is `top`."""

    top: Path
    id: str


class Entry(Struct, frozen=True):
    mode: str
    id: str
    path: Path


def resolve_revision(folder: Path, revision: str, viewpoints: Sequence[Path] = ()) -> Tree | None:
    """The tree that held `folder` in the revision. None for `HEAD` before the first commit.

    A folder in a submodule lies in several repositories, each with its own `HEAD` and tags. The revision is looked up
    in the one that holds the first of `viewpoints`, and then in the others.
    """
    tops = _work_trees(folder, revision)
    preferred = next((top for place in viewpoints for top in tops if place.is_relative_to(top)), tops[0])
    for top in dict.fromkeys([preferred, *tops]):
        if tree := _tree_of(top, revision):
            for submodule in reversed(tops[: tops.index(top)]):
                tree = _pinned_tree(tree, submodule, revision) or tree
            return tree
        if revision in ("HEAD", "@"):
            return None
    is_shallow = ask_git(preferred, "rev-parse", "--is-shallow-repository").output == b"true\n"
    advice = "; this clone is shallow, so fetch the revision first" if is_shallow else ""
    raise CannotRun(f"`{revision}` is neither a folder nor a revision that git knows{advice}")


def read_at(tree: Tree, path: Path) -> bytes | None:
    """The stored bytes, with no filter applied. None when the tree has no such file."""
    entry = _entry_at(tree, path)
    if entry is None:
        return None
    data = read_entry(tree, entry)
    if entry.mode != _LINK:
        return data
    target = posixpath.join(path.parent.relative_to(tree.top).as_posix(), os.fsdecode(data))
    return ask_git(tree.top, "cat-file", "blob", f"{tree.id}:{posixpath.normpath(target)}").output


def files_under(tree: Tree, folder: Path) -> list[Entry]:
    """The regular files at any depth."""
    entries = _entries(tree, "-r", tree.id, "--", folder.relative_to(tree.top).as_posix())
    return [entry for entry in entries if entry.mode not in (_LINK, _SUBMODULE)]


def read_entry(tree: Tree, entry: Entry, likely: bytes = b"") -> bytes:
    """An entry's bytes. If they are `likely`, as those of an unchanged file are, git is not started."""
    if hashlib.sha1(b"blob %d\0%b" % (len(likely), likely), usedforsecurity=False).hexdigest() == entry.id:
        return likely
    blob = ask_git(tree.top, "cat-file", "blob", entry.id)
    if blob.output is None:
        raise CannotRun(f"git cannot read the earlier {shown_path(entry.path)}: {blob.complaint}")
    return blob.output


def files_named(tree: Tree, name: str) -> list[Path]:
    return [entry.path for entry in _entries(tree, "-r", tree.id) if entry.path.name == name]


def submodules(tree: Tree) -> list[Entry]:
    """Each one's `id` is the commit that the tree pins."""
    return [entry for entry in _entries(tree, "-r", "-d", tree.id) if entry.mode == _SUBMODULE]


def absent_submodules(folder: Path) -> list[Path]:
    """Those under `folder` that are not checked out, at any depth."""
    absent = []
    # Each line of the index is "mode id stage<tab>path".
    for line in os.fsdecode(ask_git(folder, "ls-files", "--stage", "-z").output or b"").split("\0"):
        if line.startswith(_SUBMODULE):
            path = folder / line.partition("\t")[2]
            if not _is_checked_out(path):
                absent.append(path)
            elif path != folder and not path.is_symlink():
                absent += absent_submodules(path)
    return absent


def _work_trees(folder: Path, revision: str) -> list[Path]:
    """The top of the repository that holds `folder`, and then of each that has the one before as a submodule."""
    answer = ask_git(folder, "rev-parse", "--show-cdup")
    if answer.output is None:
        raise CannotRun(
            f"`{revision}` is not a folder, and git cannot look it up in {shown_path(folder)}: {answer.complaint}"
        )
    tops = [(folder / os.fsdecode(answer.output).strip()).resolve()]
    while above := ask_git(tops[-1], "rev-parse", "--show-superproject-working-tree").output:
        top = Path(os.fsdecode(above).removesuffix("\n")).resolve()
        if top not in tops[-1].parents:
            break
        tops.append(top)
    return tops


def _tree_of(top: Path, revision: str) -> Tree | None:
    found = ask_git(top, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{tree}}").output
    return None if found is None else Tree(top, found.decode().strip())


def _pinned_tree(tree: Tree, submodule: Path, revision: str) -> Tree | None:
    """The submodule's files at the commit that `tree` pins. None if it was no submodule then."""
    entry = _entry_at(tree, submodule)
    if entry is None:
        # A submodule that was moved is known by having the commit that was pinned at its old path.
        gone = (entry for entry in submodules(tree) if not _is_checked_out(entry.path))
        return next(filter(None, (_tree_of(submodule, entry.id) for entry in gone)), None)
    if entry.mode != _SUBMODULE:
        return None
    if pinned := _tree_of(submodule, entry.id):
        return pinned
    raise CannotRun(
        f"`{revision}` pins the submodule {shown_path(submodule)} to a commit that its clone does not have; "
        f"run `git fetch origin {entry.id}` in it"
    )


def _is_checked_out(submodule: Path) -> bool:
    return os.path.exists(submodule / ".git")


def _entry_at(tree: Tree, path: Path) -> Entry | None:
    return next(iter(_entries(tree, tree.id, "--", path.relative_to(tree.top).as_posix())), None)


def _entries(tree: Tree, *arguments: str) -> list[Entry]:
    listed = ask_git(tree.top, "ls-tree", "-z", *arguments)
    if listed.output is None:
        raise CannotRun(f"git cannot list the earlier files of {shown_path(tree.top)}: {listed.complaint}")
    entries = []
    for line in os.fsdecode(listed.output).split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        mode, _, identifier = facts.split()
        entries.append(Entry(mode, identifier, tree.top / path))
    return entries
