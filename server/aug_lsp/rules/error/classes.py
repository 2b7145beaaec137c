"""The class that an entry's `error` names: that it exists, and that the runtime can build it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert, replace
from aug_lsp.base.grouping import grouped
from aug_lsp.base.memo import query
from aug_lsp.base.text import Span
from aug_lsp.base.wording import Vocabulary, did_you_mean, with_article
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot, is_file
from aug_lsp.rules.context import Context
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import (
    CLASS_FORMS,
    UNKNOWN,
    Form,
    Symbol,
    declarations,
    locate,
    stored_name,
)
from aug_lsp.semantics.native.bindings import by_identity, error_mentions, resolve_identity
from aug_lsp.semantics.native.differences import spelling
from aug_lsp.syntax import nodes

UNKNOWN_CLASS = Rule(
    "error/unknown-class",
    Severity.ERROR,
    """
    ## What it finds
    An entry's `error` does not name a class of this package.

    `error` is written `module.Name`, where the module is the file that declares the class; a file that imports it does
    not count.

    ## Why it matters
    August builds this class when the C function fails, so the compiler must be able to find it.

    ## Example
    ```diff
    --- native.abi.json
    -      "error": "api.TensorError",
    +      "error": "contracts.TensorError",
    ```

    ## Fix
    Unsafe. The fix names the most similar class, which is a guess.
    """,
)
CLASS_SHAPE = Rule(
    "error/class-shape",
    Severity.ERROR,
    """
    ## What it finds
    The runtime cannot build this error class from C's code and message.

    The class implements `Error` and stores exactly `int code` and then `string message`. It is not generic, and has no
    annotation, no `initialize` statements and no field in its body. Methods and further interfaces are fine, and so is
    the short form `error E(int code, string message)`.

    ## Why it matters
    When a C function fails, the runtime fills in the two fields directly, so the compiler refuses any other shape.

    ## Example
    ```diff
    --- src/contracts.aug
    -TensorError(string message, int code) implements Error:
    +TensorError(int code, string message) implements Error:
    ```

    ## Fix
    Unsafe. The fixes rewrite the class's header, which can break code that constructs it.
    """,
)

_HEADER = "(int code, string message)"
_FIELDS = (("int", "code"), ("string", "message"))


def check_identities(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    for identity, mentions in error_mentions(snapshot, package).items():
        found = resolve_identity(snapshot, package, identity)
        if found is None or (found is not UNKNOWN and found.form not in CLASS_FORMS):
            yield _unknown_class(snapshot, package, identity, mentions, found)


def check_shapes(context: Context) -> Iterator[Diagnostic]:
    snapshot, package = context.snapshot, context.package
    for identity in _errors_in(snapshot, context.path):
        node = declarations(snapshot, context.path).get(identity.rpartition(".")[2])
        if not isinstance(node, nodes.Class) or node.form == "interceptor":
            continue
        for place, complaint, fix in _faults(context, node):
            pointer = error_mentions(snapshot, package)[identity][0]
            note = Note(descriptor_document(snapshot, package).locate(pointer), "used as a native error here")
            message = f"`{node.name.text}` is a native function's error class, so it {complaint}"
            yield CLASS_SHAPE.at(context.at(place), message, related=[note], fixes=[fix])


@query
def _errors_in(snapshot: Snapshot, path: Path) -> list[str]:
    """A query for each file, so that a change to the package's errors rechecks only the files that declare them."""
    return _errors_by_file(snapshot, package_of(snapshot, path)).get(path, [])


@query
def _errors_by_file(snapshot: Snapshot, package: Package) -> Mapping[Path, list[str]]:
    return grouped(error_mentions(snapshot, package), lambda identity: package.module_path(identity.rpartition(".")[0]))


@query
def _classes(snapshot: Snapshot, package: Package) -> Mapping[str, Symbol]:
    return by_identity(snapshot, package, Form.CLASS)


