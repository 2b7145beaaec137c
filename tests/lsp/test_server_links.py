"""Findings follow a workspace folder that is a symbolic link."""

import pytest

from support.lsp import Editor, uri_of
from support.projects import write
from support.systems import make_link

QUIET = {"liveEvaluation": False}


@pytest.fixture
def link(tmp_path):
    for name in ("old", "new"):
        write(tmp_path / name / "main.aug", f"import x from absent_{name}\n")
        write(tmp_path / name / f"only_{name}.aug", "import x from nowhere\n")
    make_link(tmp_path / "current", "old")
    return tmp_path / "current"


def retarget(link):
    make_link(link.with_name("next"), "new")
    link.with_name("next").replace(link)


def marked(editor):
    return {uri for uri, findings in editor.published.items() if findings}


def test_the_findings_are_those_of_the_new_target(link):
    with Editor(link, options=QUIET) as editor:
        editor.until(lambda: marked(editor) == {uri_of(link / "main.aug"), uri_of(link / "only_old.aug")})
        retarget(link)
        editor.until(lambda: marked(editor) == {uri_of(link / "main.aug"), uri_of(link / "only_new.aug")})
        assert "absent_new" in editor.findings(link / "main.aug")[0]["message"]
        removed = [{"uri": uri_of(link), "name": "current"}]
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": removed}})
        editor.until(lambda: not marked(editor))


def test_an_open_file_keeps_its_text_and_joins_the_new_target(link):
    with Editor(link, options=QUIET) as editor:
        main = editor.open(link / "main.aug", "import everything from only_new\n")
        assert [finding["code"] for finding in editor.checked(main)] == ["import/unknown-module"]
        retarget(link)
        editor.until(lambda: marked(editor) == {uri_of(link / "only_new.aug")})
        editor.close(main)
        assert "absent_new" in editor.until(lambda: editor.findings(main))[0]["message"]


def test_an_old_target_that_is_still_a_folder_keeps_its_findings_under_its_own_name(link):
    old = link.with_name("old")
    with Editor(old, options=QUIET) as editor:
        added = [{"uri": uri_of(link), "name": "current"}]
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": added, "removed": []}})
        editor.until(lambda: marked(editor) == {uri_of(link / "main.aug"), uri_of(link / "only_old.aug")})
        retarget(link)
        files = (old / "main.aug", old / "only_old.aug", link / "main.aug", link / "only_new.aug")
        editor.until(lambda: marked(editor) == set(map(uri_of, files)))
