import json

import pytest

from support.projects import apply_fix, check, copy_example, described, findings, lay_out, write

BOOK = """
        --- src/bindings.aug
        extern C resource Book
        --- src/contracts.aug
        error Failure(int code, string message)
"""
SCALE = [described("api.scale", "f64", value="f64", factor="i32")]


def with_book(text, *functions, fixed=None):
    return check(BOOK + text.lstrip("\n"), functions=list(functions), resources=["bindings.Book"], fixed=fixed)


def test_a_matching_declaration_is_clean():
    check("--- src/api.aug\nextern C scale(float value, c_int factor) returns float\n", functions=SCALE)


@pytest.mark.parametrize(
    ("declaration", "mark"),
    [
        (
            "extern C scale(float value, int factor) returns float",
            "#                           ^^^ signature/parameter-type: `int` here, but the descriptor needs `c_int`",
        ),
        (
            "extern C scale(double value, c_int factor) returns float",
            "#              ^^^^^^ signature/parameter-type: needs `float`",
        ),
        (
            "extern C scale(optional float value, c_int factor) returns float",
            "#              ^^^^^^^^^^^^^^ signature/parameter-type: `optional float` here",
        ),
        (
            "extern C scale(float amount, c_int factor) returns float",
            "#                    ^^^^^^ signature/label: `amount` here, but `value` in the descriptor",
        ),
        (
            "extern C scale(c_int factor, float value) returns float",
            "#              ^^^^^^^^^^^^ signature/order: `(factor, value)` here, but `(value, factor)`",
        ),
        (
            "extern C scale(c_int factor) returns float",
            "#                          ^ signature/parameter-count: `float value` is missing",
        ),
        (
            "extern C scale() returns float",
            "#              ^ signature/parameter-count: `float value` and `c_int factor` are missing",
        ),
        (
            "extern C scale(bool fast, float value, int a, c_int factor, int b) returns float",
            "#              ^^^^^^^^^ signature/parameter-count: `fast`, `a` and `b` are not described",
        ),
        (
            "extern C scale(float value, c_int factor)",
            "#        ^^^^^ signature/result-type: needs `returns float`",
        ),
        (
            "extern C scale(float value, c_int factor) returns int",
            "#                                                 ^^^ signature/result-type: needs `float`",
        ),
        (
            "extern C scale(float value, c_int factor = 2) returns float",
            "#                                          ^ signature/forbidden: default",
        ),
        (
            "extern C scale(resolve float value, c_int factor) returns float",
            "#              ^^^^^^^ signature/forbidden: `resolve`",
        ),
        (
            "extern C scale(borrow float value, c_int factor) returns float",
            "#              ^^^^^^ ownership/parameter: only a resource can",
        ),
        (
            "extern C scale(float value, c_int factor) returns own float",
            "#                                                 ^^^ ownership/result: only a resource is owned",
        ),
        (
            "extern C scale(float value, c_int factor) returns float unless FileError",
            "#                                                       ^^^^^^^^^^^^^^^^ error/unless: cannot fail",
        ),
        (
            "extern C scale(float value, c_int factor) uses C.scale returns float",
            "#                                              ^^^^^^^ effect/mismatch: but nothing in the descriptor",
        ),
    ],
)
def test_one_slip_is_one_finding_whose_first_fix_restores_the_declaration(declaration, mark):
    right = "extern C scale(float value, c_int factor) returns float"
    check(f"--- src/api.aug\n{declaration}\n{mark}\n", functions=SCALE, fixed=right)


@pytest.mark.parametrize(
    "declaration",
    [
        "extern C scale(float value, int factor) returns float",
        "extern C scale(float amount, c_int factor) returns float",
        "extern C scale(c_int factor, float value) returns float",
        "extern C scale() returns float",
        "extern C scale(bool fast, float value, int a, c_int factor, int b) returns float",
        "extern C scale(float value, c_int factor)",
        "error Failure(int code, string message)\n"
        "extern C scale(float value, c_int factor) returns float unless Failure",
    ],
)
def test_the_second_fix_corrects_the_descriptor_and_its_digest(tmp_path, declaration):
    root = lay_out(tmp_path, f"--- src/api.aug\n{declaration}\n", functions=SCALE)
    (finding,) = findings(root)
    apply_fix(finding.fixes[1])
    assert findings(root) == []
    assert (root / "src/api.aug").read_text() == f"{declaration}\n"


