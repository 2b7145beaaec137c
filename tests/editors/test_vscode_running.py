"""In VS Code nothing looks current that is not: after edits, rebuilds, and crashes of the server."""

import json
import os
import signal

import pytest

from support.lsp_processes import eventually
from support.projects import copy_example, edit, write
from support.shelf import COMPLAINT, rebuild_base, shelf_package, store_consent
from support.tools import AUG_LSP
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


def test_several_folders_and_a_server_that_crashes(tmp_path, root):
    store_consent(tmp_path / "state", root)
    copy_example(tmp_path / "drifted", "drifted")
    started = tmp_path / "started"
    program = write(
        tmp_path / "noting", f'#!/bin/sh\n[ "$1" = --stdio ] && echo $$ >> {started}\nexec {AUG_LSP} "$@"\n'
    )
    program.chmod(0o755)

    def folders(*names):
        return write(tmp_path / "both.code-workspace", json.dumps({"folders": [{"path": name} for name in names]}))

    def crash(number):
        eventually(lambda: len(started.read_text().split()) == number)
        os.kill(int(started.read_text().split()[-1]), signal.SIGKILL)

    settings = {"augLsp.serverPath": str(program)}
    with open_editor(tmp_path, folders("shelf", "drifted"), "shelf/src/api.aug", settings=settings) as editor:
        editor.has_errors(4)
        editor.sees(".statusbar-item", "libshelf.so")
        editor.command("Testing: Focus on Test Explorer View")
        files = editor.page.locator('.test-explorer .monaco-list-row[aria-level="1"]')
        listed = ["drifted/src/api.aug", "shelf/src/api.aug", "shelf/src/lost.aug"]
        editor.expect(files).to_contain_text(listed)
        editor.open("bindings.aug")
        editor.sees(".statusbar-item", "bundled")
        editor.page.locator(".tab.active .codicon-close").click()
        editor.sees(".statusbar-item", "libshelf.so")
        folders("shelf")
        editor.has_errors(0)
        editor.expect(files.filter(has_text="drifted")).to_have_count(0)
        editor.expect(files).to_have_count(2)

        # The next server has the unsaved text, and an error that was mended meanwhile does not linger.
        edit(root / "src/export.aug", "pages", "gone")
        editor.has_errors(1)
        editor.replace(26, 30, 1, "1")
        shows_in_gutter(editor, NEW, "failed")
        crash(1)
        edit(root / "src/export.aug", "gone", "pages")
        rebuild_base(root, "return 39;")
        shows_in_gutter(editor, NEW, "passed")
        editor.has_errors(2)
        crash(2)
        rebuild_base(root, "return 40;")
        editor.has_errors(1)
        crash(3)
        complaint = editor.sees(".notification-list-item", "keeps crashing")
        shows_in_gutter(editor, NEW, "outdated")
        editor.has_errors(0)
        editor.expect(editor.page.locator(".statusbar-item", has_text="libshelf.so")).to_be_hidden()
        complaint.locator(".monaco-button", has_text="Restart").click()
        editor.has_errors(1)
