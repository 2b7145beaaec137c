import pytest

from aug_lsp.ide.code_actions import code_actions, fix_all
from aug_lsp.ide.hover.hover import hover
from aug_lsp.project.snapshot import Snapshot
from support.editing import at, save
from support.projects import copy_example, edit, findings, write


@pytest.fixture
def tensor(tmp_path):
    return copy_example(tmp_path)


def actions_at(location):
    return code_actions(Snapshot(), location.path, location.start, location.start)


def test_the_preferred_fixes_clear_the_drifted_example(tmp_path):
    root = copy_example(tmp_path, "drifted")
    for left in range(len(findings(root)), 0, -1):
        found = findings(root)
        assert len(found) == left
        save(next(action for action in actions_at(found[0].location) if action.preferred).edits)
    assert findings(root) == []


def test_a_mismatch_can_be_mended_from_the_descriptor_with_its_digest(tensor):
    edit(tensor / "src/api.aug", "_liveTensors() returns int", "_liveTensors() returns c_int")
    write(tensor / "aug-lsp.toml", 'ignore = ["header"]\n')
    (finding,) = findings(tensor)
    (action,) = actions_at(finding.related[0].location)
    save(action.edits)
    assert findings(tensor) == []


def test_nothing_where_there_is_no_finding(tensor):
    assert code_actions(Snapshot(), tensor / "src/api.aug", 0, 10**6) == []
    assert fix_all(Snapshot(), tensor / "src/api.aug") is None


def test_fix_all_applies_the_safe_fixes_of_one_file(tensor):
    path = write(tensor / "src/more.aug", "f(bool a):\n  return a && a\ng(bool a):\n  return a || a\n")
    action = fix_all(Snapshot(), path)
    assert action.title == "Apply 2 safe fixes in this file"
    assert actions_at(findings(tensor)[0].location)[-1] == action
    save(action.edits)
    assert findings(tensor) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ignoring_keeps_the_doc_comment_and_joins_an_earlier_comment(tensor, newline):
    path = tensor / "src/api.aug"
    edit(
        path,
        "_tensor(List<float> values) returns own Tensor unless TensorError",
        "_tensor(\n  int values\n) returns own Tensor",
    )
    write(path, path.read_text().replace("\n", newline))
    codes = [finding.code for finding in findings(tensor)]
    assert len(codes) == 2
    for _ in codes:
        save(next(action for action in actions_at(findings(tensor)[0].location) if action.kind == "ignore").edits)
    assert findings(tensor) == []
    assert f"// aug-lsp: ignore[{codes[0]}, {codes[1]}]{newline}/** Copies".encode() in path.read_bytes()
    assert "Copies the values" in hover(*at(path, "C ‸_tensor")).text.plain


def test_ignoring_a_call_silences_that_statement_alone(tensor):
    path = write(tensor / "src/more.aug", "f():\n\tx = [\n\t\tnothing(),\n\t]\n\tother()\n")
    first, second = findings(tensor)
    save(next(action for action in actions_at(first.location) if action.kind == "ignore").edits)
    assert path.read_text().startswith(f"f():\n\t// aug-lsp: ignore[{first.code}]\n\tx = [")
    assert [finding.message for finding in findings(tensor)] == [second.message]