def test_a_parameter_is_added_in_the_style_of_a_tall_list():
    check(
        """
        --- src/api.aug
        extern C scale(
            float value,
          )
        # ^ signature/parameter-count
            returns float
        """,
        functions=SCALE,
        fixed="(\n    float value,\n    c_int factor,\n  )",
    )


def test_independent_slips_in_one_declaration_are_all_reported():
    check(
        """
        --- src/api.aug
        extern C scale(int value, c_int times) returns bool
        #              ^^^ signature/parameter-type
        #                               ^^^^^ signature/label
        #                                              ^^^^ signature/result-type
        """,
        functions=SCALE,
    )


@pytest.mark.parametrize(
    ("written", "mark", "ownership", "fixed"),
    [
        ("Book", "^^^^", "consume", "close(own Book book)"),
        ("own Book", "^^^", "read", "close(Book book)"),
        ("own Book", "^^^", "borrow", "close(borrow Book book)"),
    ],
)
def test_a_modifier_against_its_ownership(written, mark, ownership, fixed):
    (finding,) = with_book(
        f"""
        --- src/api.aug
        import Book from bindings
        extern C close({written} book)
        #              {mark} ownership/parameter: in the descriptor (`{ownership}`)
        """,
        described("api.close", book=f"{ownership} bindings.Book"),
        fixed=fixed,
    )
    assert finding.related[0].location.path.name == "native.abi.json"


def test_a_fix_imports_what_it_names():
    with_book(
        """
        --- src/api.aug
        extern C size(int book) returns int
        #             ^^^ signature/parameter-type: needs `Book`
        """,
        described("api.size", "i64", book="borrow bindings.Book"),
        fixed="import Book from bindings\nextern C size(borrow Book book) returns int",
    )


def test_a_relabelled_parameter_takes_its_changes_along():
    with_book(
        """
        --- src/api.aug
        import Book from bindings
        extern C clear(borrow Book ledger) changes ledger.totals
        #                          ^^^^^^ signature/label
        """,
        described("api.clear", book="borrow bindings.Book", keys={"changes": ["book.totals"]}),
        fixed="clear(borrow Book book) changes book.totals",
    )


def test_unless_goes_between_the_result_and_the_effects():
    with_book(
        """
        --- src/api.aug
        import Book from bindings
        extern C clear(borrow Book book) returns int changes book
        #        ^^^^^ error/unless: can fail with `Failure`
        """,
        described("api.clear", "i64", "contracts.Failure", book="borrow bindings.Book", keys={"changes": ["book"]}),
        fixed="import Failure from contracts\nextern C clear(borrow Book book) returns int unless Failure changes book",
    )


def test_another_class_of_the_same_name_is_not_the_error():
    (finding,) = with_book(
        """
        --- src/api.aug
        error Failure(int code, string message)
        extern C ping() unless Failure
        #                      ^^^^^^^ error/unless: another `Failure`
        """,
        described("api.ping", error="contracts.Failure"),
    )
    assert [fix.title for fix in finding.fixes] == ["Name `Failure` in the descriptor"]


def test_changes_needs_a_parameter_that_can_change():
    with_book(
        """
        --- src/api.aug
        import Book from bindings
        extern C clear(Book book) changes book and books
        #                                 ^^^^ effect/changes: neither `borrow` nor `own`
        #                                          ^^^^^ effect/changes: did you mean `book`?
        """,
        described("api.clear", book="bindings.Book", keys={"changes": ["books", "book"]}),
    )


def test_an_unknown_operation_is_an_error_only_once_the_extern_is_called():
    found = check(
        """
        --- src/api.aug
        capability Disk:
            store() uses Disk.store
        extern C _save() uses Disk.stor
        #                          ^^^^ effect/uses: did you mean `store`?
        extern C _sync() uses Disc.store
        #                     ^^^^ effect/uses
        save():
            unsafe:
                _save()
        """,
        functions=[
            described("api._save", keys={"uses": ["Disk.stor"]}),
            described("api._sync", keys={"uses": ["Disc.store"]}),
        ],
    )
    assert [item.severity for item in found] == ["error", "warning"]


