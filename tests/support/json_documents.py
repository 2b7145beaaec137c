"""Random descriptors and manifests: valid ones, drawn from the schemas, and ones that just miss."""

import json
import re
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


def near_misses(family, root, chance):
    """For each key that the document has or could have, a copy with that one place changed. A few stay valid."""
    places = set(pointers(root))
    for owner in [(), *places]:
        if isinstance(value_at(root, owner), dict) and (schema := schema_at(family, owner, None)):
            places.update((*owner, key) for key in (*schema.get("properties", ()), chance.choice(TEXTS)))
    for pointer in sorted(places, key=repr):
        copy = json.loads(json.dumps(root))
        parent, step, old = value_at(copy, pointer[:-1]), pointer[-1], value_at(copy, pointer)
        schema = schema_at(family, pointer, None) or {}
        if isinstance(old, dict | list) or chance.random() < 0.2:
            others = ANYTHING
        elif old is None or "enum" in schema:
            others = _fitting(schema) + _words(family) * (chance.random() < 0.3)
        elif isinstance(old, str):
            others = chance.choice([TEXTS, [old + "\n", "\n" + old, old.swapcase()]])
        else:
            others = [not old, int(old)] if isinstance(old, bool) else [*NUMBERS, True]
        if old is not None and chance.random() < 0.25:
            del parent[step]
        else:
            parent[step] = chance.choice(others)
        yield copy


@cache
def _words(family):
    """The values of all of the schema's enums."""
    schema = load(family)
    return [value_at(schema, pointer) for pointer in pointers(schema) if pointer[-2:-1] == ("enum",)]


def written(value, chance):
    """As JSON in some layout. Now and then one key is written twice, with another value before or after its own."""
    text = json.dumps(value, indent=chance.choice([None, 1])).replace("Infinity", "1e999")
    members = list(re.finditer(r'("\w+": )("\w*"|[\w.]+)', text))
    if members and chance.random() < 0.1:
        member = chance.choice(members)
        both = chance.sample([member[0], member[1] + json.dumps(chance.choice(ANYTHING))], 2)
        text = text[: member.start()] + ", ".join(both) + text[member.end() :]
    return text.encode()
