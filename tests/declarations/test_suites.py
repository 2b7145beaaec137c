"""How tests are written."""

from support.projects import check_application


def test_layout():
    check_application("""
        --- lib.aug
        add():
            pass
        test add:
            when sums:
                return
        #       ^^^^^^ test/layout: a group's setup cannot `return`, because its cases run after it
                it first:
                    pass
                it "first":
        #          ^^^^^^^ test/layout: this group already has the case `first`
                    pass
                it " ":
        #          ^^^ test/layout: this name is empty
                    pass
            when sums:
        #        ^^^^ test/layout: this group needs at least one `it` case
        #        ^^^^ test/layout: this suite already has the group `sums`
                total = 1
            when rows:
                it legal for (a, b) in [(1, 2), ("x", 2)]:
                    pass
                it short for (a, b) in [(1, 2), (1,)]:
        #                                       ^^^^ test/layout: this row has 1 item, but the case has 2 names
                    pass
                it bare for a in [1]:
        #                         ^ test/layout: row is written as a tuple, such as `(1,)`, with one item for each name
                    pass
                it none for a in []:
        #                        ^^ test/layout: this case needs at least one row
                    pass
        test add {}
        #    ^^^ test/layout: this file already has a suite for `add`
        #    ^^^ test/layout: this suite needs at least one `when` group
    """)


def test_the_subject():
    check_application("""
        --- lib.aug
        import far from other
        record Size(int width)
        record Gap(int width)
        interface Sized:
            pass
        near():
            pass
        total():
            return 1
        test far { when a { it b { pass } } }
        #    ^^^ test/subject: `far` is imported, but its suite belongs in other.aug, which declares it
        test Sized sized { when a { it b { pass } } }
        #    ^^^^^ test/subject: `Sized` is an interface, but a suite tests a function or class
        test near result { when a { it b { pass } } }
        #    ^^^^ test/subject: `near` is a function, so its suite names no object
        test total { when a { it b { total = 1 } } }
        #                            ^^^^^ test/subject: a local called `total` for this suite's subject, and rejects it
        test Gap { when a { it b { gap = Gap(width=1) } } }
        #    ^^^ test/subject: `Gap` is a record, so its suite names the object: `test Gap gap`
        test Size size:
            when in_setup:
                size = Size(width=1)
                it legal:
                    pass
            when in_cases:
                it nested:
                    scope:
                        size = Size(width=1)
                it never:
        #          ^^^^^ test/subject: neither this case nor its group's setup assigns `size`
                    pass
                it other_type:
                    Gap size = Gap(width=1)
        #           ^^^ test/subject: `size` is `Gap` here, but `Size` in the header
        --- other.aug
        far():
            pass
    """)


def test_assertions():
    check_application("""
        --- lib.aug
        helper():
            assert(true)
        #   ^^^^^^ test/assertion: `assert` can be called only in a test
        test helper:
            when compared:
                it sides:
                    optional string name = null
                    assertEqual(actual=1, expected=1.0)
                    assertEqual(actual=name, expected="a")
                    assertEqual(actual=1, expected="1")
        #           ^^^^^^^^^^^ test/assertion: `actual` is `int` and `expected` is `string`, which cannot be compared
    """)
