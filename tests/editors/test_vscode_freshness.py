"""In VS Code nothing looks current that is not: after edits, rebuilds, and crashes of the server."""

import json

import pytest

from support.lsp_processes import eventually
from support.projects import write
from support.shelf import COMPLAINT, rebuild_base, shelf_package
from support.vscode import MACHINE_SETTINGS, open_editor

# Reads, for each line that has an icon in the gutter, the line's text and the icon's state.
GUTTER = """() => [...document.querySelectorAll(".editor-instance .testing-run-glyph")].map((icon) => {
    const top = icon.getBoundingClientRect().top;
    const lines = [...document.querySelectorAll(".editor-instance .view-line")];
    const line = lines.find((each) => Math.abs(each.getBoundingClientRect().top - top) < 5);
    const state = icon.className.match(/testing-(passed|failed|skipped|error)/)?.[1] ?? "none";
    return [line?.textContent.replaceAll("\\u00a0", " ") ?? "", icon.matches(".retired") ? "outdated" : state];
})"""
BANNER = ".test-error-content-widget"
NEW, DOUBLED = "the book is new", "pages() * 2"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return shelf_package(tmp_path / "shelf")


def gutter(editor, text):
    return [icon for line, icon in editor.page.evaluate(GUTTER) if text in line]


def shows_in_gutter(editor, text, state):
    eventually(lambda: gutter(editor, text) == [state])


def run_last_case(editor, state):
    """Just after an edit the editor replaces its lenses and may lose a click, so a user clicks again."""

    def has_run():
        lenses = editor.page.locator(".codelens-decoration a", has_text="Run case")
        tops = lenses.evaluate_all("(links) => links.map((link) => link.getBoundingClientRect().top)")
        if len(tops) == 2:
            lenses.nth(tops.index(max(tops))).click()
            editor.page.wait_for_timeout(700)
        return gutter(editor, NEW) == [state]

    eventually(has_run)


def test_results_and_values_follow_every_change(tmp_path, root):
    with open_editor(tmp_path, root, "src/api.aug", size=(1100, 1250)) as editor:
        page, banners = editor.page, editor.page.locator(BANNER).filter(visible=True)
        library = editor.sees(".statusbar-item", "bundled")
        library.hover()
        editor.sees(".monaco-hover", "Click to choose a library")
        library.click()
        editor.sees(".quick-input-list .monaco-list-row.focused", "libshelf.so")
        page.keyboard.press("Enter")
        editor.answer(str(root / "libshelf.so"), "Trust")
        shows_in_gutter(editor, NEW, "passed")

        rebuild_base(root, "return *(volatile int *)0;")
        shows_in_gutter(editor, NEW, "failed")
        rebuild_base(root, "return 41;")
        editor.sees(".view-line", "int count = pages() = 43")
        editor.sees(BANNER, "43 == 42")
        rebuild_base(root, "return 40;")
        shows_in_gutter(editor, NEW, "passed")
        editor.expect(banners).to_have_count(0)
        editor.expect(page.locator(".part.panel")).to_be_hidden()

        editor.replace(21, 27, 1, "1")
        editor.sees(".view-line", "int count = pages() outdated: 42")
        shows_in_gutter(editor, NEW, "outdated")
        editor.replace(21, 27, 1, "0")
        shows_in_gutter(editor, NEW, "passed")

        write(tmp_path / MACHINE_SETTINGS, json.dumps({"augLsp.liveEvaluation": False}))
        shows_in_gutter(editor, NEW, "outdated")
        editor.replace(16, 5, 1, "5")
        editor.command("Test: Run All Tests")
        shows_in_gutter(editor, DOUBLED, "failed")
        shows_in_gutter(editor, NEW, "passed")
        # This puts the other example on the line of the one that failed.
        editor.replace(11, 1, 0, "\n" * 4)
        shows_in_gutter(editor, DOUBLED, "outdated")
        icons = page.locator(".testing-run-glyph.codicon-testing-failed-icon")
        editor.expect(icons).to_have_count(1)
        assert icons.bounding_box()["y"] == pytest.approx(editor.sees(".view-line", DOUBLED).bounding_box()["y"], abs=5)
        editor.expect(banners).to_have_count(0)

        editor.replace(30, 30, 1, "1")
        run_last_case(editor, "failed")
        editor.sees(".notification-list-item", f'assertion failed: `42 == 41`, in "{NEW}"')
        editor.sees(BANNER, "42 == 41")
        editor.replace(30, 30, 1, "2")
        run_last_case(editor, "passed")
        editor.expect(banners).to_have_count(0)

        editor.go_to(16, 1)
        editor.command("aug-lsp: Evaluate the Selection")
        editor.sees(".notification-list-item", "43 (with libshelf.so)")

        editor.open("lost.aug")
        editor.sees(".view-line", "says why")
        editor.expect(page.locator(".codelens-decoration a", has_text="Trace")).to_have_count(1)
        editor.sees(".codelens-decoration a", "Trace").click()
        editor.sees(".view-line", '`7 == 9`, in "says why, in full"')
        editor.sees(".view-line", COMPLAINT)
