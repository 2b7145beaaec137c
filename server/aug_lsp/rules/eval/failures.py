"""What can go wrong when code runs. Checking never reports these: `test`, `eval`, `run` and the editor do."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

ASSERTION = Rule(
    "eval/assertion",
    Severity.ERROR,
    """
    An assertion did not hold.

    The message shows the condition with the values of its operands. Catching the error does not rescue the case.
    Lists, sets, maps and `Bytes` equal only themselves, so compare their items.

    ```diff
    --- src/api.aug
    -            assert(sum(tensor=both) == 20.0)
    +            assert(sum(tensor=both) == 21.0)
    ```
    """,
)
NO_ASSERTION = Rule(
    "eval/no-assertion",
    Severity.ERROR,
    """
    A case ended without running an assertion.

    August fails such a case, since it has shown nothing. Assertions in the group's setup do not count.

    ```diff
    --- src/api.aug
    -            sum(tensor=empty)
    +            assert(sum(tensor=empty) == 0.0)
    ```
    """,
)
EXAMPLE = Rule(
    "eval/example",
    Severity.ERROR,
    """
    An example gave another value than the comment below it.

    A comment directly below a `// >>>` line is its expected value, written as `aug-lsp eval` shows it. What the line
    prints does not count. Leave an empty `//` line between an example and prose. The fix writes the actual value, and
    is unsafe: the code may be at fault.

    ```diff
    --- src/api.aug
     // >>> sum(tensor=t)
    -// 4.5
    +// 3.5
    ```
    """,
)
UNCAUGHT_ERROR = Rule(
    "eval/uncaught-error",
    Severity.ERROR,
    """
    An error escaped from a case, an example or the program.

    It is shown with its class and fields. A `NativeContractError` means that a native call broke the calling contract,
    for instance with a null handle or text that is not UTF-8; only `catch Error` catches one.

    ```diff
    --- src/api.aug
    -            own Tensor left = tensor(values=[10.0, 20.0, 30.0])
    +            own Tensor left = tensor(values=[10.0])
    ```
    """,
)
INVALID_CODE = Rule(
    "eval/invalid-code",
    Severity.ERROR,
    """
    Code was reached that the August compiler would reject.

    Such code has a syntax error, an unknown name, a wrong label or a value of the wrong type. The interpreter checks
    only what it reaches, so other cases still run; `aug-lsp --check` looks at all of the code.

    ```diff
    --- src/api.aug
    -            assert(sum(of=both) == 21.0)
    +            assert(sum(tensor=both) == 21.0)
    ```
    """,
)
REFUSED_CALL = Rule(
    "eval/refused-call",
    Severity.ERROR,
    """
    A native function was not called, because the sides of its contract disagree.

    Its declaration differs from its entry, its C prototype differs from the entry, or the library lacks its symbol.
    Such a call could do anything, including giving the right answer. `aug-lsp --check` shows the difference.

    ```diff
    --- src/api.aug
    -extern C _liveTensors() returns c_int
    +extern C _liveTensors() returns int
    ```
    """,
)
UNLOADABLE = Rule(
    "eval/unloadable",
    Severity.ERROR,
    """
    The package's library cannot be loaded, so every case that calls it fails.

    It is damaged, uses a symbol that nothing defines, or needs a library that the system's loader does not find. Every
    symbol is bound at once, even if the library was linked for lazy binding. A linker lets a shared library through
    with undefined symbols, so look first for a missing `-l` option or rpath.
    """,
)
OTHER_DEPENDENCY = Rule(
    "eval/other-dependency",
    Severity.WARNING,
    """
    The library ran against another copy of a dependency than the system's loader would give it.

    The results may differ from those of a built program. This happens when the library ships a part of the C library,
    when two packages ship one dependency, and when Python has an rpath of its own, as conda's does. In the last case,
    install aug-lsp with another Python.
    """,
)
CRASH = Rule(
    "eval/crash",
    Severity.ERROR,
    """
    The process died, or ended before the code did.

    A segmentation fault, `abort` or `exit` in C costs one case, and is reported on the call that was running. So is
    a broken invariant of August's runtime, such as the use of a released object. The last output is quoted, since C
    often says there what went wrong. Memory that an earlier call damaged can crash a later one.
    """,
)
LIMIT = Rule(
    "eval/limit",
    Severity.ERROR,
    """
    The code was stopped at a limit on time, memory, output or the depth of calls.

    `--timeout` and the setting `timeout` change the time limit. In an editor they can only lower it.

    ```diff
    --- src/halving.aug
     halvings(int n) returns int:
    -    if n < 0:
    +    if n == 0:
             return 0
         return halvings(n=n / 2) + 1

     // >>> halvings(n=8)
     // 4
    ```
    """,
)
UNSUPPORTED = Rule(
    "eval/unsupported",
    Severity.INFO,
    """
    The code needs something that cannot run here, so nothing is known about it.

    That is a part of August which the interpreter leaves out (the web layer, graphemes, and standard modules other than
    `august.io`, `august.collections` and `august.errors`), a native function that no loadable library provides, or,
    in an editor, something that needs your consent. `--strict` makes an unsupported case fail the run.

    ```diff
    --- src/letters.aug
    -// >>> "letters".graphemeLength()
    +// >>> "letters".codePointLength()
     // 7
    ```
    """,
)
