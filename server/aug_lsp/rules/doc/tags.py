"""The tags of a documentation comment against the declaration below it."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import Vocabulary, closest, code_listing, did_you_mean, with_article
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.declarations.places import named_parts
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.definitions import labelled_parameters
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import VOID
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import KNOWN_TAGS, Doc, DocTag, doc_comment

UNKNOWN_TAG = Rule(
    "doc/unknown-tag",
    Severity.ERROR,
    """
    ## What it finds
    A documentation comment has a tag that August does not know.

    The tags are `@param`, `@return`, `@returns`, `@throws`, `@exception`, `@deprecated` and `@see`.

    ## Why it matters
    The compiler checks documentation, and rejects any other tag.

    ## Example
    ```diff
    --- src/extra.aug
     /**
      * A width.
    - * @since 1.0
      */
     record Size(int width)
    ```

    ## Fix
    None. Correct the tag, or write it as ordinary text.
    """,
)
MISMATCH = Rule(
    "doc/mismatch",
    Severity.ERROR,
    """
    ## What it finds
    `@param`, `@return` or `@throws` describes something that the declaration does not have.

    `@param` takes the label that callers write. `@throws` takes an error, written or inferred, by its exact name.

    ## Why it matters
    The compiler rejects documentation that has drifted from its declaration.

    ## Example
    ```diff
    --- src/extra.aug
    -/** @param with how wide it is */
    +/** @param width how wide it is */
     record Size(int width)
    ```

    ## Fix
    None. Correct the comment or the declaration.
    """,
)

_FUNCTIONS = (Form.FUNCTION, Form.EXTERN, Form.FORWARD)


def check_tags(snapshot: Snapshot, path: Path) -> Iterator[Diagnostic]:
    parsed, contracts = module(snapshot, path), Contracts(snapshot, path)
    for key, node in named_parts(snapshot, path):
        if doc := doc_comment(parsed, node):
            yield from _check_comment(contracts, parsed.source, key, node, doc)


def _check_comment(
    contracts: Contracts, text: Source, key: Key, node: nodes.Declaration, doc: Doc
) -> Iterator[Diagnostic]:
    if doc.is_empty or (isinstance(node, nodes.Function) and node.form == "endpoint"):
        return
    labels = _labels(contracts, key, node)
    for tag in doc.tags:
        word = Location(text.path, tag.word.start - len("@"), tag.word.end)
        place = text.locate(tag.argument) if tag.argument else word
        if tag.word.text not in KNOWN_TAGS:
            similar = closest(tag.word.text, KNOWN_TAGS)
            advice = None if similar else f"the tags are {code_listing(f'@{known}' for known in KNOWN_TAGS)}"
            message = f"August has no tag `@{tag.word.text}`{did_you_mean(similar and f'@{similar}')}"
            yield UNKNOWN_TAG.at(word, message, help=advice)
        elif tag.name == "param" and tag.subject and labels is not None and tag.subject not in labels:
            suggestion = did_you_mean(labels.closest(tag.subject))
            yield MISMATCH.at(place, f"`{key}` has no parameter with the label `{tag.subject}`{suggestion}")
        elif tag.name == "returns" and (reason := _lacks_result(contracts, key)):
            yield MISMATCH.at(place, f"`@{tag.word.text}` describes a result, but `{key}` {reason}")
        elif tag.name == "throws" and (complaint := _lacks_error(contracts, key, node, tag)):
            yield MISMATCH.at(place, complaint)


def _labels(contracts: Contracts, key: Key, node: nodes.Declaration) -> Vocabulary | None:
    if not isinstance(node, nodes.Forward):
        return Vocabulary(label for label, _ in labelled_parameters(node))
    target = contracts.lookup.signature(key)
    return Vocabulary(parameter.label for parameter in target.parameters) if target else None


def _lacks_result(contracts: Contracts, key: Key) -> str | None:
    if key.member is None and key.symbol.form not in _FUNCTIONS:
        return f"is {with_article(key.symbol.form)}"
    signature = contracts.lookup.signature(key)
    return "returns nothing" if signature and contracts.result(signature) == VOID else None


def _lacks_error(contracts: Contracts, key: Key, node: nodes.Declaration, tag: DocTag) -> str | None:
    signature = contracts.lookup.signature(key)
    if isinstance(node, nodes.Class) and (node.unless or node.form != "record"):
        if node.annotations:
            return None
        # The compiler compares a constructor's written errors by their names alone.
        errors = [written.name.text for written in (node.unless.types if node.unless else ())]
    elif signature is not None:
        types = contracts.errors(signature)
        if not all(error.is_known for error in types):
            return None
        errors = list(map(str, types))
    elif key.symbol.form in (*_FUNCTIONS, Form.RECORD):
        return None
    else:
        errors = []
    if tag.subject in errors:
        return None
    has = f"can throw only {code_listing(errors)}" if errors else "throws nothing"
    if tag.subject is None or not tag.subject.isprintable() or "`" in tag.subject:
        return f"`@{tag.word.text}` must be followed by the name of an error; `{key}` {has}"
    return f"this comment lists `{tag.subject}`, but `{key}` {has}"
