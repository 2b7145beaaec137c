"""The lines of main.yaml that the compiler refuses."""

import re
from collections.abc import Iterator, Sequence

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert, replace, replace_range
from aug_lsp.base.text import BOM, Location, Source
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.contract.json.faults import shown
from aug_lsp.contract.json.schema import load
from aug_lsp.project.layout import CONFIGURATION
from aug_lsp.project.main_yaml import Configuration, Entry, Token, configuration
from aug_lsp.project.main_yaml_keys import KEYS, PACKAGES, ROUTES, Block, ListOf, Value
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.rule import Rule

MAIN_YAML = Rule(
    "manifest/main-yaml",
    Severity.ERROR,
    """
    ## What it finds
    `main.yaml` has a line, a key or a value that the compiler refuses, or the file cannot be read.

    The format is less than YAML: `key: value` lines, indented blocks, `- item` lines and `#` comments, in UTF-8 with LF
    or CRLF. There is no `---`, `[a, b]` or `{a: b}`; case matters, and a switch is `true` or `false`. Under `packages:`
    each line is `alias: specifier`. Whether `compiler` names the installed version is not checked.

    ## Why it matters
    The compiler rejects the whole project.

    ## Example
    ```diff
    --- main.yaml
    -block_style: INDENT
    +block_style: indent
    ```

    ## Fix
    Sometimes safe. Correcting case, quotes or punctuation is safe. Taking the nearest key or value is a guess.
    """,
)
_ALIAS = r"(?!august$)[a-z][a-z0-9_]*"
_YAML_SWITCHES = {"yes": "true", "on": "true", "1": "true", "no": "false", "off": "false", "0": "false"}


