"""Many mistakes among many names cost work in proportion, and each still gets its suggestion."""

import pytest

from support.projects import described, findings, lay_out, write
from support.work import calls_made


def lines(template, size):
    return "".join(template.format(f"{number:04}") + "\n" for number in range(size))


def imported_names(root, size):
    write(root / "a.aug", lines("total{}() {{ pass }}", size))
    write(root / "main.aug", lines("import totl{} from a", size))


def imported_modules(root, size):
    for number in range(size):
        write(root / f"total{number:04}.aug", "")
    write(root / "main.aug", lines("import x from totl{}", size))


def called_names(root, size):
    write(root / "main.aug", "")
    write(root / "a.aug", lines("total{0}() {{ totl{0}() }}", size))


def exported_names(root, size):
    write(root / "a.aug", lines("total{}() {{ pass }}", size))
    write(root / "export.aug", lines("export totl{} from a", size))


def exported_files(root, size):
    for number in range(size):
        write(root / f"total{number:04}.aug", "")
    write(root / "export.aug", lines("export x{0} from totl{0}", size))


def exported_folders(root, size):
    for number in range(size):
        write(root / f"total{number:04}/export.aug", "")
    write(root / "export.aug", lines("export folder totl{}", size))


def resources(root, size):
    functions = [described(f"api._f{number}", x=f"api.totl{number:04}") for number in range(size)]
    lay_out(root, functions=functions, resources=[f"api.total{number:04}" for number in range(size)])


def error_classes(root, size):
    lay_out(root, functions=[described(f"api._f{number}", error=f"api.totl{number:04}") for number in range(size)])
    write(root / "src/api.aug", lines("error total{}(int code, string message)", size))


@pytest.mark.parametrize(
    "project",
    [
        imported_names,
        imported_modules,
        called_names,
        exported_names,
        exported_files,
        exported_folders,
        resources,
        error_classes,
    ],
)
def test_suggestions_cost_work_in_proportion(tmp_path, project):
    def work(size):
        project(tmp_path / str(size), size)
        return calls_made(lambda: findings(tmp_path / str(size)))

    project(tmp_path / "warm-up", 1)
    findings(tmp_path / "warm-up")
    (small, _), (large, found) = work(200), work(600)
    assert large < 3.3 * small
    suggested = [item.message for item in found if "did you mean" in item.message]
    assert len(suggested) == 600
    assert all(message.partition("totl")[2][:4] == message.partition("total")[2][:4] for message in suggested)


def test_fixes_that_add_an_import_cost_work_in_proportion(tmp_path):
    def work(size):
        root = tmp_path / str(size)
        write(root / "main.aug", "")
        write(root / "a.aug", lines("total{}() {{ pass }}", size))
        write(root / "b.aug", lines("other{}() {{ pass }}", size))
        write(root / "c.aug", lines("import other{} from b", size) + lines("use{0}() {{ total{0}() }}", size))
        return calls_made(lambda: findings(root))

    work(1)
    (small, _), (large, found) = work(100), work(300)
    assert large < 3.3 * small
    assert sum(fix.edits[0].text.startswith("import total") for item in found for fix in item.fixes) == 300


def unknown_capabilities(root, size):
    write(root / "main.aug", "")
    write(root / "a.aug", lines("extern C beep{}() uses Speaker.play", size))


def repeated_labels(root, size):
    labels = [f"x{number}" for number in range(size)]
    parameters, arguments = ", ".join(f"int {x}" for x in labels), ", ".join(f"{x}=1" for x in labels * 2)
    write(root / "main.aug", "")
    write(root / "a.aug", f"f({parameters}) {{ pass }}\ng() {{ f({arguments}) }}\n")


@pytest.mark.parametrize(("project", "code"), [(unknown_capabilities, "effect/uses"), (repeated_labels, "call/label")])
def test_findings_cost_work_in_proportion(tmp_path, project, code):
    def work(size):
        project(tmp_path / str(size), size)
        return calls_made(lambda: findings(tmp_path / str(size)))

    work(1)
    (small, _), (large, found) = work(100), work(300)
    assert [item.code for item in found] == [code] * 300
    assert large < 3.3 * small
