"""Whatever August would link can be run: static archives, archives, cycles, runtime files and main.yaml's libraries."""

import shutil
import subprocess
import tarfile

import pytest

from aug_lsp import api
from aug_lsp.build import linking
from aug_lsp.build.cache import cache_folder
from aug_lsp.evaluation import preparing
from aug_lsp.evaluation.library_choice import own_library
from aug_lsp.evaluation.results import Policy
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from support.artifacts import ARTIFACT, pack, set_artifact, shared, static
from support.installing import install
from support.lsp import Editor
from support.native_side import LINUX, MACOS, build, counters, native_findings, set_targets, tool
from support.projects import write
from support.running import run_code, said
from support.systems import builds_for_x86_linux
from support.tools import run_cli

pytestmark = builds_for_x86_linux

ANSWER = "long demo_count_v1(void) { return 42; }"
USES_CORE = "long core(void); long demo_count_v1(void) { return core(); } long base(void) { return 40; }"
CORE = "long core(void) { return 42; }"
CORE_IN_A_CYCLE = "long base(void); long core(void) { return base() + 2; }"
THROWS = """#include <stdexcept>
static std::runtime_error made_at_start("42");
extern "C" long demo_count_v1() {
    try { throw made_at_start; } catch (std::exception &error) { return std::stol(error.what()); }
}
"""
ORIGIN = "-Wl,-rpath,$ORIGIN"


@pytest.fixture
def root(tmp_path):
    root = counters(tmp_path / "demo", "count")
    set_artifact(root, runtime=[])
    return root


@pytest.fixture
def lib(root):
    return root / ARTIFACT / "lib"


def count(root, *policy, **settings):
    return run_code(root / "src/api.aug", "_count()", *policy, **settings)


def test_a_static_archive_with_hidden_functions_variables_and_an_unused_member(root, lib):
    code = "long answer = 42; long demo_count_v1(void) { return answer; }"
    unused = "long absent(void); long unused(void) { return absent(); }"
    set_artifact(root, link=["lib/libdemo.a"])
    for flags in ["-fPIE"], ["-fPIC", "-fvisibility=hidden"]:
        static(lib / "libdemo.a", code, unused, flags=flags)
        result = count(root)
        assert (said(result), [each.name for each in result.libraries]) == ("42", [f"{ARTIFACT}/lib/libdemo.a"])
    package = api.load(root)
    assert (package.count(), package.libraries) == (42, (lib / "libdemo.a",))


@pytest.mark.parametrize("runtime", [("libstdc++.a", "libgcc_eh.a"), ("libstdc++.so.6", "libgcc_s.so.1")])
def test_a_static_cxx_archive_runs_with_the_runtime_that_its_artifact_links(root, lib, runtime):
    static(lib / "libdemo.a", THROWS, flags=["-fPIC"], compiler="c++")
    for name in runtime:
        shutil.copy(subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip(), lib)
    target = {"cxxRuntime": "bundled-libstdc++", "cxxABI": "itanium-cxx11", "minimumLibc": "2.99"}
    set_artifact(root, link=[f"lib/{name}" for name in ("libdemo.a", *runtime)], target=target)
    assert (said(count(root)), native_findings(root)) == ("42", [])


def test_cxx_without_its_runtime_fails_as_in_august_and_says_what_to_link(root, lib):
    static(lib / "libdemo.a", THROWS, flags=["-fPIC"], compiler="c++")
    set_artifact(root, link=["lib/libdemo.a"], target={"cxxRuntime": "bundled-libstdc++", "cxxABI": "itanium-cxx11"})
    [found] = native_findings(root)
    assert found.message.startswith("libdemo.a uses the C++ runtime")
    assert "libstdc++.a and libgcc_eh.a" in found.help
    assert said(count(root)).endswith(found.help)
    shared(lib / "libdemo.so", THROWS, "-nodefaultlibs", "-lc", compiler="c++")
    set_artifact(root, link=["lib/libdemo.so"])
    [found] = native_findings(root)
    assert found.help == "link it with `c++`, which adds the C++ runtime"
    assert said(count(root)).endswith(found.help)


def test_an_archive_is_linked_again_only_when_it_changes(root, lib, monkeypatch):
    def prepare():
        snapshot = Snapshot()
        return preparing.prepared(snapshot, own_library(snapshot, enclosing_package(snapshot, root)))

    links, link_library = [], linking.link_library
    monkeypatch.setattr(linking, "link_library", lambda *arguments: links.append(link_library(*arguments)))
    set_artifact(root, link=["lib/libdemo.a"])
    static(lib / "libdemo.a", ANSWER)
    assert said(count(root)) == "42"
    prepare()
    links.clear()
    (first,) = prepare().origins
    assert links == []
    static(lib / "libdemo.a", ANSWER.replace("42", "43"))
    assert (said(count(root)), first.exists()) == ("43", False)


