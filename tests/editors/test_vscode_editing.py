"""Findings, fixes, renames, navigation and completion in VS Code, in a light theme and with our grammar loaded last."""

import re

import pytest

from support.installing import build_tensor_library
from support.lsp_processes import eventually
from support.projects import copy_example, edit, findings, write
from support.vscode import LIGHT, open_window, other_extension

API, DESCRIPTOR, HEADER = "src/api.aug", "native.abi.json", "native/include/aug_torch.h"
SYMBOL = "aug_torch_tensor_sum_v1"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("vscode").resolve()
    (scratch / "work").mkdir()
    with open_window(scratch, scratch / "work", settings=LIGHT, extensions=[other_extension(scratch, "aaa")]) as window:
        yield window


def test_from_drifted_to_clean_with_live_values(window):
    root = copy_example(window.workspace / "drifted", "drifted")
    with window.working_on(root, API) as editor:
        keys = editor.page.keyboard
        editor.has_errors(4)
        editor.sees(".statusbar-item", "bundled")

        editor.go_to(8, 12)
        editor.command("Show or Focus Hover")
        editor.sees(".monaco-hover", "aug_torch_tensor_values_v1")
        keys.press("Escape")

        editor.quick_fix(6, 11, "Declare `unless TensorError`")
        editor.has_errors(3)
        editor.quick_fix(7, 16, "Remove `own`")
        editor.has_errors(2)
        editor.quick_fix(10, 12, "Change the descriptor to `_liveBuffers`")
        editor.has_errors(1)
        editor.open(DESCRIPTOR)
        editor.quick_fix(*editor.place_of(DESCRIPTOR, 'any"'), "caller")
        editor.has_errors(0)

        # An unsaved edit of the descriptor reaches the source. The digest is stale too.
        editor.replace(*editor.place_of(DESCRIPTOR, 'left"'), 4, "lhs")
        editor.open(API)
        editor.has_errors(2)
        editor.go_to(6, 1)
        keys.press("Alt+F8")
        editor.sees(".marker-widget", "`left` here, but `lhs` in the descriptor")
        keys.press("Escape")
        editor.open(DESCRIPTOR)
        editor.replace(*editor.place_of(DESCRIPTOR, 'left"'), 3, "left")
        editor.has_errors(0)

        editor.open(API)
        editor.rename(7, 12, "_total")
        editor.sees(".view-line", "extern C _total(")

        editor.sees(".view-line", "= Tensor [5.0, 7.0, 9.0]")
        editor.replace(17, 41, 1, "8")
        editor.sees(".view-line", "= Tensor [12.0, 7.0, 9.0]")
        editor.replace(17, 41, 1, "1")
        editor.sees(".view-line", "= Tensor [5.0, 7.0, 9.0]")
        editor.has_errors(0)

        editor.command("Testing: Focus on Test Explorer View")
        editor.command("Test: Run All Tests")
        editor.sees(".result-summary", "7/7")

        editor.save_all()
        assert '"name": "_total"' in (root / DESCRIPTOR).read_text()
        assert "return _total(tensor)" in (root / API).read_text()
        assert findings(root) == []


def test_commands_headers_and_consent(window):
    root = copy_example(window.workspace / "commands")
    library = build_tensor_library(root)
    write(root / "src/scratch.aug", "import tensor and sum from api\n// >>> sum(tensor=tensor(values=[20.0, 22.0]))\n")
    write(root / "native/include/counter.h", "#include <stdint.h>\nint64_t aug_probe_live_tensors_v1(void);\n")
    with window.working_on(root, "src/scratch.aug") as editor:
        editor.sees(".view-line", "= 42.0")
        editor.go_to(2, 1)
        editor.command("aug-lsp: Evaluate the Selection")
        editor.sees(".notification-list-item", "42.0 (with the bundled library, a stand-in")
        editor.click_lens("Run example", editor.page.get_by_text("Passed: the example on line 2").count)

        editor.command("aug-lsp: Choose a Library")
        editor.sees(".quick-input-list .monaco-list-row", "bundled, unrestricted").click()
        editor.answer("without restrictions", "Trust")
        eventually((editor.scratch / "state/aug-lsp/consent.json").exists)
        editor.command("aug-lsp: Choose a Library")
        editor.expect(editor.sees(".quick-input-list .monaco-list-row", "in use")).to_contain_text("unrestricted")
        editor.sees(".quick-input-list .monaco-list-row", "libtensor.so").click()
        editor.answer(str(library), "Trust")
        editor.sees(".statusbar-item", "libtensor.so")

        editor.command("aug-lsp: Restart the Server")
        editor.command("aug-lsp: Show the Log")
        editor.expect(editor.page.locator(".output-view .view-line", has_text="Starting")).to_have_count(2)
        editor.sees(".statusbar-item", "libtensor.so")

        editor.open("native/include/counter.h")
        editor.replace(2, 4, 2, "32")
        editor.page.locator(".squiggly-error").first.wait_for()

        editor.command("Testing: Focus on Test Explorer View")
        files = '.test-explorer .monaco-list-row[aria-level="1"]'
        editor.sees(files, "commands/src/api.aug")
        # VS Code may fail to watch the folders of a project that was copied in after it started. The top one is safe.
        outside, inside = editor.scratch / "outside", editor.workspace / "moved"
        write(outside / "extra.aug", "// >>> 1\n")
        write(outside / "export.aug", "")
        outside.rename(inside)
        editor.sees(files, "moved/extra.aug")
        inside.rename(outside)
        editor.sees_no(files, "moved/extra.aug")


