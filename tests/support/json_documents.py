"""Random descriptors and manifests: valid ones, drawn from the schemas, and ones that just miss."""

import json
import re
from collections import defaultdict
from functools import cache

from aug_lsp.contract.json.document import value_at
from aug_lsp.contract.json.schema import allowed_properties, load, schema_at

# fmt: off
TEXTS = [
    "", "a", "b", "B1", "_c", "a/b", "a.b", "b.a", "a/b.C", "a b", "a:b", "é", "\ud800", "\udc00",
    "\0", "/a", "../a", "./a",
    "a//b", "august", "@a/b", "1", "14.0", "1.2.3", "01.2.3", "1.2.3-rc.1", "^1.2.3", ">=1.0.0 <2.0.0", "0" * 40,
    "f" * 64, "F" * 64, "0" * 65, "https://a.org/b#", "https://a.org/b#c", "http://a.org", "npm:a@1.0.0", "npm:a@1",
]
NUMBERS = [0, 1, 2, -1, 1.0, 2.0, 1.5, 1e3, 2**53 - 1, 2**53, 1 - 2**53, -(2**53), 2**64, 10**400, 1e300, float("inf")]
# fmt: on
_GONE = object()
ANYTHING = [None, True, False, 0, 1, "a", [], {}, [None], ["a"], {"a": None}]


def pointers(value, pointer=()):
    steps = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in steps:
        yield (*pointer, step)
        yield from pointers(child, (*pointer, step))


def valid(family, chance):
    root = {}
    _fill(family, root, (), chance)
    return root


def _fill(family, root, pointer, chance):
    """Adds keys in the schema's order, in which each comes before those that depend on it."""
    owner = value_at(root, pointer)
    for key in sorted(schema_at(family, pointer, root).get("properties", ()), key=lambda key: key != "status"):
        schema = schema_at(family, pointer, root)
        if key in schema["required"] or (key in allowed_properties(family, schema) and chance.random() < 0.5):
            _put(family, root, (*pointer, key), chance)
    if pointer == ("dependencies",):
        owner.update(dict.fromkeys(chance.sample("ab", chance.randint(0, 2)), chance.choice(["./a", "npm:a@1.0.0"])))


def _put(family, root, pointer, chance):
    schema, parent = schema_at(family, pointer, root), value_at(root, pointer[:-1])
    if schema.get("type") == "array":
        parent[pointer[-1]] = items = [None] * chance.choice([schema.get("minItems", 0), 1, 1, 2])
        for index in range(len(items)):
            _put(family, root, (*pointer, index), chance)
    elif "object" in schema.get("type", ""):
        parent[pointer[-1]] = {}
        _fill(family, root, pointer, chance)
    else:
        parent[pointer[-1]] = chance.choice(_fitting(schema))


def _fitting(schema):
    if "const" in schema:
        return [schema["const"]]
    if "enum" in schema:
        return [value for value in schema["enum"] if value not in schema.get("not", {}).get("enum", ())]
    if "pattern" in schema:
        return [text for text in TEXTS if re.search(schema["pattern"], text)]
    if "minimum" in schema:
        return [number for number in NUMBERS if schema["minimum"] <= number <= schema["maximum"] and number % 1 == 0]
    return [True, False] if schema.get("type") == "boolean" else ANYTHING


def near_misses(family, roots, chance):
    """Copies of valid documents with one place changed, for each kind of place in them. Some stay valid."""
    alike = defaultdict(list)
    for root in sorted(roots, key=lambda root: len(repr(root))):
        for pointer in [(), *pointers(root)]:
            alike[tuple(step if isinstance(step, str) else 0 for step in pointer)].append((root, pointer))
    for shape, places in alike.items():
        # What `kind` may be depends on the keys beside it, so it is tried in several places.
        for root, pointer in places[: 8 if shape[-1:] == ("kind",) else 1]:
            yield from (_with(root, pointer, value) for value in _edges(family, pointer, value_at(root, pointer)))
        if isinstance(value_at(root, pointer), dict):
            schema = schema_at(family, pointer, None) or {}
            for _ in range(200 if "allOf" in schema else 5 if schema.get("type") else 0):
                yield from _mixed(family, *chance.choice(places), value_at(*chance.choice(places)), chance)


def _edges(family, pointer, old):
    """Values that are nearly `old`, or that lie at the edge of what may stand there."""
    schema = schema_at(family, pointer, None) or {}
    yield from (None, [old], *([_GONE] if pointer else []))
    if isinstance(old, dict):
        yield from ({**old, key: "./a"} for key in ("extra", "august", "a\n"))
    elif isinstance(old, list):
        yield from ([], {})
    elif isinstance(old, str):
        yield from ("", "\0", "\ud800", old + "\n", old.swapcase(), *(_words(family) if "enum" in schema else ()))
    else:
        yield from (True, False, 0, 1, 1.0, *(NUMBERS if "minimum" in schema else ()))


def _mixed(family, root, pointer, other, chance):
    """Gives an object one key of another like it, and one with any value that the key could have elsewhere."""
    properties = schema_at(family, pointer, None).get("properties", {"a": None})
    key = chance.choice(list(properties))
    yield _with(root, (*pointer, key), other.get(key, _GONE))
    yield _with(root, (*pointer, key), chance.choice(_fitting(schema_at(family, (*pointer, key), None)) + TEXTS[:1]))


def _with(root, pointer, value):
    if not pointer:
        return value
    copy = json.loads(json.dumps(root))
    parent = value_at(copy, pointer[:-1])
    parent[pointer[-1]] = value
    if value is _GONE:
        del parent[pointer[-1]]
    return copy


@cache
def _words(family):
    """The values of all of the schema's enums."""
    schema = load(family)
    return sorted({str(value_at(schema, pointer)) for pointer in pointers(schema) if pointer[-2:-1] == ("enum",)})


def written(value, chance):
    """As JSON in some layout. Now and then one key is written twice, with another value before or after its own."""
    text = json.dumps(value, indent=chance.choice([None, 1])).replace("Infinity", "1e999")
    members = list(re.finditer(r'("\w+": )("\w*"|[\w.]+)', text))
    if members and chance.random() < 0.1:
        member = chance.choice(members)
        both = chance.sample([member[0], member[1] + json.dumps(chance.choice(ANYTHING))], 2)
        text = text[: member.start()] + ", ".join(both) + text[member.end() :]
    return text.encode()
