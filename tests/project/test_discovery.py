import os

import pytest

from aug_lsp.project.discovery import packages_under
from aug_lsp.project.packages import package_of, source_tree
from aug_lsp.project.snapshot import Snapshot, read
from support.projects import copy_example, write
from support.systems import make_link


def touch(root, *names):
    for name in names:
        write(root / name, "")


def found(root):
    packages = packages_under(Snapshot(), root)
    return [(item.kind, os.path.relpath(item.only or item.root, root).replace(os.sep, "/")) for item in packages]


@pytest.mark.parametrize(
    ("files", "asked", "kind", "root"),
    [
        (["src/export.aug", "src/rates/export.aug", "src/rates/a.aug"], "src/rates/a.aug", "library", "."),
        (["export.aug", "rates/export.aug", "rates/a.aug"], "rates/a.aug", "library", "."),
        (["main.aug", "src/export.aug", "src/a.aug"], "src/a.aug", "application", "."),
        (["src/export.aug", "demo/main.aug", "demo/a.aug"], "demo/a.aug", "application", "demo"),
        (["src/export.aug", "notes/a.aug"], "notes/a.aug", "loose", "notes"),
        (["main.aug", ".aug-spec/a.aug"], ".aug-spec/a.aug", "loose", ".aug-spec"),
        (["src/export.aug", "native/include/a.h"], "native/include/a.h", "library", "."),
    ],
)
def test_a_file_belongs_to_its_nearest_project(tmp_path, files, asked, kind, root):
    touch(tmp_path, *files)
    package = package_of(Snapshot(), tmp_path / asked)
    assert (package.kind, package.root) == (kind, tmp_path / root)


def test_a_nested_project_keeps_its_files_to_itself(tmp_path):
    touch(tmp_path, "main.aug", "a.aug", "tool/main.aug", "tool/b.aug", "dist/c.aug", "node_modules/d.aug")
    snapshot = Snapshot()
    modules = source_tree(snapshot, package_of(snapshot, tmp_path / "a.aug")).modules
    assert [path.name for path in modules] == ["a.aug", "main.aug"]
    assert found(tmp_path) == [("application", "."), ("application", "tool")]


def test_the_search_skips_what_git_ignores(tmp_path):
    touch(tmp_path, ".git/HEAD", "a/main.aug", "out/main.aug", "b/tmp1/main.aug", "b/tmp2/main.aug", "c/main.aug")
    write(tmp_path / ".gitignore", "/out/\r\ntmp*\r\n[\r\n")
    write(tmp_path / "b/.gitignore", "!tmp2\n")
    write(tmp_path / ".git/info/exclude", "c\n")
    assert found(tmp_path) == [("application", "a"), ("application", "b/tmp2")]
    assert found(tmp_path / "b") == [("application", "tmp2")]
    assert found(tmp_path / "out") == [("application", ".")]


def test_a_repository_can_exclude_a_project_for_every_folder_in_it(tmp_path):
    touch(tmp_path, ".git/HEAD", "examples/good/main.aug", "examples/bad/main.aug")
    write(tmp_path / "aug-lsp.toml", 'exclude = ["examples/bad"]')
    assert found(tmp_path / "examples") == [("application", "good")]
    assert found(tmp_path / "examples/bad") == [("application", ".")]


def test_links_to_folders_are_not_followed(tmp_path):
    touch(tmp_path, "main.aug")
    make_link(tmp_path / "again", tmp_path)
    assert found(tmp_path) == [("application", ".")]


def test_an_unsaved_file_counts_until_it_is_closed(tmp_path):
    root = copy_example(tmp_path)
    snapshot, new = Snapshot(), root / "src/new.aug"
    package = package_of(snapshot, new)
    assert new not in source_tree(snapshot, package).modules
    snapshot.set_buffer(new, b"")
    assert new in source_tree(snapshot, package).modules
    snapshot.set_buffer(new, None)
    assert new not in source_tree(snapshot, package).modules


def test_a_refresh_sees_each_of_many_quick_writes_of_one_size(tmp_path):
    snapshot, path = Snapshot(), tmp_path / "a.aug"
    for digit in b"0123456789":
        write(path, bytes([digit]))
        snapshot.refresh()
        assert read(snapshot, path).data == bytes([digit])
