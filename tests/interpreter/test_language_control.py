"""Calls, names, control flow, classes, records and errors."""

import pytest

from support.running import application, evaluate, output, run_code, said

# Only main.aug may print, so an ignore comment lets these programs report from wherever they are.
SAY = """
// aug-lsp: ignore[effect/outside-main]
say<T>(T value) returns T:
    print(value)
    return value
error Oops(int code)
error Other(int code)
"""


def test_arguments_run_as_written_and_are_passed_by_label():
    library = SAY + "digits(int a, int b, int c = 3, optional int d) { return (a, b, c, d) }"
    main = "a = 1; (w, x, y, z) = digits(b to say(value=2), a); print(value=$'{w}{x}{y}{z}')"
    assert output(main, library) == "2|123null"
    assert output("digits(b=say(value=2), a=say(value=1))", library) == "2|1"


def test_a_default_is_rebuilt_and_null_does_not_select_it():
    library = """
    given(List<int> items = []) { return items }
    pick(optional int n = 4) { return n }
    """
    assert evaluate("(given(), given() == given(), pick(), pick(n=null))", library) == "([], false, 4, null)"


def test_a_callee_is_never_a_local_or_a_sibling_method():
    library = """
    interface Sized { size() returns int }
    size() { return 1 }
    Bag(int count) implements Sized:
        size() { return 100 + size() }
        shadowed(int count) { return (count, self.count) }
    use(int size) { return size + size() }
    """
    assert (
        evaluate("(use(size=10), Bag(count=2).size(), Bag(count=2).shadowed(count=3))", library) == "(11, 101, (3, 2))"
    )


def test_a_method_does_not_take_its_default_from_the_interface():
    library = """
    interface Greeter { greet(int times = 2) returns int }
    Plain() implements Greeter { greet(int times) returns int { return times } }
    """
    assert evaluate("Plain().greet()", library) == "call/label: this call of `Plain.greet` lacks the argument `times`"
    assert evaluate("Plain().greet()", library.replace("(int times)", "(int times = 2)")) == "2"


def test_an_overriding_default_wins_in_either_order(unchecked):
    library = """
    interface Base { level() { return 1 } }
    interface Derived extends Base { level() { return 2 } }
    First() implements Base, Derived { pass }
    Second() implements Derived, Base { pass }
    """
    assert evaluate("[First().level(), Second().level()]", library) == "[2, 2]"


def test_blocks_are_scopes():
    assert evaluate("x = 1\nunsafe { x = 2; int y = 3 }\nx") == "2"
    assert evaluate("unsafe { y = 2 }\ny") == "import/undefined: `y` ended with the block that declared it"


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("xs = [1, 2]\nfor x in xs { borrow xs { xs.append(value=x) } }\nxs", "[1, 2, 1, 2]"),
        ("[k + v for (k, v) in {1: 10, 2: 20}]", "[11, 22]"),
        ("[10 / n for n in {0, 2, 5} if n != 0]", "[5, 2]"),
        (
            "n = 0; t = 0\nwhile true { n = n + 1; "
            "if n == 2 { continue } else if n == 4 { break } else { t = t + n } }\nt",
            "4",
        ),
        ("{left, right: (a, b)} = Pair(left=1, right=(2, 3)); [left, a, b]", "[1, 2, 3]"),
        ("n = 1; Step f = (int value) => value + n; n = 50; f.apply(value=1)", "2"),
        ("Step f = doubled; f.apply(value=4)", "8"),
        ("twice(value=4)", "8"),
        (
            "[name(value=null), name(value=2.0), name(value='a'), name(value=Pair(left=7, right=(0, 0))), "
            "name(value=true)]",
            '["none", "two", "a", "7", "other"]',
        ),
        ("optional int o = 3; match o { when null { 0 } when some n { n + 1 } }", "4"),
        ("p = Pair(left=1, right=(2, 3)); (p with (left=5), p.left)", "(Pair(left=5, right=(2, 3)), 1)"),
        ("own List<int> xs = [1]; freeze xs as ys; ys == xs", "true"),
    ],
)
def test_construct(code, shown):
    library = """
    record Pair(int left, Tuple<int, int> right)
    doubled(int value) returns int { return value * 2 }
    interface Step { apply(int value) returns int }
    forward twice to doubled // aug-lsp: ignore[declaration/forward]
    name(optional Data value):
        return match value:
            when null:
                "none"
            when 2:
                "two"
            when "a":
                "a"
            when Pair pair:
                $"{pair.left}"
            else:
                "other"
    """
    assert evaluate(code, library) == shown


def test_construction_stores_then_initializes():
    library = """
    interface Any { pass }
    Meter(int initial to _count, int _step) implements Any:
        int doubled = _count * 2
        initialize:
            _count = _count + doubled + _step
        count() { return _count }
    """
    assert evaluate("Meter(initial=1, step=10).count()", library) == "13"


def test_the_nearest_method_wins():
    library = """
    interface Base:
        name() returns string { return "base" }
        greet(string mark = "!") returns string
        both() returns string { return self.name() + self.greet() }
    interface Middle extends Base:
        name() returns string { return "middle" }
    Leaf() implements Middle:
        greet(string mark = "!") returns string { return " hi" + mark }
    """
    assert evaluate("Leaf().both()", library) == '"middle hi!"'


def test_with_validates_the_new_record():
    library = SAY + "record Positive(int n) { initialize { if n <= 0 { throw Oops(code=n) } } }"
    assert evaluate("Positive(n=1) with (n=-2)", library) == "eval/uncaught-error: uncaught `Oops(code=-2)`"


