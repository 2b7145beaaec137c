"""A project that is no longer open gives its memory back."""

import gc
import sys
from unittest.mock import Mock

import pytest

from aug_lsp.host.documents import Document
from aug_lsp.host.preferences import Preferences
from aug_lsp.host.session import Session
from aug_lsp.host.workspace import Workspace
from support.projects import described, lay_out, write


class Deaf:
    """An editor that keeps nothing of what it is told."""

    def __getattr__(self, name):
        return lambda *_: self


@pytest.fixture
def session():
    workspace = Workspace()
    workspace.set_preferences(Preferences(live_evaluation=False))
    session = Session(Deaf(), workspace)
    session.feedback.report_failure = Mock()
    yield session
    gc.unfreeze()
    session.runner.close()
    session.feedback.report_failure.assert_not_called()


def open_project(session, root, size):
    lay_out(root, functions=[described(f"api._f{number}", "i64", x="i64") for number in range(size)])
    pair = "extern C _f{0}(int x) returns int\nf{0}(int x) returns int {{ unsafe {{ return _f{0}(x=x) }} }}\n"
    path = write(root / "src/api.aug", "".join(map(pair.format, range(size))))
    document = Document(path, path.as_uri(), 1, path.read_bytes())
    session.workspace.open(document)
    session.work()
    return document


def close(session, document):
    session.workspace.close(document)
    session.work()


def allocated():
    gc.collect()
    return sys.getallocatedblocks()


def test_closed_projects_do_not_add_up(session, tmp_path):
    close(session, open_project(session, tmp_path / "first", 200))
    before = allocated()
    document = open_project(session, tmp_path / "second", 200)
    one_project = allocated() - before
    close(session, document)
    for name in "abc":
        close(session, open_project(session, tmp_path / name, 200))
    assert allocated() - before < one_project / 4
    assert set(session.workspace.snapshot.stamps) <= {tmp_path / "c/src/api.aug"}


def test_the_project_that_was_open_at_the_start_is_freed_too(session, tmp_path):
    def objects():
        gc.collect()
        gc.unfreeze()
        return sum(type(each).__name__ in ("Extern", "Symbol") for each in gc.get_objects())

    before = objects()
    close(session, open_project(session, tmp_path, 200))
    assert objects() <= before


def test_a_project_that_stays_is_not_checked_again_and_is_still_watched(session, tmp_path):
    open_project(session, tmp_path / "stays", 3)
    close(session, open_project(session, tmp_path / "goes", 3))
    computed = []
    session.workspace.snapshot.before_computing = lambda name, _: computed.append(name)
    session.workspace.set_folders([])
    session.work()
    assert not {"module", "declared", "descriptor"} & set(computed)
    write(tmp_path / "stays/src/export.aug", "export absent from api\n")
    session.workspace.poll()
    session.work()
    assert "import/unknown-name" in {finding.code for finding in session.live.checked}
