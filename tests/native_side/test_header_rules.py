import os
import re
import subprocess
import sys
import threading

import pytest

from aug_lsp.contract.header import isolation
from aug_lsp.project.headers import expect_headers
from aug_lsp.project.native import entries
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.native import count_checked
from aug_lsp.semantics.prototypes import disagreement, handle_types, header_prototypes, verification
from support.native_side import (
    LINUX,
    LINUX_ARM,
    MACOS,
    WINDOWS,
    counters,
    edit_descriptor,
    native_findings,
    set_targets,
)
from support.projects import apply_fix, described, edit, lay_out, underlined, write

HEADER = """\
#include <stdint.h>
#define API __attribute__((visibility("default")))
typedef struct { int32_t code; uint32_t message_length; unsigned char message[512]; } aug_native_error_v1;
typedef struct book book;
typedef struct page page;
API int32_t demo_open_v1(const void *title, uint64_t size, book **out, aug_native_error_v1 *error);
API int32_t demo_turn_v1(book *, int64_t, page **, aug_native_error_v1 *);
API double demo_weigh_v1(const book *b /* read, (only) */, const page *p, uint8_t wet);
API void demo_book_release_v1(book *);
API void demo_page_release_v1(page *); // last
"""
NAME = "native/include/demo.h"
COUNT = "#include <stdint.h>\nint64_t demo_count_v1(void);\n"
WRONG_COUNT = COUNT.replace("int64_t", "int32_t")


@pytest.fixture
def root(tmp_path):
    functions = [
        described("api._open", "bindings.Book", "api.Failure", title="utf8"),
        described("api._turn", "bindings.Page", "api.Failure", book="borrow bindings.Book", to_page="i64"),
        described("api._weigh", "f64", book="bindings.Book", page="bindings.Page", wet="bool"),
    ]
    root = lay_out(tmp_path / "café shop", functions=functions, resources=["bindings.Book", "bindings.Page"])
    set_targets(root, LINUX, LINUX_ARM, MACOS)
    write(root / NAME, HEADER)
    return root


def codes(root, snapshot=None):
    return [found.code for found in native_findings(root, snapshot)]


def test_a_matching_header_is_counted_and_verified(root):
    snapshot = Snapshot()
    package = enclosing_package(snapshot, root)
    assert codes(root, snapshot) == []
    assert count_checked(snapshot, package) == (1, 0)
    assert verification(snapshot, package, "demo_turn_v1").line == 7
    assert handle_types(snapshot, package) == {"bindings.Book": "book", "bindings.Page": "page"}
    (weigh,) = header_prototypes(snapshot, package)["demo_weigh_v1"]
    assert [weigh.source.text(place) for place in weigh.parameters] == ["const book *b", "const page *p", "uint8_t wet"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "marked", "says"),
    [
        ("uint8_t wet", "_Bool wet", "_Bool wet", "takes `_Bool` for `wet`, but the descriptor calls for `uint8_t`"),
        ("uint64_t size", "int64_t size", "int64_t size", "the length of `title`"),
        ("API double", "API float", "float", "returns `float`"),
        ("API double", "API unsigned", "unsigned", "returns `unsigned int`"),
        ("API double", "API long long int", "long long int", "returns `long long`"),
        ("const void *title, uint64_t size", "uint64_t size, const void *title", "uint64_t size", "for `title`"),
        ("book *, int64_t", "const book *, int64_t", "const book *", "only a handle that is just read"),
        ("book *, int64_t", "struct book *, int64_t", "struct book *", "spelled as in the release"),
        ("book *, int64_t", "book *, long", "long", f"which is `long long` (on {MACOS})"),
        ("const page *p", "const book *p", "const book *p", "handle type of `Page`"),
        ("int64_t, page", "page", "demo_turn_v1", "it lacks `int64_t` for `to_page`"),
        ("int64_t, page", "int64_t, double, page", "double", "has 5 parameters, but the descriptor calls for 4"),
        ("uint8_t wet", "uint8_t wet, ...", "...", "variadic"),
        ("release_v1(page *)", "release_v1(const page *)", "const page *", "may be `const`"),
        ("release_v1(page *)", "release_v1(void)", "demo_page_release_v1", "has 0 parameters"),
        ("release_v1(book *)", "release_v1(void *)", "void *", "calls for `book *`"),
    ],
)
def test_the_wrong_part_is_underlined_once_and_the_fix_restores_it(root, old, new, marked, says, newline):
    write(root / NAME, "\ufeff/* é */" + HEADER.replace(old, new).replace("\n", newline))
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/prototype", marked)
    assert says in found.message
    assert found.related[0].location.path.name == "native.abi.json"
    apply_fix(found.fixes[0])
    assert (root / NAME).read_bytes().decode() == "\ufeff/* é */" + HEADER.replace("\n", newline)