@query
def _class_identities(snapshot: Snapshot, package: Package) -> Vocabulary:
    return Vocabulary(_classes(snapshot, package))


@query
def _class_identities_by_name(snapshot: Snapshot, package: Package) -> Mapping[str, list[str]]:
    return grouped(_classes(snapshot, package), lambda identity: identity.rpartition(".")[2])


def _unknown_class(
    snapshot: Snapshot, package: Package, identity: str, mentions: list[Pointer], found: Symbol | None
) -> Diagnostic:
    module_name, _, name = identity.rpartition(".")
    classes = _classes(snapshot, package)
    namesakes = _class_identities_by_name(snapshot, package).get(name, [])
    suggestion = namesakes[0] if len(namesakes) == 1 else _class_identities(snapshot, package).closest(identity)
    if found is not None:
        complaint = f"is {with_article(found.form)}, and not a class"
    elif not module_name:
        complaint = "does not say which module declares the class"
    elif is_file(snapshot, package.module_path(module_name)):
        complaint = f"names a class that {module_name}.aug does not declare"
    else:
        complaint = f"names {module_name}.aug, which does not exist"
    document = descriptor_document(snapshot, package)
    other_side = classes[suggestion] if suggestion else found
    notes = [Note(locate(snapshot, other_side), "declared here")] if other_side else []
    edits = tuple(edit for pointer in mentions for edit in set_value(document, pointer, suggestion) if suggestion)
    return UNKNOWN_CLASS.at(
        document.locate(mentions[0]),
        f"the error `{identity}` {complaint}{did_you_mean(suggestion)}",
        related=[*notes, *(Note(document.locate(pointer), "also named here") for pointer in mentions[1:])],
        fixes=[Fix(f"Change to `{suggestion}`", edits)],
    )


def _faults(context: Context, node: nodes.Class) -> Iterator[tuple[Span, str, Fix | None]]:
    if node.form == "record":
        yield node.name, f"cannot be a record: write `error {node.name.text}{_HEADER}`", _from_record(context, node)
    elif node.form == "class" and not any(_may_be_an_error(context, parent) for parent in node.implements):
        add = context.insertion("Implement `Error`", node.implements[-1].end, ", Error")
        yield node.implements[0], "must implement `Error`", add
    if (wrong := _wrong_field(node)) is not None:
        edit = (
            replace(context.source, node.header, _HEADER)
            if node.header
            else insert(context.source, node.name.end, _HEADER)
        )
        yield wrong, f"must have exactly the fields `{_HEADER}`", Fix(f"Declare `{_HEADER}`", (edit,))
    if node.type_parameters:
        yield node.type_parameters[0], "cannot be generic", None
    if node.annotations:
        yield node.annotations[0], "cannot have an annotation", None
    if node.fields:
        yield node.fields[0].name, "cannot declare a field in its body", None
    statements = node.initialize.statements if node.initialize else ()
    if work := [statement for statement in statements if not isinstance(statement, nodes.Pass | nodes.Broken)]:
        yield work[0], "cannot run statements in `initialize`", None


def _wrong_field(node: nodes.Class) -> Span | None:
    fields = node.header.items if node.header else ()
    for field, wanted in zip(fields, _FIELDS, strict=False):
        is_plain = not (field.type.optional or field.resolve or field.ownership)
        if not is_plain or (spelling(field.type), stored_name(field)) != wanted:
            return field
    if len(fields) == len(_FIELDS):
        return None
    return fields[len(_FIELDS)] if len(fields) > len(_FIELDS) else node.header or node.name


def _from_record(context: Context, node: nodes.Class) -> Fix | None:
    """Rewrites a record as `error Name(...)`, if it has the right fields and no body."""
    if node.header is None or node.end != node.header.end or _wrong_field(node):
        return None
    return context.replacement("Make it an error class", node, f"error {node.name.text}{_HEADER}")


def _may_be_an_error(context: Context, parent: nodes.TypeName) -> bool:
    return context.lookup.is_error(context.resolve(parent)) is not False
