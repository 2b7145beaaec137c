"""Dependencies that are not installed, and the folders that stand in for them."""

import json

import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.ide import navigation
from aug_lsp.ide.rename.files import edits_for_moves
from aug_lsp.ide.rename.rename import rename
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.check import check_package
from support.installing import build_tensor_library, install
from support.projects import copy_example, edit, write
from support.systems import runs_code
from support.tools import git, run_cli

URL = "https://example.org/Acme/zip"
CALL = "call/label"


def library(root, name="@acme/zip", dependencies=None, api="twice(int n) returns int:\n    return 2 * n\n"):
    manifest = {"format": 1, "name": name, "version": "1.2.0", "compiler": "1.0.0", "source": "src"}
    write(root / "aug-package.json", json.dumps({**manifest, "dependencies": dependencies or {}}))
    write(root / "src/api.aug", api)
    write(root / "src/export.aug", "export twice from api\n")
    return root.resolve()


def program(root, source, label="n", packages=None):
    if packages:
        write(root / "main.yaml", "packages:\n" + "".join(f"  {alias}: {to}\n" for alias, to in packages.items()))
    return write(root / "main.aug", f"import twice from {source}\nprint(value=twice({label}=4))\n").resolve()


def checked(main, snapshot=None):
    snapshot = snapshot or Snapshot()
    return check_package(snapshot, package_of(snapshot, main))


def codes(main, snapshot=None):
    return [item.code for item in checked(main, snapshot)]


@pytest.mark.parametrize("specifier", ["../zip", "file:../zip", '"../zip/"', "{}/zip"])
def test_a_folder_is_checked_against_without_a_word(tmp_path, specifier):
    library(tmp_path / "zip")
    packages = {"zip": specifier.format(tmp_path)}
    assert codes(program(tmp_path / "app", "zip", packages=packages)) == []
    assert codes(program(tmp_path / "app", "zip", "m", packages)) == [CALL]


@pytest.mark.parametrize("specifier", ["../absent", ".", "../zip/src"])
def test_a_folder_without_a_library_is_named(tmp_path, specifier):
    library(tmp_path / "zip")
    (finding,) = checked(program(tmp_path / "app", "zip", "m", {"zip": specifier}))
    assert (finding.code, f"`{specifier}` holds no" in finding.message) == ("import/not-installed", True)


@runs_code
def test_folders_that_need_each_other_run(tmp_path):
    library(tmp_path / "b", "b", {"a": "../a"})
    api = "import double from inner\ntwice(int n) returns int:\n    return double(n)\n"
    library(tmp_path / "a", "a", {"b": "../b"}, api)
    write(tmp_path / "a/src/inner.aug", "import twice from b\ndouble(int n) returns int:\n    return twice(n)\n")
    main = program(tmp_path / "app", "a", packages={"a": "../a"})
    assert codes(main) == []
    assert run_cli("run", cwd=main.parent).stdout == "8\n"


@pytest.mark.parametrize(
    ("name", "remote", "specifier", "expected"),
    [
        ("@acme/zip", None, f"{URL}#v1.2.0", "checked"),
        ("@acme/zip", None, "npm:@acme/zip@1.2.0", "checked"),
        ("zip", None, f"git+{URL}.git", "checked"),
        ("@acme/zip", "https://example.org/fork/zip", f"{URL}#1.2.0", "checked"),
        ("other", "git@example.org:acme/zip.git", URL, "checked"),
        ("other", "ssh://git@example.org:22/acme/zip/", URL, "checked"),
        ("@acme/zip", None, f"{URL}#v1.0.0", "unchecked"),
        ("other", URL, f"{URL}#main", "unchecked"),
        ("zip", "https://example.org/fork/zip", URL, "unchecked"),
        ("@acme/zip", URL, f"{URL}per", "absent"),
        ("@acme/zip", URL, f"{URL}/../zip/x", "absent"),
        ("@acme/zip", None, "https://example.org/rival/zip", "absent"),
        ("other", "https://example.com/acme/zip", URL, "absent"),
    ],
)
def test_a_program_finds_the_package_of_its_repository(tmp_path, name, remote, specifier, expected):
    root = library(tmp_path / "clone", name)
    if remote:
        git("init", "-q", cwd=root)
        git("remote", "add", "upstream", remote, cwd=root)
    main = program(root / "examples/smoke", "zip", "m", {"zip": f'"{specifier}"'})
    outcomes = {"checked": ["import/in-place", CALL], "unchecked": ["import/in-place"]}
    assert codes(main) == outcomes.get(expected, ["import/not-installed"])


def test_a_url_may_name_a_folder_of_the_repository(tmp_path):
    library(tmp_path / "packages/zip")
    git("init", "-q", cwd=tmp_path)
    git("remote", "add", "origin", "https://example.org/acme/all.git", cwd=tmp_path)
    main = program(tmp_path / "demo", '"https://example.org/acme/all/packages/zip"', "m")
    assert codes(main) == ["import/in-place", CALL]


