"""Adds a `when` group to a function's test suite. August allows one suite for each function."""

from aug_lsp.base.edits import Edit, insert
from aug_lsp.codegen.style import BlockStyle
from aug_lsp.syntax import nodes


def groups_for(module: nodes.Module, subject: str) -> list[nodes.TestGroup]:
    """Empty if the function has no suite."""
    suites = (item for item in module.items if isinstance(item, nodes.TestSuite) and item.subject.name.text == subject)
    return [group for suite in suites for group in suite.groups]


def add_group(module: nodes.Module, subject: str, group: str, style: BlockStyle) -> Edit:
    """Puts it after the suite's other groups, or in a new suite at the end of the file."""
    source, others = module.source, groups_for(module, subject)
    if not others:
        gap = "\n" if source.data.endswith(b"\n") else "\n\n"
        return insert(source, len(source.data), gap + style.block(f"test {subject}", group) + "\n")
    end, indentation = others[-1].end, source.indentation(others[-1].start)
    rest_of_line = source.data[end : source.lines.end(source.lines.line_at(end))]
    if rest_of_line.lstrip().startswith((b"//", b"#")):
        end += len(rest_of_line)
    return insert(source, end, "".join(f"\n{indentation}{line}" for line in group.split("\n")))