def check_main_yaml(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    configured, source = configuration(snapshot, package.root), read(snapshot, package.root / CONFIGURATION)
    if configured.unreadable:
        yield MAIN_YAML.at(*configured.unreadable)
    elif isinstance(source, Source):
        found = manifest(snapshot, package.root)
        judge = _Judge(source, frozenset(found.dependencies if found else ()))
        faults = [*judge.byte_order_mark(configured), *judge.block(configured.entries, Block(KEYS), "")]
        # A misspelt key would also look like a missing one, so keys are compared only once each is right.
        yield from faults or _conflicts(configured)


class _Judge:
    """Gives each line at most one finding, and none to the lines under a key that is wrong."""

    def __init__(self, source: Source, overridden_aliases: frozenset[str]) -> None:
        self._source = source
        self._overridden_aliases = overridden_aliases

    def byte_order_mark(self, configured: Configuration) -> Iterator[Diagnostic]:
        """The compiler counts the mark as one column of the first line's indentation."""
        source, first = self._source, configured.entries[0]
        if source.data.startswith(BOM) and first.children and source.lines.line_at(first.location.start) == 0:
            outer, inner = (len(source.indentation(line.location.start)) for line in (first, first.children[0]))
            if inner == outer + 1:
                message = "the byte order mark indents this key as far as the lines of its block"
                yield MAIN_YAML.at(first.key.location, message, help="save the file as UTF-8 without the mark")

    def block(self, entries: Sequence[Entry], block: Block, name: str) -> Iterator[Diagnostic]:
        seen: dict[str, Entry] = {}
        present = {entry.key.text for entry in entries}
        for entry in entries:
            key, earlier = entry.key, seen.setdefault(entry.key.text, entry)
            if entry.value is None or key.text.startswith("- "):
                yield self._malformed(entry, block)
            elif block is not PACKAGES and key.text not in block.keys:
                yield self._unknown_key(key, block, name, present)
            elif earlier is not entry:
                message = f"the {'alias' if block is PACKAGES else 'key'} {shown(key.text)} is given twice"
                yield MAIN_YAML.at(key.location, message, related=[Note(earlier.key.location, "first given here")])
            elif key.written != key.text:
                message = "a key has no quotes, and no space before its colon"
                yield MAIN_YAML.at(key.location, message, fixes=[self._change(key, key.text, safe=True)])
            elif block is PACKAGES:
                yield from self._alias(entry)
            else:
                yield from self._setting(entry, entry.value, block.keys[key.text], f"{name}.{key.text}".lstrip("."))

    def _setting(self, entry: Entry, value: Token, holds: Value | ListOf | Block, name: str) -> Iterator[Diagnostic]:
        if isinstance(holds, ListOf):
            if value.text:
                message = f"`{name}` takes its items on the lines below, each after `- `"
                yield MAIN_YAML.at(value.location, message, fixes=[self._as_lines(entry, value, holds.item)])
            for item in entry.items:
                if not holds.item.accepts(item.text):
                    yield self._wrong_value(item, holds.item, f"an item of `{name}`")
        elif isinstance(holds, Block):
            if value.written or entry.items:
                message = f"`{name}` takes indented `key: value` lines below it"
                yield MAIN_YAML.at((value if value.written else entry.items[0]).location, message)
            else:
                yield from self.block(entry.children, holds, name)
        elif not value.text:
            yield MAIN_YAML.at(entry.key.location, f"`{name}` needs a value on this line: {holds.description}")
        elif not holds.accepts(value.text):
            yield self._wrong_value(value, holds, f"`{name}`")
        else:
            yield from _stray_items(entry)

    def _alias(self, entry: Entry) -> Iterator[Diagnostic]:
        alias, place = entry.key.text, entry.key.location
        specifier = load("manifest")["properties"]["dependencies"]["additionalProperties"]
        if not re.fullmatch(_ALIAS, alias):
            rule = "it is a lower-case letter, then lower-case letters, digits or `_`, and not `august`"
            yield MAIN_YAML.at(place, f"{shown(alias)} cannot be an alias: {rule}")
        elif not entry.text:
            yield MAIN_YAML.at(place, f"`{alias}` needs a repository URL, a path or `npm:name@version` after a colon")
        elif alias not in self._overridden_aliases and not re.match(specifier["pattern"], entry.text):
            yield MAIN_YAML.at(place, f"the source of {shown(alias)} {specifier['patternErrorMessage']}")
        else:
            yield from _stray_items(entry)

    def _malformed(self, entry: Entry, block: Block) -> Diagnostic:
        source, line = self._source, entry.location
        if entry.key.text in ("---", "..."):
            end = source.lines.start(source.lines.line_at(line.start) + 1)
            removal = replace_range(source, line.start, line.end if source.data[line.end : end].strip() else end, "")
            fix = Fix("Remove the marker", (removal,), safe=True)
            return MAIN_YAML.at(line, "the compiler does not read YAML's document markers", fixes=[fix])
        if entry.key.text.startswith("- "):
            return MAIN_YAML.at(line, "this item is not under the key of a list")
        if block is PACKAGES:
            return MAIN_YAML.at(line, "a line under `packages` must be `alias: specifier`")
        words = re.fullmatch(r"(\w+)(?:\s*=\s*|\s+|$)(.*)", entry.key.written)
        meant = f"{words[1]}: {words[2]}".rstrip() if words and words[1] in block.keys else None
        message = "a line must be `key: value`, or `- item` under a list"
        return MAIN_YAML.at(line, message, fixes=[self._change(entry.key, meant)])

    def _unknown_key(self, key: Token, block: Block, name: str, present: set[str]) -> Diagnostic:
        message = f"{shown(key.text)} is not a key of {f'`{name}`' if name else CONFIGURATION}"
        if (home := _home_of(key.text, Block(KEYS))) is not None:
            where = f"indented under `{home}`" if home else "at the top level"
            return MAIN_YAML.at(key.location, f"{message}; it belongs {where}")
        meant = closest(key.text, block.keys)
        is_certain = meant == key.text.lower().replace("-", "_")
        fix = None if meant in present else self._change(key, meant, safe=is_certain)
        return MAIN_YAML.at(key.location, message + did_you_mean(meant), fixes=[fix])

    def _wrong_value(self, value: Token, wanted: Value, subject: str) -> Diagnostic:
        lowered = value.text.strip().lower()
        certain = next((text for text in (lowered, _YAML_SWITCHES.get(lowered)) if text in wanted.choices), None)
        meant = certain or (closest(value.text, wanted.choices) if wanted.choices else None)
        message = f"{subject} must be {wanted.description}, not {shown(value.text)}{did_you_mean(meant)}"
        return MAIN_YAML.at(value.location, message, fixes=[self._change(value, meant, safe=bool(certain))])

    def _change(self, token: Token, text: str | None, safe: bool = False) -> Fix | None:
        return Fix(f"Change to {shown(text)}", (replace(self._source, token.location, text),), safe) if text else None

    def _as_lines(self, entry: Entry, value: Token, wanted: Value) -> Fix | None:
        """Rewrites `key: [a, b]` with a line for each item. A comment stays on the key's line."""
        inside = re.fullmatch(r"\[([^'\"\[\]:]*)\]", value.written)
        items = [item.strip() for item in inside[1].split(",") if item.strip()] if inside else []
        if not inside or not all(map(wanted.accepts, items)):
            return None
        source, key = self._source, entry.key.location
        lines = "".join(f"\n{source.indentation(key.start)}  - {item}" for item in items)
        removal = replace_range(source, key.end + len(":"), value.location.end, "")
        return Fix("Write each item on a line", (removal, insert(source, source.line_end(key.end), lines)), safe=True)


def _stray_items(entry: Entry) -> Iterator[Diagnostic]:
    if entry.items:
        yield MAIN_YAML.at(entry.items[0].location, f"this item follows `{entry.key.text}`, which is not a list")


def _home_of(key: str, block: Block, name: str = "") -> str | None:
    """The dotted name of the block that has this key. That of the top level is empty."""
    if key in block.keys:
        return name
    inner = ((f"{name}.{each}".lstrip("."), holds) for each, holds in block.keys.items() if isinstance(holds, Block))
    return next(filter(None, (_home_of(key, holds, dotted) for dotted, holds in inner)), None)


def _conflicts(configured: Configuration) -> Iterator[Diagnostic]:
    """Keys that are each right, and do not go together."""
    certificate, private_key = (configured.first("web", "tls", key) for key in ("certificate", "private_key"))
    if (given := certificate or private_key) and not (certificate and private_key):
        lacking = "private_key" if certificate else "certificate"
        yield MAIN_YAML.at(given.key.location, f"`{given.key.text}` needs a `{lacking}` beside it")
    elif not given and (http3 := configured.first("web", "http3")) and http3.text == "true":
        yield MAIN_YAML.at(_value_of(http3), "HTTP/3 needs a `certificate` and a `private_key` under `web.tls`")
    path, docs = (configured.text("openapi", key) or default for key, default in ROUTES.items())
    if path == docs and (entry := configured.first("openapi", "docs") or configured.first("openapi", "path")):
        message = f"`openapi.path` and `openapi.docs` must differ, but both are {shown(path)}"
        yield MAIN_YAML.at(_value_of(entry), message)


def _value_of(entry: Entry) -> Location:
    return (entry.value or entry.key).location
