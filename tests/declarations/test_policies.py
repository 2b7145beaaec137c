"""The limits that a project sets itself in main.yaml."""

from support.projects import check_application


def test_strict_modules_and_folder_dependencies():
    check_application("""
        --- main.yaml
        strict_modules: true
        module_dependencies:
        - "shop/*: money"
        - money:
        --- shop/export.aug
        internal listed from parts
        --- shop/parts.aug
        listed():
            pass
        unlisted():
            pass
        --- shop/till.aug
        import listed and unlisted from parts
        #^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ import/policy: strict, so this folder's export.aug must list `unlisted`
        import Coin from money
        import Page from web
        #^^^^^^^^^^^^^^^^^^^ import/policy: the folder `shop` may import only from `money`, but this comes from `web`
        import Console from august.io
        --- money/export.aug
        export Coin from coins
        --- money/coins.aug
        import Page from web
        #^^^^^^^^^^^^^^^^^^^ import/policy: folder `money` may import from no other folder, but this comes from `web`
        record Coin(int cents)
        --- web/export.aug
        export Page from pages
        --- web/pages.aug
        record Page(int number)
    """)


def test_required_comments():
    check_application("""
        --- main.yaml
        spec:
          require_comments: "public" # for the site
        --- lib.aug
        /** Has a name. */
        interface Named:
            /** The name. */
            name() returns string
        /** */
        Plain() implements Named:
        #^^^^ doc/missing: `Plain` needs a documentation comment
            name():
                return ""
            other():
        #   ^^^^^ doc/missing: `Plain.other` needs a documentation comment
                pass
            _hidden():
                pass
    """)
