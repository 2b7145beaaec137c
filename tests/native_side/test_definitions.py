"""The definitions in the adapter's sources against the descriptor."""

import random
import re

import pytest

from aug_lsp.contract.header.text import includes_in, layout_after, without_comments
from aug_lsp.ide.hover.hover import hover
from aug_lsp.ide.navigation import implementation
from aug_lsp.interpreter.runtime.refusals import refusal
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.project.source_units import _macros_by_functions
from support.adapters import ADAPTER, DRIFTS, HARMLESS, SOURCE, books
from support.artifacts import shared
from support.native_side import LINUX, MACOS, NAME, WINDOWS, codes, native_findings
from support.projects import copy_example, described, edit, lay_out, write
from support.tools import REPOSITORY
from support.work import calls_made, peak_bytes

CPP = "native/src/adapter.cpp"
IN_CPP = re.sub(r"(?m)^(?=\w+ demo_)", 'extern "C" ', ADAPTER).replace("stdint.h", "cstdint")
HEADER = re.sub(r"\) \{.*", ");", re.sub(r"(struct (?:book|pen)) \{.*\}", r"\1", ADAPTER))
FOR_CPP = f'#ifdef __cplusplus\nextern "C" {{\n#endif\n{HEADER}#ifdef __cplusplus\n}}\n#endif\n'
BODIES = "".join(ADAPTER.splitlines(True)[4:])
LANGUAGES = {
    SOURCE: ADAPTER,
    CPP: "#include <vendor/all.hpp>\nstruct held { vendor::Tensor<int> value; };\n" + IN_CPP,
    "native/src/adapter.m": "#import <Foundation/Foundation.h>\nstruct held { id<Device> device; };\n" + ADAPTER,
}


def underlined(found):
    return found.location.path.read_bytes()[found.location.start : found.location.end].decode()


def apply_fix(found):
    (fix,) = found.fixes
    for each in sorted(fix.edits, key=lambda each: -each.start):
        data = each.path.read_bytes()
        write(each.path, data[: each.start] + each.text.encode() + data[each.end :])


@pytest.mark.parametrize("name", LANGUAGES)
@pytest.mark.parametrize(("right", "wrong", "place"), DRIFTS)
def test_a_drift_is_underlined_and_its_fix_restores_the_source(tmp_path, name, right, wrong, place):
    root = books(tmp_path)
    write(root / name, LANGUAGES[name].replace(right, wrong))
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/definition", place)
    apply_fix(found)
    assert (root / name).read_text() == LANGUAGES[name]


@pytest.mark.parametrize("name", LANGUAGES)
def test_what_leaves_the_call_alone_is_not_reported(tmp_path, name):
    root = books(tmp_path, LINUX, MACOS)
    for right, other in [*HARMLESS, *[("int64_t *page", "std::int64_t &page")] * (name == CPP)]:
        write(root / name, LANGUAGES[name].replace(right, other))
        assert codes(root) == [], other


def test_a_missing_parameter_and_a_record_of_another_size_are_reported(tmp_path):
    root = books(tmp_path)
    write(root / SOURCE, ADAPTER.replace("int64_t count, double factor", "").replace("512", "1024"))
    lacking, *records = (found.message for found in native_findings(root))
    assert "has 0 parameters, but the descriptor calls for 2" in lacking
    assert ["has 1032 bytes" in message for message in records] == [True]


def test_long_is_wrong_only_where_it_is_narrow_and_not_in_another_platforms_file(tmp_path):
    root = books(tmp_path, LINUX, WINDOWS)
    write(root / SOURCE, ADAPTER.replace("int64_t count", "long count"))
    (found,) = native_findings(root)
    assert found.message.endswith(f"(on {WINDOWS})")
    write(root / "native/src/windows.c", ADAPTER)
    assert codes(root) == []


