"""What a folder with `internal` lines shows."""

from support.projects import check_application


def test_every_shown_type_is_exported():
    check_application("""
        --- shop/export.aug
        export open from till
        #      ^^^^ declaration/hidden-type: shows `Receipt` in its result, but shop/export.aug does not export it
        export Till from till
        #      ^^^^ declaration/hidden-type: `Counter` in what it implements, but shop/export.aug does not export it
        #      ^^^^ declaration/hidden-type: `Jammed` in the errors of `shake`, but shop/export.aug does not export it
        export Coin from till
        internal Receipt from till
        --- shop/till.aug
        record Coin(int cents)
        record Receipt(int cents)
        record Secret(int code)
        error Jammed()
        interface Counter:
            shake():
                throw Jammed()
        open(Coin coin):
            hidden = Secret(code=1)
            return [Receipt(cents=1)]
        Till() implements Counter:
            Secret _key = Secret(code=1)
            _peek():
                return _key
    """)


def test_an_inferred_capability_is_shown():
    check_application("""
        --- shop/export.aug
        export Till from till
        #      ^^^^ declaration/hidden-type: `Bell` in the `uses` of `open`, but shop/export.aug does not export it
        internal Bell from till
        --- shop/till.aug
        capability Bell:
            ring() uses Bell.ring
        Till() implements Error:
            optional Bell _bell = null
            open():
                match _bell:
                    when some bell:
                        bell.ring()
                    when null:
                        pass
    """)


def test_folders_on_the_way_are_exported():
    check_application("""
        --- shop/export.aug
        export pay from till
        #      ^^^ declaration/hidden-type: its parameter `coin`, but shop/export.aug does not export the folder `money`
        internal helper from till
        --- shop/till.aug
        import Coin from money
        pay(Coin coin):
            pass
        helper():
            pass
        --- shop/money/export.aug
        export Coin from coins
        --- shop/money/coins.aug
        record Coin(int cents)
    """)


def test_a_folder_without_internal_lines_may_show_anything():
    check_application("""
        --- shop/export.aug
        export open from till
        --- shop/till.aug
        record Receipt(int cents)
        open():
            return Receipt(cents=1)
    """)