def test_a_thin_archive_follows_its_members(root):
    for answer in "42", "43":
        tool("cc", "-c", "-xc", "-", "-o", root / "one.o", input=ANSWER.replace("42", answer))
        if answer == "42":
            tool("ar", "rcsT", "libdemo.a", "one.o", cwd=root)
        assert said(count(root, libraries=(root / "libdemo.a",))) == answer


@pytest.mark.parametrize("first", ["libdemo.so", "libdemo.a"])
@pytest.mark.parametrize("second", ["libcore.so", "libcore.a"])
def test_link_libraries_that_need_each_other(root, lib, first, second):
    for name, code in (first, USES_CORE), (second, CORE_IN_A_CYCLE):
        static(lib / name, code) if name.endswith(".a") else shared(lib / name, code, "-Wl,-z,now")
    set_artifact(root, link=[f"lib/{second}", f"lib/{first}"])
    assert said(count(root)) == "42"


def test_libraries_that_name_each_other(root, lib, monkeypatch):
    def make(*flags):
        core = shared(lib / "libcore.so", CORE_IN_A_CYCLE, shared(lib / "libdemo.so", USES_CORE), *flags)
        shared(lib / "libdemo.so", USES_CORE, core, *flags)

    set_artifact(root, link=["lib/libdemo.so", "lib/libcore.so"])
    make()
    assert said(count(root)) == "42"
    make(ORIGIN)
    monkeypatch.setenv("CC", "no-such-compiler")
    assert said(count(root)) == "42"


def test_what_cannot_be_linked_says_why(root, lib, monkeypatch):
    set_artifact(root, link=["lib/libdemo.a"])
    static(lib / "libdemo.a", USES_CORE)
    assert said(count(root)).startswith(f"eval/unloadable: the library `{ARTIFACT}/lib/libdemo.a` uses `core`")
    static(lib / "libdemo.a", "long answer; long demo_count_v1(void) { return (long)&answer; }", flags=["-fno-pic"])
    assert said(count(root)).endswith("compile it with -fPIC to run it here")
    static(lib / "libdemo.a", ANSWER)
    monkeypatch.setenv("CC", "no-such-compiler")
    assert said(count(root)).startswith("eval/unsupported: the library libdemo.a cannot be made ready to load: $CC")


def test_the_starters_archive_inside_its_tarball(root, tmp_path):
    set_artifact(root, link=["libdemo.a"])
    library = static(tmp_path / "libdemo.a", ANSWER)
    pack(root, {"libdemo.a": library.read_bytes()}, name=f".aug-build/native/{LINUX}.tar.gz")
    done = run_cli("eval", "src/api.aug", "_count()", cwd=root)
    assert (done.stdout, done.stderr) == ("42\n", f"Called .aug-build/native/{LINUX}.tar.gz/libdemo.a.\n")


def test_the_starter_of_another_machine_is_explained(root, tmp_path):
    set_targets(root, MACOS, kind="static", files=["libdemo.a"])
    tool("llvm-ar", "rcs", tmp_path / "libdemo.a", build(tmp_path / "one.o", ANSWER, MACOS))
    pack(root, {"libdemo.a": (tmp_path / "libdemo.a").read_bytes()}, name=f".aug-build/native/{MACOS}.tar.gz")
    assert "libdemo.a is built for macOS arm64, which this machine is not" in said(count(root))


