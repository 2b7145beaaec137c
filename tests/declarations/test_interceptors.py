"""Interceptors, `next` and annotations."""

from support.projects import check_application


def test_shape():
    check_application("""
        --- lib.aug
        interceptor Misspelt(int limit):
        #                    ^^^^^^^^^ interceptor/shape: be a `resolve` field, because an annotation cannot pass it
            arround():
        #   ^^^^^^^ interceptor/shape: `Misspelt` has no `around` method; did you mean `around`?
                next()
        interceptor Empty:
        #           ^^^^^ interceptor/shape: `Empty` needs an `around` method
            pass
        interceptor Abstract:
            around()
        #   ^^^^^^ interceptor/shape: `around` needs a body
        interceptor Generic:
            [Abstract]
        #   ^^^^^^^^^^ interceptor/shape: cannot be intercepted; put this annotation on the function that it wraps
            around<T>():
        #          ^ interceptor/shape: `around` cannot have type parameters; declare them on `Generic`
                next()
    """)


def test_next_runs_at_most_once():
    check_application("""
        --- lib.aug
        interceptor Branches:
            around(int size) returns int:
                if size > 0:
                    return next()
                for step in [1, 2]:
                    if step == size:
                        return next(size=step)
                while true:
                    found = next()
                    break
                return 0
        interceptor AfterBreak:
            around():
                while true:
                    next()
                    break
                next()
        #       ^^^^^^ interceptor/next-twice: `next` may already have been called, but it may run only once
        interceptor Looping:
            around():
                for step in [1, 2]:
                    next()
        #           ^^^^^^ interceptor/next-twice: the loop can call `next` again, but it may run only once
                    continue
        interceptor Retrying:
            around():
                try:
                    next()
                catch Error error:
                    next()
        #           ^^^^^^ interceptor/next-twice: `next` may already have been called, but it may run only once
        interceptor Cleaning:
            around():
                try:
                    pass
                always:
                    next()
                if false:
                    next()
    """)


def test_the_arguments_of_next():
    check_application("""
        --- lib.aug
        interceptor Changing:
            around(int size, int count, resolve Error cause):
                next(size, cuont=1, count="many", count=2, cause=cause)
        #            ^^^^ interceptor/next: an argument of `next` always needs its label
        #                  ^^^^^ interceptor/next: no parameter `cuont` that `next` can replace; did you mean `count`?
        #                                 ^^^^^^ interceptor/next: `around` takes `int count`, but this is `string`
        #                                         ^^^^^ interceptor/next: `count` is given twice
        #                                                  ^^^^^ interceptor/next: `cause` that `next` can replace
    """)


def test_next_elsewhere():
    check_application("""
        --- lib.aug
        outside():
            next()
        #   ^^^^ interceptor/next: `next` can only be called, and only directly in an interceptor's `around`
        named(int next):
        #         ^^^^ interceptor/reserved-name: is reserved for interceptors, so nothing else can have that name
            pass
        local():
            next = 1
        #   ^^^^ interceptor/reserved-name: `next` is reserved for interceptors, so nothing else can have that name
        Node(int next) implements Error:
            following():
                return next
    """)


def test_an_annotation_connects_the_parameters():
    check_application("""
        --- lib.aug
        interceptor Positive:
            around(int value):
                return next()
        helper():
            pass
        [Positive]
        same(int value):
            return "any result"
        [Positive(value=size)]
        Mapped(int size) implements Error:
            pass
        [Positive]
        #^^^^^^^^^ interceptor/annotation: `unmapped` does not have; name its source, as in `[Positive(value=values)]`
        unmapped(int values):
            pass
        [Positive(valeu=size)] [Positiev] [helper] [Cors]
        #         ^^^^^ interceptor/annotation: `Positive.around` has no parameter `valeu`; did you mean `value`?
        #                       ^^^^^^^^ import/undefined: declared or imported in this file; did you mean `Positive`?
        #                                  ^^^^^^ interceptor/annotation: but an annotation names an interceptor
        #                                           ^^^^ interceptor/annotation: in, and applies only to an endpoint
        [Positive(value=sise)]
        #               ^^^^ interceptor/annotation: `wrong` has no parameter `sise`; did you mean `size`?
        [Positive(value=1)]
        #               ^ interceptor/annotation: an annotation cannot pass a value; it names a parameter of `wrong`
        wrong(int size):
            pass
        interface Abstract:
            [Positive]
        #   ^^^^^^^^^^ interceptor/annotation: `Abstract.run` has no body for an interceptor to wrap
            run(int value)
    """)


