"""`aug-lsp init`: starts a native package whose one case passes."""

import argparse
import os
import re
import shlex
from pathlib import Path

from aug_lsp.base.wording import listing
from aug_lsp.cli.exit_status import CLEAN, CannotRun
from aug_lsp.cli.files import make_folders_for, write_files
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.codegen.starter import GIT_FILES, PLACEHOLDERS, package_name_for, starter_files
from aug_lsp.codegen.style import BlockStyle, configured_style
from aug_lsp.project.layout import MANIFEST
from aug_lsp.project.snapshot import Snapshot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the package's folder, which also gives it its name")
    parser.add_argument(
        "--pkg-config",
        action="append",
        default=[],
        metavar="NAME",
        help="a library to compile and link with, as pkg-config knows it; repeatable",
    )


def run(arguments: argparse.Namespace) -> int:
    for name in arguments.pkg_config:
        if not re.fullmatch(r"\w[\w.+-]*", name, re.ASCII):
            raise CannotRun(f"`{name}` is not the name of a pkg-config package, such as `libzstd`")
    root = Path(os.path.realpath(arguments.folder))
    if os.path.lexists(root) and not root.is_dir():
        raise CannotRun(f"{shown_path(root)} is not a folder")
    style = configured_style(Snapshot(), root, BlockStyle())
    texts = starter_files(package_name_for(root.name), arguments.pkg_config, style)
    _require_free(root, [root / name for name in texts])
    kept = [name for name in GIT_FILES if os.path.lexists(root / name)]
    texts |= {name: text for name, text in GIT_FILES.items() if name not in kept}
    files = {root / name: text.encode() for name, text in texts.items()}
    make_folders_for(files)
    write_files(files)
    lines = [
        *(f"created {shown_path(path)}" for path in files),
        *(f"kept {shown_path(root / name)}; it should have `{GIT_FILES[name].splitlines()[0]}`" for name in kept),
        "",
        f"Run its case with `aug-lsp test {shlex.quote(shown_path(root))}`.",
        "To bind a function, add an `extern C` line to src/api.aug and run `aug-lsp generate adapter --write`.",
        "",
        f"Before publishing, fill in these placeholders of {MANIFEST}:",
        *(f"  {placeholder}" for placeholder in PLACEHOLDERS),
    ]
    print("\n".join(map(printable, lines)))
    return CLEAN


def _require_free(root: Path, paths: list[Path]) -> None:
    if present := [shown_path(path) for path in paths if os.path.lexists(path)]:
        verb = "exist" if present[1:] else "exists"
        raise CannotRun(f"{listing(present)} already {verb}, so nothing was written")
    for folder in dict.fromkeys(folder for path in paths for folder in path.parents if root in folder.parents):
        if os.path.lexists(folder) and (folder.is_symlink() or not folder.is_dir()):
            raise CannotRun(f"{shown_path(folder)} is a file or a link and not a folder, so nothing was written")
