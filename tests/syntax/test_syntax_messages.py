"""In each case the one problem is on the text between « and »."""

import pytest
from syntax_samples import parsed

from aug_lsp.base.edits import apply_edits

FOREIGN = [
    ("x = a«&&»b", "`&&` as `and`", "x = a and b"),
    ("x = a «||» b", "`||` as `or`", "x = a or b"),
    ("x = f(«!»a)", "`!` as `not`", "x = f(not a)"),
    ("x = a «??» b", "`??` as `otherwise`", "x = a otherwise b"),
    ("x = a «===» b", "`===` as `==`", "x = a == b"),
    ("f(List<int>«?» a) {}", "written `optional List<int>`", "f(optional List<int> a) {}"),
    ("string«?» s = null", "written `optional string`", "optional string s = null"),
    ("f(int«[]» a) {}", "write `List<int>`", "f(List<int> a) {}"),
    ("x = «missing»", "`missing` as `null`", "x = null"),
    ("x = a.«missing»", "cannot be a label or a member", None),
    ("match a { when «missing» { pass } }", "merge this arm into `when null`", None),
    ("f() «throws» E {}", "`unless`, not `throws`", "f() unless E {}"),
    ("A() «throws» E implements I {}", "`unless`, not `throws`", "A() unless E implements I {}"),
    ("«bind» K to I shared", "`implement Key with Implementation`", "implement K with I shared"),
    ("x = «resolve» K<T>", "write `resolve K<T> to x`", "resolve K<T> to x"),
    ("f(a=«resolve» K)", "a statement, not a value", None),
    ("A(int a) «=>» { b() } implements I {}", "`initialize` block", None),
    ("«class» A implements I {}", "known by its `implements`", "A implements I {}"),
    ("«function» f() {}", "remove `function`", "f() {}"),
    ("«def» f(int a):\n    pass", "remove `def`", "f(int a):\n    pass"),
    ("«int» f() {}", "goes after `returns`", "f() returns int {}"),
    ("«public static List<int>» f() {}", "goes after `returns`", "f() returns List<int> {}"),
    ("A implements I { «void» m() {} }", "remove `void`", "A implements I { m() {} }"),
    ("extern C «float» f(int a);", "goes after `returns`", "extern C f(int a) returns float;"),
    ('extern «"C"» f()', "begins with `extern C`", "extern C f()"),
    ("extern C f(float«*» a)", "no pointers", None),
    ("if x «=» 1 {}", "compares with `==`", "if x == 1 {}"),
    ("while x «to» 1 {}", "compares with `==`", "while x == 1 {}"),
    ("f() «->» T {}", "follows `returns`", "f() returns T {}"),
    ("f()«:» T {}", "follows `returns`", "f() returns T {}"),
    ("f(a«:» List<T>) {}", "write `List<T> a`", "f(List<T> a) {}"),
    ("x«:» int = 1", "write `int x`", "int x = 1"),
    ("f(label«:» x)", "`=`, not `:`", "f(label=x)"),
    ("x «+=» 1", "write `x = x + 1`", "x = x + 1"),
    ("a.b «*=» c + 1", "no `*=`", "a.b = a.b * (c + 1)"),
    ("x «+=» '\x1b`'", "write `x = x + '\ufffd''`", "x = x + '\x1b`'"),
    ("x«++»", "no `++`", "x = x + 1"),
    ("f().x «-=» 1", "write the assignment out", None),
    ("if a:\n    b()\n«elif» c:\n    d()", "`elif` as `else if`", "if a:\n    b()\nelse if c:\n    d()"),
    ("try {} «finally» {}", "`finally` as `always`", "try {} always {}"),
    ("try {} «except» E as e {}", "`catch E e`", None),
    ("try {} catch«(»E e) {}", "without parentheses", "try {} catch E e {}"),
    ("import a«,» b,c from m", "`and`, not `,`", "import a and b and c from m"),
    ("import «*» from m", "`*` as `everything`", "import everything from m"),
    ("«from» m.n import a, b", "write `import a and b from m.n`", "import a and b from m.n"),
    ("A implements I «and» J {}", "`,`, not `and`", "A implements I , J {}"),
    ("for a«,» b in c {}", "write `(a, b)`", "for (a, b) in c {}"),
    ("x = c «?» a : b", "`match c {", None),
    ("x = «1e5»", "no exponent", None),
    ("x = «.5»", "begins with a digit", "x = 0.5"),
]

