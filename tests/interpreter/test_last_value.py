"""Which value some code gives, for `eval` and for an example alike."""

import pytest

from support.running import application, evaluate, run_cases

CODE = [
    ("if true {\n  3\n}", "3"),
    ("n = 0\nwhile n < 40 {\n  half = n / 2\n  n = n + 1\n}", "40"),
    ("1; 2", "2"),
    ("scope {\n  n = 1 + 1\n  print(value=n)\n}", None),
    ("1 + 1\nif false { 2 }", None),
]


@pytest.mark.parametrize(("code", "value"), CODE)
def test_eval_and_an_example_agree(code, value):
    assert evaluate(code) == value
    example = "".join(f"// >>> {line}\n" for line in code.splitlines())
    with application(library=f"{example}// 0\n") as root:
        (result,) = run_cases(root / "lib.aug").values()
    assert result.findings[0].message.startswith(f"the example gives `{value}`" if value else "the example gives no")