@pytest.mark.parametrize(
    ("main", "lines"),
    [
        (
            "try { throw Oops(code=1) } catch Other e { say(value=0) } catch Oops e { say(value=e.code) } "
            "catch Error e { say(value=2) }",
            "1",
        ),
        ("try { 1 / 0 } catch Error e { print(value=e) }", "<ArithmeticError>"),
        (
            "try { try { throw Oops(code=1) } catch Oops e { throw Other(code=2) } "
            "catch Other e { say(value='sibling') }"
            " always { say(value='always') } } catch Other e { say(value='outer') }",
            "always|outer",
        ),
        (
            "try { try { throw Oops(code=1) } always { throw Other(code=2) } } catch Other e { say(value=e.code) } "
            "catch Oops e { say(value=e.code) }",
            "2",
        ),
        ("for n in [1, 2, 3] { try { if n == 1 { continue } break } always { say(value=n) } }", "1|2"),
        ("say(value=early())", "computed|always|computed"),
        ("try { exit(status=0) } always { say(value='skipped') }\nsay(value='skipped')", ""),
    ],
)
def test_errors(main, lines):
    library = SAY + "early() { try { return say(value='computed') } always { say(value='always') } }"
    assert output(main, library) == lines


def test_an_error_may_escape_from_a_snippet_but_not_from_main():
    code = "say(value=1); throw Oops(code=3)"
    with application(library=SAY) as root:
        result = run_code(root / "lib.aug", code)
    assert (result.output, said(result)) == ("1\n", "eval/uncaught-error: uncaught `Oops(code=3)`")
    assert output(code, SAY) == "error/unhandled: this throws `Oops`, which main.aug must catch"


def test_a_generic_clause_tests_the_cause():
    main = """
    import ContextError and errorContext from august.errors
    inner = errorContext(cause=Oops(code=4), operation="in", location=sourceLocation())
    try:
        throw errorContext(cause=inner, operation="out", location=sourceLocation())
    catch ContextError<ContextError<Other>> error:
        print(value="wrong")
    catch ContextError<ContextError<Oops>> error:
        print(value=$"{error.cause.cause.code} {error.location[0]}")
    """
    assert output(main, SAY) == "4 main.aug"


def test_deep_recursion_that_ends_is_fine():
    library = "depth(int n) returns int:\n    if n > 0:\n        return 1 + depth(n=n - 1)\n    return 0"
    assert evaluate("depth(n=10000)", library) == "10000"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sayy(value=1)", "`sayy` is not defined here; did you mean `say`?"),
        ("count = 1; cuont", "`cuont` is not defined here; did you mean `count`?"),
        ("say(valeu=1)", "`say` has no input `valeu`; it takes `value`"),
        ("say(1)", "each argument of `say` needs a label; it takes `value`"),
        ("say()", "`say` needs the input `value`"),
        ("say(value=1, value=2)", "`value` is given twice"),
        ("Map<string, int>(1, 2)", "`Map` needs a label; it takes no inputs"),
        ("List<int>(first=1)", "`List` has no input `first`; its items have no labels"),
        ("sourceLocation(line=1)", "`sourceLocation` has no input `line`"),
        ("1 + 'a'", "`+` does not apply to `int` and `string`"),
        ("1.5 % 2", "`%` does not apply to `float` and `int`"),
        ("'a' < 'b'", "`<` does not apply to `string` and `string`"),
        ("-true", "`-` needs a number, not `bool`"),
        ("if 1 { pass }", "a `bool` is needed here, not `int`"),
        ("for x in 3 { pass }", "`for` needs a collection, not `int`"),
        ("[1].lenght()", "`List` has no method `lenght`; did you mean `length`?"),
        ("[1].get(index='0')", "`index` of `get` must be `int`, not `string`"),
        ("{1}.get(key=1)", "this needs a `Map`, not a `Set`"),
        ("Oops(code=1).cdoe", "`Oops` has no field `cdoe`; did you mean `code`?"),
        ("null.x", "`null` has no field `x`"),
        ("(a, b) = (1, 2, 3)", "this pattern needs a tuple of 2, not one of 3"),
        ("throw 1", "only an error can be thrown, not `int`"),
        ("$'{[1]}'", "`List` cannot be put into text"),
        ("9223372036854775808", "this number does not fit in 64 bits"),
        ("x = match 1 { when 2 { 0 } }", "no arm of this `match` fits the value"),
        ("Oops", "`Oops` is not a value"),
        ("next()", "`next` can be called only in the `around` of an interceptor"),
        ("start say(value=1)", "`start` needs an enclosing `scope`"),
        ("wait for 1", "`wait for` needs tasks, not `int`"),
        ("record R(int x)", "only statements, imports and bindings can stand here"),
        ("import absent from nowhere\nabsent()", "`absent` cannot be imported from `nowhere`"),
        ("ping()", "`pong` is not forwarded to a function"),
        ("say(value=", "syntax error: "),
        ("broken()", "syntax error: "),
    ],
)
def test_code_that_the_compiler_rejects_gets_a_message(unchecked, code, message):
    library = SAY + "forward ping to pong\nforward pong to ping\nbroken():\n    x = = 1\n"
    told = evaluate(code, library)
    assert told.startswith("eval/invalid-code: ")
    assert message in told


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("'a'.graphemes()", "graphemes"),
        ("Json(value=1)", "`Json`"),
        ("x = <p>hi</p>", "markup"),
        ("serve home on port 80", "`serve`"),
        ("home()", "the endpoint `home`"),
        ('parse(input="1")', "`parse` of `august.json`"),
    ],
)
def test_what_is_left_out_is_named_only_when_reached(code, name):
    library = 'import parse from august.json\nendpoint GET "/" as home() returns string { return "" }'
    assert evaluate(f"if false {{\n{code}\n}}\n1", library) == "1"
    told = evaluate(code, library)
    assert told.startswith("eval/unsupported: ")
    assert name in told
