"""Prototypes against the descriptor, and their fixes."""

import re

import pytest

from aug_lsp.project.native import entries
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.coverage import count_checked
from aug_lsp.semantics.native.prototypes import disagreement, handle_types, header_prototypes, verification
from support.native_side import (
    LINUX,
    LINUX_ARM,
    MACOS,
    NAME,
    codes,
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


def test_a_matching_header_is_counted_and_verified(root):
    snapshot = Snapshot()
    package = enclosing_package(snapshot, root)
    assert codes(root, snapshot) == []
    assert count_checked(snapshot, package).headers == 1
    assert verification(snapshot, package, "demo_turn_v1").prototype is not None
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
        ("int64_t f(int a, // first\n  int b);", "int64_t f(void // first\n  );"),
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
