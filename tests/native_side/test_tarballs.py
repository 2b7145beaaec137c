"""An artifact's `.tar.gz`, read in place and held to the manifest."""

import gzip
import io
import random
import tarfile

import pytest

from aug_lsp.contract.binary import gzip_file, tarball
from aug_lsp.contract.binary.reader import digest_of, read_binary
from aug_lsp.project.snapshot import Snapshot
from support.artifacts import pack, set_artifact, sha256, shared
from support.manual import assert_page_describes_fixes
from support.native_side import LINUX, LINUX_ARM, counters, native_findings, set_targets
from support.projects import apply_fix, underlined, write
from support.systems import builds_for_x86_linux
from support.tools import run_cli

pytestmark = builds_for_x86_linux

LIBRARY = "lib/libdemo.so"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    library = shared(tmp_path_factory.mktemp("demo") / "libdemo.so", "long demo_count_v1(void) { return 1; }")
    return {LIBRARY: library.read_bytes()}


@pytest.fixture
def root(tmp_path):
    root = counters(tmp_path, "count")
    set_artifact(root, runtime=[LIBRARY])
    return root


def check(root, archive):
    return native_findings(root, Snapshot({"libraries": (archive,)}))


def messages(root, archive):
    return [found.message for found in check(root, archive)]


def entry(name, kind):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = kind, "../outside"
    return made


def test_a_sound_archive_is_checked_and_nothing_is_written(root, files):
    pack(root, files, entry("lib", tarfile.DIRTYPE))
    before = sorted(root.rglob("*"))
    done = run_cli("--check", "--strict", "--library", "linux.tar.gz", cwd=root)
    assert (done.returncode, done.stdout.endswith("1 library): no problems.\n")) == (0, True)
    assert sorted(root.rglob("*")) == before


def test_the_libraries_in_it_are_checked_like_any_other(root):
    code = "long adler32(void); long demo_total_v1(void) { return adler32(); }"
    archive = pack(root, {LIBRARY: shared(root / "libdemo.so", code).read_bytes()})
    assert sorted(found.code for found in check(root, archive)) == ["library/missing", "library/undefined"]


@pytest.mark.parametrize(
    "wrong",
    [{"sha256": "0" * 64}, {"maximumDownloadBytes": 9}, {"maximumUnpackedBytes": 9}, {"fileManifestSha256": "0" * 64}],
)
def test_each_pin_and_its_fix(root, files, wrong):
    archive = pack(root, files)
    set_artifact(root, **wrong)
    (found,) = check(root, archive)
    assert underlined(found).strip('"') == str(*wrong.values())
    assert_page_describes_fixes("library/archive-pin", [found])
    apply_fix(found.fixes[0])
    assert check(root, archive) == []


def test_the_files_that_the_manifest_names(root, files):
    archive = pack(root, files | {"provenance.json": None})
    set_artifact(root, runtime=[LIBRARY, "share/data"])
    assert messages(root, archive) == [
        "`share/data` is not in linux.tar.gz",
        "`provenance.json` is not in linux.tar.gz",
    ]
    assert_page_describes_fixes("library/archive-contents", check(root, archive))
    set_artifact(root, runtime=[LIBRARY])
    assert messages(root, pack(root, {})) == ["libdemo.so is not in linux.tar.gz as the regular file `lib/libdemo.so`"]


def test_the_list_of_files_inside_it(root, files):
    assert messages(root, pack(root, files, listed={LIBRARY: "0" * 64, "gone": "0" * 64})) == [
        "`files.json` in linux.tar.gz lists what is not another file of the archive: `gone`; "
        "it has the wrong digest for `lib/libdemo.so`"
    ]
    assert messages(root, pack(root, files, entry("more", tarfile.REGTYPE)))[0].endswith("does not list `more`")
    assert "is not JSON" in messages(root, pack(root, files | {"files.json": b"{"}))[0]
    assert 'needs `"format": 1`' in messages(root, pack(root, files | {"files.json": b"[]"}))[0]


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("lib/libdemo.so.1", tarfile.SYMTYPE, "is a link"),
        ("pipe", tarfile.FIFOTYPE, "is a special file"),
        ("holes", tarfile.GNUTYPE_SPARSE, "is stored as a sparse file"),
        ("../outside", tarfile.REGTYPE, "is not a plain relative path"),
        ("/outside", tarfile.REGTYPE, "is not a plain relative path"),
        ("lib", tarfile.DIRTYPE, "occurs twice"),
    ],
)
def test_entries_that_august_refuses(root, files, name, kind, reason):
    archive = pack(root, files, entry("lib", tarfile.DIRTYPE), entry(name, kind))
    assert messages(root, archive) == [f"August would refuse linux.tar.gz: its entry `{name}` {reason}"]


