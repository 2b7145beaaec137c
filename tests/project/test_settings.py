import pytest

from aug_lsp.project.settings import Settings, settings
from aug_lsp.project.snapshot import Snapshot
from support.projects import check, findings, lay_out, write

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
