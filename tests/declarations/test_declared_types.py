"""Written types, bounds and variance."""

from support.projects import check_application


def test_a_type_takes_as_many_arguments_as_it_declares():
    check_application("""
        --- lib.aug
        record Pair<A implements Data, B implements Data>(A first, B second)
        use(Pair<int> half, Map<string> keys, int<int> number):
        #   ^^^^^^^^^ declaration/type-arguments: `Pair` takes 2 type arguments, as in `Pair<A, B>`, but has 1 here
        #                   ^^^^^^^^^^^ declaration/type-arguments: 2 type arguments, as in `Map<K, V>`, but has 1 here
        #                                     ^^^^^^^^ declaration/type-arguments: `int` takes no type arguments
            pass
        run(Tuple<int, int, int> legal, Task<void> job, List<void> none):
        #                                                    ^^^^ declaration/type-arguments: `List` cannot hold `void`
            Set seen = {1}
        #   ^^^ declaration/type-arguments: `Set` takes 1 type argument, as in `Set<T>`, but has none here
        shadow<Pair>(Pair item):
            pass
    """)


def test_an_argument_fits_its_bounds():
    check_application("""
        --- lib.aug
        interface Ordered<T>:
            before(T other) returns bool
        Day() implements Ordered<Day>:
            before(Day other) returns bool:
                return true
        interface Sorted<T implements Ordered<T>>:
            pass
        use<Free, Bound implements Ordered<Bound>>(Sorted<Day> a, Sorted<int> b, Sorted<Free> c, Sorted<Bound> d):
        #                                                                ^^^ declaration/type-arguments: `int` does not
        #                                                                               ^^^^ declaration/type-arguments
            pass
    """)


def test_only_types_are_types():
    check_application("""
        --- lib.aug
        record Shape(int sides)
        shape():
            pass
        interceptor Quiet:
            around():
                next()
        use(shape a, Quiet b, immutable Shape c, immutable List<Error> d, immutable List<Shape> legal):
        #   ^^^^^ declaration/not-a-type: `shape` is a function, and not a type; did you mean `Shape`?
        #            ^^^^^ declaration/not-a-type: `Quiet` is an interceptor, and not a type; apply it with `[Quiet]`
        #                     ^^^^^^^^^^^^^^^ declaration/immutable: set, map or tuple of data, which `Shape` is not
        #                                        ^^^^^^^^^^^^^^^^^^^^^ declaration/immutable: which `List<Error>` is not
            pass
    """)


def test_a_bound_is_an_interface_or_a_choice():
    check_application("""
        --- lib.aug
        record A(int a)
        record B(int b)
        choice Either from A and B
        legal<T implements Either and Data, E implements Error>(T value, E cause):
            pass
        unused<T implements A>(T value):
        #                   ^ declaration/bound: `A` is a record, but a bound is an interface or a choice
            pass
        nullable<T implements optional Either>(T value):
        #                     ^^^^^^^^^^^^^^^ declaration/bound: write `optional` where the type parameter is used
            pass
    """)


def test_variance():
    check_application("""
        --- lib.aug
        interface Source<out T>:
            take() returns Tuple<T, int>
            drain(Sink<T> into)
        interface Sink<in T>:
            put(T item)
            fill(Source<T> from)
        interface Listed<out T>:
            all() returns List<T>
        #                 ^^^^^^^ declaration/variance: is `out`, so it cannot stand inside `List`, which is invariant
        interface Backwards<in T> extends Source<T>:
        #                                 ^^^^^^^^^ declaration/variance: `T` is `in`, so it cannot stand in `Source<T>`
            pass
        interface Leaking<in T>:
            echo(T item):
        #   ^^^^ declaration/variance: `T` is `in`, so it cannot stand in the result `T`
                return item
        first<out T>(T item):
        #     ^^^ declaration/variance: only an interface's own type parameters can be `out`
            pass
    """)


def test_a_missing_package_leaves_its_types_unknown():
    check_application("""
        --- lib.aug
        import Box and Base and Trace from august.web
        record Holder(Box<int, int> box)
        Thing() implements Base:
            [Trace]
            run(immutable List<Box> boxes, Box size = 1):
                pass
    """)
