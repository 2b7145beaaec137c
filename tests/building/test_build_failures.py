"""What a build says when it fails."""

import pytest

from aug_lsp.build.errors import BuildFailed, CannotBuild
from support.building import COMMAND, SOURCES, built, counter_package
from support.projects import edit, findings, underlined, write
from support.systems import linux_only
from support.tools import require

both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def errors(root):
    with pytest.raises(BuildFailed) as failure:
        built(root)
    return failure.value.findings


def places(found):
    return [(item.code, item.location.path.name, underlined(item)) for item in found]


@both_compilers
@pytest.mark.parametrize("settings", [SOURCES, COMMAND.replace("cc ", "$CC ")])
def test_each_files_error_is_on_its_token(tmp_path, monkeypatch, compiler, settings):
    monkeypatch.setenv("CC", require(compiler))
    root = counter_package(tmp_path / "a: b", settings)
    edit(root / "native/src/count.c", "BASE +", "absent +")
    write(root / "native/src/extra.c", "int extra(void) {\r\n\t/* éééé */ return missing;\r\n}\r\n")
    found = errors(root)
    assert places(found) == [("build/compile", "count.c", "absent"), ("build/compile", "extra.c", "missing")]
    assert "`absent`" in found[0].message


@both_compilers
def test_an_error_in_a_foreign_header_is_shown_where_it_is_included(tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", require(compiler))
    root = counter_package(tmp_path / "demo", SOURCES + 'include = ["../foreign"]')
    write(tmp_path / "foreign/other.h", "#error configure me\n")
    edit(root / "native/src/extra.c", "int", "#include <other.h>\nint")
    [found] = errors(root)
    assert (underlined(found), found.related[0].location.path.name) == ("#include <other.h>", "other.h")


@both_compilers
def test_a_missing_header_says_what_to_install(tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", require(compiler))
    root = counter_package(tmp_path)
    edit(root / "native/src/extra.c", "int", "#include <gizmo.h>\nint")
    [found] = errors(root)
    assert (underlined(found), "`libgizmo-dev`" in found.help) == ("<gizmo.h>", True)


@pytest.mark.parametrize(("compiler", "flags"), [("gcc", ""), ("clang", "-fuse-ld=lld")])
@linux_only("Apple's linker names no line")
def test_only_the_runtimes_own_symbol_may_stay_undefined(tmp_path, monkeypatch, compiler, flags):
    monkeypatch.setenv("CC", require(compiler))
    monkeypatch.setenv("LDFLAGS", flags)
    root = counter_package(tmp_path)
    declared = "char aug_native_cancelled_v1(void);\nint absent(void);\n"
    source = write(root / "native/src/extra.c", declared + "int extra(void) { return aug_native_cancelled_v1(); }\n")
    built(root)
    edit(source, "return", "return absent() +")
    found = errors(root)
    assert (places(found), found[0].related) == ([("build/link", "extra.c", "absent")], ())


def test_a_failed_command_is_quoted(tmp_path):
    [found] = errors(counter_package(tmp_path, 'build = "echo no luck; exit 3"'))
    assert places([found]) == [("build/command", "aug-lsp.toml", "build")]
    assert found.message == "`echo no luck; exit 3` failed with status 3"
    assert found.help == "the output ended with:\nno luck"


@pytest.mark.parametrize(
    ("settings", "environment", "expected"),
    [
        (SOURCES, {"PATH": "", "CC": ""}, "no C compiler was found; install one with `"),
        (SOURCES, {"CC": "no-such-cc"}, "$CC names the compiler `no-such-cc`, which was not found"),
        (SOURCES, {"CFLAGS": "'"}, "$CFLAGS cannot be split into words"),
        (SOURCES, {"XDG_CACHE_HOME": "/dev/null"}, "cannot be written: not a directory"),
        (SOURCES + 'link = "gizmo"', {}, "does not find `-lgizmo`; install the library's development package"),
        (SOURCES + 'link = "lib/gizmo.a"', {}, "`link` names lib/gizmo.a, which does not exist"),
        (SOURCES + 'pkg-config = ["zlib", "gizmo"]', {}, "pkg-config does not find `gizmo`; install"),
        (SOURCES + 'pkg-config = "zlib >= 99"', {}, "zlib >= 99"),
        (SOURCES + 'pkg-config = "zlib"', {"PKG_CONFIG": "absent"}, "`absent` was not found; install it with `"),
        ('sources = "src/*.c"', {}, "`sources` has `src/*.c`, which matches no C or C++ file"),
    ],
)
def test_what_the_machine_lacks_is_named(tmp_path, monkeypatch, settings, environment, expected):
    require("pkg-config")
    root = counter_package(tmp_path, settings)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CannotBuild) as failure:
        built(root)
    assert expected in str(failure.value)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (SOURCES + 'build = "make"', "keep one of them"),
        ('link = ["-lz"]', "without a leading dash"),
        ('build = ["make"]', "a shell command, as one string"),
    ],
)
def test_wrong_settings_are_findings(tmp_path, settings, expected):
    found = findings(counter_package(tmp_path, settings))
    assert [expected in item.message for item in found if item.location.path.name == "aug-lsp.toml"] == [True]
