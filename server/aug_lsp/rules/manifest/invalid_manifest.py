"""The manual pages of the faults that reading a manifest finds."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

JSON = Rule(
    "manifest/json",
    Severity.ERROR,
    """
    `aug-package.json` cannot be read, or it or the `package.json` beside it is not valid JSON.

    The compiler takes no comments, trailing commas, single quotes or byte order mark. The package's sources and
    descriptor are still checked.

    ```diff
    --- aug-package.json
    -  "source": 'src',
    +  "source": "src",
    ```
    """,
)
KEY = Rule(
    "manifest/key",
    Severity.ERROR,
    """
    A key of the manifest is unknown, missing or out of place.

    Format 2 needs a `native` section, and format 1 forbids one. That section and everything in it is closed. At the
    top level the compiler ignores unknown keys, so one that looks like a slip, such as `dependancies`, is a warning.

    ```diff
    --- aug-package.json
    -        "notice": "THIRD_PARTY_NOTICES.md"
    +        "notices": "THIRD_PARTY_NOTICES.md"
    ```
    """,
)
VALUE = Rule(
    "manifest/value",
    Severity.ERROR,
    """
    A value of the manifest has the wrong type or form, or is not one of the allowed choices.

    Artifacts need distinct ids, `https` addresses, and paths that stay inside their archive. A value that the compiler
    accepts by accident, such as a number for `minimumLibc`, is a warning.

    ```diff
    --- aug-package.json
    -  "compiler": ">=1.0.0",
    +  "compiler": "1.0.0",
    ```
    """,
)
REPEATED_KEY = Rule(
    "manifest/repeated-key",
    Severity.WARNING,
    """
    An object of the manifest has the same key twice.

    The last one wins without a word. This is often what a merge leaves behind.

    ```diff
    --- aug-package.json
    -  "source": "lib", "source": "src",
    +  "source": "src",
    ```
    """,
)
TARGET = Rule(
    "manifest/target",
    Severity.ERROR,
    """
    An artifact's target contradicts its triple, or repeats another artifact's.

    `os`, `arch` and `libc` follow from the triple. A macOS target needs `minimumOS`; a glibc target needs
    `minimumLibc`, and no other may have one.

    ```diff
    --- aug-package.json
    -          "arch": "arm64",
    +          "arch": "x64",
    ```
    """,
)
BINDINGS = Rule(
    "manifest/bindings",
    Severity.ERROR,
    """
    The descriptor is missing, cannot be read, or is a link that leads out of the package.

    A native package keeps `native.abi.json` beside its manifest, under exactly that name, and says so in `bindings`.
    `aug-lsp generate descriptor` writes one from the declarations.

    ```diff
    --- aug-package.json
    -    "bindings": "native/abi.json",
    +    "bindings": "native.abi.json",
    ```
    """,
)
