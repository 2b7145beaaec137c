"""Real VS Code: code-server on 127.0.0.1 with the packaged extension, driven through Chromium.

A window is costly to start, so the tests of a file share one, and each brings a project of its own.
With AUG_LSP_SCREENSHOTS set to a folder, they leave pictures there.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.parse
import zipfile
from contextlib import contextmanager
from pathlib import Path

from support.lsp_processes import eventually, within
from support.owning import OWNING
from support.projects import write
from support.tools import AUG_LSP, REPOSITORY, require, require_module, unavailable

VSIX = REPOSITORY / "editors/vscode/aug-lsp.vsix"
PATIENCE = 90_000
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
}
LIGHT, DARK = ({"workbench.colorTheme": f"{shade} Modern"} for shade in ("Light", "Dark"))
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# For each icon in the gutter, the text of its line and the icon's state. A current result must not be faded.
_GUTTER = """() => [...document.querySelectorAll(".editor-instance .testing-run-glyph")].map((icon) => {
    const top = icon.getBoundingClientRect().top;
    const lines = [...document.querySelectorAll(".editor-instance .view-line")];
    const line = lines.find((each) => Math.abs(each.getBoundingClientRect().top - top) < 5);
    const state = icon.className.match(/testing-(passed|failed|skipped|error)/)?.[1] ?? "none";
    const isResult = ["passed", "failed"].includes(state);
    return [line?.textContent.replaceAll("\\u00a0", " ") ?? "", isResult && icon.matches(".retired") ? "faded" : state];
})"""
_GUTTER_STATES = {"skipped": "once passed", "error": "once failed"}


@contextmanager
def open_window(scratch, workspace, *, settings=None, restricted=False, extensions=(), size=(1200, 900)):
    """`workspace` is a folder or a .code-workspace file. Consents are kept in `scratch / "state"`."""
    require_module("playwright")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    chromium = shutil.which("chromium-headless-shell") or require("chromium")
    with _code_server(scratch, restricted, extensions, settings or {}) as address, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        try:
            page = browser.new_page(viewport={"width": size[0], "height": size[1]}, reduced_motion="reduce")
            page.set_default_timeout(PATIENCE)
            page.set_extra_http_headers({"Accept-Encoding": "identity"})  # Compressing the workbench takes seconds.
            query = urllib.parse.urlencode({"folder" if workspace.is_dir() else "workspace": workspace})
            page.goto(f"{address}?{query}")
            page.locator('[id="status.problems"]').wait_for()
            yield Editor(page, expect, scratch, workspace)
        finally:
            browser.close()


class Editor:
    """What a user does, through the keyboard."""

    def __init__(self, page, expect, scratch, workspace):
        self.page = page
        self.expect = expect
        self.scratch = scratch
        self.workspace = workspace
        self.root = None

    @contextmanager
    def working_on(self, root, file):
        """Opens a file of a project. Afterwards the project is deleted, and the window is ready for the next.

        VS Code may keep a closed file open for minutes, with its errors. So only a window's first test may count them.
        """
        self.root = root
        try:
            self.open(file)
            yield self
        except BaseException:
            self.page.screenshot(path=self.scratch / f"failure-{root.name}.png")
            print(f"The window at the failure: {self.scratch}/failure-{root.name}.png")
            raise
        finally:
            self.page.keyboard.press("Escape")
            self.save_all()
            self.press("Control+k", "Control+w")
            self.sees_no(".tab")
            if self.page.locator(".part.panel").is_visible():
                self.command("View: Toggle Panel Visibility")
            if self.page.locator(".notification-toast").count():
                self.command("Notifications: Clear All Notifications")
            shutil.rmtree(root)

    def configure(self, settings):
        _write_settings(self.scratch, settings)

    def picture(self, name):
        if folder := os.environ.get("AUG_LSP_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def sees(self, selector, text):
        """The editor writes spaces as no-break ones."""
        pattern = re.compile(r"\s".join(map(re.escape, text.split(" "))))
        found = self.page.locator(selector).filter(has_text=pattern, visible=True).first
        self.expect(found).to_be_visible()
        return found

    def sees_no(self, selector, text=None):
        self.expect(self.page.locator(selector).filter(has_text=text, visible=True)).to_have_count(0)

    def command(self, title):
        self._quick_open(f">{title}", title)

    def open(self, name):
        """`name` is relative to the project."""
        self._quick_open(str(self.root / name), Path(name).name)
        self.expect(
            self.page.locator(f'.editor-instance .monaco-editor.focused[data-uri$="{self.root / name}"]')
        ).to_be_visible()

    def save_all(self):
        if self.page.locator(".tab.dirty").count():
            self.command("File: Save All")
        self.sees_no(".tab.dirty")

    def go_to(self, line, column):
        self._quick_open(f":{line}:{column}", f"line {line}")
        self.sees(".statusbar-item", f"Ln {line}, Col {column}")

    def place_of(self, name, text):
        """The line and column of a piece of a file's saved text."""
        before, found, _ = (self.root / name).read_text().partition(text)
        assert found, text
        return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1

    def replace(self, line, column, length, text):
        self.go_to(line, column)
        for _ in range(length):
            self.page.keyboard.press("Shift+ArrowRight")
        self.page.keyboard.insert_text(text)

    def rename(self, line, column, name):
        self.go_to(line, column)
        self.page.keyboard.press("F2")
        self.page.locator(".rename-input").fill(name)
        self.page.keyboard.press("Enter")

    def insist(self, act, has_worked):
        """The editor drops a click or a key while findings or lenses arrive, so a user tries again.

        `act` must do no harm if an earlier try is only late.
        """
        for seconds in (3, 6, 12, 24, 45):
            act()
            if within(seconds, has_worked):
                return
        raise AssertionError("it had no effect")

    def click_lens(self, title, has_worked):
        """Clicks the last such lens."""
        lenses = self.page.locator(".codelens-decoration a").filter(has_text=re.compile(f"^{title}$"), visible=True)

        def click():
            boxes = lenses.evaluate_all("(all) => all.map((link) => link.getBoundingClientRect().toJSON())")
            if box := max(boxes, key=lambda each: each["y"], default=None):
                self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

        self.expect(lenses.first).to_be_visible()
        self.insist(click, has_worked)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def answer(self, question, button):
        """Clicks a button of a dialog. The click fails if anything covers it."""
        dialog = self.sees(".monaco-dialog-box", question)
        self.expect(dialog.locator(".monaco-button", has_text="Cancel")).to_have_count(1)
        dialog.locator(".monaco-button", has_text=button).click()
        self.expect(dialog).to_have_count(0)

    def has_errors(self, count):
        label = re.compile(f"Errors: {count}\\b" if count else "No Problems")
        self.expect(self.page.locator('[id="status.problems"]')).to_have_attribute("aria-label", label)

    def sees_problem(self, text, line=None):
        """Goes to the first problem of the file in view, which has this text and is on this line."""
        widget = self.page.locator(".marker-widget", has_text=text)
        self.insist(lambda: self.press("Control+Home", "Alt+F8"), widget.count)
        if line is not None:
            self.sees(".statusbar-item", f"Ln {line},")
        self.picture(f"problem-{text}")
        self.page.keyboard.press("Escape")

    def gutter(self, text):
        """What the icons say beside the lines that have this text."""
        return [_GUTTER_STATES.get(state, state) for line, state in self.page.evaluate(_GUTTER) if text in line]

    def sees_in_gutter(self, text, state):
        assert within(PATIENCE / 1000, lambda: self.gutter(text) == [state]), self.gutter(text)

    def sees_highlighting(self, scope):
        """In the tensor example: our semantic tokens, over the TextMate grammar that has this scope."""
        write(self.root / "src/owning.aug", OWNING)
        self.sees(".view-line span.mtki", "_sum")
        self.go_to(1, 2)
        self.command("Developer: Inspect Editor Tokens and Scopes")
        inspector = self.sees(".token-inspect-widget", "keyword.")
        self.expect(inspector).to_contain_text(re.compile(rf"{re.escape(scope)}(?!script)"))
        self.page.keyboard.press("Escape")
        self.open("src/owning.aug")
        for style, name in (("mtkb", "kept"), ("mtki", "lent"), ("mtku", "given")):
            self.sees(f".view-line span.{style}", name)
        self.picture(f"tokens-{scope}")

    def quick_fix(self, line, column, title):
        self.go_to(line, column)
        rows = self.page.locator(".action-widget .monaco-list-row.action")
        self.insist(lambda: self.press("Escape", "Control+."), rows.filter(has_text=title).count)
        above = [title in text for text in rows.all_inner_texts()].index(True)
        self.press(*["ArrowDown"] * above)
        self.sees(".action-widget .monaco-list-row.focused", title)
        self.press("Enter")

    def _quick_open(self, typed, row):
        self.page.keyboard.press("Control+p")
        self.page.locator(".quick-input-box input").fill(typed)
        self.sees(".quick-input-list .monaco-list-row.focused", row)
        self.page.keyboard.press("Enter")