INVALID = [
    ("x = «)»", "expected an expression, found `)`", None),
    ("x = 1 «+»\n", "expected an expression after `+`", None),
    ("f(a=1\n  «b»=2)", "expected `,` or `)`, found `b`", "f(a=1,\n  b=2)"),
    ("x = «[»1, 2", "this `[` is never closed; expected `]`", None),
    ("x = {1: 2, 3«}»", "expected `:` and a value", None),
    ("f() {\n    if a {\n        b()\n«}»", "the `{` on line 3 is never closed", None),
    ("f() {}\n«}»", "closes nothing", None),
    ("a();«;»", "ends no statement", None),
    ('x = «"»a\ny = "b"', 'never closed; expected `"`', None),
    ('f() { x = «"»a }', 'never closed; expected `"`', None),
    ('x = $"a«}»"', "written `}}`", 'x = $"a}}"'),
    ("«/*» a\nf() {}", "expected `*/`", None),
    ("«é» = 1", "U+00E9 latin small letter e with acute; names are made of ASCII", None),
    ("x = «\x1a»", "U+001A", None),
    ("«\x1a»", "U+001A", None),
    ("if «a»\n    b()", "expected `:` after `a`", "if a:\n    b()"),
    ("f(int a«)»\n    return a", "expected `:` after `)`", "f(int a):\n    return a"),
    ("f(«)»\n    g()", "expected `:` after `)`", "f():\n    g()"),
    ("x = a\n    «.»b()", "cannot begin with `.`", "x = a.\n    b()"),
    ("x = a\n    «and» b", "cannot begin with `and`", "x = a and\n    b"),
    ("«record» = 1", "`record` is a reserved word", None),
    ("int «test» = 1", "`test` is a reserved word", None),
    ("for «start» in a {}", "`start` is a reserved word", None),
    ("import «wait» from a", "`wait` is a reserved word", None),
    ("endpoint «wait» '/' as f()", "`wait` is a reserved word", None),
    ("record «C»()", "`C` is a reserved word", None),
    ("f(«a») {}", "expected a type and a name", None),
    ("f() { int «x» }", "expected `=` and a value", None),
    ("f() { «g»(int a) {} }", "cannot stand inside a block", None),
    ("f() { «import» a from b }", "cannot stand inside a block", None),
    ("«else» {}", "follows no `if`", None),
    ("«try» {}", "expected `catch` or `always`", None),
    ("«[a]» = b", "cannot be assigned to", None),
    ("x «as» y", "found `as`", None),
    ("x = match a { else { 1; «2» } }", "exactly one expression", None),
    ("match a { «pass» }", "expected `when` or `else`", None),
    ("import a from «'b'»", "begins with `https://`", None),
    ("f() unless A «unless» B {}", "join the two lists", None),
    ("endpoint GET '/' as f() returns A «streams» B {}", "one result", None),
    ("f() uses «log» {}", "expected `.` and an operation", None),
    ("forward a to b«;»", "not with `;`", "forward a to b"),
    ("extern «f»(int a)", "begins with `extern C`", "extern C f(int a)"),
    ("extern «resource» R", "begins with `extern C`", "extern C resource R"),
    ("extern C «resorce» R", "expected `resource`", "extern C resource R"),
    ("extern C f() «{» }", "has no body", None),
    ("A implements I { initialize {} «initialize» {} }", "already an `initialize`", None),
    ("A implements I { m() {} «initialize» {} }", "before every method", None),
    ("error E(«own» T t)", "cannot be `own`", None),
    ("composition D { «pass» }", "expected `implement`", None),
    ("test f { «pass» }", "expected a `when` group", None),
    ("«[»A] record R()", "annotations belong on", None),
    ("«[»A] extern C resource R", "annotations belong on", None),
    ("test f { when a { g(); «include D» } }", "bindings must come before", None),
    ("test f { when a { it b {} «g()» } }", "before its `it` cases", None),
    ("test f { when a { it b for x in «rows» {} } }", "as a list", None),
    ("x = <a>«</b>»", "expected `</a>`", "x = <a></a>"),
    ("x = <p>«<br>»</p>", "write it as `<br />`", None),
    ("x = () => «<»p/>", "in parentheses", "x = () => (<p/>)"),
]

