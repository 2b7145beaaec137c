import os
import signal
import sys
import time

import pytest

from aug_lsp.process.scout import scouted

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="a scout needs Linux and a second core"
)


def verdicts_after_scout_reaches_first(tmp_path, monkeypatch, at_first):
    monkeypatch.setenv("AUG_LSP_START", "fork")
    reached = tmp_path / "reached"

    def passes(number):
        if number == 0:
            reached.touch()
            at_first()
        return number != 2

    with scouted(range(4), passes) as progress:
        while not reached.exists():
            time.sleep(0.005)
        return list(progress)


@pytest.mark.parametrize("at_first", [lambda: time.sleep(600), lambda: 1 / 0, lambda: os._exit(1)])
def test_only_what_the_scout_saw_pass_is_marked_however_it_ends(tmp_path, monkeypatch, at_first):
    found = verdicts_after_scout_reaches_first(tmp_path, monkeypatch, at_first)
    assert found == [(0, False), (1, True), (2, False), (3, True)]


def test_a_scout_is_ended_although_the_parent_ignores_sigchld(tmp_path, monkeypatch):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        found = verdicts_after_scout_reaches_first(tmp_path, monkeypatch, lambda: os._exit(1))
    finally:
        signal.signal(signal.SIGCHLD, before)
    assert found == [(0, False), (1, True), (2, False), (3, True)]


def test_without_forking_every_item_is_left_to_the_caller(monkeypatch):
    monkeypatch.setenv("AUG_LSP_START", "fresh")
    with scouted("ab", lambda _: True) as progress:
        assert list(progress) == [("a", False), ("b", False)]
