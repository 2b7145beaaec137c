import gzip
import hashlib
import json
import re
import shutil

import pytest

from aug_lsp.contract.binary import archive
from aug_lsp.contract.binary.reader import read_binary
from aug_lsp.project import libraries
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules import catalogue
from aug_lsp.semantics.native.prototypes import verification
from support.manual import assert_page_describes_fixes
from support.native_side import (
    CACHE_KEY,
    LINUX,
    LINUX_ARM,
    MACOS,
    MUSL,
    WINDOWS,
    build,
    counters,
    native_findings,
    set_targets,
    tool,
)
from support.projects import apply_fix, edit, underlined, write
from support.systems import builds_for_x86_linux, make_pipe
from support.work import calls_made

COUNT = "API int64_t demo_count_v1(void) { return 0; }\n"
TOTAL = COUNT.replace("count", "total")
FAULTY = """
extern "C" {
API int64_t demo_good_v1(void) { return 0; }
API int64_t demo_data_v1 = 1;
API int64_t demo_older_v0(void) { return 0; }
__attribute__((used)) static int64_t local(void) __asm__(PREFIX "demo_local_v1");
static int64_t local(void) { return 0; }
}
API int64_t demo_mangled_v1(void) { return 0; }
"""


def named(root, *paths):
    return native_findings(root, Snapshot({"libraries": paths}))


def summary(found):
    return [(item.code.removeprefix("library/"), underlined(item).strip('"')) for item in found]


def pack(path, *objects, flags=("rcs",)):
    tool("llvm-ar", *flags, path, *objects)
    return path


def needing_glibc(root, version):
    script = write(root / "versions", f"GLIBC_{version} {{ global: *; }};")
    libc = build(root / "libc.so.6", "int puts(void) { return 0; }", LINUX, "-w", f"-Wl,--version-script={script}")
    return build(
        root / "libdemo.so", "int puts(void); API int64_t demo_count_v1(void) { return puts(); }", LINUX, "-w", libc
    )


@pytest.mark.parametrize("kind", ["dynamic", "static"])
@pytest.mark.parametrize("triple", [LINUX_ARM, MACOS, WINDOWS])
def test_each_fault_of_a_symbol_is_told_apart_in_every_format(tmp_path, triple, kind):
    root = counters(tmp_path, "good", "data", "older", "local", "mangled", targets=[triple], kind=kind)
    prefix = f'-DPREFIX="{"_" * (triple == MACOS)}"'
    library = build(root / ("demo.o" if kind == "static" else "demo.dll"), FAULTY, triple, prefix, language="c++")
    found = named(root, pack(root / "demo.a", library) if kind == "static" else library)
    # A DLL keeps no names but those it exports.
    local = "missing" if (triple, kind) == (WINDOWS, "dynamic") else "hidden"
    expected = [("not-a-function", "data"), ("missing", "older"), (local, "local"), ("mangled", "mangled")]
    assert summary(found) == [(code, f"demo_{name}_v1") for code, name in expected]
    assert found[1].message.endswith("did you mean `demo_older_v0`?")
    apply_fix(found[1].fixes[0])
    assert '"demo_older_v0"' in (root / "native.abi.json").read_text()


@pytest.mark.parametrize(
    ("triple", "flags", "ar"),
    [
        (LINUX, (), ("rcsT",)),
        (LINUX, (), ("rcS",)),
        (LINUX, (), ("--format=bsd", "rcs")),
        (MACOS, (), ("--format=darwin", "rcs")),
        (LINUX, ("-flto",), ("rcs",)),
        (MACOS, ("-flto",), ("--format=darwin", "rcs")),
    ],
    ids=["thin", "no index", "BSD", "Darwin", "bitcode", "Darwin bitcode"],
)
def test_forms_of_archive(tmp_path, triple, flags, ar):
    root = counters(tmp_path, "count", "total", targets=[triple], kind="static")
    member = build(root / "a member with a long name.o", COUNT, triple, *flags)
    assert summary(named(root, pack(root / "libdemo.a", member, flags=ar))) == [("missing", "demo_total_v1")]


