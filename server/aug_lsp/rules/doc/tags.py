"""The tags of a documentation comment against the declaration below it."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import Vocabulary, closest, code_listing, did_you_mean, with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import named_parts
from aug_lsp.semantics.names.symbols import FUNCTION_FORMS, Form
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


def check_tags(context: Context) -> Iterator[Diagnostic]:
    for key, node in named_parts(context.snapshot, context.path):
        is_endpoint = isinstance(node, nodes.Function) and node.form == "endpoint"
        if not is_endpoint and (doc := doc_comment(context.module, node)) and not doc.is_empty:
            yield from _check_comment(context, key, node, doc)


def _check_comment(context: Context, key: Key, node: nodes.Declaration, doc: Doc) -> Iterator[Diagnostic]:
    labels = _labels(context, key, node)
    for tag in doc.tags:
        word = Location(context.path, tag.word.start - len("@"), tag.word.end)
        place = context.at(tag.argument) if tag.argument else word
        if tag.word.text not in KNOWN_TAGS:
            similar = closest(tag.word.text, KNOWN_TAGS)
            advice = None if similar else f"the tags are {code_listing(f'@{known}' for known in KNOWN_TAGS)}"
            message = f"August has no tag `@{tag.word.text}`{did_you_mean(similar and f'@{similar}')}"
            yield UNKNOWN_TAG.at(word, message, help=advice)
        elif tag.name == "param" and tag.subject and labels is not None and tag.subject not in labels:
            suggestion = did_you_mean(labels.closest(tag.subject))
            yield MISMATCH.at(place, f"`{key}` has no parameter with the label `{tag.subject}`{suggestion}")
        elif tag.name == "returns" and (reason := _lacks_result(context, key)):
            yield MISMATCH.at(place, f"`@{tag.word.text}` describes a result, but `{key}` {reason}")
        elif tag.name == "throws" and (complaint := _lacks_error(context, key, node, tag)):
            yield MISMATCH.at(place, complaint)


def _labels(context: Context, key: Key, node: nodes.Declaration) -> Vocabulary | None:
    if not isinstance(node, nodes.Forward):
        return Vocabulary(label for label, _ in labelled_parameters(node))
    target = context.lookup.signature(key)
    return Vocabulary(parameter.label for parameter in target.parameters) if target else None


def _lacks_result(context: Context, key: Key) -> str | None:
    if key.member is None and key.symbol.form not in FUNCTION_FORMS:
        return f"is {with_article(key.symbol.form)}"
    signature = context.lookup.signature(key)
    return "returns nothing" if signature and context.contracts.result(signature) == VOID else None


def _lacks_error(context: Context, key: Key, node: nodes.Declaration, tag: DocTag) -> str | None:
    signature = context.lookup.signature(key)
    if isinstance(node, nodes.Class) and (node.unless or node.form != "record"):
        if node.annotations:
            return None
        # The compiler compares a constructor's written errors by their names alone.
        errors = [written.name.text for written in (node.unless.types if node.unless else ())]
    elif signature is not None:
        types = context.contracts.errors(signature)
        if not all(error.is_known for error in types):
            return None
        errors = list(map(str, types))
    elif key.symbol.form in (*FUNCTION_FORMS, Form.RECORD):
        return None
    else:
        errors = []
    if tag.subject in errors:
        return None
    has = f"can throw only {code_listing(errors)}" if errors else "throws nothing"
    if tag.subject is None or not tag.subject.isprintable() or "`" in tag.subject:
        return f"`@{tag.word.text}` must be followed by the name of an error; `{key}` {has}"
    return f"this comment lists `{tag.subject}`, but `{key}` {has}"
