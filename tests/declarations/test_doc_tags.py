"""Documentation tags against their declarations."""

from support.projects import check_application


def test_tags_of_functions():
    check_application("""
        --- lib.aug
        /**
         * Reads. Mail me@example.org.
         * @param
         *   index where
         * @param indx where @return the item
        #         ^^^^ doc/mismatch: `read` has no parameter with the label `indx`; did you mean `index`?
         * @throws IndexError inferred
         * @exception FileError never
        #             ^^^^^^^^^ doc/mismatch: this comment lists `FileError`, but `read` can throw only `IndexError`
         * @retrun the item
        #  ^^^^^^^ doc/unknown-tag: August has no tag `@retrun`; did you mean `@return`?
         * @author nobody
        #  ^^^^^^^ doc/unknown-tag: August has no tag `@author`
         */
        read(int index):
            return [1].get(index)
        /** @return nothing */
        #   ^^^^^^^ doc/mismatch: `@return` describes a result, but `rest` returns nothing
        rest():
            pass
    """)


def test_tags_of_types():
    check_application("""
        --- lib.aug
        /**
         * @param count its label
         * @param _count its field
        #         ^^^^^^ doc/mismatch: `Counter` has no parameter with the label `_count`; did you mean `count`?
         * @throws FileError written
         * @return an object
        #  ^^^^^^^ doc/mismatch: `@return` describes a result, but `Counter` is a class
         */
        Counter(int _count) unless FileError implements Error:
            /** @param count not this method's */
        #              ^^^^^ doc/mismatch: `Counter.reset` has no parameter with the label `count`
            reset():
                pass
        /** @throws FileError inferred */
        record Checked(int size):
            initialize:
                throw FileError()
        /** @throws FileError */
        #           ^^^^^^^^^ doc/mismatch: this comment lists `FileError`, but `Quiet` throws nothing
        interface Quiet:
            pass
    """)


def test_what_the_compiler_does_not_take_for_a_tag():
    check_application("""
        --- lib.aug
        /** @author on the first line, and {@code @since} inline */
        a():
            pass
        /**
         * @since a comment without text
         */
        b():
            pass
        /* @param plain comment */
        c():
            pass
    """)


def test_a_forward_has_its_targets_parameters():
    check_application("""
        --- lib.aug
        import read from other
        /** @param index where @param size none @return the item @throws IndexError */
        #                             ^^^^ doc/mismatch: `item` has no parameter with the label `size`
        forward item to read
        --- other.aug
        read(int index):
            return [1].get(index)
    """)