def test_unsaved_text_is_compared(tmp_path):
    root, snapshot = books(tmp_path), Snapshot()
    write(root / SOURCE, ADAPTER)
    assert codes(root, snapshot) == []
    snapshot.set_buffer(root / SOURCE, ADAPTER.replace("double", "float").encode())
    assert codes(root, snapshot) == ["header/definition"]


@pytest.mark.parametrize(
    ("name", "right", "wrong", "header"),
    [
        (SOURCE, ADAPTER, ADAPTER.replace("void demo_pen", "static void demo_pen"), None),
        (SOURCE, BODIES, BODIES.replace("void demo_pen", "static void demo_pen"), HEADER),
        (CPP, LANGUAGES[CPP], LANGUAGES[CPP].replace('extern "C" void demo_pen', "void demo_pen"), None),
    ],
)
def test_a_definition_that_would_not_be_exported_is_reported_and_fixed(tmp_path, name, right, wrong, header):
    root, include = books(tmp_path), '#include "demo.h"\n' * bool(header)
    if header:
        write(root / NAME, header)
    write(root / name, include + wrong)
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/linkage", "demo_pen_release_v1")
    apply_fix(found)
    assert (root / name).read_text() == include + right


def test_the_header_gives_cpp_its_linkage_unless_the_types_make_an_overload(tmp_path):
    root, text = books(tmp_path), '#include "demo.h"\n' + BODIES
    write(root / NAME, FOR_CPP)
    write(root / CPP, text)
    assert codes(root) == []
    write(root / CPP, text.replace("const book *in", "book *in"))
    assert ["overload" in found.message for found in native_findings(root)] == [True]
    write(root / CPP, text.replace("double", "float"))
    assert codes(root) == ["header/definition"]


@pytest.mark.parametrize("name", [SOURCE, CPP])
@pytest.mark.parametrize(("right", "wrong", "place"), DRIFTS[::3])
def test_a_definition_that_conflicts_with_its_prototype_is_still_read(tmp_path, name, right, wrong, place):
    root, bodies = books(tmp_path), BODIES if name == SOURCE else f'extern "C" {{\n{BODIES}}}'
    write(root / NAME, FOR_CPP)
    write(root / name, '#include "demo.h"\n' + bodies.replace(right, wrong))
    assert [(found.code, underlined(found)) for found in native_findings(root)] == [("header/definition", place)]


def test_a_prototype_and_a_definition_that_drifted_together_are_one_finding_with_one_fix(tmp_path):
    root = books(tmp_path)
    write(root / NAME, HEADER.replace("double", "float"))
    write(root / SOURCE, ADAPTER.replace("double", "float"))
    (found,) = native_findings(root)
    assert (found.code, found.related[-1].location.path) == ("header/prototype", root / SOURCE)
    apply_fix(found)
    assert ((root / NAME).read_text(), (root / SOURCE).read_text()) == (HEADER, ADAPTER)


@pytest.mark.parametrize(
    ("kind", "right", "swapped"),
    [
        ("i64", "int64_t low, int64_t high", "int64_t high, int64_t low"),
        ("utf8", "char *low, size_t n, char *high, size_t m", "char *high, size_t m, char *low, size_t n"),
    ],
)
def test_inputs_of_one_type_with_each_others_names_are_a_warning(tmp_path, kind, right, swapped):
    root = lay_out(tmp_path, functions=[described("api._span", low=kind, high=kind)])
    text = "void demo_span_v1({}) {{}}"
    for harmless in (right, right.replace("high", "other").replace("low", "high")):
        write(root / SOURCE, text.format(harmless))
        assert codes(root) == []
    write(root / SOURCE, text.format(swapped))
    (found,) = native_findings(root)
    assert (found.code, underlined(found)) == ("header/order", swapped.partition(",")[0])
    apply_fix(found)
    assert (root / SOURCE).read_text() == text.format(right)


