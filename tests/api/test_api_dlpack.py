import ctypes
import re
import sys

import numpy as np
import pytest

from aug_lsp import api
from aug_lsp.ffi.dlpack import Tensor, VersionedTensor
from support.specimen import live_exports
from support.tools import require_module

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def int64s(*numbers):
    return (ctypes.c_int64 * len(numbers))(*numbers)


class LegacyTensor(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class Handmade:
    """A producer of [1.0, 2.0, 3.0], with any field changed. Its capsule has no destructor."""

    def __init__(self, major=1, **fields):
        self.deletions = 0
        self.items = (ctypes.c_double * 4)(1, 2, 3, 4)
        usual = {"device_type": 1, "ndim": 1, "type_code": 2, "bits": 64, "lanes": 1, "shape": int64s(3)}
        tensor = Tensor(**{"data": ctypes.addressof(self.items), **usual, **fields})
        self.callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self.delete)
        deleter = ctypes.cast(self.callback, ctypes.c_void_p)
        if major:
            self.managed = VersionedTensor(major=major, deleter=deleter, tensor=tensor)
        else:
            self.managed = LegacyTensor(tensor=tensor, deleter=deleter)
        self.capsule = new_capsule(
            ctypes.addressof(self.managed), b"dltensor_versioned" if major else b"dltensor", None
        )

    def delete(self, address):
        self.deletions += 1
        ctypes.memset(self.items, 0, ctypes.sizeof(self.items))

    def __dlpack__(self, **_options):
        return self.capsule


class Older:
    """Hides the versioned protocol, in both directions."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()


def test_an_array_is_passed_without_a_copy_and_let_go(boxes):
    array = np.arange(5.0)[2:]
    references = sys.getrefcount(array)
    assert boxes.address(items=array) == boxes.address(items=Older(array)) == array.ctypes.data
    assert sys.getrefcount(array) == references


def test_arrays_that_are_accepted(boxes):
    frozen = np.array([1.0, 2.0])
    frozen.flags.writeable = False
    assert boxes.floats(items=frozen) == [1.0, 2.0]
    assert boxes.floats(items=np.arange(9.0)[3::10]) == [3.0]
    assert boxes.echo(data=np.frombuffer(b"abc", np.uint8)) == b"abc"


@pytest.mark.parametrize(
    ("fields", "items"),
    [
        ({}, [1, 2, 3]),
        ({"major": 0}, [1, 2, 3]),
        ({"byte_offset": 8, "strides": int64s(1)}, [2, 3, 4]),
        ({"data": None, "shape": int64s(0)}, []),
    ],
)
def test_the_deleter_runs_once_after_the_call(boxes, fields, items):
    producer = Handmade(**fields)
    assert boxes.floats(items=producer) == items
    with pytest.raises(BufferError, match="did not return an unused DLPack capsule"):
        boxes.floats(items=producer)
    assert producer.deletions == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"major": 2}, "is DLPack version 2.0"),
        ({"device_type": 2}, "is on a CUDA device"),
        ({"bits": 32}, "has dtype float32, but must have float64"),
        ({"type_code": 0, "major": 0}, "has dtype int64"),
        ({"lanes": 4}, "has 4 lanes"),
        ({"ndim": 0}, "has 0 dimensions"),
        ({"ndim": 2, "shape": int64s(2, 2)}, "has 2 dimensions"),
        ({"shape": None}, "has no valid shape"),
        ({"shape": int64s(-1)}, "has no valid shape"),
        ({"strides": int64s(-1)}, "is not contiguous: its stride is -1"),
        ({"strides": int64s(0)}, "is not contiguous"),
        ({"data": None}, "has items, but its data pointer is null"),
        ({"byte_offset": 3}, "is not aligned"),
    ],
)
def test_each_refusal_names_its_cause_and_runs_the_deleter(boxes, fields, cause):
    producer = Handmade(**fields)
    with pytest.raises(BufferError, match=re.escape(f"`items` {cause}")):
        boxes.floats(items=producer)
    assert producer.deletions == 1


def test_refusals_of_real_arrays(boxes):
    with pytest.raises(BufferError, match="`items` is not contiguous: its stride is 2"):
        boxes.floats(items=np.arange(6.0)[::2])
    with pytest.raises(BufferError, match="`data` has dtype float64, but must have uint8"):
        boxes.echo(data=np.zeros(2))
    with pytest.raises(BufferError, match="`items` cannot be exported"):
        boxes.floats(items=np.array(["text"]))


def test_an_array_on_another_device_is_not_even_exported(boxes):
    producer = Handmade()
    producer.__dlpack_device__ = lambda: (8, 0)
    with pytest.raises(BufferError, match="is on a Metal device"):
        boxes.floats(items=producer)
    assert producer.deletions == 0


def test_numpy_shares_a_tensor_and_outlives_it(tensors):
    with tensors.tensor(values=[1.0, 2.0]) as tensor:
        shared, older = np.from_dlpack(tensor), np.from_dlpack(Older(tensor))
        copied = np.from_dlpack(tensor, copy=True)
        shared[0] = 10
        assert tensors.sum(tensor=tensor) == 12
    assert (tensors.liveTensors(), live_exports()) == (0, 3)
    with tensors.tensor(values=[8.0, 9.0]):
        assert [shared.tolist(), older.tolist(), copied.tolist()] == [[10, 2], [10, 2], [1, 2]]
    with pytest.raises(api.NativeContractError, match="already released"):
        np.from_dlpack(tensor)


def test_a_tensor_is_an_array_itself_even_when_empty(tensors, boxes):
    assert boxes.floats(items=tensors.tensor(values=[1.5])) == [1.5]
    assert np.from_dlpack(tensors.tensor(values=[])).shape == (0,)


@pytest.mark.parametrize(
    ("version", "name"), [(None, "dltensor"), ((0, 8), "dltensor"), ((2, 0), "dltensor_versioned")]
)
def test_a_capsule_that_nobody_takes_is_deleted(tensors, version, name):
    capsule = tensors.tensor(values=[1.0]).__dlpack__(max_version=version)
    assert f'"{name}"' in repr(capsule)
    assert live_exports() == 1
    del capsule
    assert live_exports() == 0


@pytest.mark.parametrize("options", [{"stream": 1}, {"dl_device": (2, 0)}])
def test_a_tensor_stays_on_the_cpu(tensors, options):
    with tensors.tensor(values=[1.0]) as tensor, pytest.raises(BufferError, match="on the CPU"):
        tensor.__dlpack__(**options)


def test_pytorch_in_both_directions(tensors, boxes):
    require_module("torch")
    import torch

    theirs = torch.arange(4, dtype=torch.float64)[1:]
    assert boxes.address(items=theirs) == theirs.data_ptr()
    with tensors.tensor(values=theirs) as tensor:
        shared = torch.from_dlpack(tensor)
        shared *= 2
        assert tensors.values(tensor=tensor) == [2, 4, 6]
    assert shared.tolist() == [2, 4, 6]
    with pytest.raises(BufferError, match=r"`items` cannot be exported.*detach"):
        boxes.floats(items=theirs.requires_grad_())
    with pytest.raises(BufferError, match="`items` is on a device that DLPack does not know"):
        boxes.floats(items=torch.ones(1, device="meta"))


def test_a_lazily_negated_view_is_refused(boxes):
    require_module("torch")
    import torch

    view = torch.tensor([1j], dtype=torch.complex128).conj().imag
    with pytest.raises(BufferError, match="lazily negated"):
        boxes.floats(items=view)
    assert boxes.floats(items=view.resolve_neg()) == [-1.0]
