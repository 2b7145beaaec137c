"""Classes and interfaces against the interfaces that they name."""

from support.projects import check_application


def test_parents_are_interfaces():
    check_application("""
        --- lib.aug
        record Entry(int cents)
        A<T>() implements Entry, T, Error:
        #                 ^^^^^ interface/parent: `Entry` is a record, but `A` can implement only interfaces
        #                        ^ interface/parent: `T` is a type parameter, but `A` can implement only interfaces
            pass
        interface Ping extends Pong:
        #         ^^^^ interface/parent: `Ping` extends itself, through `Pong`
            pass
        interface Pong extends Ping:
            pass
        interface Numeric extends int:
        #                         ^^^ interface/parent: is a built-in type, but `Numeric` can extend only interfaces
            pass
    """)


def test_a_class_defines_what_has_no_default():
    check_application("""
        --- lib.aug
        interface Named:
            name() returns string
            label() returns string:
                return "plain"
        interface Fancy extends Named:
            label() returns string:
                return "fancy"
        interface Left extends Named:
            pass
        interface Abstract extends Named:
            label() returns string
        Misspelt() implements Named:
            nmae() returns string:
        #   ^^^^ interface/missing-method: `Misspelt` does not define `Named.name`; did you mean `name`?
                return ""
        Diamond() implements Left, Named:
            name():
                return ""
        Nearest() implements Fancy:
            name():
                return ""
        Torn() implements Fancy, Named:
        #^^^ interface/missing-method: `Torn` inherits `Fancy.label` and `Named.label`, so it must define `label` itself
            name():
                return ""
        Reopened() implements Abstract:
        #^^^^^^^ interface/missing-method: `Reopened` does not define `Abstract.label` and `Named.name`
            pass
    """)


def test_a_method_equals_the_interfaces():
    check_application("""
        --- lib.aug
        interface Store<T>:
            put(T item, int times = 1)
            move(int from, int to)
            keep(own List<T> items)
            size() returns int
            make() returns own List<T>
            convert<U implements Data>(U value) returns T
        Good<V>(V first) implements Store<V>:
            put(V item, int times = 1):
                pass
            move(int from, int to):
                pass
            keep(own List<V> items):
                pass
            size():
                return 1
            make() returns own List<V>:
                return List<V>()
            convert<T implements Data>(T value) returns V:
                return first
        Bad() implements Store<string>:
            put(string item, int times = 2):
        #                    ^^^^^^^^^^^^^ interface/mismatch: `int times = 2`, but `Store.put` takes `int times = 1`
                pass
            move(int to, int from):
        #       ^^^^^^^^^^^^^^^^^^ interface/mismatch: `(int to, int from)`, but `Store.move` takes `(int from, int to)`
                pass
            keep(List<string> items):
        #        ^^^^^^^^^^^^^^^^^^ interface/mismatch: items`, but `Store.keep` takes `own List<string> items`
                pass
            size() returns float:
        #          ^^^^^^^^^^^^^ interface/mismatch: `Bad.size` returns `float`, but `Store.size` returns `int`
                return 1.0
            make() returns List<string>:
        #          ^^^^^^^^^^^^^^^^^^^^ interface/mismatch: `List<string>`, but `Store.make` returns `own List<string>`
                return ["a"]
            convert<U>(U value) returns string:
        #           ^ interface/mismatch: `Bad.convert` gives `U` no bound, but `Store.convert` bounds `U` by `Data`
                return ""
    """)


def test_errors_stay_within_every_interface():
    check_application("""
        --- lib.aug
        interface Reader:
            read() unless FileError
        interface Quiet:
            read()
        interface Wider extends Reader:
            read() unless Error
        #          ^^^^^^^^^^^^ interface/mismatch: can throw `Error`, but `Reader.read` allows only `FileError`
        Both() implements Reader, Quiet:
            read():
        #   ^^^^ interface/mismatch: `Both.read` can throw `FileError`, but `Quiet.read` allows no errors
                throw FileError()
        Once() implements Quiet:
            read():
                throw FileError()
        #       ^^^^^^^^^^^^^^^^^ error/undeclared: which the interface's `Quiet.read` does not declare with `unless`
    """)


def test_effects_stay_within_the_interfaces():
    check_application("""
        --- lib.aug
        capability Sink<T>:
            put(T item) uses Sink.put
        interface Job:
            legal(resolve Sink<int> sink, borrow List<int> items) uses sink.put changes items
            loud(resolve Sink<int> sink)
            grows(borrow List<int> items)
            counts()
        Worker() implements Job:
            mutable int count = 0
            legal(resolve Sink<int> sink, borrow List<int> items):
                sink.put(item=1)
                items.append(value=1)
            loud(resolve Sink<int> sink):
        #   ^^^^ interface/mismatch: `Worker.loud` uses `Sink<int>.put`, but `Job.loud` has no `uses`
                sink.put(item=1)
            grows(borrow List<int> items):
        #   ^^^^^ interface/mismatch: `Worker.grows` changes `items`, but `Job.grows` has no `changes`
                items.append(value=1)
            counts() changes self:
        #            ^^^^^^^^^^^^ interface/mismatch: `Worker.counts` changes `self`, but `Job.counts` has no `changes`
                count = count + 1
        Bin() implements Sink<string>:
            put(string item):
                pass
    """)


def test_an_inherited_default_matches_the_other_interfaces():
    check_application("""
        --- lib.aug
        interface Counting:
            read():
                return 1
        interface Spelling:
            read() returns string
        Both() implements Counting, Spelling:
        #^^^ interface/mismatch: inherits `Counting.read`, which returns `int`, but `Spelling.read` returns `string`
            pass
    """)


def test_types_of_one_name_differ():
    check_application("""
        --- lib.aug
        import Sink from other
        record Item(int size)
        Bin() implements Sink:
            put(Item item):
        #       ^^^^^^^^^ interface/mismatch: but `Sink.put` takes `Item item`; these are different types of one name
                pass
        --- other.aug
        record Item(int size)
        interface Sink:
            put(Item item)
    """)
