import random

import pytest

from aug_lsp.project.settings import Settings, settings, settings_file
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.project.sources import source_files
from support.projects import check, findings, lay_out, write
from support.work import calls_made

# Every key of the first release. Such a file has to open whole in every later one.
EVERY_KEY = """
select = ["signature", "symbol/plain-ffi"]
ignore = "effect"
exclude = ["src/old"]
strict = true
header = "native/a.h"
library = ["build/a.so", "build/b.so"]
include = ["vendor"]
define = ["LEVEL=2", "FAST"]
timeout = 2.5
audit-exempt = ["api._send"]

[viewers]
"bindings.Book" = "api.report"
bindings.Batch = "api.memo"
"""


@pytest.mark.parametrize("saved", [EVERY_KEY, "\ufeff" + EVERY_KEY.replace("\n", "\r\n")])
def test_every_key_is_read(tmp_path, saved):
    write(tmp_path / "aug-lsp.toml", saved)
    assert settings(Snapshot(), tmp_path) == Settings(
        select=("signature", "symbol/plain-ffi"),
        ignore=("effect",),
        exclude=("src/old",),
        strict=True,
        headers=(tmp_path / "native/a.h",),
        libraries=(tmp_path / "build/a.so", tmp_path / "build/b.so"),
        include_folders=(tmp_path / "vendor",),
        defines=("LEVEL=2", "FAST"),
        timeout=2.5,
        viewers={"bindings.Book": "api.report", "bindings.Batch": "api.memo"},
        audit_exempt=("api._send",),
    )


def test_overrides_win_but_ignore_adds_up(tmp_path):
    write(tmp_path / "aug-lsp.toml", 'timeout = 3\nignore = ["effect"]')
    chosen = settings(Snapshot({"timeout": 1.0, "ignore": ("call",)}), tmp_path)
    assert (chosen.timeout, chosen.ignore) == (1.0, ("effect", "call"))


def test_each_wrong_setting_is_reported_on_itself():
    check(
        """
        --- main.aug
        --- aug-lsp.toml
        # the timeout is in seconds
          timeout = -1
        # ^^^^^^^ manifest/setting: a number of seconds
          headers = ["a.h"]
        # ^^^^^^^ manifest/setting: did you mean `header`?
        ignore = ["signture"]
        #          ^^^^^^^^ manifest/setting: did you mean `signature`?
        """
    )


NEWER_KEYS = 'sources = ["native/**/*.c"]\nlink = ["z"]\npkg-config = ["zlib"]\ndependencies = { zip = "zip" }\n'
PIECES = [b"", b"\0", b"\xff", b"\r", b"\n", b'"', b"[", b"{", b".", b"#", b"=", b"\\u0000", b"**/", b"nan", b"[[a]]"]


def test_a_mutated_file_gives_settings_and_faults_that_lie_inside_it(tmp_path):
    chance, snapshot, text, outcomes = random.Random(1), Snapshot(), (NEWER_KEYS + EVERY_KEY).encode(), set()
    for _ in range(500):
        at = chance.randrange(len(text))
        data = text[:at] + chance.choice(PIECES) + text[at + chance.randrange(4) :]
        snapshot.set_buffer(tmp_path / "aug-lsp.toml", data)
        read = settings_file(snapshot, tmp_path)
        assert all(0 <= place.start <= place.end <= len(data) for place, _ in read.faults)
        assert read.faults or read.settings != Settings()
        outcomes.add((bool(read.faults), read.settings == Settings()))
    assert outcomes == {(False, False), (True, False), (True, True)}


@pytest.mark.parametrize("glob", ["**/" * 6 + "*.c", "*/../" * 12 + "**"])
def test_a_glob_that_reaches_a_folder_in_many_ways_visits_it_once(tmp_path, glob):
    sources = (write(tmp_path / ("a/" * 8 + "deep.c"), ""), write(tmp_path / "b/near.c", ""))
    write(tmp_path / "aug-lsp.toml", f'sources = ["{glob}"]')
    settings(snapshot := Snapshot(), tmp_path)
    calls, found = calls_made(lambda: source_files(snapshot, tmp_path))
    assert found == sources
    assert calls < 30_000


def test_an_overlong_glob_is_refused(tmp_path):
    write(tmp_path / "aug-lsp.toml", f'sources = ["{"[" * 1001}"]')
    [(_, message)] = settings_file(Snapshot(), tmp_path).faults
    assert "limit of 1,000 characters" in message


@pytest.mark.parametrize("number", ["9" * 5000, "-" + "1_" * 5000 + "1"], ids=["plain", "grouped"])
def test_an_integer_of_thousands_of_digits_is_located(tmp_path, number):
    before = f'# {"1" * 5000}\nbuild = "{"2" * 5000}"\ntimeout = '
    write(tmp_path / "aug-lsp.toml", f"{before}{number}\n")
    [(place, message)] = settings_file(Snapshot(), tmp_path).faults
    assert (place.start, place.end) == (len(before), len(before + number))
    assert message == "aug-lsp.toml is not read: this integer has too many digits"


def test_broken_toml_is_located():
    check(
        """
        --- main.aug
        --- aug-lsp.toml
        strict = yes
        #        ^ manifest/setting: not valid TOML
        """
    )


def test_a_misspelt_select_does_not_hide_its_own_finding(tmp_path):
    lay_out(tmp_path, '--- main.aug\n--- aug-lsp.toml\nselect = ["signture"]\n')
    assert [item.code for item in findings(tmp_path)] == ["manifest/setting"]
