"""The language server against a pygls server that does nothing, over real standard streams."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from client import Client, Json
from measure import AUG_LSP, Row, seconds, start_python
from packages import shared_package

OURS = [AUG_LSP, "--stdio"]
IDLE = [
    sys.executable,
    "-c",
    """
from lsprotocol import types as t
from pygls.lsp.server import LanguageServer
server = LanguageServer("idle", "1", text_document_sync_kind=t.TextDocumentSyncKind.Full)
@server.feature(t.TEXT_DOCUMENT_DID_CHANGE)
def changed(params):
    here = t.Range(t.Position(0, 0), t.Position(0, 1))
    found = [t.Diagnostic(here, "")] * ("BROKEN" in params.content_changes[0].text)
    document = params.text_document
    server.text_document_publish_diagnostics(t.PublishDiagnosticsParams(document.uri, found, document.version))
server.feature(t.TEXT_DOCUMENT_HOVER)(lambda params: None)
server.feature(t.TEXT_DOCUMENT_COMPLETION)(lambda params: None)
server.start_io()
""",
]
EDITS = 5_000
WARM_UP_ROUNDS = 4
# A typist leaves the processor time to go idle, which makes every server slower to answer.
PAUSE_SECONDS = 0.03


def rows() -> Iterator[Row]:
    root = shared_package(2000)
    with Client(OURS, root) as ours, Client(IDLE, root) as idle:
        yield from _in_a_large_package([ours, idle], root)
    with tempfile.TemporaryDirectory() as folder:
        yield _refreshed_value(Path(folder).resolve() / "tensor")


def _in_a_large_package(clients: Sequence[Client], root: Path) -> Iterator[Row]:
    source, descriptor = root / "src/part0.aug", root / "native.abi.json"
    for client in clients:
        client.open(source)
    in_source = [_typist(client, source, "extern C _step3(", " first") for client in clients]
    yield _row("Keystroke, 2,000 functions / idle pygls server", in_source, 7)
    for client in clients:
        client.open(descriptor)
    in_descriptor = [_typist(client, descriptor, '"name": "_step3"', '"caller') for client in clients]
    yield _row("Keystroke in its descriptor / idle pygls server", in_descriptor, 4)
    outside_strings = [_typist(client, descriptor, '"name": "_step1000"', ' "thread"') for client in clients]
    yield _row("One that breaks or mends its JSON / idle pygls server", outside_strings, 4)

    for name, before in (("hover", "extern C _st"), ("completion", "return _st")):
        params = _after(source, before)
        assert clients[0].request(f"textDocument/{name}", params), f"no {name}"
        asks = [partial(client.request, f"textDocument/{name}", params) for client in clients]
        yield _row(f"{name.capitalize()} / an idle server's empty answer", asks, 5)

    # The first edits fill the heap up to where the garbage collector sets in.
    settled, worn = (_megabytes_after(clients[0], in_source[0], edits) for edits in (200, EDITS))
    yield Row("Memory, 2,000 functions / 200 MB", worn, 200, 1, "MB")
    yield Row(f"Memory after {EDITS:,} edits / before", worn, settled, 1.05, "MB")


def _typist(client: Client, path: Path, anchor: str, word: str) -> Callable[[], None]:
    """Each call breaks a word after the anchor in an open file, or mends it, and waits for the findings."""
    text, turns = path.read_text(encoding="utf-8"), count()
    place = text.index(word, text.index(anchor)) + 1

    def type_once() -> None:
        turn = next(turns)
        is_broken = turn % 2 == 0
        changed = f"{text[:place]}BROKEN{turn}{text[place:]}" if is_broken else text + " " * (turn % 97)
        assert bool(client.check(path, changed)) == is_broken

    return type_once


def _row(
    name: str, actions: Sequence[Callable[[], object]], goal: float, rounds: int = 40, pause: float = PAUSE_SECONDS
) -> Row:
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(WARM_UP_ROUNDS + rounds):
        for action, own in zip(actions, times, strict=True):
            time.sleep(pause)
            own.append(seconds(action))
    ours, baseline = (statistics.median(own[WARM_UP_ROUNDS:]) for own in times)
    return Row(name, ours, baseline, goal)


def _refreshed_value(root: Path) -> Row:
    shutil.copytree(Path(__file__).resolve().parents[1] / "examples/tensor", root)
    path, numbers = root / "src/api.aug", count(10)
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 1_000, "character": 0}}
    params = {"textDocument": {"uri": path.as_uri()}, "range": whole}
    with Client(OURS, root) as client:
        text = client.open(path)

        def edit() -> None:
            number, deadline = next(numbers), time.monotonic() + 30
            client.change(path, text.replace("[1.0, 2.5]", f"[{number}.0, 0.5]"))
            while f"= {number}.5" not in [hint["label"] for hint in client.request("textDocument/inlayHint", params)]:
                assert time.monotonic() < deadline, "the value did not come"

        # The file's other cases run after the answer, and would slow the baseline.
        return _row("Edit to refreshed value / Python's start-up", [edit, start_python], 5, rounds=15, pause=0.25)


def _after(path: Path, piece: str) -> Json:
    text = path.read_text(encoding="utf-8")
    *above, line = text[: text.index(piece) + len(piece)].split("\n")
    return {"textDocument": {"uri": path.as_uri()}, "position": {"line": len(above), "character": len(line)}}


def _megabytes_after(client: Client, edit: Callable[[], None], edits: int) -> float:
    for _ in range(edits):
        edit()
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(client.process.pid)])) / 1024
