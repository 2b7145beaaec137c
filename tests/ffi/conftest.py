import pytest

from aug_lsp.ffi.library import open_library
from support.specimen import SOURCE, build_library, counter


@pytest.fixture(scope="session")
def specimen_path(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("spécimen dir") / "libspecimen.so", SOURCE)


@pytest.fixture
def library(specimen_path):
    library = open_library([specimen_path])
    yield library
    assert (counter(library, "live_boxes"), counter(library, "live_buffers")) == (0, 0)
