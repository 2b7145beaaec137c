"""No fix loses a comment. `apply_fix` requires that of every fix that a test applies."""

import re
from itertools import count

import pytest

from support.native_side import NAME, native_findings
from support.projects import apply_fix, described, findings, lay_out, write

SCALE = [described("api.scale", "f64", value="f64", factor="i32")]


def fixed(tmp_path, text, code=None, **project):
    """`src/api.aug` after the first fix of the first finding, which must then be gone."""
    root = lay_out(tmp_path, **(project or {"functions": SCALE}))
    write(root / "src/api.aug", text)
    finding = next(item for item in findings(root) if code in (None, item.code))
    apply_fix(finding.fixes[0])
    result = (root / "src/api.aug").read_bytes().decode()
    assert [item.message for item in findings(root) if item.family == "syntax" or item.code == finding.code] == [], (
        result
    )
    return result


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "\n  float value,\n  c_int factor, // may be 0\n  int extra\n",
            "\n  float value,\n  c_int factor // may be 0\n",
        ),
        ("float value, c_int factor, # why\n  int extra", "float value, c_int factor # why\n  "),
        ("float value, int extra /* old */, c_int factor", "float value, /* old */ c_int factor"),
        ('float value, c_int factor, string url = "a://b#c"', "float value, c_int factor"),
        (
            "\n  // above\n  c_int factor, // times\n  float value // what\n",
            "\n  float value, // what\n  // above\n  c_int factor // times\n",
        ),
        ("c_int factor, // times\n  float value", "float value,\n  c_int factor // times\n  "),
        ("/* a */ c_int factor /* b */, /* c */ float value", "/* c */ float value, /* a */ c_int factor /* b */"),
        (" // all\n  c_int factor,\n  float value", " // all\n  float value,\n  c_int factor"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_parameters_are_removed_and_reordered_with_their_comments_in_place(tmp_path, old, new, newline):
    old, new = (f"extern C scale({text}) returns float\n".replace("\n", newline) for text in (old, new))
    assert fixed(tmp_path, old) == new


@pytest.mark.parametrize("comment", ["/* {} */", "// {}\n    ", "# it's {}\n    "])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("extern C scale(·int·a·,·float·value·,·c_int·factor·,·int·b·,·) returns float", "signature/parameter-count"),
        ("extern C scale(·c_int·factor·,·float·value·,·) returns float", "signature/order"),
        ("extern C scale(·own·List·<·int·>·value, c_int factor) returns float", "signature/parameter-type"),
        ("extern C scale(float value, c_int factor)·returns·List·<·int·>", None),
        ("extern C scale(float value·=·1.0·, c_int factor) returns float", None),
        ("extern C scale(float value, c_int factor)·unless·FileError·and·IndexError·returns float", None),
        ("f(List·<·int·>?·a) {}", "syntax/foreign-spelling"),
        ("f(List·<·int·>[]·a) {}", "syntax/foreign-spelling"),
        ("from·m·import·a·,·b", "syntax/foreign-spelling"),
        ("f(a·:·int) {}", "syntax/foreign-spelling"),
        ("f() {\n    x = resolve·K·<·T·>\n}", "syntax/foreign-spelling"),
        ("f() {\n    x +=·g(·a=1·)\n}", "syntax/foreign-spelling"),
    ],
)
def test_a_comment_may_stand_between_any_two_tokens(tmp_path, text, code, comment):
    numbers = count()
    commented = re.sub("·", lambda _: " " + comment.format(f"note{next(numbers)}."), text)
    assert fixed(tmp_path, commented + "\n", code).count("note") == text.count("·")


def test_an_error_class_keeps_the_comments_of_its_fields(tmp_path):
    text = "extern C f() unless Failure\nerror Failure(\n    int code, // from errno\n    string text // English\n)\n"
    result = fixed(tmp_path, text, functions=[described("api.f", error="api.Failure")])
    assert "Failure(int code, string message) // from errno\n    // English\n" in result


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("double a, int32_t b, // times\n  int c", "double a, int32_t b // times\n  "),
        ("double a, char *c /* old */, int32_t b", "double a, /* old */ int32_t b"),
        ("double a, long /* times */ b", "double a, int32_t b /* times */"),
        ("void /* none */", "double, int32_t /* none */"),
        ("int32_t b, /* times */\n  double a /* what */", "double a /* what */,\n  int32_t b /* times */\n  "),
    ],
)
def test_a_prototype_keeps_its_comments(tmp_path, old, new):
    root = lay_out(tmp_path, functions=SCALE)
    header = "#include <stdint.h>\ndouble demo_scale_v1({});\n"
    write(root / NAME, header.format(old))
    apply_fix(native_findings(root)[0].fixes[0])
    assert ((root / NAME).read_text(), native_findings(root)) == (header.format(new), [])
