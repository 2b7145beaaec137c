"""Values, operators, printing and built-ins."""

import pytest

from support.running import application, evaluate, output, run_code, said

MIN, MAX = "-9223372036854775808", "9223372036854775807"
TYPES = """
record Point(int x, float y)
record Spot(int x, float y)
interface Thing:
    pass
Box(int size) implements Thing:
    mutable List<Box> inside = []
"""


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        # Equality and keys
        (
            "Data t = true; optional int n = null; [t == 1, n == null, n == 0, 1 == 1.0, 'é' == \"é\"]",
            "[false, true, false, true, true]",
        ),
        ("a = [1]; [a == a, [1] == [1], (a,) == (a,), ([1],) == ([1],)]", "[true, false, true, false]"),
        ("[''.bytes() == ''.bytes(), {1} == {1}, Box(size=1) == Box(size=1)]", "[false, false, false]"),
        ("Data p = Point(x=1, y=2); [p == Point(x=1, y=2.0), p == Spot(x=1, y=2)]", "[true, false]"),
        ("[9007199254740993 == 9007199254740992.0, 9007199254740993 == 9007199254740992]", "[true, false]"),
        ("9007199254740993 > 9007199254740992.0", "false"),
        (
            "Set<Data> s = {1, 1.0, true, (1, 2), (1.0, 2), Point(x=1, y=1), Point(x=1, y=1)}",
            "{1, true, (1, 2), Point(x=1, y=1)}",
        ),
        ("{9007199254740993, 9007199254740992.0}.length()", "1"),
        (
            "big = '1e308'.parseFloat() * 10; nan = big - big; (big, (nan,) == (nan,), {nan, nan})",
            "(inf, false, {nan, nan})",
        ),
        # Arithmetic
        (
            f"[{MAX} + 1, {MIN} - 1, {MAX} * 2, -(0 + {MIN}), {MIN} / -1, {MIN} % -1]",
            f"[{MIN}, {MAX}, -2, {MIN}, {MIN}, 0]",
        ),
        ("[7 / 2, -7 / 2, 7 / -2, -7 % 2, 7 % -2, 7 / 2.0]", "[3, -3, -3, -1, 1, 3.5]"),
        ("float x = 1; x / 2", "0"),
        ("[1 + 2 * 3 - 4, 8 / 4 / 2]", "[3, 1]"),
        ("'a' + 'b'", '"ab"'),
        ("[false and 1 / 0 == 1, true or 1 / 0 == 1, not 1 == 2]", "[false, true, true]"),
        ("(null otherwise 1, 0 otherwise 1 / 0, false otherwise true, '' otherwise 'x')", '(1, 0, false, "")'),
        # Showing
        (
            "[21.0, 0.1, -0.0, 0.00000001, 10000000000000000000000.0]",
            "[21.0, 0.1, -0.0, 0.00000001, 10000000000000000000000.0]",
        ),
        (r"'a\n\"b\"\\'", r'"a\n\"b\"\\"'),
        ("'\x1b[2J'", r'"\u{1b}[2J"'),
        (
            "Map<string, optional int> m = {'k': null}; ((1,), m, 'é'.bytes(), Shared(value=[1]))",
            '((1,), {"k": null}, Bytes [c3 a9], Shared(value=[1]))',
        ),
        ("int x = 2 * 3", "6"),
        ("print(value='')", None),
        ("if true { 1; 2 }", "2"),
        ("", None),
        # Interpolation
        ("$\"{0.1} {21.0} {1234567.0} {{{true}}} {null} {'x'}\"", '"0.10000000000000001 21 1234567 {true} null x"'),
        # Collections
        (
            "own List<int> xs = [1]; xs.append(value=2); "
            "[xs.length(), xs.get(index=1), xs[0], xs.at(index=2), xs.at(index=-1)]",
            "[2, 2, 1, null, null]",
        ),
        ("['a', 'b'].join(separator='-')", '"a-b"'),
        ("s = Set<int>(2, 1); borrow s { s.add(value=2) }\n(s, s.contains(value=1), s.length())", "({2, 1}, true, 2)"),
        ("own Map<float, string> m = {1: 'a', 2: 'b', 1: 'c'}; m.set(key=1.0, value='d'); m", '{1: "d", 2: "b"}'),
        (
            "own Map<int, int> m = {1: 2}; (m.contains(key=1), m[3], m.take(key=1), m.get(key=1), m.length())",
            "(true, null, 2, null, 0)",
        ),
        ("Map<int, int> m = {}; a = m.contains(key=1); borrow m { m.set(key=1, value=2) }\n(a, m)", "(false, {1: 2})"),
        ("(List<int>(1, 2), Tuple<int, int>(1, 2).get(index=1), Map<int, int>().length())", "([1, 2], 2, 0)"),
        # Text
        ("s = 'é🐢'; [s.length(), s.byteLength(), s.utf16Length(), s.codePointLength()]", "[6, 6, 3, 2]"),
        ("['ab'.startsWith(prefix='a'), 'ab'.endsWith(suffix='a')]", "[true, false]"),
        ("['Z'.compare(other='a'), 'a'.compare(other='a'), '🐢'.compare(other='\uffff')]", "[-1, 0, 1]"),
        ("(',a,'.split(separator=','), 'ab'.split(separator=''))", '(["", "a", ""], ["ab"])'),
        ("'aXa'.replace(search='a', replacement='')", '"X"'),
        ("('\ufeff\u2003 a\u00a0'.trim(), '\x85'.trim().length())", '("a", 2)'),
        (
            f"['-007'.parseInteger(), '{MIN}'.parseInteger(), '1.5e2'.parseFloat(), '0e-999'.parseFloat()]",
            f"[-7, {MIN}, 150.0, 0.0]",
        ),
        (
            "('12'.isDecimal(), ''.isDecimal(), '١'.isDecimal(), '010'.compareDecimal(other='9'))",
            "(true, false, false, 1)",
        ),
        (
            "['a-~'.isToken(min=1, max=3), 'a b'.isToken(min=1, max=9), 'ab'.isToken(min=3, max=9)]",
            "[true, false, false]",
        ),
        (
            "b = '>?>é'.bytes(); (b.length(), b.hex(), b.base64url(), b.slice(start=3, end=5).text())",
            '(5, "3e3f3ec3a9", "Pj8-w6k", "é")',
        ),
        (
            "(0.1.float32(), 1.5.isFinite(), c_int(value=-2147483648), int(value=c_int(value=3)))",
            "(0.10000000149011612, true, -2147483648, 3)",
        ),
        ("\n  sourceLocation()", '("lib.aug", 2, 1)'),
    ],
)
def test_value(code, shown):
    assert evaluate(code, TYPES) == shown


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("1 / 0", "ArithmeticError"),
        ("1 % 0", "ArithmeticError"),
        ("1.0 / -0.0", "ArithmeticError"),
        ("[1].get(index=-1)", "IndexError"),
        ("[1][1]", "IndexError"),
        ("'a'.bytes().slice(start=1, end=0)", "IndexError"),
        ("'é'.bytes().slice(start=0, end=1).text()", "ConversionError"),
        ("'a'.replace(search='', replacement='b')", "ConversionError"),
        ("'+1'.parseInteger()", "ConversionError"),
        ("'1\\n'.parseInteger()", "ConversionError"),
        ("'9223372036854775808'.parseInteger()", "ConversionError"),
        ("'.5'.parseFloat()", "ConversionError"),
        ("'1e999'.parseFloat()", "ConversionError"),
        ("'1e-999'.parseFloat()", "ConversionError"),
        ("'a'.compareDecimal(other='1')", "ConversionError"),
        ("'1e39'.parseFloat().float32()", "ConversionError"),
        ("c_int(value=2147483648)", "ConversionError"),
        ("read_file(path='absent')", "FileError"),
        ("write_file(path='no/folder', content='')", "FileError"),
    ],
)
def test_error(code, error):
    assert evaluate(code).startswith(f"eval/uncaught-error: uncaught `{error}`: ")


