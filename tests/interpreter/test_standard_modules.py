"""`august.math` and `august.values`, against Python's exact arithmetic and calendar."""

import calendar
import json
import shutil
from fractions import Fraction
from itertools import product

import pytest

from aug_lsp.project.layout import STANDARD_LIBRARY
from support.projects import check, findings, write
from support.running import output

LOW, HIGH = -(2**63), 2**63 - 1
INTEGERS = [LOW, LOW + 1, -(2**32), -7, -1, 0, 1, 2, 3037000500, 2**32, HIGH]
DECIMALS = [(LOW, 0), (LOW, 18), (-150, 2), (-15, 1), (-5, 3), (0, 0), (0, 4), (3, 0), (25, 1), (HIGH, 0), (HIGH, 18)]


def answers(call, variables, rows):
    """What `call` gives for each row of values, as text, or the name of its error."""
    items = ", ".join(f"({', '.join(map(literal, row))}, 0)" for row in rows)
    main = f"""
    import everything from august.math
    import everything from august.values
    for ({variables}, unused) in [{items}]:
        try:
            print(value={call})
        catch ArithmeticError error:
            print(value="ArithmeticError")
        catch ConversionError error:
            print(value="ConversionError")
    """
    return output(main).split("|")


def literal(value):
    return f"({LOW + 1} - 1)" if value == LOW else json.dumps(value, ensure_ascii=False)


def fitting(number):
    return str(number) if LOW <= number <= HIGH else "ArithmeticError"


def written(coefficient, scale):
    digits = str(abs(coefficient)).zfill(scale + 1)
    return "-" * (coefficient < 0) + (f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits)


@pytest.mark.parametrize(
    ("call", "exact"),
    [
        ("checkedAdd(left, right)", lambda a, b: a + b),
        ("checkedSubtract(left, right)", lambda a, b: a - b),
        ("checkedMultiply(left, right)", lambda a, b: a * b),
        ("checkedDivide(left, right)", lambda a, b: int(Fraction(a, b)) if b else HIGH + 1),
        ("checkedNegate(value=left)", lambda a, _: -a),
        ("checkedAbs(value=left)", lambda a, _: abs(a)),
        ("checkedSum(values=[left, right, 0])", lambda a, b: a + b),
        ("durationFromSeconds(seconds=left).milliseconds", lambda a, _: 1000 * a),
        (
            "addDurations(left=Duration(milliseconds=left), right=Duration(milliseconds=right)).milliseconds",
            int.__add__,
        ),
    ],
)
def test_checked_integers_are_exact_or_raise(call, exact):
    pairs = list(product(INTEGERS, repeat=2))
    assert answers(call, "left, right", pairs) == [fitting(exact(*pair)) for pair in pairs]


def test_decimals_are_written_read_and_compared_exactly():
    texts = [written(*number) for number in DECIMALS]
    assert answers("formatDecimal(value=Decimal(coefficient, scale))", "coefficient, scale", DECIMALS) == texts
    pairs = list(product(texts, repeat=2))
    expected = [str((Fraction(a) > Fraction(b)) - (Fraction(a) < Fraction(b))) for a, b in pairs]
    assert answers("compareDecimals(left=parseDecimal(text=a), right=parseDecimal(text=b))", "a, b", pairs) == expected


@pytest.mark.parametrize(
    ("call", "rows"),
    [
        ("addDecimals({}, {})", [("1.5", "0.25", "1.75"), ("0.25", "-1", "-0.75"), (str(HIGH), "0.0", "Arithmetic")]),
        ("subtractDecimals({}, {})", [("1.50", "2", "-0.50"), (str(LOW), "1", "Arithmetic")]),
        ("multiplyDecimals({}, {})", [("1.5", "-0.20", "-0.300"), ("0.0000000001", "0.000000001", "Conversion")]),
        ("divideDecimals({}, {}, scale=2)", [("1", "4", "0.25"), ("1.000", "-2", "-0.50"), ("1", "3", "Arithmetic")]),
        ("divideDecimals({}, {}, scale=0)", [("1", "0.0", "Arithmetic"), (str(LOW), "-1", "Arithmetic")]),
        ("divideDecimals({}, {}, scale=19)", [("1", "0", "Conversion")]),
        ("rescaleDecimal(value=parseDecimal(text=a), scale=1)", [("2", "", "2.0"), ("-2.50", "", "-2.5")]),
        ("rescaleDecimal(value=parseDecimal(text=a), scale=1)", [("2.55", "", "Arithmetic")]),
    ],
)
def test_decimal_arithmetic_never_rounds(call, rows):
    call = call.format("left=parseDecimal(text=a)", "right=parseDecimal(text=b)")
    found = answers(f"formatDecimal(value={call})", "a, b", [row[:2] for row in rows])
    assert [text.removesuffix("Error") for text in found] == [row[2] for row in rows]