@pytest.mark.parametrize(
    ("old", "new", "code", "marked"),
    [
        ("[512]", "[256]", "header/error-record", "message"),
        ("int32_t code;", "int32_t code; int32_t more;", "header/error-record", "message_length"),
        ("int32_t code;", "int32_t status;", "header/error-record", "aug_native_error_v1"),
        ("typedef struct {", "typedef struct __attribute__((packed)) {", "header/error-record", "aug_native_error_v1"),
        ("aug_native_error_v1", "demo_error", "header/error-record", "demo_error *error"),
        ("struct page page", "struct page { int n; } page", "header/prototype", "page *"),
        ("uint8_t wet", "uint8 wet", "header/invalid", "uint8"),
        ("API double", "BUILD_API double", "header/unchecked", "BUILD_API"),
        ("#define", "#error define a platform\n#define", "header/unchecked", "error"),
        ("API double", "#include <stdlib.h>\nAPI div_t", "header/unchecked", "div_t"),
        ("#define", "#if BUILD_HAS(x)\n#endif\n#define", "header/unchecked", "BUILD_HAS"),
        ("struct book book;", "struct book book", "header/invalid", "book"),
        ("API double", 'extern "C" double', "header/unchecked", '"C"'),
        ("// last", "\nfloat demo_weigh_v1(const book *, const page *, uint8_t);", "header/prototype", "float"),
        ("API double", "float demo_weigh_v1(const book *, const page *, uint8_t); double", "header/prototype", "float"),
        ("// last", "\ndouble demo_weigh_v1(book *, page *, uint8_t);", "header/invalid", "demo_weigh_v1"),
        (
            "[512]; } aug_native_error_v1;",
            '[256]; } aug_native_error_v1; _Static_assert(sizeof(aug_native_error_v1) == 520, "size");',
            "header/error-record",
            "message",
        ),
    ],
)
def test_one_cause_gives_one_finding(root, old, new, code, marked):
    write(root / NAME, HEADER.replace(old, new))
    assert [(found.code, underlined(found)) for found in native_findings(root)] == [(code, marked)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("float __attribute__((pure)) __cdecl\nf(void);", "int64_t __attribute__((pure)) __cdecl\nf(void);"),
        ("// An int\nunsigned f(void);", "// An int\nint64_t f(void);"),
        ("int64_t f(int a, // first\n  int b);", "int64_t f(void);"),
        ("#define REAL float\nREAL f(void);", None),
        ("float f(void), other(void);", None),
        ("#if 0\nint64_t f(void);\n#endif", None),
        ("int64_t (*f)(void);", None),
    ],
)
def test_a_fix_changes_nothing_else_or_is_not_offered(tmp_path, old, new):
    def header(text):
        named = re.sub(r"\bf\b", "demo_count_v1", text)
        return f"#include <stdint.h>\nint64_t demo_total_v1(void);\n{named}\n"

    root = counters(tmp_path, "count", "total")
    write(root / NAME, header(old))
    (found,) = native_findings(root)
    assert len(found.fixes) == (new is not None)
    for fix in found.fixes:
        apply_fix(fix)
        assert (root / NAME).read_text() == header(new)


def test_a_new_parameter_leaves_the_comments_of_the_others(root):
    edit(root / NAME, "uint64_t size, book **out,", "// UTF-8\n  book **out, /* new */")
    apply_fix(native_findings(root)[0].fixes[0])
    assert "*title, // UTF-8\n  uint64_t title_length, book **out, /* new */ aug" in (root / NAME).read_text()


def test_system_headers_hide_no_drift_and_cause_no_finding(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, MACOS, WINDOWS))
    system = """\
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sys/cdefs.h>
__BEGIN_DECLS
#endif
#ifdef __APPLE__
#include <TargetConditionals.h>
#endif
#if !defined(DEMO_STATIC) && (TARGET_OS_OSX || !defined(__APPLE__))
void other(time_t when, struct timespec *limit, size_t size);
"""
    write(root / NAME, f"{system}{COUNT}#endif\n")
    assert codes(root) == []
    write(root / NAME, f"{system}{WRONG_COUNT}#endif\n")
    assert codes(root) == ["header/prototype"]
    write(root / NAME, f"{system}int demo_count_v2(void);\n#endif\n")
    assert codes(root) == ["header/undeclared"]


