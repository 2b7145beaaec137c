"""The example's two JSON files, with some values changed."""

import json

from aug_lsp.contract.json.document import value_at
from support.projects import TENSOR

GONE = object()
ADD, SUM, VALUES, LIVE = (("functions", index) for index in (1, 2, 3, 4))
ARTIFACT = ("native", "artifacts", 0)
TARGET = (*ARTIFACT, "target")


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
