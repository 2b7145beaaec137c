"""Doc comments."""

import re
from bisect import bisect_right

from msgspec import Struct

from aug_lsp.syntax.nodes import Comment, Module, Node

_SYNONYMS = {"return": "returns", "exception": "throws"}
_TAGS_WITH_SUBJECT = ("param", "throws")


class DocTag(Struct, frozen=True):
    name: str
    """Without its `@`. `@return` is given as "returns" and `@exception` as "throws"."""
    subject: str | None
    """The label of a "param" or the type of a "throws"."""
    text: str


class Doc(Struct, frozen=True):
    """`{@code x}` and `{@link x}` have become `x` in backticks; the rest is as the author wrote it."""

    comment: Comment
    text: str
    tags: tuple[DocTag, ...]

    def tag(self, name: str, subject: str | None = None) -> DocTag | None:
        return next((tag for tag in self.tags if tag.name == name and subject in (None, tag.subject)), None)


def doc_comment(module: Module, declaration: Node) -> Doc | None:
    """The `/** */` comment that has only whitespace between it and the declaration."""
    index = bisect_right(module.comments, declaration.start, key=lambda comment: comment.end)
    if index == 0:
        return None
    comment = module.comments[index - 1]
    if not comment.text.startswith("/**") or comment.text == "/**/":
        return None
    if module.source.text(Node(comment.end, declaration.start)).replace("\ufeff", "").strip():
        return None
    lines = [re.sub(r"^\s*\*? ?", "", line).rstrip() for line in comment.text[3:-2].split("\n")]
    text, *tags = re.split(r"(?m)^[ \t]*@(?=\w)", re.sub(r"\{@(code|link)\s([^{}]*)\}", _inline, "\n".join(lines)))
    return Doc(comment, text.strip(), tuple(_tag(tag) for tag in tags))


def _inline(found: re.Match[str]) -> str:
    content = found[2].strip()
    _, _, label = content.partition(" ")
    return label.strip() if label and found[1] == "link" else f"`{content}`"


def _tag(written: str) -> DocTag:
    name, *words = written.split()
    name = _SYNONYMS.get(name, name)
    subject = words.pop(0) if words and name in _TAGS_WITH_SUBJECT else None
    return DocTag(name, subject, " ".join(words))
