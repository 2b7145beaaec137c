"""The manual pages of the faults that reading a descriptor finds."""

from aug_lsp.base.diagnostics import Severity
from aug_lsp.rules.rule import Rule

JSON = Rule(
    "descriptor/json",
    Severity.ERROR,
    """
    `native.abi.json` is not valid JSON.

    The compiler reads strict JSON in UTF-8: no comments, trailing commas, single quotes, `NaN` or byte order mark.
    While the file does not parse, no declaration is compared with it. A byte that is not UTF-8 inside a string is only
    a warning, because the compiler replaces it and goes on.

    ```diff
    --- native.abi.json
    -      "release": "aug_torch_tensor_release_v1",
    +      "release": "aug_torch_tensor_release_v1"
    ```
    """,
)
KEY = Rule(
    "descriptor/key",
    Severity.ERROR,
    """
    A key of the descriptor is unknown, missing, or does not go with its `kind`.

    Every object of the descriptor is closed, so even `$schema` is refused. Bounds belong to `i64` and `i32`,
    `resource` to resources, and `release` to the `utf8`, `bytes` and `f64-list` results, which need it.

    ```diff
    --- native.abi.json
    -      "symbl": "aug_torch_tensor_add_v1",
    +      "symbol": "aug_torch_tensor_add_v1",
    ```
    """,
)
VALUE = Rule(
    "descriptor/value",
    Severity.ERROR,
    """
    A value of the descriptor has the wrong type or form, or is not one of the allowed choices.

    `null` does not count as leaving a key out, and `true` is not `1`. The rest of the entry is still compared with its
    declaration. A value that the compiler accepts by accident, such as `"module": ["api"]`, is a warning.

    ```diff
    --- native.abi.json
    -        "kind": "double"
    +        "kind": "f64"
    ```
    """,
)
REPEATED_KEY = Rule(
    "descriptor/repeated-key",
    Severity.WARNING,
    """
    An object of the descriptor has the same key twice.

    The last one wins without a word, so an edit to the first has no effect. The fix is unsafe because the ignored
    value may be the one that was meant.

    ```diff
    --- native.abi.json
    -      "symbol": "aug_torch_tensor_add_v2", "symbol": "aug_torch_tensor_add_v1",
    +      "symbol": "aug_torch_tensor_add_v1",
    ```
    """,
)
DUPLICATE = Rule(
    "descriptor/duplicate",
    Severity.ERROR,
    """
    Two entries have the same module and name, or two parameters of a function the same name.

    This is usually a copy that was not renamed. Only the first of the entries is compared with a declaration.

    ```diff
    --- native.abi.json
    -      "name": "_liveTensors",
    +      "name": "_liveBuffers",
    ```
    """,
)
UNKNOWN_RESOURCE = Rule(
    "descriptor/unknown-resource",
    Severity.ERROR,
    """
    A parameter or result names a resource that the descriptor does not list.

    Write the `module` and `name` of an entry in `resources`, joined by a dot. A function cannot take or return a
    resource of another package.

    ```diff
    --- native.abi.json
    -        "resource": "api.Tensor"
    +        "resource": "bindings.Tensor"
    ```
    """,
)
THREAD = Rule(
    "thread/entry",
    Severity.ERROR,
    """
    An entry's `thread` is not `caller`, or its `workerSafe` is not a boolean.

    A native call always runs on the thread that makes it. To let workers call a function, and so several threads at
    once, keep `"thread": "caller"` and add `"workerSafe": true`.

    ```diff
    --- native.abi.json
    -      "thread": "any",
    +      "thread": "caller",
    ```
    """,
)
OWNERSHIP = Rule(
    "ownership/entry",
    Severity.ERROR,
    """
    An entry's `ownership` or `retainsInputs` is wrong, missing or out of place.

    A resource parameter needs `read`, `borrow` or `consume`; August's `own` is called `consume` here. Nothing else has
    an `ownership`. `retainsInputs` is always false: C must copy whatever it needs after the call.

    ```diff
    --- native.abi.json
    -      "retainsInputs": true
    +      "retainsInputs": false
    ```
    """,
)
ERROR = Rule(
    "error/entry",
    Severity.ERROR,
    """
    An entry's `status`, `error` and result do not go together.

    Status `i32` means that the function can fail, and needs an `error` written as `module.Class`. Status `direct`
    means that it cannot: it has no `error`, and returns a scalar or nothing. Changing the status changes the C
    prototype too.

    ```diff
    --- native.abi.json
    -      "status": "direct",
    +      "status": "i32",
    ```
    """,
)