def test_a_tarball_is_unpacked_only_into_the_cache(root, tmp_path):
    core = shared(tmp_path / "libcore.so", CORE)
    files = {"lib/libdemo.so": shared(tmp_path / "libdemo.so", USES_CORE, core, ORIGIN).read_bytes()}
    files |= {"deps/libcore.so": core.read_bytes(), "../escaped": b"", f"{tmp_path}/absolute": b"", "unlisted": b""}
    link = tarfile.TarInfo("share/link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    set_artifact(root, runtime=["deps/libcore.so", "share/link"])
    archive = pack(root, files, link)
    core.unlink()
    before = {*tmp_path.rglob("*"), *cache_folder().rglob("*")}
    assert said(count(root, libraries=(archive,))) == "42"
    written = [path for path in {*tmp_path.rglob("*"), *cache_folder().rglob("*")} - before if not path.is_dir()]
    assert sorted(path.name for path in written) == ["libcore.so", "libdemo.so", "lock"]
    assert all(path.is_relative_to(cache_folder()) for path in written)


def test_a_tarball_serves_an_installed_package(root, tmp_path):
    write(root / "src/export.aug", "export count from api\n")
    write(root / "src/api.aug", "extern C _count() returns int\ncount():\n    unsafe:\n        return _count()\n")
    archive = pack(root, {"lib/libdemo.so": shared(tmp_path / "libdemo.so", ANSWER).read_bytes()})
    write(tmp_path / "app/main.aug", "import count from demo\nprint(value=count())\n")
    install(tmp_path / "app", demo=root)
    assert run_cli("run", "--library", str(archive), cwd=tmp_path / "app").stdout == "42\n"


@pytest.fixture
def scattered(root, lib):
    """An artifact whose own zlib lies in another folder. Returns its two libraries."""
    own_zlib = shared(lib.parent / "deps/libz.so.1", CORE)
    write(lib.parent / "share/data.txt", "data")
    set_artifact(root, runtime=["deps/libz.so.1", "share/data.txt"])
    return shared(lib / "libdemo.so", USES_CORE, own_zlib, ORIGIN), own_zlib


def test_runtime_files_are_gathered_as_august_does(root, scattered):
    result = count(root)
    assert (said(result), result.findings) == ("42", ())
    write(root / ARTIFACT / "other/libz.so.1", "another")
    set_artifact(root, runtime=["deps/libz.so.1", "other/libz.so.1"])
    assert "two different files named libz.so.1" in said(count(root))


def test_a_runtime_library_from_another_folder_needs_consent_too(root, scattered):
    library, runtime = scattered
    held_back = count(root, Policy(frozenset([root, library])))
    assert (held_back.status, [consent.path for consent in held_back.consents]) == ("unsupported", [runtime])
    with Editor(root) as editor:
        uri = editor.open(root / "src/api.aug")
        editor.answer_prompt = lambda prompt: "Trust"
        editor.command("trustLibrary", uri=uri, path=str(library))
        assert str(runtime) in editor.sent("window/showMessageRequest")[0]["message"]
        assert editor.command("evaluate", uri=uri, code="_count()")["text"] == "42"


def test_nothing_is_unpacked_or_linked_without_consent(root, tmp_path):
    set_artifact(root, link=["libdemo.a"])
    files = {"libdemo.a": static(tmp_path / "libdemo.a", ANSWER).read_bytes()}
    archive = pack(root, files, name=f".aug-build/native/{LINUX}.tar.gz")
    shutil.rmtree(cache_folder() / "linked", ignore_errors=True)
    assert [consent.path for consent in count(root, Policy()).consents] == [archive]
    assert not (cache_folder() / "linked").exists()
    with Editor(root) as editor:
        uri = editor.open(root / "src/api.aug")
        assert editor.command("listLibraries", uri=uri)[0]["path"] == str(archive)
        editor.answer_prompt = lambda prompt: "Trust"
        editor.command("trustLibrary", uri=uri, path=str(archive))
        assert editor.command("evaluate", uri=uri, code="_count()")["text"] == "42"


@pytest.fixture
def app(tmp_path):
    write(tmp_path / "app/main.aug", "")
    externs = ("core() returns int", "labs(int value) returns int", "compressBound(int size) returns int")
    return write(tmp_path.resolve() / "app/plain.aug", "".join(f"extern C {each}\n" for each in externs))


@pytest.mark.parametrize(("make", "name"), [(shared, "libcore.so"), (static, "libcore.a")])
def test_the_libraries_of_main_yaml(app, make, name):
    library = make(app.parent / "my libs" / name, CORE)
    listed = "libraries:\r\n- core # ours\r\n\r\n  - 'z'\r\n  - m\r\nlibrary_paths:\r\n  - none\r\n  - \"my libs\"\r\n"
    write(app.with_name("main.yaml"), listed)
    result = run_code(app, "[core(), labs(value=-1), compressBound(size=0)]")
    assert (said(result), result.libraries[0].name) == ("[42, 1, 13]", f"my libs/{name}, libz and libm")
    assert [consent.path for consent in run_code(app, "core()", Policy(frozenset([app.parent]))).consents] == [library]
    with Editor(app.parent) as editor:
        uri = editor.open(app)
        editor.answer_prompt = lambda prompt: "Trust"
        editor.command("trustLibrary", uri=uri, path=str(library))
        assert editor.command("evaluate", uri=uri, code="core()")["text"] == "42"


def test_a_library_of_main_yaml_that_is_not_installed(app):
    write(app.with_name("main.yaml"), "libraries:\n  - nowhere\n")
    assert "the linker does not find the library `nowhere`; install" in said(run_code(app, "core()"))


def test_a_reproducer_links_the_static_archive_itself(root, lib):
    set_artifact(root, link=["lib/libdemo.a"])
    static(lib / "libdemo.a", ANSWER, flags=["-fPIC", "-fvisibility=hidden"])
    done = run_cli("trace", "src/api.aug", "_count()", "--compile", "again", cwd=root)
    assert done.returncode == 0, done.stderr
    assert "42" in subprocess.run([root / "again"], capture_output=True, text=True, check=True).stdout


def test_an_applications_library_serves_its_dependency_in_place(root, tmp_path):
    write(root / "aug-lsp.toml", 'build = "false"\n')
    api_text = (root / "src/api.aug").read_text()
    write(root / "src/api.aug", api_text + "count() returns int:\n    unsafe:\n        return _count()\n")
    write(root / "src/export.aug", "export count from api\n")
    app = write(tmp_path / "app/main.aug", "import count from demo\nprint(value=count())\n").parent
    write(app / "main.yaml", "packages:\n  demo: ../demo\n")
    write(app / "aug-lsp.toml", 'library = "libdemo.so"\n')
    shared(app / "libdemo.so", ANSWER)
    done = run_cli("run", cwd=app)
    assert (done.stdout, done.stderr) == ("42\n", "Called libdemo.so.\n")
