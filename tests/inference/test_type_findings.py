"""Each type error: where it is reported, what it says, that it is the only finding, and that its fixes work."""

import textwrap

import pytest

from support.flow import check_twins, check_use, lay_out_boxes, notes
from support.projects import findings, underlined

DECLARATIONS = """
interface Named { name() returns string }
interface Rule { apply(int value) returns int }
interface Source<out T> { take() returns T }
interface Sink<in T> { put(T item) }
interface Risky { apply(int value) returns int unless IndexError }
Cat(mutable int lives, int _secret, mutable optional string nick) implements Named { name() { return "cat" } }
Dog() implements Named { name() { return "dog" } }
record Circle(int radius)
record Square(int side)
record Bag(List<int> items)
choice Shape from Circle and Square
pair<T>(T left, T right) returns List<T> { return [left, right] }
none<T>() returns List<T> { return List<T>() }
greet<T implements Named>(T who) returns string { return who.name() }
twice(int value) returns int { return value * 2 }
nothing() { pass }
bodiless() returns int
import transform from august.collections
"""
PARAMETERS = (
    "Cat cat, Shape shape, Bag bag, Box box, int n, string text, bool flag, optional int maybe, optional Cat stray, "
    "List<int> items, optional List<int> some_items, Map<string, int> ages, Tuple<int, string> both, Source<Cat> cats"
)

