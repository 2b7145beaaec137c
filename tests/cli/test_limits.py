"""Past each limit of docs/limits.md comes one clear refusal, within a cap on memory and CPU time."""

import json

import pytest

from aug_lsp.cli.formats.full import MAX_SHOWN
from aug_lsp.contract.json.parser import MAX_DEPTH as MAX_JSON_DEPTH
from aug_lsp.project.settings import MAX_KEY_PARTS
from aug_lsp.project.snapshot import MAX_FILE_BYTES
from aug_lsp.syntax.limits import MAX_DEPTH, MAX_NESTING
from support.projects import copy_example, described, lay_out, write
from support.tools import capped, run_cli


def messages(root):
    done = run_cli("--check", "--format", "json", cwd=root, preexec_fn=capped)
    return [item["message"] for item in json.loads(done.stdout)["diagnostics"]]


def application(root, text):
    write(root / "main.aug", text)
    return root


def test_the_size_of_a_file(tmp_path):
    assert messages(application(tmp_path, "#" * MAX_FILE_BYTES)) == []
    (message,) = messages(application(tmp_path, "#" * (MAX_FILE_BYTES + 1)))
    assert "larger than the limit of 16 MiB" in message


@pytest.mark.parametrize(
    ("program", "limit"),
    [
        (lambda depth: f"x = {'[' * depth}1{']' * depth}", MAX_NESTING),
        (lambda depth: f"{'scope {' * depth} pass {'}' * depth}", MAX_NESTING),
        (lambda depth: f"x = 1{' + 1' * depth}", MAX_DEPTH),
    ],
)
def test_nesting_in_august(tmp_path, program, limit):
    assert messages(application(tmp_path, program(limit - 10))) == []
    (message,) = messages(application(tmp_path, program(100 * limit)))
    assert f"{limit:,}" in message


def test_nesting_in_json(tmp_path):
    root = copy_example(tmp_path)
    manifest = (root / "aug-package.json").read_text()

    def nested(depth):
        write(root / "aug-package.json", manifest.replace("{", f'{{"extra": {"[" * depth}{"]" * depth},', 1))
        return messages(root)

    assert nested(MAX_JSON_DEPTH - 1) == []
    (message,) = nested(1_000_000)
    assert str(MAX_JSON_DEPTH) in message


def test_the_number_of_entries(tmp_path):
    names = [f"_call{number}" for number in range(10_001)]
    root = lay_out(tmp_path, functions=[described(f"api.{name}") for name in names])
    write(root / "src/api.aug", "".join(f"extern C {name}()\n" for name in names))
    (message,) = messages(root)
    assert "10,000" in message


def test_the_number_of_findings_shown(tmp_path):
    root = application(tmp_path, "".join(f"import name{n} from absent{n}\n" for n in range(MAX_SHOWN + 7)))
    printed = run_cli("--check", cwd=root, preexec_fn=capped).stdout
    assert printed.count("error[") == MAX_SHOWN
    assert "7 more are not shown" in printed
    assert len(messages(root)) == MAX_SHOWN + 7


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "viewers = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", ' "a.#" ', "'a'"])
def test_the_parts_of_a_key_in_the_settings(tmp_path, line, part):
    write(application(tmp_path, "") / "aug-lsp.toml", line.format(".".join([part] * 20_000)))
    (message,) = messages(tmp_path)
    assert f"limit of {MAX_KEY_PARTS} dotted parts" in message


def test_dots_in_strings_and_comments_are_no_parts_of_a_key(tmp_path):
    dots = "a." * 500 + "a"
    strings = f'"\\"{dots}", \'{dots}\', """\n"{dots}\n{dots}"""", \'\'\'\n{dots}\'\'\''
    longest = "viewers" + ".a" * (MAX_KEY_PARTS - 1)
    write(application(tmp_path, "") / "aug-lsp.toml", f'# {dots}\nexclude = [{strings}]\n{longest} = "b"\n')
    assert messages(tmp_path) == []


def test_each_of_many_unknown_settings_is_placed(tmp_path):
    write(application(tmp_path, "") / "aug-lsp.toml", "".join(f"key{number} = 1\n" for number in range(20_000)))
    printed = run_cli("--check", "--format", "concise", cwd=tmp_path, preexec_fn=capped).stdout
    assert "aug-lsp.toml:20000:1: " in printed


@pytest.mark.parametrize("form", ["full", "concise", "json", "sarif", "github"])
def test_thousands_of_findings_on_one_long_line(tmp_path, form):
    imports = "".join(f"import x from absent{number}; " for number in range(3000))
    line = f"/* {'é' * 4_000_000} */ {imports}"
    printed = run_cli("--check", "--format", form, cwd=application(tmp_path, line), preexec_fn=capped).stdout
    assert "3,000 errors" in printed
    assert str(line.index("absent499") + 1) in printed
