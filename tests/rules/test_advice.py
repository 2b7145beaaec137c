import pytest

from support.projects import check, described, findings, lay_out, underlined

TYPES = "extern C resource Book\nrecord Point(int x)\nerror Failure(int code, string message)\n"


@pytest.mark.parametrize(
    ("signature", "blamed", "idiom"),
    [
        ("(Bytes data, optional int limit)", "optional int", "`bool hasValue, int value`"),
        ("(optional Book book)", "optional Book", "two externs"),
        ("(Bytes data) returns optional string", "optional string", "`returns string unless YourError`"),
        ("(Book book) returns Tuple<int, int>", "Tuple<int, int>", "read each part"),
        ("(Point point)", "Point", "each part as a parameter"),
        ("(List<string> names) returns List<string>", "List<string>", "`_count(Items items) returns int`"),
        ("(List<int> numbers)", "List<int>", "`List<float>`"),
        ("(Map<string, int> table)", "Map<string, int>", "convert in a wrapper"),
    ],
)
def test_the_type_that_cannot_cross_is_blamed(tmp_path, signature, blamed, idiom):
    text = f"--- src/api.aug\n{TYPES}extern C _f{signature} unless Failure\n"
    (found,) = findings(lay_out(tmp_path, text, resources=["api.Book"]))
    assert underlined(found) == blamed
    assert f"`{blamed}`" in found.message
    assert idiom in found.help


def test_a_described_extern_gets_the_idiom_too():
    (found,) = check(
        """
        --- src/api.aug
        extern C _f(optional int limit)
        #           ^^^^^^^^^^^^ signature/parameter-type
        """,
        functions=[described("api._f", limit="i64")],
    )
    assert "bool hasValue" in found.help


@pytest.mark.parametrize(("short", "meant"), [("min", "minimum"), ("max", "maximum")])
def test_a_short_key_suggests_the_whole(tmp_path, short, meant):
    entry = described("api._f", n={"kind": "i64", short: 1})
    (found,) = findings(lay_out(tmp_path, "--- src/api.aug\nextern C _f(int n)\n", functions=[entry]))
    assert f"did you mean `{meant}`?" in found.message


def test_a_type_that_exported_functions_use_is_reported_once():
    check(
        """
        --- src/api.aug
        record Point(int x)
        record Hidden(int x)
        first(List<Point> points) returns int:
        #          ^^^^^ import/unexported-type: `first` and 1 other function are exported but `Point` is not
            return 1
        origin() returns Point:
            return Point(x=0)
        inside(Hidden hidden) returns int:
            return hidden.x
        same<Hidden>(Hidden value) returns Hidden:
            return value
        --- src/export.aug
        export first from api
        export origin from api
        export same from api
        """,
        functions=[],
        fixed="export same from api\nexport Point from api",
    )


def test_a_type_may_be_exported_through_a_folder():
    text = """
        --- src/api.aug
        import Point from shapes
        origin() returns Point:
        {mark}
            return Point(x=0)
        --- src/shapes/point.aug
        record Point(int x)
        --- src/shapes/export.aug
        export Point from point
        --- src/export.aug
        export origin from api
        {line}
        """
    check(text.format(mark="", line="export folder shapes"), functions=[])
    check(text.format(mark="#                ^^^^^ import/unexported-type", line=""), functions=[])


def test_an_error_that_a_wrapper_lets_through_counts_as_used():
    check(
        """
        --- src/api.aug
        error Failure(int code, string message)
        extern C _run() unless Failure
        run():
        #^^ import/unexported-type: cannot catch that error
            unsafe:
                _run()
        --- src/export.aug
        export run from api
        """,
        functions=[described("api._run", error="api.Failure")],
        fixed="export Failure from api",
    )


def test_a_list_of_strings_as_an_entrys_result_gets_the_idiom(tmp_path):
    text = f"--- src/api.aug\n{TYPES}extern C _f() returns List<string> unless Failure\n"
    entry = described("api._f", "utf8-list", "api.Failure")
    (found,) = findings(lay_out(tmp_path, text, functions=[entry], resources=["api.Book"]))
    assert (underlined(found), found.fixes) == ('"utf8-list"', ())
    assert "`_count(Items items) returns int`" in found.help
