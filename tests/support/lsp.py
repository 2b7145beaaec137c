"""An editor in miniature, which speaks to the real server over its standard streams."""

import json
import os
import queue
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from support.forks import ForkedServer
from support.tools import REPOSITORY, run_cli

PATIENCE = 60
MARKDOWN = ["markdown", "plaintext"]
FULL = {
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True},
        "hover": {"contentFormat": MARKDOWN},
        "completion": {"completionItem": {"documentationFormat": MARKDOWN}},
        "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": True}}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "rename": {"prepareSupport": True},
        "codeAction": {"resolveSupport": {"properties": ["edit"]}},
    },
    "workspace": {
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]},
        "configuration": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "inlayHint": {"refreshSupport": True},
        "codeLens": {"refreshSupport": True},
    },
    "window": {"workDoneProgress": True},
    "experimental": {"augLsp": True},
}
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class ServerError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Editor:
    """Leaving it requires one reply to each request, and a log and screen free of internal errors.

    The server runs the Python code `prelude` first, and on Linux is a fork. Or else `command` starts it, in `cwd`.
    """

    def __init__(self, root, *, encoding="utf-16", capabilities=FULL, options=None, start=True, **launch):
        self.encoding = encoding
        self.texts, self.versions = {}, {}
        self.published, self.published_versions = {}, {}
        self.received = []
        self.settings = None
        self.answer_prompt = lambda params: None
        self.expects_failures = False
        self._replies = Counter()
        self._last_id = 0
        self._inbox = queue.SimpleQueue()
        self._scratch = tempfile.TemporaryDirectory()
        self._log = Path(self._scratch.name, "log")
        self.state_folder = launch.get("state_folder") or Path(self._scratch.name, "state")
        env = os.environ | dict.fromkeys(("XDG_STATE_HOME", "LOCALAPPDATA"), str(self.state_folder))
        env |= launch.get("env", {})
        command, prelude = launch.get("command"), launch.get("prelude", "")
        with self._log.open("wb") as log:
            if command is None and sys.platform == "linux":
                self.process = ForkedServer(self._log.parent, env, prelude)
            else:
                program = f"{prelude}\nfrom aug_lsp.cli.main import main\nraise SystemExit(main())"
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
                folder = launch.get("cwd", REPOSITORY / "tests")
                self.process = subprocess.Popen(
                    command or [sys.executable, "-c", program], cwd=folder, env=env, **pipes
                )
        threading.Thread(target=self._read, daemon=True).start()
        if start:
            params = {
                "processId": launch.get("parent"),
                "rootUri": root and uri_of(root),
                "capabilities": {**capabilities, "general": {"positionEncodings": [encoding]}},
                "initializationOptions": options,
            }
            self.offered = self.request("initialize", params)["capabilities"]
            self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None and self.process.poll() is None:
                self.request("shutdown")
                self.notify("exit")
                assert self.process.wait(PATIENCE) == 0
                while (message := self._inbox.get(timeout=PATIENCE)) is not None:
                    self._note(message)
                assert all(self._replies[number] == 1 for number in range(1, self._last_id + 1)), self._replies
            assert self.expects_failures or not re.search("Traceback|internal error", self.log), self.log
        finally:
            self.process.kill()
            self.process.wait()
            self._scratch.cleanup()

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, params=None):
        self._send({"method": method, "params": params})

    def begin(self, method, params=None):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def reply_to(self, number):
        self.until(lambda: self._replies[number])
        reply = next(item for item in reversed(self.received) if "method" not in item and item["id"] == number)
        if "error" in reply:
            raise ServerError(reply["error"])
        return reply["result"]

    def request(self, method, params=None):
        return self.reply_to(self.begin(method, params))

    def command(self, name, **argument):
        return self.reply_to(self.begin_command(name, **argument))

    def begin_command(self, name, **argument):
        argument = {key: uri_of(value) if key == "uri" else value for key, value in argument.items()}
        return self.begin("workspace/executeCommand", {"command": f"augLsp.{name}", "arguments": [argument]})

    def until(self, condition):
        """Take messages until the condition holds, and return its value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            try:
                message = self._inbox.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise AssertionError(f"waited in vain, with {self.published}\n{self.log}") from None
            assert message is not None, f"the server ended\n{self.log}"
            self._note(message)
            if "method" in message and "id" in message:
                self._answer(message)
        return value

    def sent(self, method):
        return [item.get("params") for item in self.received if item.get("method") == method]

    @property
    def messages(self):
        return [params["message"] for params in self.sent("window/showMessage")]

    def open(self, path, text=None):
        self.texts[path] = path.read_bytes().decode("utf-8-sig") if text is None else text
        self.versions[path] = self.versions.get(path, -1) + 1
        item = {"uri": uri_of(path), "languageId": "", "version": self.versions[path], "text": self.texts[path]}
        self.notify("textDocument/didOpen", {"textDocument": item})
        return path

    def change(self, path, text):
        self.texts[path] = text
        self.versions[path] += 2
        document = {"uri": uri_of(path), "version": self.versions[path]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def touch(self, path):
        """A new version of the same text, whose findings come after everything that is due."""
        self.change(path, self.texts[path])
        return path

    def replace(self, path, old, new):
        assert old in self.texts[path]
        self.change(path, self.texts[path].replace(old, new, 1))

    def save(self, path):
        path.write_bytes(self.texts[path].encode())
        self.notify("textDocument/didSave", self.about(path))

    def close(self, path):
        del self.texts[path]
        self.notify("textDocument/didClose", self.about(path))

    def checked(self, path):
        """The findings for an open file's latest text."""
        self.until(lambda: self.published_versions.get(uri_of(path)) == self.versions[path])
        return self.findings(path)

    def findings(self, path):
        return self.published.get(uri_of(path), [])

    def codes(self, path=None):
        lists = [self.findings(path)] if path else self.published.values()
        return sorted(finding["code"] for findings in lists for finding in findings)

    def about(self, path):
        return {"textDocument": {"uri": uri_of(path)}}

    def at(self, path, marked):
        """The parameters for the place of `|` in a piece of the file's text."""
        text = self.text(path)
        *above, line = re.split(r"\r\n|\r|\n", text[: text.index(marked.replace("|", "")) + marked.index("|")])
        codec, width = _CODECS[self.encoding]
        return {**self.about(path), "position": {"line": len(above), "character": len(line.encode(codec)) // width}}

    def text(self, path):
        return self.texts[path] if path in self.texts else path.read_bytes().decode("utf-8-sig")

    def index(self, text, position):
        starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
        start = starts[position["line"]]
        codec, width = _CODECS[self.encoding]
        return start + len(text[start:].encode(codec)[: position["character"] * width].decode(codec))

    def under(self, path, span):
        text = self.text(path)
        return text[self.index(text, span["start"]) : self.index(text, span["end"])]

    def hints(self, path):
        """Each hint's line, up to the hint, with its label."""
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 1_000_000, "character": 0}}
        found = self.request("textDocument/inlayHint", {**self.about(path), "range": whole})
        spans = ({"start": {**hint["position"], "character": 0}, "end": hint["position"]} for hint in found)
        return [f"{self.under(path, span).strip()} {hint['label']}" for span, hint in zip(spans, found, strict=True)]

    def actions(self, path, span, only=None):
        context = {"diagnostics": [], "only": only}
        return self.request("textDocument/codeAction", {**self.about(path), "range": span, "context": context})

    def perform(self, action):
        self.apply(action.get("edit") or self.request("codeAction/resolve", action)["edit"])

    def apply(self, edit):
        """As editors do, this opens the files that it changes and saves none."""
        changes = dict(edit.get("changes", {}))
        for change in edit.get("documentChanges", []):
            if change.get("kind") == "create":
                path_of(change["uri"]).touch()
                continue
            path = path_of(change["textDocument"]["uri"])
            assert change["textDocument"]["version"] == (self.versions[path] if path in self.texts else None)
            changes[change["textDocument"]["uri"]] = change["edits"]
        for uri, edits in changes.items():
            path = path_of(uri)
            text = before = self.texts[path if path in self.texts else self.open(path)]
            for each in reversed(edits):
                start, end = (self.index(before, each["range"][side]) for side in ("start", "end"))
                text = text[:start] + each["newText"] + text[end:]
            self.change(path, text)

    def all_findings(self):
        """In the form of `checked_on_disk`."""
        return sorted(
            (path_of(uri), item["range"]["start"]["line"], item["code"], item["message"].partition("\n")[0])
            for uri, findings in self.published.items()
            for item in findings
        )

    def _send(self, message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def _note(self, message):
        self.received.append(message)
        if "method" not in message:
            self._replies[message["id"]] += 1
        elif message["method"] == "textDocument/publishDiagnostics":
            params = message["params"]
            self.published[params["uri"]] = params["diagnostics"]
            self.published_versions[params["uri"]] = params.get("version")

    def _answer(self, request):
        result = None
        if request["method"] == "workspace/configuration":
            result = [self.settings]
        elif request["method"] == "window/showMessageRequest":
            result = (title := self.answer_prompt(request["params"])) and {"title": title}
        self._send({"id": request["id"], "result": result})

    def _read(self):
        with self.process.stdout as stream:
            for header in stream:
                length = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(length)))
        self._inbox.put(None)


def uri_of(path):
    return path if isinstance(path, str) else path.as_uri()


def path_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


def checked_on_disk(root):
    """What a fresh `--check` finds: path, line, code and message."""
    report = json.loads(run_cli("--check", "--format", "json", cwd=root).stdout)
    return sorted(
        (root / item["path"], item["start"]["line"] - 1, item["code"], item["message"].partition("\n")[0])
        for item in report["diagnostics"]
    )
