"""Live C, the digest, the audit and the fuzzer in real VS Code, in one session."""

from hashlib import sha256

from support.peeking import peeking_package
from support.vscode import open_editor


def test_building_auditing_fuzzing_and_repinning(tmp_path):
    root = peeking_package(tmp_path / "peeking")
    with open_editor(tmp_path, root, "src/api.aug") as editor:
        page = editor.page
        editor.sees(".view-line", "not run: the library needs to be built")
        editor.sees(".codelens-decoration", "Build on save")
        editor.quick_fix(7, 10, "Build the library")
        editor.answer("compile its C and C++ sources", "Trust")
        editor.sees(".view-line", "= 42")

        editor.open("native/src/adapter.c")
        editor.replace(4, 12, 2, "*nowhere")
        page.keyboard.press("Control+s")
        editor.has_errors(2)
        editor.sees(".view-line", "*nowhere")
        editor.expect(page.locator(".squiggly-error")).to_have_count(1)
        editor.replace(4, 12, 8, "43")
        page.keyboard.press("Control+s")
        editor.open("src/api.aug")
        editor.sees(".view-line", "= 43")

        editor.sees(".codelens-decoration a", "Audit").click()
        editor.sees(".notification-list-item-message", "Audited `api._count`: found no broken promise")
        editor.command("Testing: Focus on Test Explorer View")
        editor.sees(".test-explorer .monaco-list-row", "api.aug").click(button="right")
        editor.sees(".monaco-menu .action-item", "Execute Using Profile").hover()
        page.keyboard.press("Enter")
        editor.sees(".quick-input-list .monaco-list-row", "Fuzz").click()
        editor.sees(".statusbar-item", "Fuzzing peeking")
        editor.sees(".codelens-decoration", "Stop fuzzing")
        editor.has_errors(2)
        editor.open("native/src/adapter.c")
        editor.quick_fix(8, 17, "Insert the reproducer")
        editor.open("src/api.aug")
        editor.sees(".view-line", "when fuzzed")
        page.screenshot(path=tmp_path / "fuzzed.png")

        editor.open("native.abi.json")
        editor.replace(1, 2, 0, " ")
        before = (root / "aug-package.json").read_text()
        page.keyboard.press("Control+s")
        for _ in range(600):
            if (pinned := (root / "aug-package.json").read_text()) not in (before, ""):
                break
            page.wait_for_timeout(100)
        assert sha256((root / "native.abi.json").read_bytes()).hexdigest() in pinned
