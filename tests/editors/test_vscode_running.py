"""Results, live C, the audit and the fuzzer in VS Code, in a dark theme and with another grammar loaded last."""

from hashlib import sha256

import pytest

from support.lsp_processes import eventually
from support.peeking import ENDLESS_EXAMPLES, LEAK, peeking_package
from support.projects import copy_example, write
from support.shelf import COMPLAINT, rebuild_base, shelf_package
from support.vscode import DARK, open_window, other_extension

API, ADAPTER, DESCRIPTOR = "src/api.aug", "native/src/adapter.c", "native.abi.json"
BANNER, MESSAGE, STATUS = ".test-error-content-widget", ".notification-list-item", ".statusbar-item"
NEW, DOUBLED = "the book is new", "pages() * 2"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("vscode").resolve()
    (scratch / "work").mkdir()
    other = other_extension(scratch, "zzz")
    with open_window(scratch, scratch / "work", settings=DARK, extensions=[other], size=(1200, 1100)) as window:
        yield window


@pytest.fixture(autouse=True)
def _usual_settings(window):
    yield
    window.configure({})


def in_testing_view(editor, file):
    return editor.page.locator('.test-explorer .monaco-list-row[aria-level="1"]', has_text=file)


def run_profile(editor, file, profile):
    editor.command("Testing: Focus on Test Explorer View")
    in_testing_view(editor, file).click(button="right")
    editor.sees(".monaco-menu .action-item", "Execute Using Profile").hover()
    editor.page.keyboard.press("Enter")
    editor.sees(".quick-input-list .monaco-list-row", profile).click()


def save_in_adapter(editor, old, new):
    before = (editor.root / ADAPTER).read_text()
    editor.open(ADAPTER)
    editor.replace(*editor.place_of(ADAPTER, old), len(old), new)
    editor.page.keyboard.press("Control+s")
    eventually(lambda: (editor.root / ADAPTER).read_text() == before.replace(old, new, 1))


def test_live_c_the_audit_the_fuzzer_and_the_digest(window):
    root = peeking_package(window.workspace / "peeking")
    with window.working_on(root, API) as editor:
        page, mark = editor.page, in_testing_view(editor, "peeking/src/api.aug")
        editor.sees(".view-line", "not run: the library needs to be built")
        editor.sees(".codelens-decoration", "Build on save")
        editor.quick_fix(7, 10, "Build the library")
        editor.answer("compile its C and C++ sources", "Trust")
        editor.sees(".view-line", "= 42")

        save_in_adapter(editor, "42", "missing")
        editor.has_errors(1)
        editor.sees_problem("missing", line=4)
        save_in_adapter(editor, "missing", "*nowhere")
        editor.has_errors(2)
        editor.sees_problem("_count", line=4)

        save_in_adapter(editor, "return", f"{LEAK} return")
        save_in_adapter(editor, "_peek", "_poke")
        editor.open(API)
        editor.sees(".view-line", "not run: `_peek`")
        editor.quick_fix(9, 10, "Choose a library")
        editor.sees(".quick-input-list .monaco-list-row", "Another file")
        page.keyboard.press("Escape")
        save_in_adapter(editor, "_poke", "_peek")
        editor.open(API)
        editor.sees(".view-line", "_peek(at=1) = 1")
        editor.sees(".view-line", "= 44")

        editor.click_lens("Audit", page.locator(f"{STATUS}, {MESSAGE}", has_text="api._peek").count)
        editor.sees(MESSAGE, "Audited `api._peek`: found no broken promise")
        run_profile(editor, "peeking/src/api.aug", "Audit")
        editor.expect(mark.locator(".codicon-testing-failed-icon:not(.retired)")).to_be_visible()
        editor.open(DESCRIPTOR)
        editor.sees_problem("leak")
        save_in_adapter(editor, "void *", "return 45; void *")
        editor.expect(mark.locator(".codicon-testing-passed-icon")).to_be_visible()
        editor.has_errors(0)

        run_profile(editor, "peeking/src/api.aug", "Fuzz")
        failure = mark.locator(".codicon-testing-failed-icon:not(.retired)")
        editor.expect(page.locator(STATUS, has_text="1 found").or_(failure).first).to_be_visible()
        editor.command("aug-lsp: Stop")
        editor.expect(failure).to_be_visible()
        editor.has_errors(2)
        editor.open(ADAPTER)
        editor.quick_fix(8, 17, "Insert the reproducer")
        editor.open(API)
        editor.sees_in_gutter("passes_the_crash_check", "failed")
        editor.picture("fuzzed")

        def is_pinned():
            return sha256((root / DESCRIPTOR).read_bytes()).hexdigest() in (root / "aug-package.json").read_text()

        def save_descriptor():
            before = (root / DESCRIPTOR).read_text()
            editor.open(DESCRIPTOR)
            editor.replace(1, 2, 0, " ")
            page.keyboard.press("Control+s")
            eventually(lambda: (root / DESCRIPTOR).read_text() == before.replace("{", "{ ", 1))

        save_descriptor()
        eventually(is_pinned)
        editor.open(API)
        editor.sees(".codelens-decoration", "Audit")
        editor.configure({"augLsp.repinOnSave": False, "augLsp.codeLens": False})
        editor.sees_no(".codelens-decoration", "Audit")
        save_descriptor()
        editor.open("aug-package.json")
        editor.sees_problem("native.abi.json")
        assert not is_pinned()