def other_extension(folder, publisher):
    """Stands in for the language's own extension. VS Code loads extensions by name, and the last grammar wins."""
    manifest = {
        "name": "augscript",
        "publisher": publisher,
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "contributes": {
            "languages": [{"id": "augscript", "extensions": [".aug"]}],
            "grammars": [{"language": "augscript", "scopeName": "source.augscript", "path": "grammar.json"}],
        },
    }
    grammar = {"scopeName": "source.augscript", "patterns": [{"match": r"\bimport\b", "name": "keyword.control.other"}]}
    with zipfile.ZipFile(folder / "other.vsix", "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr("extension/grammar.json", json.dumps(grammar))
    return folder / "other.vsix"


def _write_settings(scratch, settings):
    """code-server is a remote window, whose programs are named in the settings of the remote machine."""
    write(scratch / "user/Machine/settings.json", json.dumps(settings))


def _few_built_ins(installation, folder):
    """The options that leave out most of VS Code's own extensions, which take seconds to start."""
    places = (installation / prefix / "lib/vscode/extensions" for prefix in ("", "share/code-server"))
    if (place := next(filter(Path.is_dir, places), None)) is None:
        return []
    for name in ("cpp", "json", "theme-defaults", "theme-seti"):
        shutil.copytree(place / name, folder / name)
    return ["--builtin-extensions-dir", folder]


@contextmanager
def _code_server(scratch, restricted, extensions, settings):
    program = require("code-server")
    if not VSIX.exists():
        unavailable("the extension is not packaged; run `make vsix`")
    # On another Node than its own, the window opens but no extension starts.
    path = os.pathsep.join([str(Path(program).parent), str(Path(AUG_LSP).parent), os.environ["PATH"]])
    # VSCODE_CLI keeps this PATH for extensions, in place of a login shell's.
    env = {**os.environ, "PATH": path, "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}
    env |= {f"XDG_{name.upper()}_HOME": str(scratch / name) for name in ("config", "data", "state", "cache")}
    env |= {"AUG_NATIVE_ARTIFACT_CACHE": str(scratch / "artifacts")}
    command = [program, "--user-data-dir", scratch / "user", "--extensions-dir", scratch / "extensions"]
    is_ours = {name: name.startswith("augLsp.") for name in settings}
    write(
        scratch / "user/User/settings.json", json.dumps(QUIET | {k: v for k, v in settings.items() if not is_ours[k]})
    )
    _write_settings(scratch, {name: value for name, value in settings.items() if is_ours[name]})
    # A second Control+. would apply the first fix, if the menu has opened meanwhile.
    unbound = [{"key": "ctrl+.", "command": "-acceptSelectedCodeAction"}]
    write(scratch / "user/User/keybindings.json", json.dumps(unbound))
    installs = [word for package in (VSIX, *extensions) for word in ("--install-extension", package)]
    subprocess.run([*command, *installs], env=env, check=True, capture_output=True)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-proxy", *([] if restricted else ["--disable-workspace-trust"])]
    command += _few_built_ins(Path(program).resolve().parents[1], scratch / "built-in")
    log = scratch / "code-server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=env, stdout=output, start_new_session=True)
    try:
        yield eventually(lambda: re.search(r"listening on (http://127\.0\.0\.1:\d+/)", log.read_text()))[1]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
