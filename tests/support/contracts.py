"""The example's two JSON files with some values changed, and a typist's edits to any descriptor."""

import json
import re

from aug_lsp.contract.json.document import value_at
from support.projects import TENSOR

GONE = object()
ADD, SUM, VALUES, LIVE = (("functions", index) for index in (1, 2, 3, 4))
ARTIFACT = ("native", "artifacts", 0)
TARGET = (*ARTIFACT, "target")
TYPIST_EDITS = ["break", "mend", "begin", "insert", "remove", "move"]
_HALF_A_KEY = '"half '


def changed(name, changes):
    """`changes` maps pointers to new values, or to GONE. The index past a list's end appends."""
    root = json.loads((TENSOR / name).read_bytes())
    for (*pointer, step), value in changes.items():
        parent = value_at(root, pointer)
        if value is GONE:
            del parent[step]
        elif isinstance(parent, list) and step == len(parent):
            parent.append(value)
        else:
            parent[step] = value
    return (json.dumps(root, indent=2) + "\n").encode()


def original(name, pointer):
    return value_at(json.loads((TENSOR / name).read_bytes()), pointer)


def typed_in(text, kind, number):
    """A descriptor, indented by two, after one of `TYPIST_EDITS` at the entry that `number` picks."""
    found = list(re.finditer(r"\n    \{\n.*?\n    \}", text, re.DOTALL))
    if kind == "mend" or not found:
        return text.replace(_HALF_A_KEY, "")
    chosen = found[number % len(found)]
    before, entry, after = text[: chosen.start()], chosen[0], text[chosen.end() :]
    if kind == "move":
        following = re.match(r",(\n    \{\n.*?\n    \})", after, re.DOTALL)
        return f"{before}{following[1]},{entry}{after[following.end() :]}" if following else text
    if kind == "remove":
        return before + after[1:] if after.startswith(",") else before.removesuffix(",") + after
    new = {
        "break": entry.replace('"name"', f'{_HALF_A_KEY}"name"', 1),
        "begin": f"\n    {{}},{entry}",
        "insert": entry.replace('"name": "', f'"name": "new{number}', 1) + f",{entry}",
    }[kind]
    return before + new + after
