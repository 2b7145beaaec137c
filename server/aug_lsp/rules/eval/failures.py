"""What can go wrong when code runs. Checking never reports these: `test`, `eval`, `run` and the editor do."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

ASSERTION = Rule(
    "eval/assertion",
    Severity.ERROR,
    """
    ## What it finds
    An assertion did not hold.

    The message shows the condition with the values of its operands. Lists, sets, maps and `Bytes` equal only
    themselves, so compare their items.

    ## Why it matters
    The case fails, even if it catches the error.

    ## Example
    ```diff
    --- src/api.aug
    -            assert(sum(tensor=both) == 20.0)
    +            assert(sum(tensor=both) == 21.0)
    ```

    ## Fix
    None. Correct the code or the expectation.
    """,
)
NO_ASSERTION = Rule(
    "eval/no-assertion",
    Severity.ERROR,
    """
    ## What it finds
    A case ended without running an assertion.

    Assertions in the group's setup do not count.

    ## Why it matters
    August fails such a case, since it has shown nothing.

    ## Example
    ```diff
    --- src/api.aug
    -            sum(tensor=empty)
    +            assert(sum(tensor=empty) == 0.0)
    ```

    ## Fix
    None. Assert what the case is meant to show.
    """,
)
EXAMPLE = Rule(
    "eval/example",
    Severity.ERROR,
    """
    ## What it finds
    An example gave another value than the comment below it.

    A comment directly below a `// >>>` line is its expected value, written as `aug-lsp eval` shows it. What the line
    prints does not count. Leave an empty `//` line between an example and prose.

    ## Why it matters
    Either the code has changed its behaviour, or the example misleads its readers.

    ## Example
    ```diff
    --- src/api.aug
     // >>> sum(tensor=t)
    -// 4.5
    +// 3.5
    ```

    ## Fix
    Unsafe. The fix writes the actual value, but the code may be at fault.
    """,
)
UNCAUGHT_ERROR = Rule(
    "eval/uncaught-error",
    Severity.ERROR,
    """
    ## What it finds
    An error escaped from a case, an example or the program.

    It is shown with its class and fields. A `NativeContractError` means that a native call broke the calling contract,
    for instance with a null handle or text that is not UTF-8; only `catch Error` catches one.

    ## Why it matters
    The code stops there, and the case or run fails.

    ## Example
    ```diff
    --- src/api.aug
    -            own Tensor left = tensor(values=[10.0, 20.0, 30.0])
    +            own Tensor left = tensor(values=[10.0])
    ```

    ## Fix
    None. Remove the cause, or catch the error where it is expected.
    """,
)
INVALID_CODE = Rule(
    "eval/invalid-code",
    Severity.ERROR,
    """
    ## What it finds
    Code was reached that the August compiler would reject.

    Where the checker finds the mistake, its finding is shown instead. This one remains for a syntax error in an
    example or in the code of `eval`, and for a mistake that shows only at run time because a type was unknown.

    ## Why it matters
    The package would not compile. The interpreter checks only what it reaches, so other cases still run;
    `aug-lsp --check` looks at all of the code.

    ## Example
    ```diff
    --- src/sums.aug
    -// >>> (20 + 21
    +// >>> (20 + 21)
     // 41
    ```

    ## Fix
    None. Correct the code; `aug-lsp --check` may offer a fix for it.
    """,
)
REFUSED_CALL = Rule(
    "eval/refused-call",
    Severity.ERROR,
    """
    ## What it finds
    A native function was not called, because the sides of its contract disagree.

    Its declaration differs from its entry, its C prototype differs from the entry, or the library lacks its symbol.

    ## Why it matters
    Such a call could do anything, including giving the right answer.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _liveTensors() returns c_int
    +extern C _liveTensors() returns int
    ```

    ## Fix
    None. `aug-lsp --check` shows the difference.
    """,
)
UNLOADABLE = Rule(
    "eval/unloadable",
    Severity.ERROR,
    """
    ## What it finds
    The package's library cannot be loaded, so every case that calls it fails.

    It is damaged, uses a symbol that nothing defines, or needs a library that the system's loader does not find. Every
    symbol is bound at once, even if the library was linked for lazy binding.

    ## Why it matters
    No native call can run, and a built program would fail in the same way.

    ## Example
    An adapter calls zlib's `deflate`, but was linked without `-lz`.

    ## Fix
    None. A linker lets a shared library through with undefined symbols, so look first for a missing `-l` option or
    rpath.
    """,
)
OTHER_DEPENDENCY = Rule(
    "eval/other-dependency",
    Severity.WARNING,
    """
    ## What it finds
    The library ran against another copy of a dependency than the system's loader would give it.

    This happens when the library ships a part of the C library, and when two packages ship one dependency.

    ## Why it matters
    The results may differ from those of a built program.

    ## Example
    Two packages each ship a `libz.so.1`, and the second gets the first one's.

    ## Fix
    None. Link the dependency statically, or give it a name of its own.
    """,
)
CRASH = Rule(
    "eval/crash",
    Severity.ERROR,
    """
    ## What it finds
    The process died, or ended before the code did.

    A segmentation fault, `abort` or `exit` in C costs one case, and is reported on the call that was running. So is a
    broken invariant of August's runtime, such as the use of a released object. The last output is quoted, since C often
    says there what went wrong.

    An escaping C++ exception, a Rust panic and a sanitizer's report end a case in the same way. The native frames are
    related locations if the library has debug information.

    ## Why it matters
    A built program would die in the same way. Memory that an earlier call damaged can crash a later one.

    ## Example
    A C function reads through a null pointer when its input is empty.

    ## Fix
    None. Start from the reported call; `--audit` and `--sanitize` can find earlier damage, and `--debugger gdb` stops
    at the crash.
    """,
)
LIMIT = Rule(
    "eval/limit",
    Severity.ERROR,
    """
    ## What it finds
    The code was stopped at a limit on time, memory, output or the depth of calls.

    ## Why it matters
    The code may never end, and its result is unknown.

    ## Example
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

    ## Fix
    None. `--timeout` and the setting `timeout` change the time limit. In an editor they can only lower it.
    """,
)
UNSUPPORTED = Rule(
    "eval/unsupported",
    Severity.INFO,
    """
    ## What it finds
    The code needs something that cannot run here, so nothing is known about it.

    That is a part of August which the interpreter leaves out (the web layer, graphemes, and standard modules other than
    `august.io`, `august.collections` and `august.errors`), a native function that no loadable library provides, or, in
    an editor, something that needs your consent.

    ## Why it matters
    The code was not tested. `--strict` makes an unsupported case fail the run.

    ## Example
    ```diff
    --- src/letters.aug
    -// >>> "letters".graphemeLength()
    +// >>> "letters".codePointLength()
     // 7
    ```

    ## Fix
    None. Build the library or give consent where that is the cause; otherwise test the code with the August compiler.
    """,
)
