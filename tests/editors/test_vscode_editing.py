import json
import zipfile

from support.installing import build_tensor_library
from support.lsp_processes import eventually
from support.projects import copy_example, edit, findings, repin, write
from support.vscode import MACHINE_SETTINGS, VSIX, open_editor


def test_from_drifted_to_clean_with_live_values(tmp_path):
    root = copy_example(tmp_path / "drifted", "drifted")
    with open_editor(tmp_path, root, "src/api.aug") as editor:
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
        editor.open("native.abi.json")
        editor.quick_fix(line_of(root / "native.abi.json", '"any"'), 19, "caller")
        editor.has_errors(0)

        # An unsaved edit of the descriptor reaches the source. The digest is stale too.
        editor.replace(line_of(root / "native.abi.json", '"name": "left"'), 20, 4, "lhs")
        editor.open("src/api.aug")
        editor.has_errors(2)
        editor.go_to(6, 1)
        keys.press("Alt+F8")
        editor.sees(".marker-widget", "`left` here, but `lhs` in the descriptor")
        keys.press("Escape")
        editor.open("native.abi.json")
        editor.replace(line_of(root / "native.abi.json", '"name": "left"'), 20, 3, "left")
        editor.has_errors(0)

        editor.open("src/api.aug")
        editor.go_to(7, 12)
        keys.press("F2")
        editor.page.locator(".rename-input").fill("_total")
        keys.press("Enter")
        editor.sees(".view-line", "extern C _total(")

        editor.go_to(19, 1)
        editor.sees(".view-line", "= Tensor [5.0, 7.0, 9.0]")
        editor.replace(17, 41, 1, "8")
        editor.sees(".view-line", "= Tensor [12.0, 7.0, 9.0]")
        editor.replace(17, 41, 1, "1")
        editor.has_errors(0)

        editor.go_to(26, 1)
        editor.command("Test: Run All Tests")
        editor.command("Testing: Focus on Test Explorer View")
        editor.sees(".result-summary", "7/7")

        editor.command("File: Save All")
        editor.expect(editor.page.locator(".tab.dirty")).to_have_count(0)
    assert '"name": "_total"' in (root / "native.abi.json").read_text()
    assert "return _total(tensor)" in (root / "src/api.aug").read_text()
    assert findings(root) == []


def test_commands_headers_and_consent(tmp_path):
    root = copy_example(tmp_path / "tensor")
    library = build_tensor_library(root)
    write(root / "src/scratch.aug", "import tensor and sum from api\n// >>> sum(tensor=tensor(values=[20.0, 22.0]))\n")
    header = write(root / "native/include/counter.h", "#include <stdint.h>\nint64_t aug_probe_live_tensors_v1(void);\n")
    with open_editor(tmp_path, root, "src/scratch.aug") as editor:
        editor.sees(".statusbar-item", "bundled")
        editor.go_to(2, 1)
        editor.command("aug-lsp: Evaluate the Selection")
        editor.sees(".notification-list-item", "42.0 (with the bundled library, a stand-in")
        editor.sees(".codelens-decoration a", "Run example").click()
        editor.sees(".notification-list-item", "Passed: the example on line 2")
        editor.sees(".codelens-decoration a", "Trace").click()
        editor.sees(".view-line", "_tensor(values=[20.0, 22.0])")
        editor.open("scratch.aug")

        editor.command("aug-lsp: Choose a Library")
        editor.sees(".quick-input-list .monaco-list-row", "bundled, unrestricted").click()
        editor.answer("without restrictions", "Trust")
        editor.command("aug-lsp: Choose a Library")
        editor.expect(editor.sees(".quick-input-list .monaco-list-row", "in use")).to_contain_text("unrestricted")
        editor.sees(".quick-input-list .monaco-list-row", "libtensor.so").click()
        editor.answer(str(library), "Trust")
        editor.sees(".statusbar-item", "libtensor.so")

        editor.command("aug-lsp: Restart the Server")
        editor.command("aug-lsp: Show the Log")
        editor.expect(editor.page.locator(".output-view .view-line", has_text="Starting")).to_have_count(2)
        editor.sees(".statusbar-item", "libtensor.so")

        editor.open(header.name)
        editor.replace(2, 4, 2, "32")
        editor.page.locator(".squiggly-error").first.wait_for()

        editor.command("Testing: Focus on Test Explorer View")
        cases = editor.page.locator(".test-explorer .monaco-list-row")
        write(tmp_path / "outside/extra.aug", "// >>> 1\n").parent.rename(root / "src/more")
        editor.expect(cases).to_have_text(["src/api.aug", "src/more/extra.aug", "src/scratch.aug"], use_inner_text=True)
        (root / "src/more").rename(tmp_path / "outside")
        editor.expect(cases).to_have_text(["src/api.aug", "src/scratch.aug"], use_inner_text=True)


