import shutil

import pytest

from support.tools import REPOSITORY, git


@pytest.fixture
def published(tmp_path):
    """A git repository of the work tree as it is now, uncommitted changes included."""
    clone = tmp_path / "aug-lsp"
    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name)
    git("init", cwd=clone)
    git("add", ".", cwd=clone)
    git("commit", "--message", "Publish", cwd=clone)
    return clone
