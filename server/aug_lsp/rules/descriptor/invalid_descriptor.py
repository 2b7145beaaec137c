"""Reports the faults that the descriptor's reader found."""

from collections.abc import Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.error.unless import ERROR_ENTRY
from aug_lsp.rules.json_files import descriptor_of, fault_finding
from aug_lsp.rules.ownership.modifiers import OWNERSHIP_ENTRY
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.signature.idioms import LIST_OF_STRINGS
from aug_lsp.rules.thread.entries import THREAD_ENTRY

JSON = Rule(
    "descriptor/json",
    Severity.ERROR,
    """
    ## What it finds
    `native.abi.json` is not valid JSON.

    The compiler reads strict JSON in UTF-8: no comments, trailing commas, single quotes, `NaN` or byte order mark. A
    byte that is not UTF-8 inside a string is only a warning, because the compiler replaces it and goes on.

    ## Why it matters
    The compiler refuses the package. While the file does not parse, no declaration is compared with it.

    ## Example
    ```diff
    --- native.abi.json
    -      "release": "aug_torch_tensor_release_v1",
    +      "release": "aug_torch_tensor_release_v1"
    ```

    ## Fix
    Safe. A trailing comma, single quotes, a byte order mark and a misspelt `true`, `false` or `null` are corrected.
    """,
)
KEY = Rule(
    "descriptor/key",
    Severity.ERROR,
    """
    ## What it finds
    A key of the descriptor is unknown, missing, or does not go with its `kind`.

    Bounds belong to `i64` and `i32`, `resource` to resources, and `release` to the `utf8`, `bytes` and `f64-list`
    results, which need it.

    ## Why it matters
    The compiler refuses a descriptor with any key that it does not know, even `$schema`.

    ## Example
    ```diff
    --- native.abi.json
    -      "symbl": "aug_torch_tensor_add_v1",
    +      "symbol": "aug_torch_tensor_add_v1",
    ```

    ## Fix
    Sometimes safe. The fixes rename, add or remove a key. Only correcting a key's spelling style or removing `$schema`
    is safe.
    """,
)
VALUE = Rule(
    "descriptor/value",
    Severity.ERROR,
    """
    ## What it finds
    A value of the descriptor has the wrong type or form, or is not one of the allowed choices.

    `null` does not count as leaving a key out, and `true` is not `1`. A value that the compiler accepts by accident,
    such as `"module": ["api"]`, is a warning.

    ## Why it matters
    The compiler refuses the package. The rest of the entry is still compared with its declaration.

    ## Example
    ```diff
    --- native.abi.json
    -        "kind": "double"
    +        "kind": "f64"
    ```

    ## Fix
    Sometimes safe. The fix writes the value that was probably meant. It is safe when that is only another spelling of
    the same value. Removing an optional key that is `null` is safe too.
    """,
)
REPEATED_KEY = Rule(
    "descriptor/repeated-key",
    Severity.WARNING,
    """
    ## What it finds
    An object of the descriptor has the same key twice.

    ## Why it matters
    The compiler silently takes the last one, so an edit to the first has no effect.

    ## Example
    ```diff
    --- native.abi.json
    -      "symbol": "aug_torch_tensor_add_v2", "symbol": "aug_torch_tensor_add_v1",
    +      "symbol": "aug_torch_tensor_add_v1",
    ```

    ## Fix
    Unsafe. The fix removes the ignored value, which may be the one that was meant.
    """,
)
DUPLICATE = Rule(
    "descriptor/duplicate",
    Severity.ERROR,
    """
    ## What it finds
    Two entries have the same module and name, or two parameters of a function the same name.

    This is usually a copy that was not renamed.

    ## Why it matters
    The compiler refuses the package. Only the first of the entries is compared with a declaration.

    ## Example
    ```diff
    --- native.abi.json
    -      "name": "_liveTensors",
    +      "name": "_liveBuffers",
    ```

    ## Fix
    Sometimes safe. The fix removes the second entry. It is safe when that is an exact copy.
    """,
)
UNKNOWN_RESOURCE = Rule(
    "descriptor/unknown-resource",
    Severity.ERROR,
    """
    ## What it finds
    A parameter or result names a resource that the descriptor does not list.

    A resource is named by the `module` and `name` of its entry in `resources`, joined by a dot. A function cannot take
    or return a resource of another package.

    ## Why it matters
    Without that entry, August does not know how to release the resource, and the compiler refuses the package.

    ## Example
    ```diff
    --- native.abi.json
    -        "resource": "api.Tensor"
    +        "resource": "bindings.Tensor"
    ```

    ## Fix
    Unsafe. The fix names the most similar resource, which is a guess.
    """,
)


_RULES = (JSON, KEY, VALUE, REPEATED_KEY, DUPLICATE, UNKNOWN_RESOURCE, THREAD_ENTRY, OWNERSHIP_ENTRY, ERROR_ENTRY)


def check_descriptor(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if found := descriptor_of(snapshot, package):
        for fault in found.faults:
            result_kinds = (at for at in fault.about if at[-2:] == ("result", "kind"))
            if fault.code == "descriptor/value" and any(
                found.document.get(at) == Kind.UTF8_LIST for at in result_kinds
            ):
                # This is no misspelling of another kind, so none is suggested.
                message = f"a result cannot be `{Kind.UTF8_LIST}`: {LIST_OF_STRINGS.reason}"
                fault = structs.replace(fault, message=message, fixes=(), help=LIST_OF_STRINGS.idiom)
            yield finding(fault)


def finding(fault: Fault) -> Diagnostic:
    return fault_finding(fault, _RULES)
