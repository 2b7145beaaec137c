"""A blocking LSP client that adds as little time as it can."""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]


class Client:
    def __init__(self, command: Sequence[str], root: Path) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._count = 0
        related = {"publishDiagnostics": {"relatedInformation": True}, "hover": {"contentFormat": ["markdown"]}}
        capabilities = {"textDocument": related, "workspace": {"inlayHint": {"refreshSupport": True}}}
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": capabilities})
        self._send({"method": "initialized", "params": {}})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, method: str, params: Json) -> Any:
        self._count += 1
        self._send({"id": self._count, "method": method, "params": params})
        return self._wait(lambda message: message.get("id") == self._count and "method" not in message)["result"]

    def open(self, path: Path) -> str:
        text = path.read_text(encoding="utf-8")
        document = {"uri": path.as_uri(), "languageId": "", "version": 0, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        return text

    def change(self, path: Path, text: str) -> None:
        self._count += 1
        params = {"textDocument": {"uri": path.as_uri(), "version": self._count}, "contentChanges": [{"text": text}]}
        self._send({"method": "textDocument/didChange", "params": params})

    def save(self, path: Path, text: str) -> None:
        self.change(path, text)
        path.write_text(text, encoding="utf-8")
        self._send({"method": "textDocument/didSave", "params": {"textDocument": {"uri": path.as_uri()}}})

    def check(self, path: Path, text: str) -> list[Json]:
        """Change a file, and wait for its findings."""
        self.change(path, text)
        published = self._wait(lambda message: message.get("params", {}).get("version") == self._count)
        return list(published["params"]["diagnostics"])

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _wait(self, is_wanted: Callable[[Json], bool]) -> Json:
        assert self.process.stdout
        while True:
            length = int(self.process.stdout.readline().partition(b":")[2])
            while self.process.stdout.readline().strip():
                pass
            message: Json = json.loads(self.process.stdout.read(length))
            if is_wanted(message):
                return message
