"""Doc comments."""

import re
from bisect import bisect_right

from msgspec import Struct

from aug_lsp.syntax.nodes import Comment, Module, Name, Node

KNOWN_TAGS = ("param", "return", "returns", "throws", "exception", "deprecated", "see")
_SYNONYMS = {"return": "returns", "exception": "throws"}
# As in the compiler, any `@word` at the very start of a line is a tag, and a known one is a tag after any space.
_TAG = re.compile(
    rb"(?m)(?:^(?:[ \t]*\* ?)?(?=@[A-Za-z]+\b)|(?<=\s)(?=@(?:%b)\b))@(?P<word>[A-Za-z]+)"
    % "|".join(KNOWN_TAGS).encode()
)
_GAP = rb"(?:[ \t\r]|\n(?:[ \t]*\*)?+)*+"
_SUBJECTS = {"param": re.compile(_GAP + rb"([A-Za-z_]\w*)"), "throws": re.compile(_GAP + rb"(\S+)")}


class DocTag(Struct, frozen=True):
    name: str
    """Without its `@`. `@return` is given as "returns" and `@exception` as "throws"."""
    word: Name
    """The name as it is written."""
    argument: Name | None
    """The label of a "param" or the type of a "throws"."""
    text: str

    @property
    def subject(self) -> str | None:
        return self.argument.text if self.argument else None


class Doc(Struct, frozen=True):
    """`{@code x}` and `{@link x}` have become `x` in backticks; the rest is as the author wrote it."""

    comment: Comment
    text: str
    tags: tuple[DocTag, ...]

    @property
    def is_empty(self) -> bool:
        """The compiler takes a comment with neither text nor a known tag for no comment at all."""
        return not self.text and not any(tag.word.text in KNOWN_TAGS for tag in self.tags)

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
    offset = comment.start + len("/**")
    content = module.source.data[offset : comment.end - len("*/")]
    found = list(_TAG.finditer(content))
    ends = [*(tag.start() for tag in found), len(content)]
    tags = (_tag(content, tag, end, offset) for tag, end in zip(found, ends[1:], strict=True))
    return Doc(comment, _prose(content[: ends[0]]), tuple(tags))


def _tag(content: bytes, found: re.Match[bytes], end: int, offset: int) -> DocTag:
    def placed(match: re.Match[bytes]) -> Name:
        return Name(offset + match.start(1), offset + match.end(1), match[1].decode("utf-8", "replace"))

    word = placed(found)
    name = _SYNONYMS.get(word.text, word.text)
    subject = _SUBJECTS[name].match(content, found.end(), end) if name in _SUBJECTS else None
    text = _prose(b"*" + content[(subject or found).end() : end])
    return DocTag(name, word, placed(subject) if subject else None, " ".join(text.split()))


def _prose(written: bytes) -> str:
    lines = (re.sub(r"^\s*\*? ?", "", line).rstrip() for line in written.decode("utf-8", "replace").split("\n"))
    return re.sub(r"\{@(code|link)\s([^{}]*)\}", _inline, "\n".join(lines)).strip()


def _inline(found: re.Match[str]) -> str:
    content = found[2].strip()
    _, _, label = content.partition(" ")
    return label.strip() if label and found[1] == "link" else f"`{content}`"
