"""Whether an artifact would load on another machine, judged from its files."""

import json
import random
import shutil

import pytest

from aug_lsp.contract.binary import model
from aug_lsp.contract.binary.reader import read_binary
from aug_lsp.evaluation.preparing import relies_on_programs_path
from aug_lsp.project.snapshot import Snapshot
from support.artifacts import ARTIFACT, set_artifact, shared, static
from support.installing import install
from support.manual import assert_page_describes_fixes
from support.native_side import LINUX_ARM, MACOS, MUSL, build, counters, native_findings
from support.projects import apply_fix, underlined, write
from support.systems import builds_for_x86_linux
from support.tools import run_cli

pytestmark = builds_for_x86_linux

ALONE = "long demo_count_v1(void) { return 1; }"
USES_CORE = "long core(void); long demo_count_v1(void) { return core(); }"
CORE = "long core(void) { return 1; }"
ORIGIN = "-Wl,-rpath,$ORIGIN"
BOTH = ["lib/libdemo.so", "lib/libcore.so"]
VECTOR = """#include <vector>
extern "C" long demo_count_v1(long size) { std::vector<long> items; items.resize(size); return items.size(); }
void std_too_long() { std::__throw_bad_array_new_length(); }
"""


@pytest.fixture
def root(tmp_path):
    root = counters(tmp_path / "demo", "count")
    set_artifact(root, runtime=["lib/libdemo.so"])
    return root


@pytest.fixture
def lib(root):
    return root / ARTIFACT / "lib"


def told(root, *named):
    found = native_findings(root, Snapshot({"libraries": named} if named else {}))
    assert all(item.severity.name == "WARNING" for item in found)
    return [f"{item.code.removeprefix('library/')}: {item.message}" for item in found]


def test_a_needed_library_must_be_listed(root, lib):
    shared(lib / "libdemo.so", USES_CORE, shared(lib / "libcore.so", CORE), ORIGIN, "-Wl,--no-as-needed", "-lm")
    reason = "which is neither the platform's nor in `runtime.files`"
    assert told(root) == [f"dependency: libdemo.so needs `libcore.so`, {reason}"]
    assert_page_describes_fixes("library/dependency", native_findings(root))
    set_artifact(root, runtime=BOTH)
    assert told(root) == []
    (lib / "libcore.so").unlink()
    assert told(root)[0].endswith("is in `runtime.files`, but is not there")


@pytest.mark.parametrize(
    ("search", "said"),
    [
        ("/opt/stage", "is found only through the absolute search path `/opt/stage`"),
        ("$ORIGIN/../deps", "no search path leads to the folder"),
        ("", "no search path leads to the folder"),
        ("/opt/stage:${ORIGIN}/", None),
        ("$ORIGIN/../lib", None),
    ],
)
def test_a_shipped_library_is_found_in_the_one_folder_that_august_fills(root, lib, search, said):
    core = shared(lib.parent / "deps/libcore.so", CORE)
    shared(lib / "libdemo.so", USES_CORE, core, *[f"-Wl,-rpath,{search}"] * bool(search))
    set_artifact(root, runtime=["deps/libcore.so"])
    assert [said in line for line in told(root)] == [True] * bool(said)


@pytest.mark.parametrize(("tags", "is_found"), [("--disable-new-dtags", True), ("--enable-new-dtags", False)])
def test_dependencies_are_followed_all_the_way_down(root, lib, tags, is_found):
    deep = shared(lib / "libdeep.so", "long deep(void) { return 1; }")
    core = shared(lib / "libcore.so", "long deep(void); long core(void) { return deep(); }", deep)
    shared(lib / "libdemo.so", USES_CORE, core, ORIGIN, f"-Wl,{tags}")
    set_artifact(root, runtime=[*BOTH, "lib/libdeep.so"])
    assert [line.startswith("dependency: libcore.so needs `libdeep.so`") for line in told(root)] == [True][is_found:]


def test_link_libraries_need_no_search_path_and_may_leave_symbols_to_each_other(root, lib):
    core = shared(lib / "libcore.so", "long demo_count_v1(void); long core(void) { return demo_count_v1(); }")
    shared(lib / "libdemo.so", USES_CORE, core)
    set_artifact(root, link=BOTH)
    assert told(root) == []


def test_a_library_that_calls_itself_by_a_name_that_is_not_shipped(root, lib):
    shared(lib / "libdemo.so", ALONE, "-Wl,-soname,libdemo.so.1")
    assert told(root)[0].startswith("dependency: libdemo.so calls itself `libdemo.so.1`")


def test_a_shipped_library_that_lacks_a_version_or_is_for_another_target(root, lib):
    def core(version):
        script = write(root / "versions", f"{version} {{ global: core; }};")
        return shared(lib / "libcore.so", CORE, f"-Wl,--version-script={script}")

    shared(lib / "libdemo.so", USES_CORE, core("CORE_2"), ORIGIN)
    set_artifact(root, runtime=BOTH)
    assert told(root) == []
    core("CORE_1")
    assert told(root) == ["dependency: libdemo.so needs `CORE_2` of `libcore.so`, but the shipped copy is older"]
    build(lib / "libcore.so", CORE, LINUX_ARM)
    assert "is not a shared library for x86_64-unknown-linux-gnu" in told(root)[0]