def test_a_large_archive_is_read_through_its_index(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MOST_MEMBERS", 1)
    root = counters(tmp_path, "count", "total", "absent", kind="static")
    library = pack(root / "libdemo.a", build(root / "a.o", COUNT), build(root / "b.o", TOTAL))
    assert summary(named(root, library)) == [("missing", "demo_absent_v1")]


def test_bitcode_without_an_index_is_unchecked(tmp_path):
    root = counters(tmp_path, "count", kind="static")
    library = pack(root / "libdemo.a", build(root / "a.o", COUNT, LINUX, "-flto"), flags=("rcS",))
    assert [found.code for found in named(root, library)] == ["library/unchecked"]


def test_bitcode_serves_together_with_machine_code(tmp_path):
    root = counters(tmp_path, "count", "total", kind="static")
    bitcode = pack(root / "a.a", build(root / "a.o", COUNT, LINUX, "-flto"))
    assert named(root, bitcode, pack(root / "b.a", build(root / "b.o", TOTAL))) == []


def test_gccs_intermediate_code_that_the_index_does_not_list_is_unchecked(tmp_path):
    root = counters(tmp_path, "count", kind="static")
    library = pack(root / "libdemo.a", build(root / "a.o", "char __gnu_lto_slim;"))
    assert [found.code for found in named(root, library)] == ["library/unchecked"]


@pytest.mark.parametrize("flags", [(), ("-Wl,-fixup_chains",)], ids=["dyld info", "chained fixups"])
def test_a_stripped_dylib_keeps_its_exports(tmp_path, flags):
    root = counters(tmp_path, "count", "total", "data", "absent", targets=[MACOS])
    library = build(root / "demo.dylib", f"{COUNT}{TOTAL}API int demo_data_v1 = 1;", MACOS, *flags)
    tool("llvm-strip", library)
    assert summary(named(root, library)) == [("not-a-function", "demo_data_v1"), ("missing", "demo_absent_v1")]


def test_weak_protected_indirect_and_versioned_symbols(tmp_path):
    root = counters(tmp_path, "count", "total", "chosen", "local")
    code = f"""__attribute__((weak)) {COUNT}
    __attribute__((visibility("protected"))) int64_t demo_total_v1(void) {{ return 0; }}
    static void *choose(void) {{ return demo_total_v1; }}
    int64_t demo_chosen_v1(void) __attribute__((ifunc("choose")));
    {COUNT.replace("count", "local")}"""
    script = write(root / "versions", "DEMO_1 { global: demo_c*; demo_t*; local: *; };")
    library = build(root / "libdemo.so", code, LINUX, f"-Wl,--version-script={script}")
    assert summary(named(root, library)) == [("hidden", "demo_local_v1")]


def test_a_library_that_the_linker_has_not_finished(tmp_path):
    root = counters(tmp_path, "count")
    data = build(root / "libdemo.so", COUNT).read_bytes()
    section_headers = int.from_bytes(data[40:48], "little")
    unfinished = write(root / "libdemo.so", data[:section_headers].ljust(len(data), b"\0"))
    assert [found.code for found in named(root, unfinished)] == ["library/unreadable"]


def test_an_import_library(tmp_path):
    root = counters(tmp_path, "count", "data", "total", targets=[WINDOWS])
    build(root / "demo.dll", COUNT + "API int demo_data_v1 = 1;", WINDOWS)
    assert summary(named(root, root / "demo.lib")) == [("not-a-function", "demo_data_v1"), ("missing", "demo_total_v1")]


def test_of_a_universal_file_only_the_manifests_targets_count(tmp_path):
    root = counters(tmp_path, "count", "total", targets=[MACOS])
    slices = [build(root / "arm.dylib", COUNT, MACOS), build(root / "x64.dylib", TOTAL, "x86_64-apple-macos14")]
    data, header = b"", (0xCAFEBABE).to_bytes(4) + (2).to_bytes(4)
    for part in (path.read_bytes() for path in slices):
        fields = (int.from_bytes(part[4:8], "little"), 0, 4096 + len(data), len(part), 0)
        header, data = header + b"".join(field.to_bytes(4) for field in fields), data + part
    library = write(root / "both.dylib", header.ljust(4096, b"\0") + data)
    assert summary(named(root, library)) == [("missing", "demo_total_v1")]


def test_libraries_of_one_target_provide_the_symbols_together(tmp_path):
    root = counters(tmp_path, "count", "total", targets=[LINUX, LINUX_ARM, MACOS])
    count, total = build(root / "count.so", COUNT), build(root / "total.so", TOTAL)
    assert named(root, count, total) == []
    (found,) = named(root, count, total, build(root / "a.so", COUNT, LINUX_ARM), build(root / "m.dylib", COUNT, MACOS))
    assert found.message == "`demo_total_v1` is not defined in a.so (Linux arm64) or m.dylib (macOS arm64)"


def test_the_wrong_library_is_one_finding(tmp_path):
    root = counters(tmp_path, "one", "two", "three")
    (found,) = named(root, build(root / "other.so", COUNT))
    assert "every symbol" in found.message


@pytest.mark.parametrize("triple", [LINUX_ARM, MACOS, WINDOWS, "i386-linux-gnu"])
def test_a_library_for_another_target(tmp_path, triple):
    root = counters(tmp_path, "count")
    found = named(root, build(root / "demo.dll", COUNT, triple))
    assert [item for item in summary(found) if item[0] != "unchecked"] == [("target", LINUX)]


def test_the_c_library_and_its_version(tmp_path):
    root = counters(tmp_path, "count")
    assert named(root, needing_glibc(root, "2.4")) == []
    library = needing_glibc(root, "2.38")
    (found,) = named(root, library)
    assert summary([found]) == [("glibc", "2.36")]
    apply_fix(found.fixes[0])
    assert named(root, library) == []
    set_targets(root, MUSL)
    assert summary(named(root, library)) == [("target", MUSL)]


@pytest.mark.parametrize(("triple", "name"), [(LINUX, "a.so"), (MACOS, "a.dylib"), (WINDOWS, "a.dll"), (LINUX, "a.o")])
def test_no_truncation_gives_a_wrong_answer(tmp_path, triple, name):
    library = build(tmp_path / name, COUNT + TOTAL, triple)
    library = pack(tmp_path / "a.a", library) if name == "a.o" else library
    whole, data = read_binary(library), library.read_bytes()
    assert whole.images[0].offers("demo_total_v1")
    for size in range(0, len(data), len(data) // 60):
        cut = read_binary(write(tmp_path / "cut", data[:size]))
        assert cut.damaged or cut == whole, size


def test_files_that_are_no_libraries(tmp_path):
    root = counters(tmp_path, "count", "total")
    make_pipe(root / "pipe.so")
    write(root / "lfs.so", "version https://git-lfs.github.com/spec/v1\n")
    write(root / "empty.so", "")
    write(root / "demo.gz", gzip.compress(b""))
    write(root / "demo.tar.gz", gzip.compress(b""))
    reasons = {
        "pipe.so": "not a regular file",
        "lfs.so": "Git LFS",
        "empty.so": "is empty",
        "demo.gz": "unpack it",
        "demo.tar.gz": "holds no tar archive",
        "gone.so": "does not exist",
    }
    for name, reason in reasons.items():
        (found,) = named(root, root / name)
        assert (found.code, reason in found.message) == ("library/unreadable", True)


def test_a_found_library_gives_one_warning_until_it_is_rebuilt(tmp_path):
    root, snapshot = counters(tmp_path, "count", "total", "third"), Snapshot()
    path = root / ".aug-build/native-linux-x64/artifact/lib/libdemo.so"
    assert native_findings(root, snapshot) == []
    copy = write(root / ".aug-build/lib/libdemo.so", build(path, COUNT).read_bytes())
    snapshot.refresh()
    (found,) = native_findings(root, snapshot)
    assert (found.code, found.severity, len(found.related)) == ("library/stale", "warning", 1)
    copy.unlink()
    build(path, COUNT + TOTAL + COUNT.replace("count", "third"))
    snapshot.refresh()
    assert native_findings(root, snapshot) == []
    (export,) = verification(snapshot, enclosing_package(snapshot, root), "demo_total_v1").exports
    assert (export.library.path, export.target, export.format) == (path, "Linux x64", "ELF shared library")
    assert libraries.library_digest(snapshot, path) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_choice_of_a_library_to_load(tmp_path, monkeypatch):
    monkeypatch.setenv("AUG_NATIVE_ARTIFACT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(libraries, "host_target", lambda: ("linux", "x64"))
    root = counters(tmp_path / "package", "count", targets=[LINUX, LINUX_ARM])

    def choice(*paths):
        snapshot = Snapshot({"libraries": paths})
        found = libraries.loadable(snapshot, enclosing_package(snapshot, root))
        return [library.path for library in found.libraries] or found.reason

    assert choice() is None
    build(root / ".aug-build/native-linux-arm64/artifact/lib/libdemo.so", COUNT, LINUX_ARM)
    assert choice() == "libdemo.so is built for Linux arm64, which this machine is not"
    cached = build(tmp_path / "cache" / CACHE_KEY / "lib/libdemo.so", COUNT)
    assert choice() == [cached]
    built = write(root / ".aug-build/native/artifact/lib/libdemo.so", cached.read_bytes())
    assert choice() == [built]
    assert choice(pack(root / "libdemo.a", build(root / "a.o", COUNT))) == [root / "libdemo.a"]


def test_the_pinned_artifact_replaces_a_copy_that_a_build_left(tmp_path, monkeypatch):
    monkeypatch.setenv("AUG_NATIVE_ARTIFACT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(libraries, "host_target", lambda: ("linux", "x64"))
    root, snapshot = counters(tmp_path / "package", "count", targets=[LINUX, LINUX_ARM]), Snapshot()
    package = enclosing_package(snapshot, root)
    copy = build(root / ".aug-build/lib/libdemo.so", TOTAL)
    assert [library.path for library in libraries.loadable(snapshot, package).libraries] == [copy]
    cached = build(tmp_path / "cache" / CACHE_KEY / "lib/libdemo.so", COUNT)
    snapshot.refresh()
    assert [library.path for library in libraries.libraries(snapshot, package)] == [cached]


def test_a_configured_library_that_is_not_built_is_an_info_on_the_setting(tmp_path):
    root, snapshot = counters(tmp_path, "count", "total"), Snapshot()
    write(root / "aug-lsp.toml", 'library = ["libcount.so", "out/libtotal.so"]')
    count = build(root / "libcount.so", COUNT)
    (found,) = native_findings(root, snapshot)
    assert (found.code, found.severity, found.location.path.name) == ("library/not-built", "info", "aug-lsp.toml")
    assert found.message.startswith("out/libtotal.so does not exist")
    assert found.help == "build it, or correct the path"
    write(root / "aug-lsp.toml", 'library = ["libcount.so", "out/libtotal.so"]\nbuild = "make"')
    assert [each.help for each in native_findings(root)] == ["run the `build` command of these settings"]
    assert summary(named(root, count)) == [("missing", "demo_total_v1")]
    build(root / "out/libtotal.so", TOTAL)
    snapshot.refresh()
    assert native_findings(root, snapshot) == []


# Their examples need a whole artifact, and are tried in test_loading_elsewhere.py and test_tarballs.py.
OF_ARTIFACTS = ("archive-contents", "archive-pin", "clash", "cxx-runtime", "dependency", "macos", "undefined")
# This one needs files of different ages, and is tried in test_who_builds.py.
TRIED_ELSEWHERE = (*OF_ARTIFACTS, "outdated")


@pytest.mark.parametrize(
    "code",
    [code for code in catalogue.all_rules() if code.startswith("library/") and not code.endswith(TRIED_ELSEWHERE)],
)
@builds_for_x86_linux
def test_the_manuals_example(tmp_path, code):
    name, *sides = re.search(r"--- (.+)\n-(.+)\n\+(.+)", catalogue.page(catalogue.all_rules()[code])).groups()
    for number, line in enumerate(sides):
        root = counters(tmp_path / str(number), "count")
        write(root / "adapter.c", COUNT)
        write(root / "linker-script.so", "INPUT(libdemo.so)\n")
        source = line if name.startswith("adapter") else COUNT
        library = build(root / "libdemo.so", source, LINUX, "-g", language="c++" if name.endswith(".cpp") else "c")
        damage = ("--update-section", ".debug_info=adapter.c")
        tool("objcopy", *damage, library, "damaged-debug-info.so", cwd=root)
        library = needing_glibc(root, "2.38") if code == "library/glibc" else library
        library = pack(root / "libdemo.a", build(root / "a.o", COUNT)) if code == "library/linkage" else library
        if code == "library/stale":
            (root / ".aug-build/lib").mkdir(parents=True)
            shutil.move(library, root / ".aug-build/lib")
        else:
            write(root / "aug-lsp.toml", line if name == "aug-lsp.toml" else f"library = {json.dumps(library.name)}")
        if name == "aug-package.json":
            edit(root / name, next(side for side in sides if side in (root / name).read_text()), line)
        assert [found.code for found in native_findings(root)] == [code][number:]
        if number == 0:
            assert_page_describes_fixes(code, native_findings(root))


def test_many_mangled_symbols_cost_work_in_proportion(tmp_path):
    def work(size):
        names = [f"count{number:04}" for number in range(size)]
        root = counters(tmp_path / str(size), *names, "last")
        source = "".join(f"long demo_{name}_v1() {{ return 0; }}\n" for name in names)
        build(root / "libdemo.so", source + 'extern "C" long demo_last_v1() { return 0; }', language="c++")
        write(root / "aug-lsp.toml", 'library = "libdemo.so"')
        return calls_made(lambda: native_findings(root))

    work(1)
    (small, _), (large, found) = work(100), work(300)
    assert [item.code for item in found] == ["library/mangled"] * 300
    assert large < 3.3 * small
