"""What each function can throw, and where that may not get out."""

import pytest

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.facts import file_facts
from support.flow import check_twins, check_use, lay_out_boxes, notes
from support.projects import check, edit, findings, lay_out

FAILING = """
--- jobs.aug
error Late(int code, string message)
run() returns int:
    return _step()
_step() returns int:
    throw Late(code=1, message="late")
"""


def errors_of_top(root, code):
    """The inferred errors of `top`, and `?` if there may be others."""
    root = lay_out_boxes(root, code)
    [facts] = [facts for key, facts in file_facts(Snapshot(), root / "src/use.aug").items() if str(key) == "top"]
    return " ".join([*map(str, facts.errors), *"?" * (not facts.errors_complete)])


@pytest.mark.parametrize(
    ("code", "errors"),
    [
        ("top() { open() }", "BoxError"),
        ("top(int n) { a = n / 2 + n % -3 }", ""),
        ("top(int n) { a = 1 / n; b = [1][n]; c = c_int(value=n) }", "ArithmeticError ConversionError IndexError"),
        ("top(Map<int, string> m) { m[1]; m.get(key=1); (1, 2)[0] }", ""),
        ("top() { try { open(); [1][0] } catch BoxError e { pass } }", "IndexError"),
        ("top() { try { open() } catch BoxError e { throw e } catch Error e { pass } }", "BoxError"),
        ("top() { try { open() } catch Error e { throw e } }", "Error"),
        ("top() { try { pass } catch Error e { pass } always { open() } }", "BoxError"),
        ("top() { a() } a() { b(); open() } b() { a(); top(); [1][0] }", "BoxError IndexError"),
        ("top() { a() } a() { try { b() } catch IndexError e { pass } } b() { a(); [1][0] }", ""),
        ("top() { a() } a() unless FileError { pass }", "FileError"),
        ("top() { text().parseInteger() } text() { return more() } more() { return '1' }", "ConversionError"),
        ("top() { scope { try { job = start fail() } catch BoxError e { pass } } } fail() { open() }", "BoxError"),
        (
            "top() { scope { job = start fail(); try { wait for job } catch BoxError e { pass } } } fail() { open() }",
            "",
        ),
        ("top() { scope { job = start worker idle() } } idle() { pass }", "ConcurrencyError"),
        ("interceptor Guard { around() { open(); next() } } [Guard] top() unless FileError {}", "BoxError FileError"),
        ("interceptor Hush { around() { try { next() } catch Error e {} } } [Hush] top() { open() }", "BoxError"),
        ("record Age(int n) { initialize { [1][n] } } top(Age age) { age with (n=2) }", "IndexError"),
        ("interface Job { run() unless FileError } top<T implements Job>(T job) { job.run() }", "FileError"),
        ("error Of<E>(E cause)\nwrap<E>(E e) { throw Of(cause=e) } top() { wrap(e=FileError()) }", "Of<FileError>"),
        ("error Of<E>(E cause)\ntop() { try { throw Of(cause=1) } catch Of<string> e { pass } }", "Of<int>"),
        ("top() { later = (int n) => 1 / n }", ""),
        ("top() { mystery(); open() }", "BoxError ?"),
        ("top() { try { mystery() } catch Error e { pass } }", ""),
        ("top() { try { open() } catch Mystery e { pass } }", "?"),
        ("top() {\n open()\n = =\n}", "?"),
    ],
)
def test_inferred_errors(tmp_path, code, errors):
    assert errors_of_top(tmp_path, code) == errors


def test_errors_that_grow_with_each_recursion_come_to_an_end(tmp_path):
    code = "error Of<E>(E cause)\ntop<E>(E e) { top(e=[e]); top(e={e}); throw Of(cause=e) }"
    assert errors_of_top(tmp_path, code).endswith("?")


def test_main_must_catch_and_the_chain_leads_back():
    [finding] = check(
        FAILING + "--- main.aug\nimport run from jobs\ncount = run()\n"
        "#       ^^^ error/unhandled: `run` can throw `Late`\nprint(value=count)\nprint(value=2)\n",
        fixed="""
        import run and Late from jobs
        try:
            count = run()
            print(value=count)
        catch Late error:
            print(value=error.message)
        print(value=2)
        """,
    )
    assert notes(finding) == ["`run` calls `_step`", "`_step` throws `Late`"]


@pytest.mark.parametrize(
    ("main", "fixed"),
    [
        ("try:\n  run()\n# ^^^ error/unhandled\nalways:\n  pass\n", "run()\ncatch Late error:\n  print("),
        ("try { run() } catch FileError e { pass }\n#     ^^^ error/unhandled\n", "{ pass } catch Late error {"),
        ("scope:\n    job = start run()\n#               ^^^ error/unhandled: the task\n", "try:\n    scope:"),
    ],
)
def test_the_catch_goes_where_the_error_arrives(main, fixed):
    check(f"{FAILING}--- main.aug\nimport run from jobs\n{main}", fixed=fixed)