def test_around_suits_its_target():
    check_application("""
        --- lib.aug
        interceptor Counting:
            around(float size) returns int:
                return next(size=0.5)
        [Counting]
        legal(float size) returns int:
            return 1
        [Counting]
        #^^^^^^^^^ interceptor/mismatch: `Counting.around` takes `float size`, but `text` has `string size`
        text(string size) returns int:
            return 1
        [Counting]
        #^^^^^^^^^ interceptor/mismatch: `Counting.around` returns `int`, but `silent` returns nothing
        silent(float size):
            pass
        [Counting]
        #^^^^^^^^^ interceptor/mismatch: the body of `Counting.around` fails where `next()` gives `float`
        wider(float size) returns float:
            return 1.0
        [Counting]
        #^^^^^^^^^ interceptor/mismatch: passes `float` to `next` as `size`, but `narrower` takes `int size`
        narrower(int size) returns int:
            return 1
    """)


def test_ownership_and_overlap():
    check_application("""
        --- lib.aug
        interceptor Lending:
            around(borrow List<int> a, borrow List<int> b):
                next()
        interceptor Both:
            around(int a, int b):
                next(a=1, b=2)
        [Lending(b=a)]
        #^^^^^^^^^^^^^ interceptor/mismatch: `borrow List<int> a` cannot go to both `a` and `b`
        twice(borrow List<int> a):
            pass
        [Lending]
        #^^^^^^^^ interceptor/mismatch: List<int> b`, but `plain` has `List<int> b`; `own` and `borrow` must be the same
        plain(borrow List<int> a, List<int> b):
            pass
        [Both(b=a)]
        #^^^^^^^^^^ interceptor/mismatch: `Both.around` passes both `a` and `b` to `next`, and each stands for `a` here
        overlapping(int a):
            pass
    """)


def test_type_arguments_and_dependencies():
    check_application("""
        --- lib.aug
        interface Log:
            pass
        interceptor Same<T implements Data>:
            around(T value) returns T:
                return next()
        interceptor Free<T>(resolve Log log):
            around():
                next()
        [Same]
        legal(int value) returns int:
            return value
        [Same]
        #^^^^^ interceptor/mismatch: around `torn`, `T` of `Same` would be both `string` and `int`
        torn(int value) returns string:
            return ""
        [Same]
        #^^^^^ interceptor/mismatch: `T` of `Same` must fit the bound `Data`, which `Log` does not
        unbounded(Log value) returns Log:
            return value
        [Free]
        #^^^^^ interceptor/annotation: nothing here decides `T`; write the type arguments, as in `[Free<…>]`
        [Free<int, int>]
        #^^^^^^^^^^^^^^^ interceptor/annotation: `Free` takes 1 type argument, but has 2 here
        [Free<int>]
        #^^^^^^^^^^ interceptor/annotation: `Free` needs `Log`, so `undecided` must have a `resolve Log` parameter
        undecided():
            pass
        [Free<int>]
        provided(resolve Log log):
            pass
    """)


def test_constructors_and_drop_stay_pure():
    check_application("""
        --- lib.aug
        extern C beep()
        interceptor Loud:
            around():
                unsafe:
                    beep()
                return next()
        interceptor Failing:
            around():
                throw FileError()
        [Loud]
        #^^^^^ interceptor/mismatch: `Loud.around` uses `C.beep`, but a constructor can have no effects
        Thing() implements Error:
            [Failing]
        #   ^^^^^^^^^ declaration/drop: `Failing.around` can throw `FileError`, but `drop` can have no effects or errors
            drop():
                pass
            [Loud]
            legal():
                pass
    """)