# The statements, the code, the text that is underlined, and a part of the message.
FAULTS = [
    ("count = 1; twice(value=cuont + cuont)", "import/undefined", "cuont", "did you mean `count`?"),
    ("x = True", "import/undefined", "True", "did you mean `true`?"),
    ("borrow lost { pass }", "import/undefined", "lost", "no variable `lost`"),
    ("twice(valeu)", "call/label", "valeu", "no parameter"),
    ("x = cat.lifes", "name/no-member", "lifes", "`Cat` has no field `lifes`; did you mean `lives`?"),
    ("x = items.size()", "name/no-member", "size", "did you mean `length`?"),
    ("x = items.length", "name/no-member", "length", "must be called"),
    ("cat.lives()", "name/no-member", "lives", "is a field"),
    ("box.size()", "name/no-member", "size", "`Box` has no method"),
    ("x = shape.radius", "name/no-member", "radius", "`Shape` has no field"),
    ("n.isFinite()", "name/no-member", "isFinite", "`int` has no method"),
    ("x = cat._secret", "name/private", "_secret", "private to `Cat`"),
    ("Box()", "name/wrong-kind", "Box", "is a resource"),
    ("Shape()", "name/wrong-kind", "Shape", "is a choice"),
    ("n()", "name/wrong-kind", "n", "is a variable"),
    ("float(value=n)", "name/wrong-kind", "float", "no constructor"),
    ("bodiless()", "name/wrong-kind", "bodiless", "no body"),
    ("x = Shape", "name/wrong-kind", "Shape", "not a value"),
    ("borrow twice { pass }", "name/wrong-kind", "twice", "needs a variable"),
    ("ages['a'] = 1", "name/wrong-kind", "ages['a']", "can be assigned"),
    ("int x = 1.5", "type/mismatch", "1.5", "is `int`, but this is `float`"),
    ("x = 1; x = 1.5", "type/mismatch", "1.5", "`x` is `int`"),
    ("x = null; x = 1", "type/mismatch", "1", "`x` is `null`"),
    ("int x = maybe", "type/mismatch", "maybe", "`optional int`"),
    ("own Cat x = open()", "type/mismatch", "open()", "is `Cat`, but this is `Box`"),
    ("List<float> x = items", "type/mismatch", "items", "`List<int>`"),
    ("List<int> x = ['a']", "type/mismatch", "['a']", "`List<string>`"),
    ("Tuple<int, int> x = (1, 2, 3)", "type/mismatch", "(1, 2, 3)", "`Tuple<int, int, int>`"),
    ("immutable List<int> x = items", "type/mismatch", "items", "`immutable List<int>`"),
    ("Source<Dog> x = cats", "type/mismatch", "cats", "`Source<Cat>`"),
    ("Shape x = cat", "type/mismatch", "cat", "`Shape`"),
    ("Data x = cat", "type/mismatch", "cat", "`Data`"),
    ("x = bag with (items=1)", "type/mismatch", "1", "the field `Bag.items`"),
    ("if flag { return 1 } return 'a'", "type/mismatch", "'a'", "returns `int`"),
    ("if flag { return 1 } return", "type/mismatch", "return", "gives no value"),
    ("x = match flag { when true { 1 } else { 'a' } }", "type/mismatch", "'a'", "gives `int`"),
    ("x = stray.lives + stray.lives", "type/optional", "stray", "cannot use `lives`"),
    ("if cat.nick != null { cat.nick.length() }", "type/optional", "cat.nick", "may be `null`"),
    ("optional Cat x = cat; x.name()", "type/optional", "x", "may be `null`"),
    ("if flag { if stray == null { return } } stray.name()", "type/optional", "stray", "may be `null`"),
    ("if flag { stray = cat } else { stray = cat } stray.name()", "type/optional", "stray", "may be `null`"),
    ("stray = cat; if flag { stray = null } stray.name()", "type/optional", "stray", "may be `null`"),
    ("stray = cat; while flag { stray.name(); stray = null }", "type/optional", "stray", "may be `null`"),
    ("if flag { return } else if stray == null { return } stray.name()", "type/optional", "stray", "may be `null`"),
    ("x = stray != null or stray.lives > 0", "type/optional", "stray", "may be `null`"),
    ("x = some_items[0]", "type/optional", "some_items", "index it"),
    ("x = [i for i in some_items]", "type/optional", "some_items", "select from it"),
    ("x = 9223372036854775808", "type/literal", "9223372036854775808", "does not fit an `int`"),
    ("x = 'a\\0'", "type/literal", "'a\\0'", "NUL"),
    ("if n { pass }", "type/condition", "n", "this is `int`"),
    ("x = flag and text", "type/condition", "text", "`and` takes a `bool`"),
    ("x = -text", "type/operand", "text", "takes a number"),
    ("x = text + n", "type/operand", "text + n", "`string` and `int`"),
    ("x = 1.5 % 2", "type/operand", "1.5 % 2", "two integers"),
    ("x = text < text", "type/operand", "text < text", "two numbers"),
    ("x = n == text", "type/operand", "n == text", "cannot be compared"),
    ("x = n == null", "type/operand", "n == null", "never `null`"),
    ("if maybe != null { x = maybe == null }", "type/operand", "maybe == null", "already known"),
    ("x = maybe otherwise text", "type/operand", "text", "stand for `int`"),
    ("x = $'{items}'", "type/operand", "items", "can be interpolated"),
    ("x = wait for n", "type/operand", "n", "takes tasks"),
    ("lock n as x { pass }", "type/operand", "n", "takes a `Shared`"),
    ("x = cat with (lives=1)", "type/operand", "cat", "copies a record"),
    ("x = Json(value=cat)", "type/operand", "cat", "cannot be JSON"),
    ("x = []", "type/items", "[]", "nothing here says"),
    ("return {}", "type/items", "{}", "nothing here says"),
    ("x = [1, 'a']", "type/items", "'a'", "the items are `int`"),
    ("List<int> x = [1, null]", "type/items", "null", "the items are `int`"),
    ("x = [nothing()]", "type/items", "nothing()", "gives no value"),
    ("immutable List<List<int>> x = [items]", "type/items", "[items]", "can still change"),
    ("for x in text { pass }", "type/collection", "text", "`for` takes"),
    ("for x in both { pass }", "type/collection", "both", "one type"),
    ("x = text[0]", "type/collection", "text", "can be indexed"),
    ("x = ages[0]", "type/collection", "0", "indexed by `string`"),
    ("x = both[2]", "type/collection", "2", "from 0 to 1"),
    ("x = both.get(index=n)", "type/collection", "n", "a literal"),
    ("x = items.join(separator='')", "type/collection", "join", "`List<string>`"),
    ("(a, b, c) = both", "type/pattern", "(a, b, c)", "3 items"),
    ("{lives} = cat", "type/pattern", "{lives}", "needs a record"),
    ("{items: a, items: b} = bag", "type/pattern", "items", "twice"),
    ("pair(left=1, right=text)", "type/generic-call", "text", "`T` is `int` elsewhere"),
    ("none()", "type/generic-call", "none", "what `T` is"),
    ("greet(who=n)", "type/generic-call", "greet", "to fit `Named`"),
    ("pair<int, int>(left=1, right=2)", "type/generic-call", "pair", "takes 1 type argument"),
    ("x = List(1)", "type/generic-call", "List", "given none"),
    (
        "return use(cat, shape, bag, box, n, text, flag, items, ages, both, cats)",
        "type/recursive-result",
        "use",
        "itself",
    ),
    ("x = twice", "type/function-value", "twice", "no interface"),
    ("return (int value) => value", "type/function-value", "(int value) => value", "no interface"),
    ("Rule x = (int other) => other", "type/function-value", "(int other)", "must take `(int value)`"),
    ("Rule x = (int value) => text", "type/function-value", "text", "returns `int`"),
    ("Risky x = twice", "type/function-value", "twice", "can throw"),
    ("Rule x = pair", "type/function-value", "pair", "is generic"),
    ("Source<Cat> x = () => Cat(lives=1, secret=2)", "type/function-value", "() => Cat(lives=1, secret=2)", "not data"),
    ("transform(values=items, transformation=(float value) => 1)", "type/function-value", "(float value)", "int value"),
    ("throw text", "error/not-an-error", "text", "cannot be thrown"),
    ("try { nothing() } catch Cat e { pass }", "error/not-an-error", "Cat", "cannot be caught"),
    ("if flag { return 1 }", "control/missing-return", "use", "returns `int`"),
    ("while true { if flag { break } return 1 }", "control/missing-return", "use", "its end"),
    ("break", "control/outside-loop", "break", "no loop"),
    ("while flag { try { nothing() } always { continue } }", "control/outside-loop", "continue", "no loop"),
    ("match n { when 1 { pass } }", "control/incomplete-match", "match", "needs an `else`"),
    ("match shape { when Circle c { pass } }", "control/incomplete-match", "match", "`Square`"),
    ("match maybe { when some x { pass } }", "control/incomplete-match", "match", "`null`"),
    ("match n { when 1 { pass } when 1 { pass } else { pass } }", "control/match-arm", "when 1", "never taken"),
    ("match maybe { when some x { pass } else { pass } }", "control/match-arm", "else", "only `when null`"),
    ("match n { when null { pass } when some x { pass } }", "control/match-arm", "when null", "optional subject"),
    ("match n { when 'a' { pass } else { pass } }", "control/match-arm", "'a'", "the subject is `int`"),
    ("match shape { when Cat c { pass } else { pass } }", "control/match-arm", "Cat", "never `Cat`"),
    ("x = match flag { when true { 1 } else { nothing() } }", "control/match-arm", "nothing()", "gives none"),
]

