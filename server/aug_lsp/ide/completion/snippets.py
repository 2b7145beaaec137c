"""Completions with placeholders, in LSP's snippet syntax: calls, and whole statements and declarations.

A snippet is written as if at the left margin. The editor adds the indentation of the cursor's line.
"""

import re

from aug_lsp.codegen.style import BlockStyle
from aug_lsp.ide.results import Completion, ItemKind
from aug_lsp.semantics.types.signatures import Signature

_PLACEHOLDER = re.compile(r"\$\{\d:([^}]*)\}")


def literal(text: str) -> str:
    """A snippet that inserts exactly this text."""
    return re.sub(r"[\\$}]", r"\\\g<0>", text)


def call_snippet(name: str, signature: Signature | None) -> str | None:
    """`add(left=${1:left}, right=${2:right})`: a placeholder for each argument that must be given."""
    if signature is None or not signature.checked:
        return None
    needed = (item for item in signature.parameters if item.required and not (item.injected or item.has_default))
    arguments = (
        ("" if item.positional else f"{item.label}=") + f"${{{number}:{item.label}}}"
        for number, item in enumerate(needed, 1)
    )
    return f"{name}({', '.join(arguments)})"


def statement_snippets(style: BlockStyle) -> dict[str, str]:
    block, then = style.block, " " if style.braces else "\n"
    return {
        "own": "own ${1:Type} ${2:name} = ${3:value}",
        "unsafe": block("unsafe", "${1:pass}"),
        "borrow": block("borrow ${1:name}", "${2:pass}"),
        "if": block("if ${1:condition}", "${2:pass}"),
        "for": block("for ${1:item} in ${2:items}", "${3:pass}"),
        "while": block("while ${1:condition}", "${2:pass}"),
        "try": block("try", "${1:pass}") + then + block("catch ${2:Error} ${3:error}", "${4:pass}"),
    }


def declaration_snippets(style: BlockStyle) -> dict[str, str]:
    block = style.block
    case = block("it ${3:works}", "assert(${4:condition})")
    return {
        "function": block("${1:name}(${2:int value}) returns ${3:int}", "return ${4:value}"),
        "extern": "extern C ${1:_name}(${2:int value}) returns ${3:int}",
        "resource": "extern C resource ${1:Name}",
        "record": "record ${1:Name}(${2:int value})",
        "import": "import ${2:name} from ${1:module}",
        "test": block("test ${1:subject}", block("when ${2:group}", case)),
    }


def snippet_item(word: str, snippet: str) -> Completion:
    text = _PLACEHOLDER.sub(r"\1", snippet)
    return Completion(f"{word} …", ItemKind.SNIPPET, " ".join(text.split()), text, filter_text=word, snippet=snippet)
