import os
import signal
import subprocess
import sys

import pytest

from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.files import write_files
from support.projects import TENSOR, copy_example, edit, findings, repin, write
from support.systems import make_link, odd_file_names, posix_only
from support.tools import AUG_LSP, git, run_cli


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_unsafe_fixes_turn_the_drifted_example_into_the_clean_one(tmp_path):
    root = copy_example(tmp_path, "drifted")
    before = contents(root)
    assert run_cli("--check", "--fix", "--ignore", "thread", cwd=root).returncode == 1
    assert contents(root) == before
    done = run_cli("--check", "--fix", "--unsafe-fixes", cwd=root)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Applied 4 fixes to 3 files.")
    for name in ("src/api.aug", "native.abi.json"):
        assert (root / name).read_bytes() == (TENSOR / name).read_bytes()


@pytest.mark.parametrize("name", ["my päckage", pytest.param('a\t"b"\n\\', marks=odd_file_names)])
def test_a_diff_writes_nothing_and_git_can_apply_it(tmp_path, name):
    root = copy_example(tmp_path / name, "drifted")
    before = contents(root)
    done = run_cli("--check", "--diff", "--unsafe-fixes", cwd=tmp_path)
    assert (done.returncode, contents(root)) == (1, before)
    git("apply", write(tmp_path / "fix.patch", done.stdout), cwd=tmp_path)
    assert findings(root) == []


def test_a_diff_keeps_line_ends_and_mark_and_says_where_it_applies(tmp_path):
    root = copy_example(tmp_path / "package", "drifted")
    api = root / "src/api.aug"
    write(api, b"\xef\xbb\xbf" + api.read_bytes().replace(b"\n", b"\r\n").rstrip())
    command = [AUG_LSP, "--check", "--diff", "--unsafe-fixes", "api.aug"]
    done = subprocess.run(command, cwd=root / "src", capture_output=True, check=False)
    assert b"Apply the patch in `..`" in done.stderr
    git("apply", write(tmp_path / "fix.patch", done.stdout), cwd=root)
    assert api.read_bytes() == b"\xef\xbb\xbf" + (TENSOR / "src/api.aug").read_bytes().replace(b"\n", b"\r\n").rstrip()
    assert findings(root) == []


def test_a_fix_keeps_line_ends_mark_and_mode_and_then_has_nothing_to_do(tmp_path):
    root = copy_example(tmp_path)
    api = root / "src/api.aug"
    whole = b"\xef\xbb\xbf" + api.read_bytes().replace(b"\n", b"\r\n")
    write(api, whole).chmod(0o640)
    mode = api.stat().st_mode
    edit(api, "extern C _liveBuffers() returns int\r\n", "")
    edit(api, "import TensorError from contracts\r\n", "")
    assert run_cli("--check", "--fix", cwd=root).returncode == 0
    assert (api.read_bytes(), api.stat().st_mode) == (whole, mode)
    written = api.stat()
    assert "Applied" not in run_cli("--check", "--fix", cwd=root).stdout
    assert api.stat().st_ino == written.st_ino