@pytest.mark.parametrize("triple", [LINUX_ARM, MUSL, MACOS])
def test_undefined_symbols_on_any_target(tmp_path, triple):
    root = counters(tmp_path, "count", targets=[triple])
    code = """long adler32(void), strlen(const char *), aug_native_cancelled_v1(void); double sin(double);
        __attribute__((weak)) long hook(void);
        API long demo_count_v1(char *text) { return hook() + strlen(text) + aug_native_cancelled_v1() + sin(*text) %s; }
    """
    flags = ["-Wl,-undefined,dynamic_lookup,-install_name,@rpath/libdemo.so"] * (triple == MACOS)
    build(root / ARTIFACT / "lib/libdemo.so", code % "", triple, *flags)
    assert told(root) == []
    build(root / ARTIFACT / "lib/libdemo.so", code % "+ adler32()", triple, *flags)
    assert told(root) == ["undefined: libdemo.so uses `adler32`, which no library that it needs provides"]
    assert_page_describes_fixes("library/undefined", native_findings(root))


def test_undefined_symbols_in_the_members_of_a_static_archive_that_would_be_linked(root, lib):
    set_artifact(root, link=["lib/libdemo.a"], runtime=[])
    unused = "long absent(void); long unused(void) { return absent(); }"
    sound = '#include <stdio.h>\n__thread long calls; long core(void) { return fputs("", stderr) + calls++; }'
    static(lib / "libdemo.a", USES_CORE, sound, unused, flags=["-fPIC"])
    assert told(root) == []
    static(lib / "libdemo.a", USES_CORE, "long adler32(void); long core(void) { return adler32(); }", unused)
    assert told(root) == ["undefined: libdemo.a uses `adler32`, which no library that it needs provides"]
    static(lib / "libz.a", "long adler32(void) { return 1; }")
    set_artifact(root, link=["lib/libz.a", "lib/libdemo.a"])
    assert told(root) == []


def test_the_cxx_runtime_against_the_floor_and_the_manifest(root, lib):
    shared(lib / "libdemo.so", VECTOR, ORIGIN, compiler="c++")
    assert told(root) == []
    set_artifact(root, target={"minimumLibc": "2.28"})
    assert told(root)[0].startswith("cxx-runtime: libdemo.so needs GLIBCXX_3.4.29 from the system's `libstdc++.so.6`")
    assert_page_describes_fixes("library/cxx-runtime", native_findings(root))
    set_artifact(root, target={"cxxRuntime": "bundled-libstdc++", "cxxABI": "itanium-cxx11"})
    assert told(root) == [
        "cxx-runtime: libdemo.so would load the system's libstdc++, but the manifest says `bundled-libstdc++`"
    ]


def test_a_runtime_file_counts_for_the_glibc_floor(root, lib):
    core = shared(lib / "libcore.so", "long gettid(void); long core(void) { return gettid(); }")
    shared(lib / "libdemo.so", USES_CORE, core, ORIGIN)
    set_artifact(root, runtime=BOTH, target={"minimumLibc": "2.28"})
    assert told(root)[0].startswith("glibc: the runtime file libcore.so needs glibc 2.30")


def dylib(path, code, *flags, name=None):
    identity = f"-Wl,-install_name,{name or '@rpath/' + path.name}"
    # Lazy binding needs this function of libSystem, which is not here.
    return build(path, code, MACOS, identity, "-Wl,-U,dyld_stub_binder", *flags)


@pytest.mark.parametrize(
    ("name", "is_listed", "said"),
    [
        ("@rpath/libcore.so", True, None),
        ("@loader_path/libcore.so", True, None),
        ("/usr/lib/libcore.so", False, None),
        ("@rpath/libcore.so", False, "is neither the platform's"),
        ("/opt/homebrew/lib/libcore.so", True, "is an absolute path"),
        ("@loader_path/../deps/libcore.so", True, "no search path leads"),
    ],
)
def test_mach_o_dependencies(tmp_path, name, is_listed, said):
    root = counters(tmp_path, "count", targets=[MACOS])
    set_artifact(root, runtime=BOTH[: 1 + is_listed])
    lib = root / ARTIFACT / "lib"
    dylib(lib / "libdemo.so", USES_CORE, dylib(lib / "libcore.so", CORE, name=name))
    assert [said in line for line in told(root)] == [True] * bool(said)


@pytest.mark.parametrize(
    ("name", "flags", "relies"),
    [
        ("@rpath/libcore.so", (), True),
        ("@rpath/libcore.so", ("-Wl,-rpath,@executable_path/lib",), True),
        ("@rpath/libcore.so", ("-Wl,-rpath,@loader_path",), False),
        ("@loader_path/libcore.so", (), False),
    ],
)
def test_a_dylib_that_needs_a_programs_search_path_is_known_before_loading(tmp_path, name, flags, relies):
    library = dylib(tmp_path / "libdemo.so", USES_CORE, dylib(tmp_path / "libcore.so", CORE, name=name), *flags)
    assert relies_on_programs_path(read_binary(library).images[0]) is relies