def test_an_undeclared_error_is_reported_once_in_a_function(tmp_path):
    assert len(findings(lay_out_boxes(tmp_path, "top() unless FileError { open(); open() }"))) == 1


def test_an_unless_is_a_ceiling():
    [finding] = check_twins(
        """
        top() unless FileError:
            open()
        #   ^^^^ error/undeclared: `open` can throw `BoxError`, which `top` does not declare
        """,
        "FileError",
        "Error",
        fixed="top() unless FileError and BoxError:",
    )
    assert notes(finding) == ["only these may get out", "`open` calls `_open`", "`_open` declares `BoxError`"]
    assert [fix.title for fix in finding.fixes] == ["Add `BoxError` to `unless`", "Catch `BoxError`"]


def test_interfaces_initialisers_and_drop_do_not_infer():
    check_use(
        """
        interface Job { run() }
        Opener() implements Job:
            initialize:
                open()
        #       ^^^^ error/undeclared: `Opener` does not declare
            run():
                open()
        #       ^^^^ error/undeclared: the interface's `Job.run`
            drop():
                open()
        #       ^^^^ error/unhandled: `drop` must catch
            other():
                open()
        """,
        fixed="Opener() unless BoxError implements Job:",
    )


def test_the_fix_imports_the_error_it_declares():
    check(
        FAILING + "--- main.aug\n--- top.aug\nimport run from jobs\ntop() unless FileError { run() }\n"
        "#                        ^^^ error/undeclared\n",
        fixed="import run and Late from jobs\ntop() unless FileError and Late {",
    )


def test_two_errors_of_one_name_are_different():
    check(
        FAILING + "--- main.aug\n--- top.aug\nimport run from jobs\nerror Late()\ntop() unless Late { run() }\n"
        "#                   ^^^ error/undeclared\n"
    )


def test_a_long_chain_is_shortened_in_the_middle(tmp_path):
    steps = "".join(f"f{n}() {{ f{n + 1}() }}\n" for n in range(30))
    text = f"--- main.aug\nimport f0 from deep\nf0()\n--- deep.aug\n{steps}f30() {{ throw FileError() }}\n"
    [finding] = findings(lay_out(tmp_path, text))
    assert notes(finding)[3:] == [
        "`f3` calls `f4`",
        "23 calls further on, `f27` calls `f28`",
        "`f28` calls `f29`",
        "`f29` calls `f30`",
        "`f30` throws `FileError`",
    ]


def test_files_that_import_each_other_are_only_a_cycle(tmp_path):
    text = (
        "--- main.aug\nimport a from one\ntry { a() } catch FileError e { pass }\n"
        "--- one.aug\nimport b from two\na() { if false { throw FileError() } return b() }\n"
        "--- two.aug\nimport a from one\nb() { return a() }\n"
    )
    assert {finding.family for finding in findings(lay_out(tmp_path, text))} == {"import"}


@pytest.mark.parametrize(
    "calm_ones",
    [
        "quiet = [start calm(), start calm()]",
        "quiet = [start calm() for n in [1, 2]]",
    ],
)
def test_waiting_for_a_list_of_tasks_joins_only_those(calm_ones):
    check_twins(
        f"""
        calm() {{ return 1 }}
        risky() {{ return size(box=open()) }}
        top() unless IndexError:
            scope:
                {calm_ones}
                failing = [start risky() for n in [1, 2]]
        #                        ^^^^^ error/undeclared
                try {{ wait for quiet }} catch BoxError error {{ pass }}
        """,
        "wait for quiet",
        "wait for failing",
    )


@pytest.mark.parametrize(
    "branches",
    [
        "if now { try { wait for failing } catch Refusal error { pass } }",
        "if now { wait for failing } else { wait for failing }",
        "if now { exit(status=1) } else { exit(status=2) }",
    ],
)
def test_a_task_fails_once_however_its_branches_wait(branches):
    check(
        f"""
        --- work.aug
        error Refusal(int code)
        risky() {{ throw Refusal(code=1) }}
        --- main.aug
        import everything from work
        now = true
        scope:
            failing = start risky()
        #                   ^^^^^ error/unhandled
            {branches}
        """
    )


def test_unless_lists_only_errors():
    check_use(
        """
        interface Fault extends Error { pass }
        Jam() implements Fault { pass }
        record Refusal(int code)
        fine<E implements Error>() unless Jam and Fault and E and Error { pass }
        refuse() unless Refusal { open(); throw Refusal(code=1) }
        #               ^^^^^^^ error/not-an-error
        """
    )


def test_a_native_error_class_that_is_no_error_is_reported_at_the_class(tmp_path):
    root = lay_out_boxes(tmp_path, "top() unless BoxError { open() }")
    edit(root / "src/api.aug", "error BoxError", "record BoxError")
    assert [item.code for item in findings(root)] == ["error/class-shape"]
