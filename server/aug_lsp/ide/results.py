"""The result types of the editor features. `lsp` converts them to the protocol's."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Location


class ItemKind(StrEnum):
    """The kind of a symbol or a completion, which picks its icon."""

    FUNCTION = "function"
    METHOD = "method"
    CLASS = "class"
    STRUCT = "struct"
    INTERFACE = "interface"
    ENUM = "enum"
    FIELD = "field"
    VARIABLE = "variable"
    PROPERTY = "property"
    VALUE = "value"
    KEYWORD = "keyword"
    MODULE = "module"
    FOLDER = "folder"
    TEST = "test"
    SNIPPET = "snippet"


class Text(Struct, frozen=True):
    """The same words, for editors that render Markdown and for those that do not."""

    markdown: str
    plain: str


class Hover(Struct, frozen=True):
    location: Location
    text: Text


class InlayHint(Struct, frozen=True):
    """A label shown after the code at `offset`, with padding on its left."""

    offset: int
    label: str
    tooltip: Text | None = None


class Highlight(Struct, frozen=True):
    location: Location
    writes: bool


class Refusal(Struct, frozen=True):
    reason: str


class RenameTarget(Struct, frozen=True):
    location: Location
    name: str


class Completion(Struct, frozen=True):
    label: str
    kind: ItemKind
    detail: str = ""
    text: str | None = None
    """What is inserted, where that is not the label."""
    start: int | None = None
    """Where the replaced text begins, if not at the start of the list's. It is on the cursor's line."""
    filter_text: str | None = None
    """What the editor should match the replaced text against, where that is not the label."""
    documentation: Text | None = None
    other_edits: tuple[Edit, ...] = ()
    """Edits elsewhere in the same file, such as a new import."""
    snippet: str | None = None
    """What an editor that knows snippets inserts instead. See `completion/snippets.py`."""


class Completions(Struct, frozen=True):
    """Best first. An item replaces the bytes from `start` up to `end`, which hold the cursor and lie on one line."""

    start: int
    end: int
    items: tuple[Completion, ...] = ()
    incomplete: bool = False
    """True if typing more can bring up items that are not in this list."""


class SignatureParameter(Struct, frozen=True):
    start: int
    end: int
    """With `start`, its place in the signature's label, in code points."""
    documentation: Text | None


class SignatureHelp(Struct, frozen=True):
    label: str
    parameters: tuple[SignatureParameter, ...]
    active: int | None
    documentation: Text | None


class Action(Struct, frozen=True):
    title: str
    kind: Literal["fix", "ignore", "fix-all"]
    edits: tuple[Edit, ...]
    findings: tuple[Diagnostic, ...] = ()
    preferred: bool = False


class OutlineItem(Struct, frozen=True):
    name: str
    kind: ItemKind
    detail: str
    location: Location
    name_location: Location
    children: "tuple[OutlineItem, ...]" = ()


class WorkspaceSymbol(Struct, frozen=True):
    name: str
    kind: ItemKind
    container: str
    location: Location


class Fold(Struct, frozen=True):
    """The line that holds `start` stays visible; the one that holds `end` is the last to be hidden."""

    start: int
    end: int
    kind: Literal["comment", "imports"] | None = None
