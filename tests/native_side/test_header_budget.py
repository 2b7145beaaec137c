"""A slow header costs one budget, and keeps nothing else waiting."""

import sys

import pytest

from aug_lsp.base.cancellation import Interrupted, cancellable
from aug_lsp.contract.header import budget, isolation
from aug_lsp.contract.header.model import OUT_OF_TIME
from aug_lsp.project.snapshot import Snapshot
from support.lsp import Editor, ServerError
from support.native_side import COUNT, LINUX, MACOS, NAME, WINDOWS, WRONG_COUNT, codes, counters
from support.projects import write

ENDLESS = "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60)) + "#define M60\nM0\n"


@pytest.fixture
def granted(monkeypatch):
    """The seconds given to each endless header. It uses them up without any time passing."""
    seconds = []

    def read_header(request, allowed):
        if ENDLESS.encode() not in request.texts[0]:
            return isolation.read_header(request, 60)[0], 0.001
        seconds.append(allowed)
        return OUT_OF_TIME, allowed

    monkeypatch.setattr(budget, "read_header", read_header)
    return seconds


def test_all_headers_and_targets_share_one_budget_and_mending_them_gives_it_back(tmp_path, granted):
    root, snapshot = counters(tmp_path, "count", targets=(LINUX, MACOS, WINDOWS)), Snapshot()
    slow = [write(root / f"native/include/a{number}.h", ENDLESS + COUNT) for number in range(8)]
    write(root / NAME, WRONG_COUNT)
    assert codes(root, snapshot) == ["header/unchecked"] * 9
    assert budget.SECONDS / 2 < sum(granted) <= budget.SECONDS
    for path in slow:
        snapshot.set_buffer(path, b"")
    assert codes(root, snapshot) == ["header/prototype"]


def test_a_slow_header_is_tried_once_and_leaves_time_for_the_others(tmp_path, granted):
    root, snapshot = counters(tmp_path, "count", "total", targets=(LINUX, MACOS, WINDOWS)), Snapshot()
    write(root / "native/include/a.h", ENDLESS + "long demo_total_v1(void);\n")
    header = write(root / NAME, WRONG_COUNT)
    assert codes(root, snapshot) == ["header/unchecked", "header/prototype"]
    snapshot.set_buffer(header, COUNT.encode())
    assert (codes(root, snapshot), len(granted)) == (["header/unchecked"], 1)


def test_an_interrupted_read_goes_on_until_a_newer_text_ends_it(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 600)
    root, snapshot, reads = counters(tmp_path, "count"), Snapshot(), []
    header = write(root / NAME, ENDLESS + COUNT)
    for _ in range(2):
        with pytest.raises(Interrupted), cancellable(lambda: False, others_wait=lambda: True):
            codes(root, snapshot)
        reads.append((isolation._child.worker, isolation._child.read))
    assert reads[0] == reads[1]
    worker, _ = reads[0]
    assert worker.process.poll() is None
    snapshot.set_buffer(header, WRONG_COUNT.encode())
    assert codes(root, snapshot) == ["header/prototype"]
    assert worker.process.poll() is not None


def test_the_server_answers_while_a_header_is_read(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, MACOS))
    header = write(root / NAME, ENDLESS + COUNT)
    # With this budget, a request that waited for the header would outlast the test's patience.
    program = (
        "from aug_lsp.contract.header import budget; budget.SECONDS = 200; from aug_lsp.cli.main import main; main()"
    )
    with Editor(root, command=[sys.executable, "-c", program, "--stdio"]) as editor:
        api = editor.open(root / "src/api.aug")
        editor.open(header)
        place = editor.at(api, "_co|unt")
        symbol = editor.at(root / "native.abi.json", "demo_co|unt_v1")
        renaming = editor.begin("textDocument/rename", symbol | {"newName": "demo_size_v1"})
        for _ in range(2):
            assert "still being read" in editor.request("textDocument/hover", place)["contents"]["value"]
            editor.actions(api, {"start": place["position"], "end": place["position"]})
        editor.change(header, COUNT)
        assert editor.checked(header) == []
        with pytest.raises(ServerError, match="edited meanwhile"):
            editor.reply_to(renaming)
        assert "Verified against" in editor.request("textDocument/hover", place)["contents"]["value"]


def test_a_rename_that_had_to_wait_includes_the_header(tmp_path):
    root = counters(tmp_path, "count")
    header = write(root / NAME, COUNT)
    program = "from aug_lsp.lsp import dispatch; dispatch._PATIENCE_SECONDS = -1\n"
    program += "from aug_lsp.cli.main import main; main()"
    with Editor(root, command=[sys.executable, "-c", program, "--stdio"]) as editor:
        symbol = editor.at(editor.open(root / "native.abi.json"), "demo_co|unt_v1")
        editor.apply(editor.request("textDocument/rename", symbol | {"newName": "demo_size_v1"}))
        assert "demo_size_v1" in editor.text(header)