def test_a_projects_own_header_may_have_a_system_headers_name(tmp_path):
    root = counters(tmp_path, "count")
    write(root / "native/include/time.h", "typedef int ticks;\n")
    write(root / "native/demo.h", '#include "time.h"\nticks demo_count_v1(void);\n')
    assert codes(root) == ["header/prototype"]


@pytest.mark.parametrize(
    "declared",
    ["int demo_cuont_v1(void);", "typedef struct e aug_native_error_v1; int former(aug_native_error_v1 *);"],
)
def test_a_header_whose_every_symbol_has_drifted_is_still_the_packages(tmp_path, declared):
    root = counters(tmp_path, "count")
    write(root / NAME, declared)
    assert codes(root) == ["header/undeclared"]


def test_a_handle_that_is_no_pointer_is_reported_at_its_release(root):
    text = HEADER.replace("struct page page", "int page").replace("page **", "page*")
    write(root / NAME, text.replace("page *", "page "))
    (found,) = native_findings(root)
    assert found.message.startswith("`demo_page_release_v1` takes `page` (`int`)")


def test_a_typedef_that_hides_a_pointer_is_reported_at_its_release(root):
    write(root / NAME, HEADER.replace("struct page page", "struct page *page"))
    (found,) = native_findings(root)
    assert found.message.startswith("`demo_page_release_v1` takes `page *` (`struct page **`)")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_header_in_utf16_is_unchecked_and_says_why(root, encoding, is_named):
    write(root / NAME, HEADER.encode(encoding))
    write(root / "aug-lsp.toml", f'header = "{NAME}"' * is_named)
    (found,) = native_findings(root)
    assert (found.code, found.location.path, found.help) == ("header/unchecked", root / NAME, "save it as UTF-8")


def test_libclang_may_be_started_ahead(tmp_path):
    root = counters(tmp_path, "count")
    isolation._stop()
    expect_headers(Snapshot(), root)
    assert isolation._child is None
    write(root / NAME, WRONG_COUNT)
    expect_headers(Snapshot(), root)
    early = isolation._child
    assert (codes(root), early is not None, isolation._child) == (["header/prototype"], True, early)


def test_swapped_releases_are_mended_in_the_descriptor(root):
    for old, new in (("book_release", "swap"), ("page_release", "book_release"), ("swap", "page_release")):
        edit_descriptor(root, old, new)
    assert [underlined(found) for found in native_findings(root)] == [
        '"demo_page_release_v1"',
        '"demo_book_release_v1"',
    ]
    for _ in range(2):
        apply_fix(native_findings(root)[0].fixes[0])
    assert codes(root) == []


def test_an_undeclared_symbol_can_be_renamed_or_added(root):
    edit(root / NAME, "demo_turn_v1", "demo_trun_v1")
    (found,) = native_findings(root)
    assert "did you mean `demo_trun_v1`?" in found.message
    apply_fix(found.fixes[1])
    assert "// last\nAPI int32_t demo_turn_v1(book *book_, int64_t to_page, page **result," in (root / NAME).read_text()
    assert codes(root) == []
    write(root / NAME, HEADER.replace("demo_turn_v1", "demo_trun_v1"))
    apply_fix(found.fixes[0])
    assert (root / NAME).read_text() == HEADER


def test_a_prototype_from_a_macro_is_compared_but_not_edited(tmp_path):
    root = counters(tmp_path, "count")
    write(root / "native/include/macros.h", "#define COUNTER(name) int demo_##name##_v1(void)\n")
    write(root / NAME, '#include "macros.h"\nCOUNTER(count);\n')
    (found,) = native_findings(root)
    assert (underlined(found), found.fixes) == ("COUNTER", ())


def test_only_functions_that_a_fault_reaches_are_refused(root):
    edit(root / NAME, "void demo_page_release_v1", "int demo_page_release_v1")
    snapshot = Snapshot()
    package = enclosing_package(snapshot, root)
    reasons = [disagreement(snapshot, package, entry) for entry in entries(snapshot, root).functions]
    assert reasons == [None, "`demo_page_release_v1` returns `int`, but the descriptor calls for `void`", None]
    assert verification(snapshot, package, "demo_page_release_v1").prototype is None


