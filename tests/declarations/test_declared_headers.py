"""Repeated names, modifiers, `drop`, defaults, records, choices and `forward`."""

from support.projects import check_application


def test_names_are_unique_within_a_declaration():
    check_application("""
        --- lib.aug
        post(int cents, int cents):
        #                   ^^^^^ declaration/duplicate: `post` already has a parameter called `cents`
            pass
        interface Sized:
            size() returns int
            size() returns int
        #   ^^^^ declaration/duplicate: `Sized` already has a method called `size`
        Crate<T>(int items, int count to items) implements Error:
        #                                ^^^^^ declaration/duplicate: `Crate` already has a field called `items`
            int weight = 0
            weight():
        #   ^^^^^^ declaration/duplicate: `Crate` already has a field called `weight`
                pass
            convert<T>(T value):
        #           ^ declaration/duplicate: `Crate` already has a type parameter called `T`
                pass
            scale(int items, int weight):
                pass
    """)


def test_modifiers():
    check_application("""
        --- lib.aug
        record Size(mutable int width, own List<int> marks)
        #           ^^^^^^^ declaration/modifier: a record's field cannot be `mutable`
        #                              ^^^ declaration/modifier: a record's field cannot be `own`
        Holder(borrow List<int> items, own List<int> kept, resolve own Error cause) implements Error:
        #      ^^^^^^ declaration/modifier: a field cannot be `borrow`
        #                                                          ^^^ declaration/modifier: field cannot be `own`
            pass
        report(resolve borrow Error cause, resolve Error other):
        #              ^^^^^^ declaration/modifier: a `resolve` parameter cannot be `borrow`
            pass
    """)


def test_drop_has_an_empty_header():
    check_application("""
        --- lib.aug
        interface First:
            drop(int code) returns int
        #       ^^^^^^^^^^ declaration/drop: `drop` cannot have parameters
        #                  ^^^^^^^^^^^ declaration/drop: `drop` cannot have `returns`
        interface Second:
            drop() unless FileError
        #          ^^^^^^^^^^^^^^^^ declaration/drop: `drop` cannot have `unless`
        interface Legal:
            drop() returns void changes self
    """)


def test_defaults_are_literals_that_fit():
    check_application("""
        --- lib.aug
        legal(float scale = -1, optional string name = null, Map<string, int> sizes = {}, Set<int> seen = {}):
            pass
        nested(immutable List<Tuple<int, string>> rows = [(1, "a")], Data anything = [1]):
            pass
        wrong<T>(int size = 1.5, List<int> sizes = [1, "two"], T item = 1):
        #                   ^^^ declaration/default: `size` is `int`, which the default `1.5` does not fit
        #                                              ^^^^^ declaration/default: in the default of `List<int> sizes`
        #                                                               ^ declaration/default: default `1` does not fit
            pass
        narrow(c_int small = 1, Tuple<int, int> pair = (1,)):
        #                    ^ declaration/default: `small` is `c_int`, which the default `1` does not fit
        #                                              ^^^^ declaration/default: which the default `(1,)` does not fit
            pass
        computed(List<int> sizes = [1 + 1], own List<int> kept = []):
        #                           ^^^^^ declaration/default: a default must be a literal, and `1 + 1` is computed
        #                                                        ^^ declaration/default: so it cannot have a default
            pass
        record Size(int width = null, int height = 9223372036854775808)
        #                       ^^^^ declaration/default: `width` is `int`, which the default `null` does not fit
        #                                          ^^^^^^^^^^^^^^^^^^^ declaration/default: does not fit
    """)


def test_a_record_holds_data():
    check_application("""
        --- lib.aug
        error Failure(int code)
        record Good<T implements Data>(T value, optional Bytes raw, List<Json> parts)
        record Bad<T>(T value, Map<string, List<Failure>> failures)
        #             ^ declaration/record: a record holds only data, but `T` may be any type
        #                      ^^^^^^^^^^^^^^^^^^^^^^^^^^ declaration/record: holds only data, but `Failure` is a class
        record Outer(Bad<int> inner)
        record Positive(int value):
            initialize:
                copy = value
                copy = 2
                value = copy
        #       ^^^^^ declaration/record: a record's `initialize` can check its fields, but cannot assign any
    """)


def test_a_record_takes_only_collections_that_cannot_change():
    check_application("""
        --- lib.aug
        record Sheet(List<int> rows)
        make(List<int> given, immutable List<int> fixed):
            built = [1]
            freeze built as frozen
            sheets = [Sheet(rows=[1]), Sheet(rows=fixed), Sheet(rows=frozen), Sheet(rows=given)]
        #                                                                                ^^^^^ declaration/record
            return Sheet(rows=[]) with (rows=given)
        #                                    ^^^^^ declaration/record: change, so the record `Sheet` cannot hold it
    """)


def test_a_choice_lists_different_records():
    check_application("""
        --- lib.aug
        record A(int a)
        record B(int b)
        record Box<T implements Data>(T item)
        choice Good from A and B
        choice Lonely from A
        #                  ^ declaration/choice: `Lonely` needs at least two alternatives
        choice Bad from A and A and int and optional B and Box<int> and Good
        #                     ^ declaration/choice: `A` is listed twice
        #                           ^^^ declaration/choice: `int` is a built-in type, but an alternative is a record
        #                                   ^^^^^^^^^^ declaration/choice: write `optional Bad` where the choice is used
        #                                                  ^^^^^^^^ declaration/choice: which an alternative cannot be
        #                                                               ^^^^ declaration/choice: alternative is a record
    """)


def test_forward_takes_a_plain_imported_function():
    check_application("""
        --- lib.aug
        import plain and generic and lending and Note from parts
        import everything from others
        local():
            pass
        forward a to plain
        forward b to generic
        #            ^^^^^^^ declaration/forward: `generic` cannot be forwarded, because it has type parameters
        forward c to lending
        #            ^^^^^^^ declaration/forward: cannot be forwarded, because it takes `borrow List<int> items`
        forward d to Note
        #            ^^^^ declaration/forward: `Note` cannot be forwarded, because it is a record
        forward e to starred
        #            ^^^^^^^ declaration/forward: forwarded, because it is imported by `everything`, and not by its name
        forward f to local
        #            ^^^^^ declaration/forward: it is declared in this file, and only an imported function can be
        forward g to print
        #            ^^^^^ declaration/forward: `print` cannot be forwarded, because it is built in
        forward h to plian
        #            ^^^^^ import/undefined: `plian` is not declared or imported in this file; did you mean `plain`?
        --- parts.aug
        plain(int size = 1) unless FileError:
            pass
        generic<T>(T value):
            pass
        lending(borrow List<int> items):
            pass
        record Note(string text)
        --- others.aug
        starred():
            pass
    """)


def test_a_forward_has_no_inferred_effects():
    check_application("""
        --- lib.aug
        import ring from parts
        forward chime to ring
        #                ^^^^ declaration/forward: `ring` cannot be forwarded, because it uses `C.beep`
        --- parts.aug
        extern C beep()
        ring():
            unsafe:
                beep()
    """)


def test_a_syntax_error_silences_the_file():
    check_application("""
        --- lib.aug
        post(int cents, int cents):
            x = = 1
        #       ^ syntax/invalid: expected an expression, found `=`
    """)