LEGAL = [
    "float x = n; Named y = cat; Shape z = Circle(radius=1); Data d = bag; Source<Named> s = cats",
    "List<float> x = [1, 2]; Set<int> y = {}; Map<string, List<int>> z = {'a': []}; Tuple<float, Named> t = (1, cat)",
    "x = [1, 2.5, null]; List<optional float> y = x",
    "if stray == null or stray.lives < 1 { return } stray.name()",
    "if not (stray == null) and stray.lives > 0 { stray.name() }",
    "if stray != null { pass } else { throw IndexError() } stray.name()",
    "match stray { when some x { stray.name(); x.name() } when null { pass } }",
    "while stray != null { stray.name(); stray = null }",
    "for i in items { if stray == null { break } stray.name() }",
    "stray = cat; for i in items { stray.name(); stray = cat }",
    "x = [c.name() for c in [stray] if c != null]",
    "x = maybe + 1 < 2; for i in some_items { pass } int y = maybe otherwise 0",
    "if flag { return [] } if n > 0 { return null } return [1]",
    "if flag { return 1 } return 1.5",
    "while true { if flag { return 1 } }",
    "if true { return 1 }",
    "List<int> x = pair(left=1, right=2); y = pair<float>(left=1, right=2.5); z = pair(left=items, right=[])",
    "List<string> x = transform(values=items, transformation=(int value) => $'{value}')",
    "List<int> x = transform(transformation=twice, values=items); Rule r = twice; r.apply(value=1)",
    "Rule r = twice; if flag { return (int value) => value } return r",
    "Named x = match flag { when true { cat } when false { Dog() } }",
    "match shape { when Circle c { return c.radius } when Square s { return s.side } }",
    "immutable List<int> x = [1]; immutable List<int> y = bag.items; List<int> z = x",
    "a = [1]; b = a; freeze a as c; immutable List<int> x = b; immutable List<int> y = c",
    "(a, b) = both; int c = both[0]; for (k, v) in ages { string s = k } {items: xs} = bag",
]


def program(statements, extra=""):
    return f"{DECLARATIONS}{extra}use({PARAMETERS}) {{ {statements} }}\n"