INDENTATION = [
    ("if a: «b»()", "begins on the next line", None),
    ("f():\n    if a:\n    «b»()", "expected this line to be indented", None),
    ("f()«:»\ng() {}", "an empty one is written `pass`", None),
    ("f():\n    a()\n      «b»()\n      c()", "indented by 6 spaces, but its block is indented by 4 spaces", None),
    ("f():\n    if a:\n        b()\n      «c»()", "matches no open block; expected 4 or 8", None),
    ("f():\n    a()\n\t«b»()\n    c()", "indented by 1 tab, but its block is indented by 4 spaces", None),
    ("f():\n \t«a»()", "mixes tabs and spaces", None),
    ("f():\n    x = 1 +\n  «2»", "matches no open block", None),
]

CASES = [
    (kind, *case)
    for kind, cases in {"foreign-spelling": FOREIGN, "invalid": INVALID, "indentation": INDENTATION}.items()
    for case in cases
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("kind", "marked", "words", "fixed"), CASES, ids=[case[1] for case in CASES])
def test_one_problem_on_the_token(kind, marked, words, fixed, newline):
    before, _, rest = f"// é\n{marked}".replace("\n", newline).partition("«")
    token, _, after = rest.partition("»")
    module = parsed(before + token + after)
    (problem,) = module.problems
    assert (problem.kind, problem.start, module.source.text(problem)) == (kind, len(before.encode()), token)
    assert words in problem.message
    assert bool(problem.edits) == bool(problem.fix_title) == bool(fixed)
    if fixed:
        mended = apply_edits(module.source.data, problem.edits)
        assert mended.decode() == f"// é\n{fixed}".replace("\n", newline)
        assert parsed(mended).problems == ()


@pytest.mark.parametrize(
    "text",
    [
        "let x = 1",
        "if a {}\nelif = finally",
        "x = /* why */ <p/>",
        "x = a < 1 and b > (c)",
        "x = 'a\nb' + 'c\nd'",
        "extern C f()\n    extern C g()",
        "f(int a)\n    g(int b) {}",
        "x = <a\nimport b />",
    ],
)
@pytest.mark.parametrize("elsewhere", ["", "\n@"])
def test_valid_code_that_looks_like_a_mistake(text, elsewhere):
    assert [problem.start for problem in parsed(text + elsewhere).problems] == [len(text) + 1] * bool(elsewhere)


def test_independent_mistakes_are_all_reported():
    module = parsed("fn f(a: int) -> int:\n    if !a && b:\n        x = )\n    y = ]")
    assert [module.source.text(problem) for problem in module.problems] == ["fn", ":", "->", "!", "&&", ")", "]"]


def test_a_bare_header_is_an_error_only_in_main():
    assert parsed("tick(int n)").problems == ()
    assert "needs a body" in parsed("tick(int n)", "main.aug").problems[0].message
    assert parsed("tick()\n    tock()", "main.aug").problems == ()


@pytest.mark.parametrize("call", ["both(a < b, c > d)", "all(a < b, c > d, e)"])
def test_comparisons_in_a_top_level_call_are_no_parameters(call):
    assert parsed(call, "main.aug").problems == ()
    assert len(parsed(f"{call}\n@", "main.aug").problems) == 1


@pytest.mark.parametrize("indent", ["", "    "])
def test_a_merge_conflict_is_named(indent):
    ours, theirs = ("x = 1", "x = 2") if indent else ("f() {}", "g() {}")
    sides = f"<<<<<<< HEAD\n{indent}{ours}\n=======\n{indent}{theirs}\n>>>>>>> topic\n"
    module = parsed(f"h():\n    pass\n{sides}")
    assert module.source.text(module.problems[0]) == "<<<<<<<"
    assert all("merge conflict" in problem.message for problem in module.problems)
