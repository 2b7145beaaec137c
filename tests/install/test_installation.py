"""The ways in which users get aug-lsp, each into a clean environment outside the checkout."""

import os
import re
import subprocess
import sys

from support.projects import copy_example, edit, repin, write
from support.tools import REPOSITORY, git


def run(*command, cwd, status=0, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def install_and_use(tmp_path, published, requirement):
    run(sys.executable, "-m", "venv", "clean", cwd=tmp_path)
    run(tmp_path / "clean/bin/pip", "install", requirement, cwd=tmp_path)
    program, example = tmp_path / "clean/bin/aug-lsp", copy_example(tmp_path / "tensor")
    (package,) = (tmp_path / "clean").glob("lib/*/site-packages/aug_lsp")
    shipped = git("ls-files", cwd=published / "server/aug_lsp").splitlines()
    assert [name for name in shipped if not (package / name).exists()] == []
    assert run(program, "--check", cwd=example).endswith("1 header, no library): no problems.\n")
    assert run(program, "eval", "src/api.aug", "sum(tensor=tensor(values=[1.0, 2.5]))", cwd=example) == "3.5\n"
    write(example / "src/sorted.aug", "import sortIntegers from august.collections\n")
    assert run(program, "eval", "src/sorted.aug", "sortIntegers(values=[2, 1])", cwd=example) == "[1, 2]\n"
    assert "4 errors" in run(program, "--check", cwd=copy_example(tmp_path / "drifted", "drifted"), status=1)
    return program


def documented_configurations():
    return re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/pre-commit.md").read_text())


def repository_of_projects(root, configuration):
    copy_example(root / "packages/first")
    copy_example(root / "packages/second")
    copy_example(root / "fixtures/broken", "drifted")
    write(root / ".pre-commit-config.yaml", configuration)
    git("init", cwd=root)
    git("add", ".", cwd=root)
    return root


def pre_commit(root, status=0, path=()):
    env = {**os.environ, "PRE_COMMIT_HOME": str(root.parent / "hooks")}
    env["PATH"] = os.pathsep.join([*map(str, path), env["PATH"]])
    git("add", "--all", cwd=root)
    return run(sys.executable, "-m", "pre_commit", "run", cwd=root, status=status, env=env)


def test_a_wheel_built_from_the_sdist_and_the_hook_that_uses_it(tmp_path, published):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=published)
    (wheel,) = (tmp_path / "dist").glob("*-cp311-abi3-*.whl")
    program = install_and_use(tmp_path, published, wheel)
    root = repository_of_projects(tmp_path / "user", documented_configurations()[1])
    assert "error[ownership/parameter]" in pre_commit(root, status=1, path=[program.parent])
    write(root / "aug-lsp.toml", 'exclude = ["fixtures"]\n')
    assert "Passed" in pre_commit(root, path=[program.parent])


def test_a_git_url(tmp_path, published):
    install_and_use(tmp_path, published, f"git+{published.as_uri()}")


def test_both_hooks_in_a_repository_of_several_projects(tmp_path, published):
    commit = git("rev-parse", "HEAD", cwd=published).strip()
    configuration = documented_configurations()[0].replace("/path/to/aug-lsp", str(published)).replace("COMMIT", commit)
    root = repository_of_projects(tmp_path / "user", configuration)
    assert pre_commit(root).count("Passed") == 2
    git("commit", "--message", "Start", cwd=root)

    # pre-commit names no deleted file, and this one breaks the files that remain.
    (root / "packages/second/src/contracts.aug").unlink()
    edit(root / "fixtures/broken/native.abi.json", '"_sum"', '"_total"')
    printed = pre_commit(root, status=1)
    assert "packages/second/src/api.aug" in printed
    assert "fixtures/broken" not in printed
    git("reset", "--hard", cwd=root)

    edit(root / "packages/first/native.abi.json", '"name": "left"', '"name": "first"')
    edit(root / "packages/first/src/api.aug", "_add(Tensor left", "_add(Tensor first")
    edit(root / "packages/first/src/api.aug", "_add(left,", "_add(first=left,")
    repin(root / "packages/first")
    printed = pre_commit(root, status=1)
    assert (printed.count("Passed"), "[breaking/" in printed) == (1, True)
