"""Real VS Code: code-server on 127.0.0.1 with the packaged extension, driven through Chromium."""

import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support.projects import write
from support.tools import AUG_LSP, REPOSITORY, require, require_module, unavailable

VSIX = REPOSITORY / "editors/vscode/aug-lsp.vsix"
MACHINE_SETTINGS = "user/Machine/settings.json"
PATIENCE = 90_000
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
}
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def open_editor(scratch, workspace, file, *, settings=None, restricted=False, extensions=(), size=(1400, 900)):
    require_module("playwright")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    chromium = require("chromium")
    with _code_server(scratch, settings or {}, restricted, extensions) as address, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(PATIENCE)
        kind, folder = ("folder", workspace) if workspace.is_dir() else ("workspace", workspace.parent)
        payload = json.dumps([["openFile", f"vscode-remote://{address}{folder / file}"]])
        page.goto(f"http://{address}/?{urllib.parse.urlencode({kind: workspace, 'payload': payload})}")
        page.locator(".view-line").first.wait_for()
        try:
            yield Editor(page, expect)
        except BaseException:
            page.screenshot(path=scratch / "failure.png")
            print(f"The window at the failure: {scratch / 'failure.png'}")
            raise
        finally:
            browser.close()


class Editor:
    """What a user does, through the keyboard."""

    def __init__(self, page, expect):
        self.page = page
        self.expect = expect

    def sees(self, selector, text):
        """The editor writes spaces as no-break ones."""
        pattern = re.compile(r"\s".join(map(re.escape, text.split(" "))))
        found = self.page.locator(selector).filter(has_text=pattern, visible=True).first
        self.expect(found).to_be_visible()
        return found

    def command(self, title):
        self._quick_open(f">{title}", title)

    def open(self, name):
        self._quick_open(name, Path(name).name)
        self.sees(".tab.active", Path(name).name)

    def go_to(self, line, column):
        self._quick_open(f":{line}:{column}", f"line {line}")
        self.sees(".statusbar-item", f"Ln {line}, Col {column}")

    def replace(self, line, column, length, text):
        self.go_to(line, column)
        for _ in range(length):
            self.page.keyboard.press("Shift+ArrowRight")
        self.page.keyboard.type(text)

    def answer(self, question, button):
        """Clicks a button of a dialog. The click fails if anything covers it."""
        dialog = self.sees(".monaco-dialog-box", question)
        self.expect(dialog.locator(".monaco-button", has_text="Cancel")).to_have_count(1)
        dialog.locator(".monaco-button", has_text=button).click()
        self.expect(dialog).to_have_count(0)

    def has_errors(self, count):
        label = re.compile(f"Errors: {count}\\b" if count else "No Problems")
        self.expect(self.page.locator('[id="status.problems"]')).to_have_attribute("aria-label", label)

    def quick_fix(self, line, column, title):
        self.go_to(line, column)
        menu = self.page.locator(".action-widget .monaco-list-row.focused")
        refusal = self.page.locator(".monaco-editor-overlaymessage:not(.fadeOut)")
        # The editor drops the request when findings arrive meanwhile, and a user presses the keys again.
        for _ in range(10):
            self.page.keyboard.press("Control+.")
            self.expect(menu.or_(refusal).first).to_be_visible()
            if menu.is_visible():
                break
            self.page.keyboard.press("Escape")
        self.sees(".action-widget .monaco-list-row.focused", title)
        self.page.keyboard.press("Enter")

    def _quick_open(self, typed, row):
        self.page.keyboard.press("Control+p")
        self.page.locator(".quick-input-box input").fill(typed)
        self.sees(".quick-input-list .monaco-list-row.focused", row)
        self.page.keyboard.press("Enter")


@contextmanager
def _code_server(scratch, settings, restricted, extensions):
    program = require("code-server")
    if not VSIX.exists():
        unavailable("the extension is not packaged; run `make vsix`")
    # On another Node than its own, the window opens but no extension starts.
    path = os.pathsep.join([str(Path(program).parent), str(Path(AUG_LSP).parent), os.environ["PATH"]])
    # VSCODE_CLI keeps this PATH for extensions, in place of a login shell's.
    env = {**os.environ, "PATH": path, "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}
    env |= {"XDG_CONFIG_HOME": str(scratch / "config"), "XDG_DATA_HOME": str(scratch / "data")}
    command = [program, "--user-data-dir", scratch / "user", "--extensions-dir", scratch / "extensions"]
    # code-server is a remote window, whose programs are named in the settings of the remote machine.
    write(scratch / "user/User/settings.json", json.dumps(QUIET))
    write(scratch / MACHINE_SETTINGS, json.dumps(settings))
    installs = [word for package in (VSIX, *extensions) for word in ("--install-extension", package)]
    subprocess.run([*command, *installs], env=env, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command += ["--bind-addr", address, "--auth", "none", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-proxy", *([] if restricted else ["--disable-workspace-trust"])]
    server = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        _wait_until_healthy(address)
        yield address
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _wait_until_healthy(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            return direct.open(f"http://{address}/healthz", timeout=5).close()
        except OSError:
            time.sleep(0.2)
    raise TimeoutError("code-server did not start")
