import pytest
from msgspec.structs import replace

from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.ffi.bundled import BUNDLED_ENTRIES, bundled_library, serves
from aug_lsp.ffi.errors import NativeError, Unavailable
from aug_lsp.project.native import entries
from aug_lsp.project.snapshot import Snapshot
from support.tools import REPOSITORY

OWN = {entry.name: entry for entry in BUNDLED_ENTRIES.functions}
SUM, VALUES = OWN["_sum"], OWN["_values"]


@pytest.mark.parametrize(("example", "count"), [("tensor", 6), ("least-squares", 7)])
def test_it_serves_every_entry_of_the_examples(example, count):
    described = entries(Snapshot(), REPOSITORY / "examples" / example)
    assert [serves(entry, described) for entry in described.functions] == [True] * count


def test_it_computes_and_counts():
    call = {name: bundled_library().bind(entry, BUNDLED_ENTRIES) for name, entry in OWN.items()}
    before = call["_liveTensors"]()
    pair, triple = call["_tensor"]([1.0, 2.0]), call["_tensor"]([1.0, 2.0, 3.0])
    squares = call["_mul"](triple, triple)
    assert (call["_values"](squares), call["_sum"](squares)) == ([1.0, 4.0, 9.0], 14.0)
    with pytest.raises(NativeError, match="cannot add tensors of 2 and 3 items"):
        call["_add"](pair, triple)
    assert call["_liveTensors"]() == before + 3
    for tensor in pair, triple, squares:
        tensor.release()
    assert (call["_liveTensors"](), call["_liveBuffers"]()) == (before, 0)


def test_names_and_flags_are_the_packages_own():
    renamed = replace(SUM, name="total", params=(replace(SUM.params[0], name="row"),), error="a.B", worker_safe=True)
    assert serves(renamed, BUNDLED_ENTRIES)


@pytest.mark.parametrize(
    "entry",
    [
        replace(SUM, symbol="getpid"),
        replace(SUM, symbol="aug_tensor_export_legacy_v1"),
        replace(SUM, status="direct"),
        replace(SUM, params=()),
        replace(SUM, params=(replace(SUM.params[0], ownership=Ownership.CONSUME),)),
        replace(SUM, result=replace(SUM.result, kind=Kind.I64)),
        replace(VALUES, result=replace(VALUES.result, release="aug_torch_tensor_release_v1")),
        replace(VALUES, result=replace(VALUES.result, release_length=True)),
    ],
)
def test_it_refuses_any_other_function(entry):
    with pytest.raises(Unavailable, match=rf"bundled tensor library .* `{entry.symbol}`"):
        bundled_library().bind(entry, BUNDLED_ENTRIES)


def test_it_refuses_a_resource_with_another_release():
    resource = replace(BUNDLED_ENTRIES.resources[0], release="aug_torch_values_release_v1")
    assert not serves(SUM, replace(BUNDLED_ENTRIES, resources=(resource,)))


def test_its_functions_are_not_plain_externs():
    with pytest.raises(Unavailable):
        bundled_library().bind_plain("aug_torch_tensor_release_v1", [Kind.I64], Kind.VOID)