SCALE = "int64_t demo_scale_v1(int64_t count, double factor) { return 1; }\n"
NARROW = SCALE.replace("int64_t count", "int32_t count")


@pytest.mark.parametrize(
    "files",
    [
        {SOURCE: "void other(void) { demo_scale_v1(1); }\nint demo_open_v1(void);"},
        {SOURCE: f"#if 0\n{NARROW}#else\n{SCALE}#endif\n"},
        {SOURCE: f"static {NARROW}", "native/src/real.c": SCALE},
        {SOURCE: f"static {NARROW}", "native/src/lib.rs": 'extern "C" fn demo_scale_v1(a: i64, b: f64) -> i64 { a }'},
        {SOURCE: SCALE, "native/tests/stub.c": NARROW},
        {SOURCE: SCALE, "native/old.c": NARROW, "aug-lsp.toml": 'sources = ["native/src/*.c"]'},
        {CPP: f'namespace inner {{ {NARROW} }}\n{NARROW}extern "C" {SCALE}'},
        {CPP: 'extern "C" {\n#include "part.cpp"\n}', "native/src/part.cpp": SCALE},
        {CPP: f'#define API extern "C"\nAPI {SCALE}'},
        {CPP: f"#include <vendor.h>\nVENDOR_API {SCALE}"},
        {CPP: f"#include <vendor.h>\nBEGIN_C\n{SCALE}END_C\n"},
        {CPP: f"#include <stdlib.h>\n__BEGIN_DECLS\nvoid other() {{}}\n{SCALE}__END_DECLS\n"},
        {CPP: f"#include <sys/cdefs.h>\n__BEGIN_DECLS\n{SCALE}__END_DECLS\n"},
        {CPP: f'#include <vendor.h>\n#if SHARED\nextern "C" {{\n#endif\n{SCALE}#if SHARED\n}}\n#endif\n'},
    ],
)
def test_look_alikes_are_not_reported(tmp_path, files):
    root = books(tmp_path)
    for name, text in files.items():
        write(root / name, text)
    assert codes(root) == []


@pytest.mark.parametrize("name", [SOURCE, CPP])
@pytest.mark.parametrize(
    "text",
    [
        SCALE.replace("int64_t count", "vendor_long count"),
        SCALE.replace("int64_t count", "unsigned VENDOR_LONG"),
        SCALE.replace("int64_t demo", "vendor_long demo"),
        SCALE.replace("int64_t demo", "VENDOR_API(int64_t) demo"),
        SCALE.replace("int64_t count, double factor", "VENDOR_PARAMETERS"),
        "typedef vendor_long one;\ntypedef one two;\n" + SCALE.replace("int64_t count", "two count"),
        "#if WIDE\ntypedef int64_t n;\n#else\ntypedef int n;\n#endif\n" + SCALE.replace("int64_t", "n"),
        "#if WIDE\n#define M int64_t\n#else\n#define M int\n#endif\n#define N M\n" + SCALE.replace("int64_t", "N"),
        f"#if VENDOR_VERSION > 2\n{SCALE}#else\n{NARROW}#endif\n",
    ],
)
def test_what_an_absent_header_decides_is_one_info(tmp_path, name, text):
    root = books(tmp_path)
    write(root / name, "#include <vendor.h>\n" + (text if name == SOURCE else f'extern "C" {{\n{text}}}'))
    assert codes(root) == ["header/unchecked-definition"]


@pytest.mark.parametrize(
    "text",
    [
        SCALE.replace("int64_t count", "vendor_long count"),
        "VENDOR_API " + SCALE.replace(") {", ") VENDOR_NOEXCEPT {"),
        "#define ENTRY(name) demo_##name##_v1\n" + SCALE.replace("demo_scale_v1", "ENTRY(scale)"),
        "#define DEFINE(name) " + SCALE.replace("demo_scale_v1", "name") + "DEFINE(demo_scale_v1)",
        "#ifdef BUILDING\n#define API __attribute__((used))\n#else\n#define API\n#endif\nAPI " + SCALE,
    ],
)
def test_what_can_be_known_beside_an_absent_header_is_compared(tmp_path, text):
    root = books(tmp_path)
    write(root / SOURCE, "#include <vendor.h>\n" + text.replace("double", "float"))
    assert [(found.code, "`float`" in found.message) for found in native_findings(root)] == [
        ("header/definition", True)
    ]


