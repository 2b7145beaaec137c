"""What pyproject.toml cannot say: the compiled parts of the one abi3 wheel."""

from setuptools import Extension, find_packages, setup

GRAMMAR = Extension(
    "aug_lsp.syntax._grammar",
    sources=["grammar/bindings/python/binding.c", "grammar/src/parser.c", "grammar/src/scanner.c"],
    include_dirs=["grammar/src"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
)

setup(
    packages=[*find_packages("server"), "aug_lsp.schemas"],
    package_dir={"": "server", "aug_lsp.schemas": "schemas"},
    ext_modules=[GRAMMAR],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
