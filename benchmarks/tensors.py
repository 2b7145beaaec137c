"""The bundled library against NumPy, through the Python API, and the cost of sharing a tensor."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from aug_lsp import api
from measure import Row, paired_medians

TENSOR = Path(__file__).resolve().parents[1] / "examples/tensor"


def rows() -> Iterator[Row]:
    tensors = api.load(TENSOR)
    if not tensors.bundled:
        raise SystemExit(f"{TENSOR} has a library of its own, so the bundled one cannot be measured")

    first, second = np.random.default_rng(1).random((2, 1_000_000))
    with tensors.tensor(values=first) as left, tensors.tensor(values=second) as right:
        ours, numpys = paired_medians(
            [lambda: tensors.add(left=left, right=right).release(), lambda: first + second], 200
        )
        yield Row("Bundled add of a million items / NumPy", ours, numpys, 1.5)
        ours, numpys = paired_medians([lambda: tensors.sum(tensor=left), first.sum], 200)
        yield Row("Bundled sum of a million items / NumPy", ours, numpys, 1.5)

    with tensors.tensor(values=np.ones(10_000_000)) as large, tensors.tensor(values=np.ones(10)) as small:
        of_large, of_small = paired_medians([partial(np.from_dlpack, large), partial(np.from_dlpack, small)], 2000)
        yield Row("DLPack export of ten million items / of ten", of_large, of_small, 1.2)