def test_print_has_the_formats_of_the_language():
    values = [
        *["21.0", "0.1", "1234567.0", "-0.0", "1000000", "true", "null", "'text'", "[1]", "(1,)", "{1}", "{1: 2}"],
        *["''.bytes()", "empty", "Shared(value=[1])", "FileError()", "Point(x=1, y=1)"],
    ]
    main = "Map<int, int> empty = {}\n" + "".join(f"print(value={value})\n" for value in values)
    assert output(main, TYPES).split("|") == [
        *["21", "0.1", "1.23457e+06", "-0", "1000000", "true", "null", "text"],
        *["<List>", "<Tuple>", "<Set>", "<Map>", "<Bytes>", "<Map>", "<Shared>", "<FileError>", "<lib.aug:Point>"],
    ]


def test_a_value_that_holds_itself_is_cut(unchecked):
    assert evaluate("b = Box(size=1); b.inside.append(value=b); b", TYPES) == "Box(size=1, inside=[…])"


def test_long_values_are_cut_with_a_count():
    with application() as root:
        value = run_code(root / "lib.aug", "import range from august.collections\nrange(end=5000)").result
    assert value.full_text.endswith("998, 999, … 4,000 more]")
    assert value.text.endswith(", 19, …]")


def test_a_value_that_shares_its_parts_is_shown_in_bounded_space():
    shown = evaluate("Data x = 1\nfor i in '" + "," * 40 + "'.split(separator=',') { x = [x, x] }\nx")
    assert shown.startswith("[[[")
    assert len(shown) < 300_000