def test_many_missing_declarations_and_a_stale_digest_are_mended_in_one_run(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/api.aug", "")
    write(root / "src/export.aug", "")
    edit(root / "native.abi.json", '"format": 1', '"format":  1')
    assert run_cli("--check", "--fix", cwd=root).returncode == 0
    lines = (root / "src/api.aug").read_text().splitlines()
    assert [line.split()[0] for line in lines if line] == ["import"] * 2 + ["extern"] * 6


def test_more_missing_entries_than_rounds_are_mended_in_one_run(tmp_path):
    root = copy_example(tmp_path)
    write(root / "src/more.aug", "".join(f"extern C _count{n}(List<float> values)\n" for n in range(150)))
    assert "Applied 150 fixes" in run_cli("--check", "--unsafe-fixes", "--ignore", "header", cwd=root).stdout
    assert "Applied" not in run_cli("--check", "--unsafe-fixes", "--ignore", "header", cwd=root).stdout


def test_a_full_disk_leaves_every_file_as_it_was(tmp_path):
    resource = pytest.importorskip("resource")

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    root = copy_example(tmp_path, "drifted")
    before = contents(root)
    done = run_cli("--check", "--unsafe-fixes", cwd=root, env={"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=small_disk)
    assert (done.returncode, contents(root)) == (2, before)
    assert "cannot write" in done.stderr


@pytest.mark.parametrize("replacements", [0, 1, 2])
@posix_only("Windows has no such signals")
def test_a_kill_at_any_point_leaves_each_file_old_or_new(tmp_path, replacements):
    killer = f"""
import os, sys
from aug_lsp.cli.main import main
left = [{replacements}]
def die(event, arguments):
    if event == "os.rename" and ".aug-lsp-" in str(arguments[0]):
        left[0] -= 1
        if left[0] < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(die)
main()
"""
    root, finished = copy_example(tmp_path / "killed", "drifted"), copy_example(tmp_path / "whole", "drifted")
    before = contents(root)
    run_cli("--check", "--unsafe-fixes", cwd=finished)
    command = [sys.executable, "-c", killer, "--check", "--unsafe-fixes"]
    assert subprocess.run(command, cwd=root, check=False).returncode == -9
    for name, old in before.items():
        assert (root / name).read_bytes() in (old, (finished / name).read_bytes())
    assert run_cli("--check", "--unsafe-fixes", cwd=root).returncode == 0


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
@pytest.mark.parametrize("moment", ["open", "os.rename"])
@posix_only("Windows has no such signals")
def test_a_signal_waits_until_every_file_is_written(tmp_path, name, moment):
    script = f"""
import pathlib, signal, sys
from aug_lsp.cli.files import write_files
signal.signal(signal.{name}, signal.{"default_int_handler" if name == "SIGINT" else "SIG_DFL"})
seen = []
def interrupt(event, arguments):
    if event == "{moment}":
        seen.append(event)
        if len(seen) == 2:
            signal.raise_signal(signal.{name})
sys.addaudithook(interrupt)
write_files({{pathlib.Path(name): b"new" for name in "abc"}})
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == -signal.Signals[name]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys("abc", "new")


@pytest.fixture
def labelled(tmp_path):
    path = write(tmp_path / "a.aug", "old")
    try:
        os.setxattr(path, "user.label", b"\0mine")
    except (AttributeError, OSError):
        pytest.skip("Python cannot set extended attributes here")
    return path


def test_extended_attributes_are_kept(labelled, capsys):
    write_files({labelled: b"new"})
    assert (labelled.read_text(), os.getxattr(labelled, "user.label")) == ("new", b"\0mine")
    assert capsys.readouterr().err == ""


def test_an_attribute_that_cannot_be_kept_is_named(labelled, capsys, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "setxattr", refuse)
    write_files({labelled: b"new"})
    assert "a.aug could not keep its extended attribute `user.label`" in capsys.readouterr().err


def test_splitting_a_hard_link_is_reported(tmp_path):
    root = copy_example(tmp_path / "package", "drifted")
    (tmp_path / "twin").hardlink_to(root / "src/api.aug")
    done = run_cli("--check", "--unsafe-fixes", cwd=root)
    (warning,) = done.stderr.splitlines()
    assert (done.returncode, "src/api.aug was a hard link" in warning) == (0, True)


def test_a_file_that_was_saved_meanwhile_is_not_overwritten(tmp_path):
    path = write(tmp_path / "a.aug", "newer")
    with pytest.raises(CannotRun, match="changed meanwhile"):
        write_files({path: b"fixed"}, expected={path: b"older"})
    assert os.listdir(tmp_path) == ["a.aug"]
    assert path.read_text() == "newer"


def test_a_linked_descriptor_stays_a_link(tmp_path):
    root = copy_example(tmp_path, "drifted")
    (root / "native.abi.json").rename(root / "real.json")
    make_link(root / "native.abi.json", "real.json")
    repin(root)
    assert run_cli("--check", "--unsafe-fixes", cwd=root).returncode == 0
    assert (root / "native.abi.json").is_symlink()