@pytest.mark.parametrize(
    "declaration",
    [
        "error Failure(int code, string message)",
        "Failure(mutable int status to code, string message = 'no') implements Error { pass }",
        "interface Fault extends Error { pass }\nFailure(int code, string message) implements Fault { pass }",
    ],
)
def test_error_classes_that_the_runtime_can_build(declaration):
    text = f"--- src/api.aug\n{declaration}\nextern C ping() unless Failure\n"
    check(text, functions=[described("api.ping", error="api.Failure")])


@pytest.mark.parametrize(
    ("declaration", "mark"),
    [
        ("error Failure(int _code, string message)", "#             ^^^^^^^^^"),
        ("error Failure(int code)", "#            ^^^^^^^^^^"),
        ("error Failure(int code, string message, int line)", "#                                       ^^^^^^^^"),
        ("record Failure(int code, string message)", "#      ^^^^^^^"),
        ("Failure(int code, string message) implements Data {}", "#                                            ^^^^"),
        (
            "Failure(int code, string message) implements Error { int n = 0 }",
            "#                                                        ^",
        ),
    ],
)
def test_a_misshapen_error_class_is_one_finding_however_many_use_it(declaration, mark):
    text = f"--- src/api.aug\n{declaration}\n{mark} error/class-shape\n"
    externs = "extern C ping() unless Failure\nextern C pong() unless Failure\n"
    check(text + externs, functions=[described(f"api.{name}", error="api.Failure") for name in ("ping", "pong")])


def test_an_error_in_the_wrong_module_is_one_finding_with_one_fix(tmp_path):
    text = BOOK + "        --- src/api.aug\n        import Failure from contracts\n"
    text += "        extern C ping() unless Failure\n        extern C pong() unless Failure\n"
    functions = [described(f"api.{name}", error="api.Failure") for name in ("ping", "pong")]
    root = lay_out(tmp_path, text, functions=functions, resources=["bindings.Book"])
    (finding,) = findings(root)
    assert "did you mean `contracts.Failure`?" in finding.message
    apply_fix(finding.fixes[0])
    assert findings(root) == []


def test_without_a_descriptor_an_extern_is_a_plain_call():
    check(
        """
        --- main.aug
        --- maths.aug
        extern C cbrt(float x) returns float
        extern C mean(List<float> values) returns float
        #             ^^^^^^^^^^^ signature/plain-c: cannot have the type `List<float>`
        extern C getenv(string name) returns string
        #                                    ^^^^^^ signature/plain-c: LLVM
        extern C resource Matrix
        #                 ^^^^^^ symbol/missing-entry
        """
    )


def test_a_descriptor_that_format_1_leaves_unread_is_not_called_absent(tmp_path):
    root = copy_example(tmp_path)
    manifest = json.loads((root / "aug-package.json").read_text())
    del manifest["native"]
    write(root / "aug-package.json", json.dumps(manifest | {"format": 1}))
    messages = [item.message for item in findings(root) if item.code == "signature/plain-c"]
    assert messages
    assert all("only a native package's native.abi.json is read" in message for message in messages)


def test_two_missing_parameters_of_one_resource_import_it_once(tmp_path):
    text = "--- src/bindings.aug\nextern C resource Book\n--- src/api.aug\nextern C same() returns bool\n"
    entry = described("api.same", "bool", left="bindings.Book", right="bindings.Book")
    root = lay_out(tmp_path, text, functions=[entry], resources=["bindings.Book"])
    (finding,) = findings(root)
    assert [edit.text for edit in finding.fixes[0].edits] == ["import Book from bindings\n", "Book left, Book right"]


def test_an_error_class_that_names_a_class_as_its_parent_is_one_finding():
    check(
        """
        --- src/api.aug
        error Base(int code, string message)
        Failure(int code, string message) implements Base {}
        #                                            ^^^^ interface/parent
        extern C ping() unless Failure
        """,
        functions=[described("api.ping", error="api.Failure")],
    )
