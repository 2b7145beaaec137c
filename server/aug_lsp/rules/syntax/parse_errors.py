"""Text that does not parse, and items in the wrong kind of file."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.text import Location
from aug_lsp.project.layout import EXPORT, MAIN
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import is_declaration
from aug_lsp.syntax import nodes

INVALID = Rule(
    "syntax/invalid",
    Severity.ERROR,
    """
    ## What it finds
    The text is not August.

    The rest of the file is still checked, and nothing is concluded about the names on the broken line.

    ## Why it matters
    The compiler rejects the file.

    ## Example
    ```diff
    --- src/extra.aug
     heading() returns Html:
    -    return <h1>Tensors</h2>
    +    return <h1>Tensors</h1>
    ```

    ## Fix
    Unsafe. Common slips, such as a missing `:` or a wrong closing tag, have a fix. It guesses what was meant.
    """,
)
INDENTATION = Rule(
    "syntax/indentation",
    Severity.ERROR,
    """
    ## What it finds
    A line is indented in a way that fits no block.

    A block after `:` starts on the next line, deeper than the line that opened it. All its statements have the same
    indentation, made of spaces alone or of tabs alone.

    ## Why it matters
    Indentation decides which block a statement belongs to, so the compiler rejects the file.

    ## Example
    ```diff
    --- src/extra.aug
     twice(int n) returns int:
         int doubled = n * 2
    -      return doubled
    +    return doubled
    ```

    ## Fix
    None. Indent the line like the rest of its block.
    """,
)
FOREIGN_SPELLING = Rule(
    "syntax/foreign-spelling",
    Severity.ERROR,
    """
    ## What it finds
    This is how another language, or an older August, would write it.

    August has `and`, `or` and `not` for `&&`, `||` and `!`; `optional T` for `T?`; `unless` for `throws`; `returns` for
    `->`; `always` for `finally`; and no keyword before a function or a class.

    ## Why it matters
    The compiler rejects the file.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _sum(Tensor tensor) returns float throws TensorError
    +extern C _sum(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Safe. The fix writes August's spelling, which means the same.
    """,
)
ENCODING = Rule(
    "syntax/encoding",
    Severity.ERROR,
    """
    ## What it finds
    The file is not UTF-8 text.

    ## Why it matters
    The compiler reads sources as UTF-8. Until this one is, what it declares is unknown to the other checks.

    ## Example
    A file that was saved as UTF-16, as Windows PowerShell's `>` does.

    ## Fix
    None. Save it as UTF-8; a byte order mark is fine.
    """,
)
TOO_DEEP = Rule(
    "syntax/too-deep",
    Severity.ERROR,
    """
    ## What it finds
    The code is nested more deeply than aug-lsp reads.

    The limit is far above what people write.

    ## Why it matters
    What lies past the limit is not checked.

    ## Example
    Generated code with thousands of nested parentheses.

    ## Fix
    None. Move a part of the code into a function of its own.
    """,
)
MISPLACED = Rule(
    "syntax/misplaced",
    Severity.ERROR,
    """
    ## What it finds
    This kind of file cannot hold this item.

    `main.aug` in a project's root holds imports, bindings and statements. An `export.aug` holds `export` and `internal`
    lines. Every other file holds imports, declarations and tests.

    ## Why it matters
    The compiler rejects the file.

    ## Example
    ```diff
    --- src/export.aug
     export values from api
    -record Shape(int length)
    ```

    ## Fix
    None. Move the item to a file of the right kind.
    """,
)

_RULES = {rule.code: rule for rule in (INVALID, INDENTATION, FOREIGN_SPELLING, ENCODING, TOO_DEEP)}


def check_syntax(context: Context) -> Iterator[Diagnostic]:
    for problem in context.module.problems:
        rule = _RULES[f"syntax/{problem.kind}"]
        fix = Fix(problem.fix_title or "", problem.edits, safe=rule is FOREIGN_SPELLING)
        yield rule.at(context.at(problem), problem.message, fixes=[fix])


def check_placement(context: Context) -> Iterator[Diagnostic]:
    """Reports each run of misplaced items once. Skipped after a syntax error, which can make items look top-level."""
    if context.is_loose or context.module.problems:
        return
    role = EXPORT if context.path.name == EXPORT else MAIN if context.is_main else None
    previous = None
    for item in context.module.items:
        complaint = _misplacement(item, role)
        if complaint and complaint != previous:
            end = min(item.end, context.source.line_end(item.start))
            yield MISPLACED.at(Location(context.path, item.start, end), complaint)
        previous = complaint


def _misplacement(item: nodes.Item, role: str | None) -> str | None:
    if type(item) is nodes.Export:
        return None if role == EXPORT else f"`export` and `internal` lines belong in the folder's {EXPORT}"
    if role == EXPORT:
        return f"{EXPORT} holds only `export` and `internal` lines; move this to another file"
    if type(item) is nodes.Import:
        return None
    if is_declaration(item) or type(item) is nodes.TestSuite:
        return f"{MAIN} cannot hold declarations or tests; move this to another file" if role == MAIN else None
    return None if role == MAIN else f"statements and bindings belong in a function, or in the project's {MAIN}"
