"""How a project writes blocks, for generated August to follow."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.packages import module, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes

_SPACES = "    "


class BlockStyle(Struct, frozen=True):
    braces: bool = False
    step: str = _SPACES
    """One level of indentation."""

    def block(self, header: str, *statements: str) -> str:
        body = "\n".join(self.step + line for statement in statements for line in statement.split("\n"))
        return f"{header} {{\n{body}\n}}" if self.braces else f"{header}:\n{body}"


def block_style(snapshot: Snapshot, path: Path) -> BlockStyle:
    """The style for new code in a file: main.yaml's, else that of the file's functions, else of the package's."""
    package = package_of(snapshot, path)
    seen = (_style_in(module(snapshot, file)) for file in (path, *source_tree(snapshot, package).modules))
    return configured_style(snapshot, package.root, next(filter(None, seen), BlockStyle()))


def configured_style(snapshot: Snapshot, root: Path, otherwise: BlockStyle) -> BlockStyle:
    blocks, indentation = map(configuration(snapshot, root).text, ("block_style", "indentation"))
    return BlockStyle(
        {"braces": True, "indent": False}.get(blocks, otherwise.braces),
        {"tabs": "\t", "spaces": otherwise.step.strip("\t") or _SPACES}.get(indentation, otherwise.step),
    )


def _style_in(parsed: nodes.Module) -> BlockStyle | None:
    """The style of the first function whose body is indented."""
    for item in parsed.items:
        if isinstance(item, nodes.Function) and item.body and item.body.statements:
            step = parsed.source.indentation(item.body.statements[0].start)
            if len(set(step)) == 1:
                return BlockStyle(item.body.braces, step)
    return None