def test_an_archive_of_the_current_folder_is_one_finding(root, files):
    (found,) = check(root, pack(root, files, prefix="./"))
    assert found.help == "name the files to `tar`, instead of `.`"


def test_an_archive_that_is_not_pinned_yet_goes_to_the_artifact_of_its_target(root, files):
    archive = pack(root, files)
    set_targets(root, LINUX_ARM, LINUX)
    (found,) = check(root, archive)
    assert found.location.start > (root / "aug-package.json").read_text().index(LINUX)


def test_an_archive_in_the_build_folder_is_found_and_refreshed(root, files):
    snapshot, name = Snapshot(), f".aug-build/native/{LINUX}.tar.gz"
    pack(root, files, name=name)
    assert native_findings(root, snapshot) == []
    pack(root, {LIBRARY: shared(root / "libdemo.so", "int other;").read_bytes()}, name=name)
    snapshot.refresh()
    assert [found.code for found in native_findings(root, snapshot)] == ["library/stale"]


def test_every_truncation_and_mutation_is_a_finding(root, files):
    archive, chance = pack(root, files), random.Random(1)
    whole = archive.read_bytes()
    for size in (0, 1, 9, *range(20, len(whole), 400), len(whole) - 1):
        write(archive, whole[:size])
        assert [found.code for found in check(root, archive)] == ["library/unreadable"]
    for _ in range(30):
        data = bytearray(gzip.decompress(whole))
        data[chance.choice([0, 1024, 2048]) + chance.randrange(160)] ^= chance.randrange(1, 256)
        write(archive, gzip.compress(data))
        assert [found.code for found in check(root, archive)] == ["library/unreadable"]


@pytest.mark.parametrize(
    ("module", "limit", "value", "said"),
    [
        (tarball, "MOST_ENTRIES", 2, "more than the 2 entries"),
        (tarball, "MOST_BYTES_OF_ALL_HEADERS", 1000, "MiB of headers"),
        (gzip_file, "MOST_UNPACKED_BYTES", 2**20, "unpacks to more than the limit"),
    ],
)
def test_limits(root, files, monkeypatch, module, limit, value, said):
    monkeypatch.setattr(module, limit, value)
    (message,) = messages(root, pack(root, files | {"zeros": bytes(2**21)}))
    assert said in message


def test_a_huge_header_is_not_read(root, files):
    (message,) = messages(root, pack(root, files, entry("n" * 70_000, tarfile.REGTYPE)))
    assert "larger than the limit of 64 KiB" in message


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, b"V"])
def test_an_entry_that_leads_backwards_is_damage(root, kind):
    backwards = entry("back", kind)
    backwards.size = -512
    headers = [entry("first", tarfile.REGTYPE), backwards]
    archive = write(root / "linux.tar.gz", gzip.compress(b"".join(each.tobuf(tarfile.GNU_FORMAT) for each in headers)))
    (message,) = messages(root, archive)
    assert "is damaged" in message


@pytest.mark.parametrize(("count", "is_read"), [(1, True), (33, False)])
def test_a_global_header_as_git_writes_it_is_no_entry(root, files, count, is_read):
    archive = pack(root, files)
    header = tarfile.TarInfo.create_pax_global_header({f"comment{number}": "0" * 40 for number in range(count)})
    write(archive, gzip.compress(header + gzip.decompress(archive.read_bytes())))
    set_artifact(root, sha256=sha256(archive.read_bytes()))
    assert ["limit of 32 global" in message for message in messages(root, archive)] == ([] if is_read else [True])


def test_the_extra_files_of_macos_are_explained(root, files):
    (found,) = check(root, pack(root, files, entry("lib/._libdemo.so", tarfile.REGTYPE)))
    assert "COPYFILE_DISABLE=1" in found.help


def test_a_member_past_several_blocks(root, files):
    archive = pack(root, {"noise": random.Random(1).randbytes(3 * 2**20 - 5000), **files})
    assert read_binary(archive / LIBRARY).images[0].offers("demo_count_v1")
    assert digest_of(archive / LIBRARY) == sha256(files[LIBRARY])


@pytest.mark.parametrize("size", [0, 63, 64, 640, 1000])
def test_any_range_of_several_gzip_streams(monkeypatch, size):
    monkeypatch.setattr(gzip_file, "_BLOCK_BYTES", 64)
    monkeypatch.setattr(gzip_file, "_INPUT_BYTES", 7)
    chance = random.Random(size)
    data = bytes(chance.choices(b"aaab", k=size))
    file = gzip_file.GzipFile(io.BytesIO(gzip.compress(data[:128]) + gzip.compress(data[128:]) + bytes(9)), [])
    for _ in range(200):
        start, length = chance.randrange(size + 200), chance.randrange(200)
        file.seek(start)
        assert file.read(length) == data[start : start + length]