def test_dates_follow_the_calendar():
    days = list(product((1, 1900, 2000, 2023, 2024, 9999), range(1, 13), (28, 29, 30, 31, 32)))
    expected = [f"{y:04}-{m:02}-{d}" if d <= calendar.monthrange(y, m)[1] else "ConversionError" for y, m, d in days]
    assert answers("formatCivilDate(value=CivilDate(year, month, day))", "year, month, day", days) == expected
    pairs = [("2023-12-31", "2024-01-01"), ("2024-02-01", "2024-01-31"), ("2024-02-01", "2024-02-01")]
    call = "compareCivilDates(left=parseCivilDate(text=a), right=parseCivilDate(text=b))"
    assert answers(call, "a, b", pairs) == ["-1", "1", "0"]


@pytest.mark.parametrize(
    ("kind", "accepted", "refused"),
    [
        ("Decimal", {"007.10": "7.10", "-0.0": "0.0"}, f". 1. .5 -.5 +1 1e3 1.2.3 1.-2 {HIGH + 1} 0.{'0' * 19}"),
        ("CivilDate", {"0001-01-01": ""}, "0000-01-01 2024-1-01 2024-13-01 2024-01-00 2024-01-01-1 2024-01-01T0"),
        (
            "Duration",
            {"PT90S": "PT90.000S", "-PT01.5S": "-PT1.500S", "-PT0S": "PT0.000S", "-PT9223372036854775.808S": ""},
            f"S PTS PT1 PT1M PT.5S PT1.S PT1.2345S +PT1S PT-1S PT9223372036854775.808S PT{'0' * 17}S",
        ),
        ("TokenId", {"Aa0-._~": "", "a" * 128: ""}, f"a/b é {'a' * 129}"),
        (
            "HttpUrl",
            {"HTTPS://Ex-1.org:65535/a%2Fb;c=d?e=f?&g=http://h": "", "http://a?": ""},
            "http http:// ftp://a http://1.2.3.4 http://u@a http://a/#f http://a: http://a:0 http://a:65536 "
            f"http://-a http://a. http://a_b http://a/%2 http://a/%zz http://a/é http://{'a' * 64} http://a:1:2",
        ),
        (
            "PortableRelativePath",
            {"docs/.a_b-c.md": "", "com10/console": ""},
            f"/a a/ a//b . a/../b a. a~ a\\b NUL a/Com1.txt {'a' * 256} {'a/' * 64}a",
        ),
    ],
)
def test_text_is_validated(kind, accepted, refused):
    refused = ["", *refused.split()]
    found = answers(f"format{kind}(value=parse{kind}(text))", "text", [(text,) for text in [*accepted, *refused]])
    expected = {text: shown or text for text, shown in accepted.items()} | dict.fromkeys(refused, "ConversionError")
    assert dict(zip(expected, found, strict=True)) == expected


def test_bounded_text_counts_bytes():
    rows = [("é", 2, 2), ("é", 0, 1), ("é", 3, 9), ("é", -1, 2), ("é", 0, 2**20 + 1)]
    call = "formatBoundedText(value=parseBoundedText(text, minBytes, maxBytes))"
    assert answers(call, "text, minBytes, maxBytes", rows) == ["é", *["ConversionError"] * 4]


def test_a_retry_policy_has_a_delay_between_each_two_attempts():
    policy = "RetryPolicy(maxAttempts, delays=[Duration(milliseconds)])"
    call = f"(retryDelay(policy={policy}, failedAttempt) otherwise Duration(milliseconds=-1)).milliseconds"
    rows = [(2, 5, 1), (2, 5, 2), (2, 5, 3), (2, 5, 0), (3, 5, 1), (2, -5, 1), (2, 604800001, 1)]
    assert answers(call, "maxAttempts, milliseconds, failedAttempt", rows) == ["5", "-1", *["ConversionError"] * 5]


def test_the_modules_check_clean_as_a_project(tmp_path):
    for name in ("math", "values"):
        shutil.copytree(STANDARD_LIBRARY / name, tmp_path / name)
    write(tmp_path / "main.aug", "")
    assert findings(tmp_path) == []


def test_a_misspelt_module_or_name_is_an_error_and_a_former_module_is_not():
    check("""
        --- main.aug
        import checkedAdd from august.maths
        #                             ^^^^^ import/unknown-module: `august.maths`; did you mean `math`
        import checkedSun from august.math
        #      ^^^^^^^^^^ import/unknown-name: did you mean `checkedSum`
        import parse from august.json
    """)