def test_a_rename_follows_the_unsaved_text_of_the_adapter(window):
    root = copy_example(window.workspace / "renamed")
    adapter = root / "native/src/adapter.cpp"
    before = adapter.read_text()
    with window.working_on(root, adapter) as editor:
        place = editor.place_of(DESCRIPTOR, SYMBOL)

        def rename(name):
            editor.rename(*place, name)
            editor.sees(".view-line", name)
            # VS Code saves the files of a rename.
            eventually(lambda: adapter.read_text() == "int unsaved;\n" + before.replace(SYMBOL, name))
            editor.sees_no(".tab.dirty")

        editor.replace(1, 1, 0, "int unsaved;\n")
        editor.open(DESCRIPTOR)
        editor.sees(".statusbar-item", "bundled")
        rename("aug_total")
        editor.page.keyboard.press("Control+z")
        editor.sees(".view-line", SYMBOL)
        rename("aug_again")


def test_tokens_navigation_and_completion(window):
    root = copy_example(window.workspace / "calls")
    write(root / "src/more.aug", "extern C _twice(int n) returns int\n")
    edit(root / HEADER, "*values, uint64_t count", "*values, uint64_t values_length")
    with window.working_on(root, API) as editor:
        keys = editor.page.keyboard

        def complete_below(file, text, typed, label):
            editor.go_to(*editor.place_of(file, text))
            keys.press("End")
            keys.press("Enter")
            keys.type(typed)
            keys.press("Control+Space")
            editor.sees(".suggest-widget .monaco-list-row", label).click()

        # Values come after the check, so by then libclang has read the header.
        editor.sees(".view-line", "= 3.5")
        editor.sees_highlighting("source.aug")
        editor.open(HEADER)
        editor.go_to(*editor.place_of(HEADER, SYMBOL))
        # The header has a hover once the server has said that it belongs, and F12 does nothing before.
        hover = editor.page.locator(".monaco-hover").filter(has_text="_sum", visible=True)
        editor.insist(lambda: editor.press("Control+k", "Control+i"), hover.count)
        editor.press("Escape", "F12")
        editor.sees(".tab.active", "api.aug")
        editor.sees(".statusbar-item", "Ln 7, Col 10")

        editor.rename(*editor.place_of(API, "values) returns own"), "items")
        eventually(lambda: "*items, uint64_t items_length" in (root / HEADER).read_text())
        editor.sees_no(".tab.dirty")

        editor.go_to(*editor.place_of(API, "_sum(tensor)"))
        editor.command("Peek Call Hierarchy")
        editor.sees(".peekview-widget .monaco-list-row", "sum")
        editor.page.locator(".peekview-widget [aria-label^='Show Outgoing Calls']").click()
        editor.sees(".peekview-widget .monaco-list-row", SYMBOL)
        editor.picture("hierarchy")
        keys.press("Escape")

        complete_below(API, "return _sum", "_ad", "_add")
        editor.sees(".view-line", "_add(left=left, right=right)")
        keys.press("Escape")
        complete_below(API, "sum(Tensor tensor) returns float:", "unsa", "unsafe …")
        editor.expect(editor.sees(".view-line", "pass")).to_have_text(re.compile(r"^\s{8}pass$"))
        keys.press("Escape")

        editor.open(DESCRIPTOR)
        complete_below(DESCRIPTOR, '"functions"', "", "more._twice")
        editor.expect(editor.sees(".view-line", '"name": "_twice"')).to_have_text(re.compile(r'^\s{6}"name"'))
