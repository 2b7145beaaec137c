"""main.yaml as people save it."""

import pytest

from support.projects import findings, write

TEXT = "# What we use\npackages:\n  zip: https://example.org/zip\n"


@pytest.fixture
def configuration(tmp_path):
    write(tmp_path / "main.aug", "import compress from zip\ncompress()\n")
    return tmp_path / "main.yaml"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *((TEXT.encode(encoding), "UTF-16") for encoding in ("utf-16", "utf-16-le", "utf-16-be")),
        (TEXT.replace("\n", "\r"), "CR alone"),
        (TEXT.replace("\n", "\r") + "\n", "CR alone"),
        (TEXT.replace(":\n", ":\r"), "CR alone"),
        (bytes(range(256)), "binary"),
    ],
)
def test_a_wrongly_saved_file_is_the_only_finding(configuration, data, cause):
    (finding,) = findings(write(configuration, data).parent)
    assert (finding.code, finding.location.path.name) == ("manifest/main-yaml", "main.yaml")
    assert cause in finding.message


def test_an_unreadable_file_is_the_only_finding(configuration):
    configuration.mkdir()
    (finding,) = findings(configuration.parent)
    assert (finding.code, finding.message) == ("manifest/main-yaml", "this file cannot be read: it is a folder")


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r\r\n"),
        TEXT.encode("utf-8-sig"),
        f"\ufeff\ufeff{TEXT}\ufeff\n",
        f"# café\n{TEXT}".encode("latin-1"),
        f"# one\r# two\n{TEXT}",
    ],
)
def test_what_the_compiler_reads_is_read(configuration, data):
    assert [item.code for item in findings(write(configuration, data).parent)] == ["import/not-installed"]
