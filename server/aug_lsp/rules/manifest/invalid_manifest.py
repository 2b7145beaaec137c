"""Reports the faults that the manifest's reader found."""

from collections.abc import Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.digests import sha256_of
from aug_lsp.base.text import Location
from aug_lsp.contract.json.edits import add_members
from aug_lsp.contract.json.faults import Fault
from aug_lsp.contract.manifest import DIGEST, Manifest
from aug_lsp.project.git import git_converts
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import descriptor, manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, Unreadable, exists, read
from aug_lsp.rules.json_files import fault_finding
from aug_lsp.rules.manifest.digest import repin_fix
from aug_lsp.rules.rule import Rule

JSON = Rule(
    "manifest/json",
    Severity.ERROR,
    """
    ## What it finds
    `aug-package.json` cannot be read, or it or the `package.json` beside it is not valid JSON.

    The compiler takes no comments, trailing commas, single quotes or byte order mark.

    ## Why it matters
    The compiler refuses the package. aug-lsp still checks its sources and descriptor.

    ## Example
    ```diff
    --- aug-package.json
    -  "source": 'src',
    +  "source": "src",
    ```

    ## Fix
    Safe. A trailing comma, single quotes, a byte order mark and a misspelt `true`, `false` or `null` are corrected.
    """,
)
KEY = Rule(
    "manifest/key",
    Severity.ERROR,
    """
    ## What it finds
    A key of the manifest is unknown, missing or out of place.

    Format 2 needs a `native` section, and format 1 forbids one.

    ## Why it matters
    The compiler refuses an unknown key anywhere in the `native` section. At the top level it ignores unknown keys, so a
    likely typo there, such as `dependancies`, is a warning.

    ## Example
    ```diff
    --- aug-package.json
    -        "notice": "THIRD_PARTY_NOTICES.md"
    +        "notices": "THIRD_PARTY_NOTICES.md"
    ```

    ## Fix
    Sometimes safe. The fixes rename, add or remove a key. Only correcting a key's spelling style or removing `$schema`
    is safe.
    """,
)
VALUE = Rule(
    "manifest/value",
    Severity.ERROR,
    """
    ## What it finds
    A value of the manifest has the wrong type or form, or is not one of the allowed choices.

    Artifacts need distinct ids, `https` addresses, and paths that stay inside their archive. A value that the compiler
    accepts by accident, such as a number for `minimumLibc`, is a warning.

    ## Why it matters
    The compiler refuses the package.

    ## Example
    ```diff
    --- aug-package.json
    -          "kind": "Dynamic",
    +          "kind": "dynamic",
    ```

    ## Fix
    Sometimes safe. The fix writes the value that was probably meant. It is safe when that is only another spelling of
    the same value. Removing an optional key that is `null` is safe too.
    """,
)
REPEATED_KEY = Rule(
    "manifest/repeated-key",
    Severity.WARNING,
    """
    ## What it finds
    An object of the manifest has the same key twice.

    This is often what a merge leaves behind.

    ## Why it matters
    The compiler silently takes the last one, so an edit to the first has no effect.

    ## Example
    ```diff
    --- aug-package.json
    -  "source": "lib", "source": "src",
    +  "source": "src",
    ```

    ## Fix
    Unsafe. The fix removes the ignored value, which may be the one that was meant.
    """,
)
TARGET = Rule(
    "manifest/target",
    Severity.ERROR,
    """
    ## What it finds
    An artifact's target contradicts its triple, or repeats another artifact's.

    `os`, `arch` and `libc` follow from the triple. A macOS target needs `minimumOS`; a glibc target needs
    `minimumLibc`, and no other may have one.

    ## Why it matters
    August picks the artifact to install by its target, so the compiler refuses one that is ambiguous.

    ## Example
    ```diff
    --- aug-package.json
    -          "arch": "arm64",
    +          "arch": "x64",
    ```

    ## Fix
    Sometimes safe. The fix follows the triple, which may itself be wrong. Only a change of spelling is safe.
    """,
)
BINDINGS = Rule(
    "manifest/bindings",
    Severity.ERROR,
    """
    ## What it finds
    The descriptor is missing, cannot be read, or is a link that leads out of the package.

    A native package keeps `native.abi.json` beside its manifest, under exactly that name, and says so in `bindings`.

    ## Why it matters
    Without the descriptor, the compiler cannot call any of the package's C functions.

    ## Example
    ```diff
    --- aug-package.json
    -    "bindings": "native/abi.json",
    +    "bindings": "native.abi.json",
    ```

    ## Fix
    Sometimes safe. The fix corrects `bindings`; only a change of spelling is safe. `aug-lsp generate descriptor` writes
    a missing descriptor from the declarations.
    """,
)


_RULES = (JSON, KEY, VALUE, REPEATED_KEY, TARGET, BINDINGS)


def check_manifest(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if package.kind != "library":
        return
    found = manifest(snapshot, package.root)
    if found is None:
        source = read(snapshot, package.root / MANIFEST)
        if isinstance(source, Unreadable) and not source.missing:
            yield JSON.at(Location(source.path, 0, 0), f"`{MANIFEST}` cannot be read: {source.reason}")
        return
    for fault in found.faults:
        if fault.about == (("native",),) and found.document.place(("native",)) is None:
            fault = _without_section(snapshot, package, found, fault)
        is_unpinned = fault.about == (DIGEST,) and not fault.fixes
        described = descriptor(snapshot, package.root) if is_unpinned else None
        fix = described and repin_fix(snapshot, found, described)
        yield fault_finding(structs.replace(fault, fixes=(fix,)) if fix else fault, _RULES)


def _without_section(snapshot: Snapshot, package: Package, found: Manifest, fault: Fault) -> Fault:
    """If a descriptor exists, offers to add a `native` section: changing to format 1 would break every extern."""
    if fault.cause is None or not exists(snapshot, package.root / DESCRIPTOR):
        return fault
    section = {"profile": "aug-native-abi-1", "bindings": DESCRIPTOR}
    source = read(snapshot, package.root / DESCRIPTOR)
    if not isinstance(source, Unreadable) and not git_converts(snapshot, source.path, source.data):
        section["bindingsSha256"] = sha256_of(source.data)
    fix = Fix(f"Start a `native` section for `{DESCRIPTOR}`", add_members(found.document, (), {"native": section}))
    advice = f"the section names and pins `{DESCRIPTOR}`; its `upstream` and `artifacts` must be written by hand"
    return structs.replace(fault, fixes=(fix,), help=advice)