def test_another_pin_hides_only_what_it_could_explain_and_edits_are_followed(tmp_path):
    root = library(tmp_path)
    main, snapshot = program(root / "smoke", f'"{URL}#v1.0.0"', "m"), Snapshot()
    (info,) = checked(main, snapshot)
    assert "pinned to `v1.0.0` and the folder holds 1.2.0" in info.message
    assert navigation.definition(snapshot, main, len("import tw"))[0].path == root / "src/api.aug"
    snapshot.set_buffer(main, main.read_bytes() + b"import absent from helper\n")
    assert codes(main, snapshot) == ["import/in-place", "import/unknown-module"]
    snapshot.set_buffer(main.with_name("helper.aug"), b"")
    assert codes(main, snapshot) == ["import/in-place", "import/unknown-name"]
    snapshot.set_buffer(main, None)
    edit(root / "aug-package.json", "1.2.0", "1.0.0")
    snapshot.refresh()
    assert codes(main, snapshot) == ["import/in-place", CALL]


@runs_code
def test_running_says_that_the_repository_stands_in(tmp_path):
    program(library(tmp_path) / "smoke", f'"{URL}#v1.0.0"')
    done = run_cli("run", "smoke", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("8\n", f"Used the package in . for {URL}#v1.0.0, which is not installed.\n")


@pytest.mark.parametrize("key", ["zip", URL, f"{URL}#v1.0.0"])
def test_a_setting_maps_any_specifier(tmp_path, key):
    library(tmp_path / "elsewhere")
    write(tmp_path / "app/aug-lsp.toml", f'[dependencies]\n"{key}" = "../elsewhere"\n')
    assert codes(program(tmp_path / "app", "zip", "m", {"zip": f'"{URL}#v1.0.0"'})) == [CALL]


def installed_from_folder(consumer, root):
    install(consumer, zip=root)
    for name in ("aug.lock.json", "main.yaml"):
        edit(consumer / name, "https://example.org/zip", "../zip")


def test_an_installed_copy_wins_and_is_said_to_be_stale(tmp_path):
    root, main = library(tmp_path / "zip"), program(tmp_path / "app", "zip")
    installed_from_folder(main.parent, root)
    assert codes(main) == []
    write(root / "src/api.aug", "twice(int m) returns int:\n    return 2 * m\n")
    (info,) = checked(main)
    assert (info.code, "`../zip` has moved on (src/api.aug)" in info.message) == ("import/stale-copy", True)


def test_two_copies_of_one_package_give_no_false_error(tmp_path):
    root = library(tmp_path / "zip", api="record twice(int n)\n")
    user = library(tmp_path / "user", "user", api="import twice from zip\nsize(twice item):\n    return item.n\n")
    write(user / "src/export.aug", "export size from api\n")
    installed_from_folder(user, root)
    main = program(tmp_path / "app", "zip", packages={"zip": "../zip", "user": "../user"})
    write(main, "import twice from zip\nimport size from user\nprint(value=size(item=twice(n=1)))\n")
    assert ["two copies of `@acme/zip`" in item.message for item in checked(main)] == [True, True]


def test_a_rename_reaches_the_package_and_all_who_use_it_in_place(tmp_path):
    root = library(tmp_path / "zip")
    inside = program(root / "smoke", f'"{URL}"')
    beside = program(tmp_path / "app", "zip", packages={"zip": "../zip"})
    snapshot, api = Snapshot(), root / "src/api.aug"
    from_package = rename(snapshot, api, 0, "double", [package_of(snapshot, beside)])
    assert {item.path for item in from_package} == {api, root / "src/export.aug", inside, beside}
    assert rename(snapshot, beside, len("import tw"), "double") == from_package


def test_imports_from_outside_follow_a_moved_file(tmp_path):
    root = library(tmp_path / "zip")
    write(root / "src/inner/export.aug", "")
    main = program(tmp_path / "app", "zip", packages={"zip": "../zip"})
    snapshot, old, new = Snapshot(), root / "src/api.aug", root / "src/inner/api.aug"
    edits = edits_for_moves(snapshot, [(old, new)], [package_of(snapshot, main)])
    for path in {item.path for item in edits}:
        write(path, apply_edits(path.read_bytes(), [item for item in edits if item.path == path]))
    old.rename(new)
    assert main.read_text().startswith("import twice from zip.inner\n")
    assert codes(main) == codes(new) == []


@runs_code
def test_a_program_runs_against_the_library_of_its_folder(tmp_path):
    root = copy_example(tmp_path / "tensor")
    write(root / "aug-lsp.toml", f'library = "{build_tensor_library(root).relative_to(root)}"\n')
    write(tmp_path / "app/main.yaml", "packages:\n  tensors: ../tensor\n")
    code = (
        "import everything from tensors\n"
        "try:\n    own Tensor t = tensor(values=[1.5, 2.0])\n    print(value=sum(tensor=t))\n"
        "catch TensorError error:\n    print(value=error.message)\n"
    )
    write(tmp_path / "app/main.aug", code)
    done = run_cli("run", "app", cwd=tmp_path)
    assert (done.stdout, "libtensor.so" in done.stderr) == ("3.5\n", True)


@runs_code
def test_testing_says_that_the_repository_stands_in(tmp_path):
    main = program(library(tmp_path) / "smoke", f'"{URL}"')
    write(main.with_name("use.aug"), f'import twice from "{URL}"\n// >>> twice(n=1)\n// 2\n')
    done = run_cli("test", "smoke", cwd=tmp_path)
    assert done.stdout == f"Used the package in . for {URL}, which is not installed.\nRan 1 case: 1 passed.\n"
