"""SARIF 2.1.0, for code scanning."""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from aug_lsp import __version__
from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Location
from aug_lsp.cli.formats.paths import repository_path
from aug_lsp.cli.report import Report
from aug_lsp.rules import catalogue
from aug_lsp.rules.manifest.repin import with_repin

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_MAX_WITH_FIXES = 500
"""A fix that edits the descriptor hashes all of it, so only the first results carry theirs."""
_MAX_DESCRIPTION = 1024
"""GitHub's limit, in characters."""


def render(report: Report) -> Iterator[str]:
    codes = sorted({finding.code for finding in report.diagnostics})
    results = [
        _result(report, finding, with_fixes=index < _MAX_WITH_FIXES) | {"ruleIndex": codes.index(finding.code)}
        for index, finding in enumerate(report.diagnostics)
    ]
    run = {
        "tool": {"driver": {"name": "aug-lsp", "version": __version__, "rules": [_rule(code) for code in codes]}},
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"summary": report.summary},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(code: str) -> dict[str, object]:
    rule = catalogue.all_rules()[code]
    return {
        "id": code,
        "shortDescription": {"text": catalogue.summary(rule)},
        "fullDescription": {"text": _description(catalogue.sections(rule))},
        "help": {"text": catalogue.page(rule), "markdown": catalogue.page(rule)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _description(sections: dict[str, str]) -> str:
    """What the rule finds and why it matters, as plain text on one line, without tables."""
    lines = f"{sections['What it finds']}\n{sections['Why it matters']}".splitlines()
    prose = " ".join(line for line in lines if not line.startswith("|"))
    return textwrap.shorten(prose, _MAX_DESCRIPTION, placeholder=" ...")


def _result(report: Report, finding: Diagnostic, with_fixes: bool) -> dict[str, object]:
    related = [
        {"id": number, "message": _message(note.message), **_location(report, note.location)}
        for number, note in enumerate(finding.related, 1)
    ]
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.message}\n{finding.help}" if finding.help else finding.message),
        "locations": [_location(report, finding.location)],
        "relatedLocations": related,
        "fixes": [_fix(report, fix) for fix in finding.fixes if with_fixes],
    }


def _fix(report: Report, fix: Fix) -> dict[str, object]:
    changes = []
    for path, edits in grouped(with_repin(report.snapshot, fix.edits), lambda edit: edit.path).items():
        items = [{"deletedRegion": _region(report, edit), "insertedContent": {"text": edit.text}} for edit in edits]
        changes.append({"artifactLocation": _artifact(report, path), "replacements": items})
    return {"description": _message(fix.title), "artifactChanges": changes}


def _message(text: str) -> dict[str, str]:
    """A SARIF message. Users' text is escaped, because `[a](b)` would be a link and `{0}` a placeholder."""
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(report: Report, location: Location) -> dict[str, object]:
    artifact = _artifact(report, location.path)
    return {"physicalLocation": {"artifactLocation": artifact, "region": _region(report, location)}}


def _artifact(report: Report, path: Path) -> dict[str, str]:
    return {"uri": quote(repository_path(report.snapshot, path), errors="surrogateescape")}


def _region(report: Report, location: Location) -> dict[str, int]:
    start, end = report.ends(location)
    return {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column}
