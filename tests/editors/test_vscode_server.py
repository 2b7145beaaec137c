"""Which server VS Code starts, and when: wrong paths, Restricted Mode, several folders and crashes, in one window."""

import json
import os
import signal

from support.projects import copy_example, edit, repin, write
from support.shelf import rebuild_base, shelf_package, store_consent
from support.tools import AUG_LSP
from support.vscode import open_window

MESSAGE, STATUS = ".notification-list-item", ".statusbar-item"
NEW = "the book is new"


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return str(path)


def test_from_a_wrong_path_through_restricted_mode_to_a_server_that_keeps_crashing(tmp_path):
    top = tmp_path.resolve()
    shelf, drifted = shelf_package(top / "shelf"), copy_example(top / "drifted", "drifted")
    store_consent(top / "state", shelf)
    wishes = {"augLsp.serverPath": script(drifted / "aug-lsp", f"touch {top}/ran"), "augLsp.restricted": False}
    write(drifted / ".vscode/settings.json", json.dumps(wishes))

    def folders(*names):
        listed = {"folders": [{"path": name} for name in names], "settings": wishes}
        return write(top / "both.code-workspace", json.dumps(listed))

    settings = {"augLsp.serverPath": str(top / "absent")}
    with (
        open_window(top, folders("shelf", "drifted"), settings=settings, restricted=True) as window,
        window.working_on(shelf, "src/api.aug") as editor,
    ):
        only_the_user_s_settings_choose_the_program(editor, top)
        restricted_mode_overrides_consent_until_the_workspace_is_trusted(editor)
        each_folder_has_its_own_findings_cases_and_library(editor, drifted, folders)
        a_server_that_crashes_comes_back_twice(editor, top)
    assert not (top / "ran").exists()


def only_the_user_s_settings_choose_the_program(editor, top):
    editor.sees(MESSAGE, "There is no program at")
    editor.configure({})
    editor.has_errors(4)
    editor.command("Notifications: Clear All Notifications")
    editor.configure({"augLsp.serverPath": script(top / "broken", "echo No module named aug_lsp >&2; exit 1")})
    editor.sees(MESSAGE, "does not run (No module named aug_lsp)")
    assert editor.page.locator(MESSAGE).count() == 1
    noting = f'[ "$1" = --stdio ] && echo $$ >> {top}/started\nexec {AUG_LSP} "$@"'
    editor.configure({"augLsp.serverPath": script(top / "noting", noting)})


def restricted_mode_overrides_consent_until_the_workspace_is_trusted(editor):
    editor.sees(STATUS, "Restricted Mode")
    editor.sees(STATUS, "bundled")
    editor.sees(".view-line", "not run: this needs the library")
    editor.command("aug-lsp: Choose a Library")
    editor.sees(MESSAGE, "cannot run in Restricted Mode")
    editor.command("Workspaces: Manage Workspace Trust")
    editor.sees(".workspace-trust-editor .monaco-button", "Trust").click()
    editor.sees_no(STATUS, "Restricted Mode")
    editor.page.keyboard.press("Escape")
    editor.open("src/api.aug")
    editor.sees(STATUS, "libshelf.so")


def each_folder_has_its_own_findings_cases_and_library(editor, drifted, folders):
    editor.has_errors(4)
    editor.command("Testing: Focus on Test Explorer View")
    files = editor.page.locator('.test-explorer .monaco-list-row[aria-level="1"]')
    editor.expect(files).to_contain_text(["drifted/src/api.aug", "shelf/src/api.aug", "shelf/src/lost.aug"])
    editor.open(drifted / "src/bindings.aug")
    editor.sees(STATUS, "bundled")
    editor.page.locator(".tab.active .codicon-close").click()
    editor.sees(STATUS, "libshelf.so")
    edit(drifted / "native.abi.json", '"any"', '"caller"')
    repin(drifted)
    editor.has_errors(3)
    folders("shelf")
    editor.has_errors(0)
    editor.expect(files).to_have_count(2)


def a_server_that_crashes_comes_back_twice(editor, top):
    root, started = editor.root, top / "started"

    def crash():
        os.kill(int(started.read_text().split()[-1]), signal.SIGKILL)

    # The next server has the unsaved text, and an error that was mended meanwhile does not linger.
    edit(root / "src/export.aug", "pages", "gone")
    editor.has_errors(1)
    editor.replace(26, 30, 1, "1")
    editor.sees_in_gutter(NEW, "failed")
    crash()
    edit(root / "src/export.aug", "gone", "pages")
    rebuild_base(root, "return 39;")
    editor.sees_in_gutter(NEW, "passed")
    editor.has_errors(2)
    crash()
    rebuild_base(root, "return 40;")
    editor.sees_in_gutter(NEW, "failed")
    editor.has_errors(1)
    crash()
    complaint = editor.sees(MESSAGE, "keeps crashing")
    editor.sees_in_gutter(NEW, "once failed")
    editor.has_errors(0)
    editor.sees_no(STATUS, "libshelf.so")
    complaint.locator(".monaco-button", has_text="Restart").click()
    editor.has_errors(1)
    editor.sees_in_gutter(NEW, "failed")

    editor.replace(25, 13, 3, "bool")
    editor.sees_problem("bool", line=25)
    editor.configure({"augLsp.serverPath": str(top / "noting"), "augLsp.hideCompilerFindings": True})
    editor.has_errors(0)
