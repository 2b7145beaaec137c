from support.projects import check, described, findings, lay_out

FUNCTIONS = [described(f"api.{name}", "i64", n="i64") for name in ("first", "second")]


def test_a_comment_after_code_silences_its_line_alone():
    check(
        """
        --- src/api.aug
        extern C first(bool n) returns bool // aug-lsp: ignore[signature/parameter-type, signature/result-type]
        extern C second(bool n) returns int
        #               ^^^^ signature/parameter-type
        """,
        functions=FUNCTIONS,
    )


def test_a_comment_on_its_own_line_silences_the_whole_declaration_under_it():
    check(
        """
        --- src/api.aug
        # aug-lsp: ignore[signature] because the header is older
        /** Documented. */
        extern C first(
            bool n
        ) returns own int
        #         ^^^ ownership/result
        extern C second(bool n) returns int
        #               ^^^^ signature/parameter-type
        """,
        functions=FUNCTIONS,
    )


def test_text_that_only_looks_like_such_a_comment_silences_nothing():
    check(
        """
        --- main.aug
        --- use.aug
        note(Absent a, string text = "// aug-lsp: ignore[import]") { pass }
        #    ^^^^^^ import/undefined
        """
    )


def test_the_settings_select_ignore_and_exclude(tmp_path):
    text = """
        --- src/api.aug
        extern C first(bool m) returns own int
        extern C second(int n) returns int
        --- src/old/draft.aug
        import a from b
        --- aug-lsp.toml
        select = ["signature", "import"]
        ignore = ["signature/label"]
        exclude = ["old"]
        """
    assert [item.code for item in findings(lay_out(tmp_path, text, functions=FUNCTIONS))] == [
        "signature/parameter-type"
    ]
