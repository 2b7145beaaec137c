"""A cold `aug-lsp --check`, from the start of the process to its end."""

from collections.abc import Iterator

from measure import Row, clean_check, least_times, start_python
from packages import shared_package


def rows() -> Iterator[Row]:
    checks = [clean_check(shared_package(6)), clean_check(shared_package(6, header=True), comparing="1 header")]
    python, small, with_header = least_times([start_python, *checks], 15)
    yield Row("Cold check, 6 functions / Python's start-up", small, python, 8)
    yield Row("The same with its header / Python's start-up", with_header, python, 10)

    checks = [clean_check(shared_package(2000)), clean_check(shared_package(2000, per_module=2000))]
    python, large, one_file = least_times([start_python, *checks], 5)
    yield Row("Cold check, 2,000 functions in 20,000 lines / Python's start-up", large, python, 45)
    yield Row("Those lines in one file / in 100 files", one_file, large, 2)

    huge, tenth = least_times([clean_check(shared_package(10_000)), clean_check(shared_package(1000))], 2)
    yield Row("Cold check, 10,000 functions / 1,000", huge, tenth, 10)