def test_a_missing_include_gives_one_info_and_hides_no_independent_error(root):
    text = HEADER.replace("#define", "#include <vendor.h>\ntypedef vendor_int wide;\ntypedef wide wider;\n#define")
    write(
        root / NAME, text.replace("int64_t, page", "wider, page").replace("API void demo_page_release_v1(page *);", "")
    )
    assert [(found.code, underlined(found)) for found in native_findings(root)] == [("header/unchecked", "<vendor.h>")]
    edit(root / NAME, "API double", "API float")
    assert codes(root) == ["header/unchecked", "header/prototype"]


def test_settings_supply_what_a_condition_needs(tmp_path):
    root = counters(tmp_path, "count")
    branches = "#if WIDE && VENDOR\nlong demo_count_v1(void);\n#else\nint demo_count_v1(void);\n#endif\n"
    write(root / NAME, f"#include <vendor.h>\n{branches}")
    write(root / "third/vendor.h", "#define VENDOR 1\n")
    assert codes(root) == ["header/unchecked"]
    write(root / "aug-lsp.toml", 'include = "third"\n')
    assert codes(root) == ["header/prototype"]
    write(root / "aug-lsp.toml", 'include = "third"\ndefine = "WIDE=1"\n')
    assert codes(root) == []


def test_each_target_takes_its_own_branch(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, WINDOWS))
    write(root / NAME, "#ifdef _WIN32\n__declspec(dllexport)\n#endif\nlong demo_count_v1(void);\n")
    (found,) = native_findings(root)
    assert found.message.endswith(f"(on {WINDOWS})")


def test_includes_may_climb_repeat_and_come_from_macros(tmp_path):
    root = counters(tmp_path, "count")
    write(root / "native/types.h", "#pragma once\nstruct once { int n; };\ntypedef int wide;\n")
    write(root / "native/include/more.inc", '#include "../include/../types.h"\n')
    write(root / NAME, '#define MORE "more.inc"\n#include MORE\n#include "../types.h"\nwide demo_count_v1(void);\n')
    (found,) = native_findings(root)
    assert "returns `wide` (`int`)" in found.message


def test_a_header_that_needs_its_includer_is_read_through_it(tmp_path):
    root = counters(tmp_path, "count")
    write(root / NAME, 'typedef long wide;\n#include "part.h"\n')
    write(root / "native/include/part.h", "wide demo_count_v1(void);\n")
    assert codes(root) == []
    edit(root / NAME, "long", "short")
    assert codes(root) == ["header/prototype"]


def test_a_header_for_one_system_is_compared_for_that_one_alone(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, WINDOWS))
    write(root / NAME, '#ifdef _WIN32\n#include "on_windows.h"\n#else\n#include "on_linux.h"\n#endif\n')
    write(root / "native/include/a_wrapper.h", '#ifdef __cplusplus\n#include "demo.h"\n#endif\n')
    write(root / "native/include/on_windows.h", "long long demo_count_v1(void);\n")
    linux = write(root / "native/include/on_linux.h", "long demo_count_v1(void);\n")
    assert codes(root) == []
    edit(linux, "long", "int")
    assert codes(root) == ["header/prototype"]


@pytest.mark.parametrize("with_own", [True, False])
def test_other_peoples_headers_give_no_finding(tmp_path, with_own):
    root = counters(tmp_path, "count", "total")
    if with_own:
        write(root / NAME, COUNT + "int64_t demo_total_v1(void);\n")
    write(root / "native/vendor/zip.h", "#include <absent.h>\n#define J(a) a##_x\nthis is not C\n")
    write(root / "native/include/wrapper.h", "#include <vector>\nnamespace d { inline auto n = demo_count_v1(); }\n")
    write(root / "native/include/notes.h", "/* See demo_count_v1. */\nint other(void);\n")
    write(root / "native/src/private.h", '#include "config.h"\nstatic int n(void) { return demo_total_v1(); }\n')
    write(root / "native/binary.h", b"\xff\x00\xfe demo_ ##")
    assert codes(root) == []


@pytest.mark.parametrize("kind", ["pipe", "device", "loop", "folder", "secret", "link to a secret"])
def test_an_include_that_is_no_header_is_not_found(tmp_path, kind):
    root = counters(tmp_path / "package", "count")
    included, secret = root / "native/include/odd.h", write(tmp_path / "token", "hunter2 x;\n")
    write(root / NAME, f'#include "{secret if kind == "secret" else included.name}"\n{COUNT}')
    make = {
        "pipe": lambda: os.mkfifo(included),
        "device": lambda: included.symlink_to(os.devnull),
        "loop": lambda: included.symlink_to(included),
        "folder": included.mkdir,
    }
    make.get(kind, lambda: included.symlink_to(secret))()
    (found,) = native_findings(root)
    assert "was not found" in found.message