def test_highlighting_when_the_other_grammar_loads_last(window):
    with window.working_on(copy_example(window.workspace / "tensor"), API) as editor:
        editor.sees_highlighting("source.augscript")


def test_results_and_values_follow_every_change(window):
    root = shelf_package(window.workspace / "shelf")
    with window.working_on(root, API) as editor:
        page = editor.page
        library = editor.sees(STATUS, "bundled")
        library.hover()
        editor.sees(".monaco-hover", "Click to choose a library")
        library.click()
        editor.sees(".quick-input-list .monaco-list-row.focused", "libshelf.so")
        page.keyboard.press("Enter")
        editor.answer(str(root / "libshelf.so"), "Trust")
        editor.sees_in_gutter(NEW, "passed")

        rebuild_base(root, "return *(volatile int *)0;")
        editor.sees_in_gutter(NEW, "failed")
        rebuild_base(root, "return 41;")
        editor.sees(".view-line", "int count = pages() = 43")
        editor.sees(BANNER, "43 == 42")
        rebuild_base(root, "return 40;")
        editor.sees_in_gutter(NEW, "passed")
        editor.sees_no(BANNER)
        editor.sees_no(".part.panel")

        # Each row is stopped after ten seconds, and all of them outlast the test's patience.
        editor.replace(19, 30, 0, f" for row in {[(0,)] * 10}")
        editor.replace(21, 27, 1, "1")
        editor.sees(".view-line", "int count = pages() outdated: 42")
        editor.sees_in_gutter(NEW, "once passed")
        editor.replace(21, 27, 1, "0")
        editor.go_to(19, 30)
        editor.press("Shift+End", ":")
        editor.sees_in_gutter(NEW, "passed")

        editor.configure({"augLsp.liveEvaluation": False})
        editor.sees_in_gutter(NEW, "once passed")
        editor.replace(16, 5, 1, "5")
        editor.command("Test: Run All Tests")
        editor.sees_in_gutter(DOUBLED, "failed")
        editor.sees_in_gutter(NEW, "passed")
        # This puts the other example on the line of the one that failed.
        editor.replace(11, 1, 0, "\n" * 4)
        editor.sees_in_gutter(DOUBLED, "once failed")
        editor.sees_in_gutter("int left", "once passed")
        editor.sees_no(BANNER)

        editor.replace(30, 30, 1, "1")
        editor.click_lens("Run case", lambda: editor.gutter(NEW) == ["failed"])
        editor.sees(MESSAGE, f'assertion failed: `42 == 41`, in "{NEW}"')
        editor.sees(BANNER, "42 == 41")
        editor.picture("results")
        editor.replace(30, 30, 1, "2")
        editor.click_lens("Run case", lambda: editor.gutter(NEW) == ["passed"])
        editor.sees_no(BANNER)

        editor.go_to(16, 1)
        editor.command("aug-lsp: Evaluate the Selection")
        editor.sees(MESSAGE, "43 (with libshelf.so)")

        editor.open("src/lost.aug")
        editor.click_lens("Trace", page.locator(".tab", has_text="says-why").count)
        editor.sees(".view-line", '`7 == 9`, in "says why, in full"')
        editor.sees(".view-line", COMPLAINT)


def test_a_command_and_an_audit_can_be_cancelled(window):
    root = peeking_package(window.workspace / "stuck", 'build = "sleep 600"\n')
    write(root / "src/endless.aug", ENDLESS_EXAMPLES)
    with window.working_on(root, API) as editor:
        editor.sees(".codelens-decoration", "Build on save")
        editor.command("aug-lsp: Build the Library")
        editor.answer("`sleep 600`", "Trust")
        editor.sees(STATUS, "Building stuck")
        editor.command("aug-lsp: Stop")
        editor.sees(MESSAGE, "The build was cancelled")

        peeking_package(root)
        run_profile(editor, "endless.aug", "Audit")
        editor.answer("compile its C and C++ sources", "Trust")
        editor.sees(STATUS, "Auditing stuck")
        editor.sees(".codelens-decoration", "Stop the audit")
        editor.sees_in_gutter(">>> count()", "passed")
        editor.picture("auditing")
        editor.command("Test: Cancel Test Run")
        editor.sees_no(STATUS, "Auditing stuck")
        editor.sees(".codelens-decoration", "Fuzz")
