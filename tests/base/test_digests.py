import hashlib

import pytest

from aug_lsp.base import digests


@pytest.mark.parametrize("size", [0, 3, 2**20])
def test_small_and_large_inputs_have_the_standard_digest(size):
    assert digests.sha256_of(b"x" * size) == hashlib.sha256(b"x" * size).hexdigest()


def test_a_python_without_its_own_sha256_gives_the_same(monkeypatch):
    monkeypatch.setattr(digests, "_BUILT_IN", "_absent")
    assert digests.sha256_of(b"abc") == hashlib.sha256(b"abc").hexdigest()