def test_a_long_chain_of_tuples_can_be_compared():
    assert evaluate("Data x = (1,); n = 0\nwhile n < 50000 { x = (x,); n = n + 1 }\nx == x") == "true"


def test_files_are_read_and_written_as_utf_8():
    with application() as root:
        (root / "nul").write_bytes(b"a\0")
        (root / "latin").write_bytes(b"\xe9")
        assert (
            said(run_code(root / "lib.aug", r"write_file(path='f', content='é\r\n'); read_file(path='f')"))
            == r'"é\r\n"'
        )
        assert (root / "f").read_bytes() == "é\r\n".encode()
        assert "nul: it holds a NUL" in said(run_code(root / "lib.aug", "read_file(path='nul')"))
        assert "latin: it is not UTF-8" in said(run_code(root / "lib.aug", "read_file(path='latin')"))


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("(filter(values=[1, 2, 3], predicate=odd), remove(values=[1, 2, 3], predicate=odd))", "([1, 3], [2])"),
        ("(find(values=[2, 3, 5], predicate=odd), find(values=[2], predicate=odd))", "(3, null)"),
        ("transform(values=[1, 2], transformation=(int value) => value * 2)", "[2, 4]"),
        (
            "aggregate(values=['a', 'b'], aggregator=(string total, string value) => value + total, initial='.')",
            '"ba."',
        ),
        (
            "sort(values=[21, 12, 23, 11, 22], comparator=(int left, int right) => left / 10 - right / 10)",
            "[12, 11, 21, 23, 22]",
        ),
        (
            f"(sortIntegers(values=[{MAX}, 0, {MIN}]), sortText(values=['é', 'a', 'Z']), sortText(values=[]))",
            f'([{MIN}, 0, {MAX}], ["Z", "a", "é"], [])',
        ),
        (
            "(range(end=3), range(start=5, end=0, step=-2), range(start=2, end=1), range(end=2, limit=2))",
            "([0, 1, 2], [5, 3, 1], [], [0, 1])",
        ),
        (f"range(start={MAX} - 1, end={MAX}, step=5).length()", "1"),
        ("try { range(end=3, limit=2) } catch RangeError error { error.message.split(separator=' ')[2] }", '"more"'),
        (
            "mapWorkers(values=range(end=7), concurrency=2, chunkSize=2, transformation=odd)",
            "[false, true, false, true, false, true, false]",
        ),
        (
            "try { mapWorkers(values=List<int>(), concurrency=65, chunkSize=1, transformation=odd) } "
            "catch ConversionError e { 0 }",
            "0",
        ),
    ],
)
def test_standard_collections(code, shown):
    assert (
        evaluate(code, "import everything from august.collections\nodd(int value) { return value % 2 == 1 }") == shown
    )


def test_standard_adapters_call_the_built_ins():
    code = """
    import everything from august.io
    LocalFiles().write(path="note", content="kept")
    (LocalFiles().read(path="note"), ProcessArguments().read())
    """
    assert evaluate(code) == '("kept", [])'
