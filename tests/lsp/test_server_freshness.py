"""Results and values never look current when they are not, and messages name cases as they are written."""

import pytest

from support.lsp import Editor, path_of, uri_of
from support.lsp_processes import eventually
from support.shelf import COMPLAINT, rebuild_base, shelf_package, store_consent
from support.unhurried import UNHURRIED_CASES

NEW = "src/api.aug:pages:fresh:the%20book%20is%20new"


@pytest.fixture
def root(tmp_path):
    root = shelf_package(tmp_path / "shelf")
    store_consent(tmp_path / "state", root)
    return root


def start(root, prelude="", **options):
    return Editor(root, options=options, prelude=prelude, state_folder=root.with_name("state"))


def latest(editor, path):
    """The results of the latest announcement."""
    told = [each["results"] for each in editor.sent("augLsp/resultsChanged") if each["uri"] == uri_of(path)]
    return told[-1] if told else []


def statuses(editor, path):
    return {result["key"]: result["status"] for result in latest(editor, path)}


def test_results_follow_edits_and_the_libraries_that_the_chosen_one_needs(root):
    def has_status(status):
        editor.until(lambda: len(told := statuses(editor, api)) == 4 and told[NEW] == status)

    with start(root) as editor:
        api = editor.open(root / "src/api.aug")
        has_status("passed")
        rebuild_base(root, "return 41;")
        has_status("failed")
        eventually(lambda: "int count = pages() = 43" in editor.hints(api))

        (root / "deps/libbase.so").unlink()
        editor.until(lambda: "eval/unloadable" in str(editor.codes(api)))
        rebuild_base(root, "return 40;")
        has_status("passed")

        editor.replace(api, "// 84", "// 85")
        editor.until(lambda: "failed" in statuses(editor, api).values() and len(statuses(editor, api)) == 4)
        before = statuses(editor, api)
        editor.replace(api, "// >>> int left", "\n\n\n\n// >>> int left")
        cases = editor.command("listCases", uri=api)
        editor.until(lambda: {each["id"] for each in latest(editor, api)} == {case["id"] for case in cases})
        assert statuses(editor, api) == before
        by_key = {case["key"]: case["label"] for case in cases}
        assert [by_key[key] for key, status in before.items() if status == "failed"] == ["pages() * 2"]


def test_a_requested_result_is_withdrawn_by_an_edit_of_another_file(root):
    with start(root, liveEvaluation=False) as editor:
        api, lost = editor.open(root / "src/api.aug"), root / "src/lost.aug"
        editor.command("runCases", uri=lost)
        assert list(statuses(editor, lost).values()) == ["failed"]
        editor.replace(api, "return _open()", "return 2")
        editor.until(lambda: statuses(editor, lost) == {})


def test_values_behind_an_endless_case_are_marked_without_being_asked_for(root):
    with start(root, UNHURRIED_CASES) as editor:
        api = editor.open(root / "src/api.aug")
        eventually(lambda: "int count = pages() = 42" in editor.hints(api))
        editor.until(lambda: len(statuses(editor, api)) == 4)
        editor.checked(editor.touch(api))
        # On a slow machine the marking comes before the edit's findings, so the count is taken first.
        refreshes = len(editor.sent("workspace/inlayHint/refresh"))
        editor.replace(api, "turns < 0", "turns < 1")
        editor.until(lambda: len(editor.sent("workspace/inlayHint/refresh")) > refreshes)
        eventually(lambda: "int count = pages() outdated: 42" in editor.hints(api))

        editor.replace(api, "return _pages()", "return _pages() + 1")
        assert "int count = pages() outdated: 42" in editor.hints(api)
        editor.replace(api, "turns < 1", "turns < 0")
        eventually(lambda: "int count = pages() = 43" in editor.hints(api))


def test_messages_and_traces_begin_with_the_reason_and_name_the_case_as_written(root):
    with start(root, liveEvaluation=False) as editor:
        api, lost = editor.open(root / "src/api.aug"), root / "src/lost.aug"
        editor.command("runCases", uri=api, ids=[NEW])
        assert editor.messages[-1] == 'Passed: "the book is new" (with libshelf.so)'
        editor.replace(api, "count == 42", "count == 41")
        editor.command("runCases", uri=api)
        reason = 'assertion failed: `42 == 41`, in "the book is new"'
        assert editor.messages[-1] == f"{reason}. 3 passed, 1 failed (with libshelf.so)"

        trace = path_of(editor.command("traceCases", uri=api, ids=[NEW])["uri"])
        assert trace.name.startswith("fresh-the-book-is-new-")
        assert trace.read_text().startswith(f"// {reason}\n")
        assert "FAILED: assertion failed: `42 == 41`" in trace.read_text()
        (case,) = editor.command("listCases", uri=lost)
        assert COMPLAINT in path_of(editor.command("traceCases", uri=lost, ids=[case["id"]])["uri"]).read_text()


def test_code_from_an_example_runs_after_its_earlier_lines(root):
    example = """\
import open and pages from api
interface Holder:
    // >>> int left = pages()
    // >>> open()
    // Missing(code=4)
    // >>> if left > 0:
    // >>>     left = left * 2
    // >>> left + 1
    // 85
    size()

"""
    with start(root, liveEvaluation=False) as editor:
        path, lines = editor.open(root / "src/more.aug", example), example.splitlines()

        def value(line, code=None):
            return editor.command("evaluate", uri=path, code=code or lines[line], line=line)["text"]

        assert [value(2), value(6), value(7), value(8)] == ["42", "84", "85", "85"]
        assert (value(6, "    left * 3"), value(7, "    left")) == ("126", "84")
        assert "Missing" in value(3)
        assert "no variable `left`" in value(10, "left")
