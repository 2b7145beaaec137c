"""The decoders accept exactly what the schemas do, as a stock validator judges Python's reading of the text."""

import json
import re
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest
from jsonschema import Draft202012Validator

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.json import violations
from aug_lsp.contract.json.schema import load
from aug_lsp.contract.manifest import read_manifest
from support.contracts import ADD, ARTIFACT, changed
from support.json_documents import near_misses, valid, written
from support.projects import TENSOR
from support.tools import run_cli

READERS = {"descriptor": read_descriptor, "manifest": read_manifest}
each_family = pytest.mark.parametrize("family", READERS)


def read(family, data):
    return READERS[family](Source(Path("/a.json"), data))


def decoder_accepts(family, data):
    """Whether the reader gets by without asking jsonschema."""
    with patch.object(violations, "_validator", side_effect=ImportError):
        try:
            read(family, data)
        except ImportError:
            return False
    return True


@cache
def judged(family):
    """Random documents, each with the schema's verdict."""
    # In JSON Schema, `$` does not match before a last newline. In Python it does.
    schema = re.sub(r'\$(?=["|])', r"$(?!\\\\n)", json.dumps(load(family)))
    validator = Draft202012Validator(json.loads(schema))
    chance = Random(1)
    roots = [valid(family, chance) for _ in range(200)]
    documents = [written(value, chance) for value in (*roots, *near_misses(family, roots, chance))]
    return [(data, validator.is_valid(json.loads(data))) for data in documents]


def disagreements(family, accepts):
    return [data for data, is_valid in judged(family) if accepts(family, data) != is_valid]


@each_family
def test_decoder_and_schema_accept_the_same_documents(family):
    assert disagreements(family, decoder_accepts) == []


@each_family
@pytest.mark.parametrize("verdict", [False, True], ids=["refuses-everything", "accepts-everything"])
def test_the_comparison_catches_a_reader_that_does_not_look(family, verdict):
    assert len(disagreements(family, lambda *_: verdict)) > 300


@each_family
def test_what_the_schema_refuses_is_explained(family):
    for data in [data for data, is_valid in judged(family) if not is_valid][::5]:
        faults = [fault for fault in read(family, data).faults if not fault.code.endswith("/repeated-key")]
        assert faults, data
        assert all(fault.message.isprintable() for fault in faults)


@pytest.mark.parametrize(
    ("family", "name", "pointer", "item"),
    [
        ("descriptor", "native.abi.json", (*ADD, "uses"), "a"),
        ("descriptor", "native.abi.json", ("resources",), {"module": "a", "name": "B", "release": "c"}),
        ("manifest", "aug-package.json", (*ARTIFACT, "link", "libraries"), "a"),
    ],
)
def test_the_decoders_keep_the_limit_on_lists(family, name, pointer, item):
    verdicts = [decoder_accepts(family, changed(name, {pointer: [item] * count})) for count in (10_000, 10_001)]
    assert verdicts == [True, False]


def test_checking_a_valid_package_does_not_import_jsonschema():
    done = run_cli("--check", cwd=TENSOR, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "aug_lsp.contract.manifest_decoder" in done.stderr
    assert "jsonschema" not in done.stderr