def test_a_large_header_is_read_when_a_signature_needs_it(tmp_path):
    root = books(tmp_path)
    write(root / "native/src/vendor.h", " " * 100_000 + "typedef int vendor_int;")
    write(root / SOURCE, '#include "vendor.h"\n' + SCALE.replace("int64_t count", "vendor_int count"))
    assert codes(root) == ["header/definition"]


@pytest.mark.parametrize(
    ("save", "code"),
    [
        (lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), "header/definition"),
        (lambda text: b"/* \xe9 */" + text.encode(), "header/definition"),
        (lambda text: text.encode("utf-16"), "header/unchecked-definition"),
    ],
)
def test_files_as_they_are_saved(tmp_path, save, code):
    root = books(tmp_path)
    write(root / SOURCE, save(ADAPTER.replace("double", "float")))
    assert codes(root) == [code]


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_source_that_is_cut_short_gives_no_error_and_a_mutated_one_no_failure(tmp_path, name):
    root, snapshot, chance, text = books(tmp_path), Snapshot(), random.Random(1), LANGUAGES[name].encode()
    (root / name).parent.mkdir(parents=True)
    for at in chance.sample(range(len(text)), 25):
        snapshot.set_buffer(root / name, text[:at])
        assert set(codes(root, snapshot)) <= {"header/unchecked-definition"}
        snapshot.set_buffer(root / name, text[:at] + bytes([chance.choice(b"(){};#*\xff\0,")]) + text[at + 1 :])
        assert not [found for found in native_findings(root, snapshot) if "libclang" in found.message]


def test_what_looks_like_a_comment_in_a_raw_string_hides_no_definition(tmp_path):
    root = books(tmp_path)
    write(root / CPP, 'auto help = R"text(\nreads "data"/*.csv\n)text";\n' + IN_CPP.replace("double", "float"))
    assert codes(root) == ["header/definition"]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_comment_ends_with_any_line_end(tmp_path, line_end):
    root = books(tmp_path)
    write(root / SOURCE, f"// Books.\n{ADAPTER}".replace("double", "float").replace("\n", line_end).encode())
    assert [underlined(found) for found in native_findings(root)] == ["float factor"]


@pytest.mark.parametrize(
    ("name", "right", "slip"),
    [(SOURCE, "count,", "count"), (SOURCE, "title,", "title;"), (CPP, "void demo_pen", "demo_pen")],
)
def test_a_slip_in_a_signature_is_not_taken_for_a_drift(tmp_path, name, right, slip):
    root = books(tmp_path)
    write(root / name, LANGUAGES[name].replace(right, slip))
    assert codes(root) == ["header/unchecked-definition"]


def test_nested_calls_of_a_symbol_are_not_read_again_from_each():
    text = b"f(" * 1000 + b")" * 1000
    calls, layout = calls_made(lambda: layout_after(text, 1))
    assert layout is None
    assert calls < 200


