"""Live C and the audit in real VS Code, in one session."""

from support.peeking import peeking_package
from support.vscode import open_editor


def test_building_and_auditing(tmp_path):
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