def test_a_missing_symbol_does_not_send_vendored_headers_through_clang(tmp_path):
    root, snapshot, parsed = counters(tmp_path, "count", "total"), Snapshot(), set()
    write(root / NAME, COUNT)
    write(root / "native/include/ssl/ssl.h", "#define NAMED(name) ssl_##name\nint NAMED(total)(void);\n")
    snapshot.before_computing = lambda name, given: parsed.update(given[1:2] if name == "header_unit" else ())
    assert (codes(root, snapshot), parsed) == (["header/undeclared"], {root / NAME})


def test_a_vendored_header_need_not_declare_the_adapters_symbols(tmp_path):
    root = counters(tmp_path, "count", "total", "third")
    write(root / "native/vendor/lib.h", WRONG_COUNT)
    assert codes(root) == ["header/prototype"]


def test_a_named_header_that_is_gone_is_one_error(tmp_path):
    root = counters(tmp_path, "count", targets=(LINUX, MACOS))
    write(root / "aug-lsp.toml", 'header = "gone.h"\n')
    (found,) = native_findings(root)
    assert (found.message, underlined(found)) == ("gone.h cannot be read: it does not exist", "header")


def test_a_prototype_outside_the_project_is_compared_but_not_edited(tmp_path):
    root = counters(tmp_path / "package", "count")
    write(tmp_path / "outer.h", WRONG_COUNT)
    write(root / "aug-lsp.toml", 'header = "../outer.h"\n')
    assert [(found.code, found.fixes) for found in native_findings(root)] == [("header/prototype", ())]


def test_errors_outside_the_project_are_not_quoted(tmp_path):
    root = counters(tmp_path / "package", "count")
    write(tmp_path / "outer.h", "#error hunter2\n")
    write(root / NAME, f'#include "../../../outer.h"\n{COUNT}')
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/unchecked", '"../../../outer.h"')
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize(
    "text",
    [
        "int deep = " + "!" * 500_000 + "1;",
        "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60)) + "#define M60\nM0",
    ],
    ids=["stack overflow", "endless expansion"],
)
def test_a_header_that_defeats_libclang_is_unchecked_and_the_next_is_read(tmp_path, monkeypatch, text):
    root = counters(tmp_path, "count")
    write(root / NAME, f"{text}\n{COUNT}")
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "SECONDS", 0.5)
        (found,) = native_findings(root)
    assert "libclang" in found.message
    write(root / NAME, WRONG_COUNT)
    assert codes(root) == ["header/prototype"]


def test_headers_are_read_from_a_second_thread(tmp_path):
    root, results = counters(tmp_path, "count"), []
    write(root / NAME, WRONG_COUNT)
    isolation._stop()
    thread = threading.Thread(target=lambda: results.extend(codes(root)))
    thread.start()
    thread.join()
    assert results == ["header/prototype"]


def test_unsaved_text_counts_and_only_a_headers_change_parses_it_again(tmp_path):
    root, snapshot, computed = counters(tmp_path, "count", targets=(LINUX, MACOS)), Snapshot(), []
    write(root / NAME, '#include "types.h"\nwide demo_count_v1(void);\n')
    types = write(root / "native/include/types.h", "#include <stdint.h>\ntypedef int64_t wide;\n")
    snapshot.before_computing = lambda name, _: computed.append(name)
    assert (codes(root, snapshot), computed.count("header_unit")) == ([], 2)
    computed.clear()
    snapshot.set_buffer(root / "src/api.aug", b"// typed\n")
    assert codes(root, snapshot) == []
    assert not [name for name in computed if "header" in name]
    snapshot.set_buffer(root / "native.abi.json", (root / "native.abi.json").read_bytes().replace(b"i64", b"f64"))
    assert (codes(root, snapshot), computed.count("header_unit")) == (["header/prototype"], 0)
    snapshot.set_buffer(types, b"typedef double wide;\n")
    assert (codes(root, snapshot), computed.count("header_unit")) == ([], 2)


def test_a_package_with_no_header_or_library_imports_no_reader(tmp_path):
    program = "import sys; from aug_lsp.cli.main import main; assert main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", program, "--check", counters(tmp_path, "count")]
    loaded = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    readers = ("clang", "elftools", "macholib", "pefile", "aug_lsp.contract.header", "aug_lsp.contract.binary")
    assert "aug_lsp.rules.native" in loaded
    assert [name for name in loaded if name.startswith(readers)] == []
