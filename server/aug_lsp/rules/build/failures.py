"""Failed builds. Checking never reports these: the commands that run code do."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

COMPILE = Rule(
    "build/compile",
    Severity.ERROR,
    """
    ## What it finds
    The C or C++ compiler reported an error.

    ## Why it matters
    Nothing runs, since an earlier build would test old code.

    ## Example
    ```diff
    --- native/src/adapter.c
    -int64_t demo_count_v1(void) { return total; }
    +int64_t demo_count_v1(void) { return 0; }
    ```

    ## Fix
    None. Correct the source, or the `include`, `define` or `pkg-config` setting.
    """,
)
LINK = Rule(
    "build/link",
    Severity.ERROR,
    """
    ## What it finds
    The compiled sources do not link, usually because nothing defines a function that they call.

    ## Why it matters
    The library could not be loaded.

    ## Example
    ```diff
    --- aug-lsp.toml
    -link = []
    +link = ["z"]
    ```

    ## Fix
    None. Add the library to `link` or `pkg-config`, or the file to `sources`.
    """,
)
COMMAND = Rule(
    "build/command",
    Severity.ERROR,
    """
    ## What it finds
    The `build` command failed, and named no line of C.

    ## Why it matters
    Nothing runs, since an earlier build would test old code.

    ## Example
    ```diff
    --- aug-lsp.toml
    -build = "make libary"
    +build = "make library"
    ```

    ## Fix
    None. The finding quotes the end of the command's output.
    """,
)