def test_a_rename_follows_the_unsaved_text_of_the_adapter(tmp_path):
    root, symbol = copy_example(tmp_path / "tensor"), "aug_torch_tensor_sum_v1"
    adapter, descriptor = root / "native/src/adapter.cpp", root / "native.abi.json"
    before, line = adapter.read_text(), line_of(descriptor, symbol)
    column = descriptor.read_text().splitlines()[line - 1].index(symbol) + 2
    with open_editor(tmp_path, root, "native/src/adapter.cpp") as editor:
        keys = editor.page.keyboard

        def rename(name):
            editor.go_to(line, column)
            keys.press("F2")
            editor.page.locator(".rename-input").fill(name)
            keys.press("Enter")
            editor.sees(".view-line", name)
            # VS Code saves the files of a rename.
            eventually(lambda: name in adapter.read_text())
            assert adapter.read_text() == "int unsaved;\n" + before.replace(symbol, name)

        editor.replace(1, 1, 0, "int unsaved;\n")
        editor.open(descriptor.name)
        editor.sees(".statusbar-item", "bundled")
        rename("aug_total")
        editor.expect(editor.page.locator(".tab.dirty")).to_have_count(0)
        keys.press("Control+z")
        editor.sees(".view-line", symbol)
        rename("aug_again")


def test_restricted_mode_overrides_earlier_consent_until_the_workspace_is_trusted(tmp_path, monkeypatch):
    root = copy_example(tmp_path / "tensor")
    library = build_tensor_library(root)
    write(root / "src/scratch.aug", "import tensor and sum from api\n// >>> sum(tensor=tensor(values=[20.0, 22.0]))\n")
    write(root / ".vscode/settings.json", json.dumps({"augLsp.restricted": False}))
    consent = {"version": 1, "projects": {str(root): {"library": [str(library)]}}}
    write(tmp_path / "state/aug-lsp/consent.json", json.dumps(consent))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with open_editor(tmp_path, root, "src/scratch.aug", restricted=True) as editor:
        editor.sees(".statusbar-item", "bundled")
        editor.go_to(2, 1)
        editor.command("aug-lsp: Evaluate the Selection")
        editor.sees(".notification-list-item", "42.0 (with the bundled library, a stand-in")
        editor.command("Workspaces: Manage Workspace Trust")
        editor.sees(".workspace-trust-editor .monaco-button", "Trust").click()
        editor.expect(editor.page.locator(".statusbar-item", has_text="Restricted Mode")).to_have_count(0)
        editor.page.keyboard.press("Escape")
        editor.open("scratch.aug")
        editor.sees(".statusbar-item", "libtensor.so")


def test_restricted_mode_checks_and_runs_nothing_of_the_workspace(tmp_path):
    root = drifted_with_an_impostor(tmp_path)
    with open_editor(tmp_path, root, "src/api.aug", restricted=True) as editor:
        editor.sees(".statusbar-item", "Restricted Mode")
        editor.has_errors(4)
        editor.command("aug-lsp: Choose a Library")
        editor.sees(".notification-list-item", "cannot run in Restricted Mode")
    assert not (tmp_path / "ran").exists()


def test_only_the_user_s_settings_choose_the_server_beside_the_language_s_own_extension(tmp_path):
    root = drifted_with_an_impostor(tmp_path)
    settings = {"augLsp.serverPath": str(tmp_path / "absent")}
    with open_editor(tmp_path, root, "src/api.aug", settings=settings, extensions=[stand_in(tmp_path)]) as editor:
        editor.sees(".notification-list-item", "pipx install")
        write(tmp_path / MACHINE_SETTINGS, "{}")
        editor.has_errors(4)
        edit(root / "native.abi.json", '"any"', '"caller"')
        repin(root)
        editor.has_errors(3)
        write(tmp_path / MACHINE_SETTINGS, json.dumps({"augLsp.hideCompilerFindings": True}))
        editor.has_errors(0)

        editor.command("Notifications: Clear All Notifications")
        broken = write(tmp_path / "broken", "#!/bin/sh\necho No module named aug_lsp >&2\nexit 1\n")
        broken.chmod(0o755)
        write(tmp_path / MACHINE_SETTINGS, json.dumps({"augLsp.serverPath": str(broken)}))
        editor.sees(".notification-list-item", "does not run (No module named aug_lsp)")
        assert editor.page.locator(".notification-list-item").count() == 1
    assert not (tmp_path / "ran").exists()


def drifted_with_an_impostor(folder):
    root = copy_example(folder / "drifted", "drifted")
    impostor = write(root / "aug-lsp", f"#!/bin/sh\ntouch {folder}/ran\n")
    impostor.chmod(0o755)
    write(root / ".vscode/settings.json", json.dumps({"augLsp.serverPath": str(impostor)}))
    return root


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def stand_in(folder):
    """An extension that claims what the language's own does: the language id and the scope."""
    manifest = {
        "name": "augscript",
        "publisher": "stand-in",
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "contributes": {
            "languages": [{"id": "augscript", "extensions": [".aug"]}],
            "grammars": [{"language": "augscript", "scopeName": "source.augscript", "path": "grammar.json"}],
        },
    }
    path = folder / VSIX.with_stem("stand-in").name
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr("extension/grammar.json", json.dumps({"scopeName": "source.augscript", "patterns": []}))
    return path