@pytest.mark.parametrize(("statements", "code", "text", "said"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_fault_has_one_finding(tmp_path, statements, code, text, said):
    (finding,) = findings(lay_out_boxes(tmp_path, program(statements)))
    assert (finding.code, underlined(finding)) == (code, text)
    assert said in finding.message


@pytest.mark.parametrize("statements", LEGAL)
def test_legal_code_has_no_finding(statements):
    check_use(program(statements))


@pytest.mark.parametrize(
    "statements",
    [
        "x = lost(a=[], b=(int v) => v); x.y.z(); int n2 = x; if x { return x + 1 } for (a, b) in x { a[0] }",
        "Lost x = []; x = 1; match x { when 1 { pass } } twice(value=x); pair(left=x, right=[]); greet(who=x)",
        "if flag { return lost() } if n > 1 { return 1 } return 'a'",
        "match shape { when Lost x { x.anything } }",
        "x = match flag { when true { lost() } else { 1 } }; string y = x",
        "stray = lost(); stray.name()",
        "Stranger().inherited(); Named x = Stranger()",
    ],
)
def test_nothing_follows_from_a_missing_package(tmp_path, statements):
    extra = "import lost and Lost from august.web\nStranger() implements Lost { pass }\n"
    assert findings(lay_out_boxes(tmp_path, program(statements, extra))) == []


def test_nothing_follows_from_a_syntax_error(tmp_path):
    code = "size2(optional string text) returns int:\n    if text == :\n        return 0\n    total = text.length()\n"
    assert {finding.family for finding in findings(lay_out_boxes(tmp_path, code))} == {"syntax"}


def test_results_are_inferred_through_recursion():
    check_twins(
        """
        isEven(int n):
            return isOdd(n=n - 1)
        isOdd(int n):
            if n == 0:
                return false
            return isEven(n=n - 1)
        count() returns int:
            return isEven(n=2)
        #          ^^^^^^^^^^^ type/mismatch: `count` returns `int`, but this is `bool`
        """,
        "returns int",
        "returns bool",
        fixed="count() returns bool:",
    )


def test_a_result_that_grows_with_each_recursion_is_reported_once(tmp_path):
    (finding,) = findings(lay_out_boxes(tmp_path, "top() { return wrap() }\nwrap() { return [wrap()] }"))
    assert (finding.code, underlined(finding)) == ("type/recursive-result", "wrap")


def test_a_method_has_the_result_of_its_interface_and_needs_self():
    found = check_use("""
        interface Named { name() returns string }
        Cat() implements Named:
            name():
                return 1
        #              ^ type/mismatch: returns `string`
            shout():
                return name()
        #              ^^^^ import/undefined: needs `self.`
        """)
    assert notes(found[0]) == ["the interface sets the result"]


def test_next_has_the_result_of_around():
    check_twins(
        """
        interceptor Doubled():
            around(List<int> items) returns int:
                string result = next(items=[])
        #                       ^^^^^^^^^^^^^^ type/mismatch: this is `int`
                return 2
        """,
        "string result",
        "int result",
    )


def test_a_missing_return_shows_its_path():
    (finding,) = check_use("""
        interface Sign { sign(int n) returns int }
        Signer() implements Sign:
            sign(int n) returns int:
        #   ^^^^ control/missing-return
                unsafe:
                    if n < 0:
                        return -1
        """)
    assert notes(finding) == ["this `if` has no `else`"]


@pytest.mark.parametrize(
    ("arms", "fixed"),
    [
        (":\n        when Circle c:\n            pass", "pass\n        when Square squareValue:\n            pass"),
        (" { when Circle c { pass } }", "when Square squareValue {"),
    ],
)
def test_the_missing_arms_are_added(arms, fixed):
    first, _, rest = arms.partition("\n")
    declarations = "record Circle(int r)\nrecord Square(int s)\nchoice Shape from Circle and Square\n"
    code = f"{declarations}draw(Shape square):\n    match square{first}\n#   ^^^^^ control/incomplete-match\n{rest}\n"
    check_use(code, fixed=textwrap.dedent(fixed))


def test_rows_of_a_test_need_not_agree():
    check_use("""
        half(optional float x) returns float { return (x otherwise 0.0) / 2 }
        test half:
            when any:
                it halves for (x, name) in [(null, "none"), (1, "one"), (1.5, "more")]:
                    assert(half(x) >= name.lenght())
        #                                  ^^^^^^ name/no-member
        """)