@pytest.mark.parametrize("piece", [b'\\"', b"#include <", b'R"x('])
def test_a_megabyte_of_what_is_never_closed_is_read_once(piece):
    """Reading on from each piece would take hours."""
    text = b'"' + piece * (2**20 // len(piece))
    assert (without_comments(text), includes_in(text)) == (text, [])


def test_a_source_on_one_line_is_not_read_from_its_start_for_each_function():
    """Each look back would copy the line so far, which shows in the memory used."""
    text, found = b" " * 2**20 + b"API void f();" * 100, []
    assert peak_bytes(lambda: found.extend(_macros_by_functions(text))) < len(text) // 2
    assert found == [(b"API", b"f")] * 100


def test_go_to_implementation_and_hover_lead_to_the_definition(tmp_path):
    root = books(tmp_path)
    write(root / NAME, HEADER)
    write(root / SOURCE, ADAPTER.replace("double", "float"))
    api = root / "src/api.aug"

    def at(name):
        return Snapshot(), api, api.read_text().index(name) + 1

    (place,) = implementation(*at("_scale"))
    assert (place.path, place.start) == (root / SOURCE, ADAPTER.index("demo_scale_v1"))
    assert "Source: Differs in `native/src/adapter.c`, line 5." in hover(*at("_scale")).text.plain
    declaration, entry, *others = hover(*at("_open")).text.plain.splitlines()[-5:]
    assert declaration == "- Declaration: Verified against `src/api.aug`, line 6."
    assert entry.startswith("- Descriptor: `native.abi.json`, line ")
    assert others == [
        "- Header: Verified against `native/include/demo.h`, line 6.",
        "- Source: Verified against `native/src/adapter.c`, line 6.",
        "- Library: None was read.",
    ]
    (root / SOURCE).unlink()
    write(root / "native/src/lib.rs", 'pub extern "C" fn demo_scale_v1(a: i64, b: f64) -> i64 { a }')
    assert [place.path.name for place in implementation(*at("_scale"))] == ["lib.rs"]


def test_hover_does_not_vouch_for_linkage_that_an_absent_header_decides(tmp_path):
    root = books(tmp_path)
    write(root / CPP, '#include <vendor.h>\n#ifdef VENDOR_C\nextern "C" {\n#endif\n' + ADAPTER)
    api = root / "src/api.aug"
    assert codes(root) == []
    text = hover(Snapshot(), api, api.read_text().index("_scale") + 1).text.plain
    assert "Source: Its types agree with `native/src/adapter.cpp`, line 9. Whether it is exported was not" in text


def test_an_error_record_of_the_wrong_size_is_one_finding(tmp_path):
    root = copy_example(tmp_path / "tensor")
    adapter = (REPOSITORY / "tests/audit/adapter.c").read_text()
    (root / "native/src/adapter.cpp").unlink()
    write(root / SOURCE, adapter)
    edit(root / "native/include/aug_torch.h", "[512]", "[256]")
    assert codes(root) == ["header/error-record"]


def test_a_static_definition_is_one_finding_even_with_its_library(tmp_path):
    root, text = books(tmp_path), ADAPTER.replace("void demo_pen", "static void demo_pen")
    write(root / SOURCE, text)
    shared(root / "libdemo.so", text)
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\n')
    assert codes(root) == ["header/linkage"]
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\nselect = "library"\n')
    assert codes(root) == ["library/hidden"]


def test_a_definition_that_sources_leaves_out_is_reported(tmp_path):
    root, (*others, last) = books(tmp_path), ADAPTER.splitlines(True)
    write(root / SOURCE, "".join(others))
    write(root / "native/src/more.c", last)
    write(root / "aug-lsp.toml", f'sources = "{SOURCE}"\n')
    (found,) = native_findings(root)
    assert (found.code, found.location.path.name) == ("header/not-compiled", "more.c")
    for adapter in (ADAPTER, "".join(others) + '#include "more.c"\n'):
        write(root / SOURCE, adapter)
        assert codes(root) == []


def test_a_definition_that_differs_is_not_called(tmp_path):
    root = books(tmp_path)
    write(root / "aug-lsp.toml", f'sources = "{SOURCE}"\n')
    write(root / SOURCE, ADAPTER.replace("double", "float"))
    assert "its definition disagrees" in refusal(Snapshot(), root / "src/api.aug", "_scale")
    assert refusal(Snapshot(), root / "src/api.aug", "_open") is None