def test_a_shipped_libcxx_on_macos(tmp_path):
    root = counters(tmp_path, "count", targets=[MACOS])
    target = {"cxxRuntime": "system-libc++", "cxxABI": "apple-libc++"}
    set_artifact(root, runtime=["lib/libc++.1.dylib"], target=target)
    lib = root / ARTIFACT / "lib"
    dylib(lib / "libdemo.so", USES_CORE, dylib(lib / "libc++.1.dylib", CORE, name="/usr/lib/libc++.1.dylib"))
    assert told(root) == []
    dylib(lib / "libdemo.so", USES_CORE, dylib(lib / "libc++.1.dylib", CORE))
    assert told(root) == ["cxx-runtime: libdemo.so would load a shipped libc++, but the manifest says `system-libc++`"]


def test_the_minimum_macos_and_the_platform(tmp_path):
    root = counters(tmp_path, "count", targets=[MACOS])
    library = dylib(root / "libdemo.so", ALONE)
    assert told(root, library) == []
    set_artifact(root, target={"minimumOS": "13.0"})
    (found,) = native_findings(root, Snapshot({"libraries": (library,)}))
    assert (found.code, underlined(found)) == ("library/macos", '"13.0"')
    assert_page_describes_fixes("library/macos", [found])
    assert told(root, shutil.copy(library, root / "libtrial.so")) == []
    apply_fix(found.fixes[0])
    assert told(root, library) == []
    dylib(library, ALONE, "--target=arm64-apple-ios13")
    assert told(root, library) == ["macos: libdemo.so is built for iOS, but the manifest calls for macOS"]


def test_a_development_build_gets_a_line_in_the_summary(root):
    shared(root / "build/lib/libdemo.so", USES_CORE, shared(root / "libcore.so", CORE))
    done = run_cli("--check", "--strict", "--library", "build/lib/libdemo.so", cwd=root)
    assert done.returncode == 0
    assert done.stdout.startswith("Fine for development, but not to ship: libdemo.so needs `libcore.so`")
    ignoring = run_cli("--check", "--ignore", "library/dependency", "--library", "build/lib/libdemo.so", cwd=root)
    assert ignoring.stdout.startswith("Checked")
    write(root / "build/files.json", "{}")
    assert len(told(root, root / "build/lib/libdemo.so")) == 1


@pytest.mark.parametrize("make", [shared, static])
@pytest.mark.parametrize("is_installed", [True, False])
def test_two_packages_that_export_one_name(tmp_path, make, is_installed):
    def libraries(step):
        for name in packages:
            code = f"{step} long step(void) {{ return 1; }} long demo_{name}_v1(void) {{ return step(); }}"
            yield make(tmp_path / name / ARTIFACT / f"lib/lib{name}{suffix}", code)

    suffix, app = ".so" if make is shared else ".a", tmp_path.resolve() / "app"
    packages = {name: counters(tmp_path / name, name) for name in ("north", "south")}
    for name, package in packages.items():
        set_artifact(package, link=[f"lib/lib{name}{suffix}"], runtime=[])
        manifest = package / "aug-package.json"
        write(manifest, json.dumps(json.loads(manifest.read_text()) | {"name": name}))
    write(app / "main.aug", "print(value=1)\n")
    if is_installed:
        install(app, **packages)
    else:
        write(app / "main.yaml", "packages:\n  north: ../north\n  south: ../south\n")
    assert told(app, *libraries("")) == [
        f"clash: libnorth{suffix} of north and libsouth{suffix} of south both export `step`"
    ]
    assert told(app, *libraries("static")) == told(app, *libraries("__attribute__((weak))")) == []


def test_too_many_dependencies_are_an_info(root, lib, monkeypatch):
    shared(lib / "libdemo.so", ALONE, "-Wl,-rpath,/a:/b:/c")
    monkeypatch.setattr(model, "MOST_DEPENDENCIES", 2)
    (found,) = native_findings(root)
    assert (found.code, "the limit of 2 libraries" in found.message) == ("library/unchecked", True)


@pytest.mark.parametrize("triple", [LINUX_ARM, MACOS])
def test_a_mutated_library_never_stops_the_check(tmp_path, triple):
    root = counters(tmp_path, "count", targets=[triple])
    set_artifact(root, runtime=BOTH)
    lib = root / ARTIFACT / "lib"
    make = dylib if triple == MACOS else lambda path, code, *flags: build(path, code, triple, *flags)
    make(lib / "libdemo.so", USES_CORE, make(lib / "libcore.so", CORE), "-Wl,-rpath,/stage")
    original, chance, seen = (lib / "libdemo.so").read_bytes(), random.Random(1), set()
    for _ in range(40):
        data = bytearray(original)
        for _ in range(4):
            data[chance.randrange(1200)] = chance.randrange(256)
        write(lib / "libdemo.so", bytes(data))
        seen |= {found.severity.name for found in native_findings(root)}
    assert "WARNING" in seen
    assert "ERROR" not in seen
