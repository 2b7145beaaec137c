"""Bindings, and the calls that need them."""

from support.projects import check_application


def test_bindings():
    check_application("""
        --- main.aug
        import everything from lib
        implement Clock with Fixed
        implement Clock with Fixed
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Clock` is bound twice
        implement Alarm with Fixed
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Fixed` does not implement `Alarm`
        implement Fixed with Fixed
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Fixed` is a class, but a key is an interface or a new name
        implement spare with Clock
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Clock` is an interface, but only a class can be bound
        implement bell with Bell
        #^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Bell` needs `Sound`, which has no binding here
        implement set with Preset
        #^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: cannot be bound, because its parameter `hour` is not `resolve`
        implement risky with Risky
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: `Risky` cannot be bound, because making it can throw `FileError`
        print(value=1)
        implement late with Fixed
        #^^^^^^^^^^^^^^^^^^^^^^^^ injection/binding: bindings must come before every statement
        --- lib.aug
        interface Clock:
            pass
        interface Alarm:
            pass
        interface Sound:
            pass
        Fixed() implements Clock:
            pass
        Bell(resolve Sound sound) implements Alarm:
            pass
        Preset(int hour) implements Clock:
            pass
        Risky() unless FileError implements Clock:
            pass
    """)


def test_a_cycle_and_a_composition():
    check_application("""
        --- main.aug
        import Parts from lib
        include Parts
        #^^^^^^^^^^^^ injection/binding: `Hen` depends on itself, through `Egg`
        --- lib.aug
        interface Hen:
            pass
        interface Egg:
            pass
        Layer(resolve Egg egg) implements Hen:
            pass
        Laid(resolve Hen hen) implements Egg:
            pass
        composition Parts:
            implement Hen with Layer
            implement Egg with Laid
    """)


def test_lifetimes():
    check_application("""
        --- main.aug
        import everything from lib
        implement Count with Counter scoped mutable
        implement fine with User
        implement wide with User shared mutable
        #^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ injection/lifetime: so it cannot depend on `Count`, which is `scoped`
        implement silent with Counter shared
        #^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ injection/lifetime: field `total`, so sharing it takes `shared mutable`
        implement Visit with Plain scoped
        implement guest with Guest
        #^^^^^^^^^^^^^^^^^^^^^^^^^ injection/lifetime: is shared, so it cannot depend on `Visit`, which is `scoped`
        resolve Count to outside
        #       ^^^^^ injection/unresolved: this asks for `Count`, which is available only inside a `scope` block
        scope:
            resolve fine to inside
        --- lib.aug
        interface Count:
            pass
        interface Visit:
            pass
        Counter() implements Count:
            mutable int total = 0
        User(resolve Count count) implements Error:
            pass
        Plain() implements Visit:
            pass
        Guest(resolve Visit visit) implements Error:
            pass
    """)


def test_a_method_that_changes_self_is_state():
    check_application("""
        --- main.aug
        import Job and Runner from lib
        implement Job with Runner shared
        #^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ injection/lifetime: itself in `run`, so sharing it takes `shared mutable`
        --- lib.aug
        interface Job:
            run() changes self
        Runner() implements Job:
            run() changes self:
                pass
    """)


def test_a_function_passes_on_exactly_one_dependency():
    check_application("""
        --- lib.aug
        interface Store<T>:
            pass
        save<T>(T item, resolve Store<T> store):
            pass
        legal(resolve Store<int> numbers, resolve Store<string> words):
            save(item=1)
        lacking():
            save(item=1)
        #   ^^^^ injection/unresolved: `Store<int>`, but `lacking` has no `resolve` parameter of that type to pass on
            save(item=2)
        Clerk(resolve Store<int> kept) implements Error:
            fromField():
                save(item=1)
            torn(resolve Store<int> other):
                save(item=1)
        #       ^^^^ injection/unresolved: `save` needs `Store<int>`, and `kept` and `other` fit it alike
            asking():
                resolve Store<int> to found
        #       ^^^^^^^^^^^^^^^^^^^^^^^^^^^ injection/unresolved: can stand only in main.aug and in a test group's setup
    """)


def test_each_test_group_has_its_own_bindings():
    check_application("""
        --- lib.aug
        interface Store:
            pass
        Memory() implements Store:
            pass
        save(resolve Store store):
            pass
        test save:
            when bound:
                implement Store with Memory
                resolve Store to early
                it saves:
                    save()
                    resolve Store to late
        #           ^^^^^^^^^^^^^^^^^^^^^ injection/unresolved: can stand only in main.aug and in a test group's setup
            when unbound:
                it fails:
                    save()
        #           ^^^^ injection/unresolved: `save` needs `Store`, which has no binding here
                it fails_once:
                    save()
    """)


def test_include_takes_a_composition():
    check_application("""
        --- main.aug
        import Console from august.io
        include Console
        #       ^^^^^^^ injection/binding: `Console` is a capability, but `include` takes a composition
        include Parts
        #       ^^^^^ import/undefined: `Parts` is not declared or imported in this file
    """)


def test_an_unknown_composition_may_bind_anything():
    check_application("""
        --- main.aug
        import Server from august.web
        include Server
        resolve anything to found
    """)
