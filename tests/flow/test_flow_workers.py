"""What crosses to a worker, and what it reaches."""

import pytest

from support.flow import check_twins, check_use, lay_out_boxes, notes
from support.projects import edit, findings, repin, underlined, write

NOW = "clock(zone=c_int(value=0))"
START = "top() { scope { job = start worker work() } }\n"
UNSAFE = START + "#                     ^^^^^^^^^^^^^^^^^ thread/unsafe-on-worker: {}\n"


def test_the_chain_runs_from_the_start_to_the_entry(tmp_path):
    root = lay_out_boxes(tmp_path, f"work() {{ other() }} other() {{ work(); {NOW} }}\n{START}")
    [finding] = findings(root)
    assert underlined(finding) == "start worker work"
    assert [(underlined(note), note.message) for note in finding.related] == [
        ("other", "`work` calls `other`"),
        ("clock", "`other` calls `clock`"),
        ("_clock", "`clock` calls `_clock`"),
        ('"_clock"', 'its entry does not say `"workerSafe": true`'),
    ]
    edit(root / "native.abi.json", '"name": "_clock",', '"name": "_clock", "workerSafe": true,')
    repin(root)
    assert findings(root) == []


@pytest.mark.parametrize(
    "code",
    [
        "interface I {} A() implements I { never() { NOW } } work() { A() }",
        "interface I {} A(c_int z) unless BoxError and ConversionError implements I { initialize { NOW } }\n"
        "work() { A(z=c_int(value=1)) }",
        "interface I { m() } A() implements I { m() {} } B() implements I { m() {} n() { NOW } }\n"
        "use(I i) { i.m() } work() { use(i=A()) }",
        "interface I { m() { NOW } } A() implements I {} work() { A() }",
        "interceptor Timed { around() { NOW; next() } } [Timed] work() {}",
        "interface F { f() }\ntick() { try { NOW } catch Error e {} } work() { F callback = tick }",
        "interface F { f() }\ntick() { try { NOW } catch Error e {} } work() { F callback = () => tick() }",
    ],
)
def test_ways_to_an_unsafe_extern(code):
    check_twins(f"{code.replace('NOW', NOW)}\n{UNSAFE.replace('{}', '`_clock`')}", NOW, "size(box=open())")


def test_a_forward_leads_to_an_unsafe_extern(tmp_path):
    root = lay_out_boxes(tmp_path, f"import tock from relay\nwork() {{ tock() }}\n{START}")
    write(root / "src/ticking.aug", f"import clock from api\ntick() {{ {NOW} }}\n")
    write(root / "src/relay.aug", "import tick from ticking\nforward tock to tick\n")
    assert [finding.code for finding in findings(root)] == ["thread/unsafe-on-worker"]


def test_a_class_does_not_reach_the_other_classes_of_its_interface():
    code = (
        f"interface I {{ m() {{}} }} A() implements I {{}} B() implements I {{ n() {{ {NOW} }} }} work() {{ A().m() }}"
    )
    check_use(f"{code}\n{START}")


def test_an_implementation_in_another_file_counts():
    [finding] = check_use(
        "interface I { m() }\nuse(optional I i) { if i != null { i.m() } } work() { use() }\n"
        + UNSAFE.replace("{}", "`_clock`")
        + "--- src/far.aug\nimport I from use\nimport clock from api\n"
        + f"B() implements I {{ m() {{}} n() {{ {NOW} }} }}\n"
    )
    assert notes(finding)[1:4] == [
        "`use` calls a method of `I`",
        "`B` implements `I`",
        "whoever reaches `B` reaches its method `n`",
    ]


def test_each_extern_is_a_finding_and_so_is_a_binding(tmp_path):
    code = f"""
        extern C cbrt(float x) returns float
        interface I {{}}
        A(resolve I other) implements I {{}}
        work() {{ {NOW}; A(); unsafe {{ cbrt(x=1) }} }}
        """
    for starts in (1, 5):
        entries = "".join(
            f"work{n}() {{ work() }} top{n}() {{ scope {{ start worker work{n}() }} }}\n" for n in range(starts)
        )
        found = [item for item in findings(lay_out_boxes(tmp_path, code + entries)) if item.family == "thread"]
        assert sorted(item.message.split("`")[1] for item in found) == sorted(["A", "_clock", "cbrt"] * starts)
        assert all(notes(item)[0].endswith("calls `work`") for item in found)


def test_map_workers_starts_its_transformation():
    check_twins(
        """
        import mapWorkers from august.collections
        tick(int value) returns int { try { return clock(zone=c_int(value)) } catch Error e { return 0 } }
        top():
            mapWorkers(values=[1], concurrency=2, chunkSize=1, transformation=tick)
        #   ^^^^^^^^^^ thread/unsafe-on-worker: `_clock`
        """,
        "clock(zone=c_int(value))",
        "value",
    )


@pytest.mark.parametrize(
    ("declarations", "type_", "why"),
    [
        ("", "Box", "`Box` is a resource"),
        ("", "Shared<int>", "shared state"),
        ("interface I {}", "List<I>", "`List` holds `I`, which is an interface"),
        ("interface I {} A() implements I {}", "A", "a class with behaviour"),
        ("E(mutable int n) implements Error {}", "E", "not plain data"),
        ("", "Map<string, Tuple<Bytes, float>>", None),
        ("record R(int n, List<R> more)\nrecord S()\nchoice Either from R and S", "Either", None),
        ("", "BoxError", None),
    ],
)
def test_only_data_crosses(declarations, type_, why):
    mark = f"#   ^^^^^^^^^^^^^^^^^ thread/boundary: {why}\n" if why else ""
    check_use(
        f"{declarations}\nwork({type_} x) {{}}\ntop({type_} x) {{ scope {{\n    start worker work(x)\n{mark}}} }}\n"
    )


@pytest.mark.parametrize(
    ("work", "why"),
    [
        ("work() returns own Box { return open() }", "the result of `work`"),
        ("work() unless Error { pass }", "an error of `work`"),
    ],
)
def test_the_entry_itself(work, why):
    check_use(f"{work}\n{START}#                     ^^^^^^^^^^^^^^^^^ thread/boundary: {why}\n")


def test_the_entry_has_no_dependencies():
    check_use(
        """
        interface I {} work(resolve I i) { pass }
        top(resolve I i) { scope { job = start worker work() } }
        #                                ^^^^^^^^^^^^^^^^^ thread/boundary: cannot be `resolve`
        """
    )


def test_a_worker_does_not_start_in_a_method():
    check_twins(
        """
        interface I { work() }
        top(I i):
            scope:
                start worker i.work()
        #       ^^^^^^^^^^^^^^^^^^^ thread/boundary: free function
        """,
        "start worker",
        "start",
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "code"),
    [
        ("native.abi.json", '"_size"', '"_sizes"', "symbol/misnamed"),
        ("native.abi.json", '"_clock"', '"_clocks"', "symbol/misnamed"),
        (
            "src/api.aug",
            "{ return _size(box) } }",
            "{ return _mass(box) } }\nextern C _mass(Box box) returns int",
            "symbol/missing-entry",
        ),
    ],
)
def test_an_extern_that_lost_its_entry_is_not_taken_for_plain_c(tmp_path, file, old, new, code):
    call = NOW if "clock" in old else "size(box=open())"
    root = lay_out_boxes(tmp_path, f"work() {{ {call} }}\n{START}")
    edit(root / file, old, new)
    repin(root)
    assert [finding.code for finding in findings(root)] == [code]
