"""What pyproject.toml cannot say: the compiled parts of the one abi3 wheel."""

import os
import sysconfig
from glob import glob

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# Unlike `sys.platform`, this names the system that a cross-build is for.
SYSTEM = sysconfig.get_platform().partition("-")[0]
IS_LINUX, IS_MACOS, IS_POSIX = SYSTEM == "linux", SYSTEM == "macosx", not SYSTEM.startswith(("win", "mingw"))
STABLE_ABI = [("Py_LIMITED_API", "0x030B0000")]
MSVC_FLAGS = ["/std:c11", "/utf-8"]
# Not every Python is built with -O3, and below it GCC leaves most loops scalar.
UNIX_FLAGS = ["-std=c11", "-O3", "-fvisibility=hidden"]


class PlainLibrary(Extension):
    """A shared library for ctypes. It is named like an extension module, but is not one."""


class BuildExtensions(build_ext):
    def build_extension(self, extension: Extension) -> None:
        extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else UNIX_FLAGS
        if IS_MACOS and isinstance(extension, PlainLibrary):
            self.build_dylib(extension)
        else:
            super().build_extension(extension)

    def build_dylib(self, extension: Extension) -> None:
        """Python makes its modules as bundles, which a program such as a reproducer cannot be linked against."""
        name = os.path.basename(self.get_ext_filename(extension.name))
        usual = self.compiler.linker_so
        dylib = ["-dynamiclib", "-install_name", f"@rpath/{name}"]
        self.compiler.linker_so = [*(word for word in usual if word != "-bundle"), *dylib]
        try:
            super().build_extension(extension)
        finally:
            self.compiler.linker_so = usual

    def get_export_symbols(self, extension: Extension) -> list[str]:
        # Windows would otherwise be told to export a PyInit function.
        return [] if isinstance(extension, PlainLibrary) else super().get_export_symbols(extension)


def compiled(kind: type[Extension], name: str, sources: list[str], include_dirs: list[str]) -> Extension:
    headers = sorted(header for folder in include_dirs for header in glob(f"{folder}/**/*.h", recursive=True))
    return kind(
        name, sources, include_dirs=include_dirs, depends=headers, define_macros=STABLE_ABI, py_limited_api=True
    )


GRAMMAR = ["grammar/bindings/python/binding.c", "grammar/src/parser.c", "grammar/src/scanner.c"]
TENSOR = ["native/src/tensor.c", "native/src/storage.c", "native/src/kernels.c", "native/src/export.c"]
AUDIT = sorted(glob("native/src/audit/**/*.c", recursive=True))
FEEDBACK = sorted(glob("native/src/feedback/*.c"))
CRASH = ["native/src/crash.c"]
NATIVE_HEADERS = ["native/include", "native/src"]

setup(
    packages=[*find_packages("server"), "aug_lsp.schemas"],
    package_dir={"": "server", "aug_lsp.schemas": "schemas"},
    ext_modules=[
        compiled(Extension, "aug_lsp.syntax._grammar", GRAMMAR, ["grammar/src"]),
        compiled(Extension, "aug_lsp.syntax._fold", ["native/python/fold.c"], []),
        compiled(Extension, "aug_lsp.ffi._capsules", ["native/python/capsules.c"], NATIVE_HEADERS),
        compiled(PlainLibrary, "aug_lsp.ffi._runtime", ["native/src/runtime.c"], NATIVE_HEADERS),
        compiled(PlainLibrary, "aug_lsp.ffi._tensor", TENSOR, NATIVE_HEADERS),
        *([compiled(PlainLibrary, "aug_lsp.ffi._crash", CRASH, NATIVE_HEADERS)] if IS_POSIX else []),
        *([compiled(PlainLibrary, "aug_lsp.ffi._audit", AUDIT, NATIVE_HEADERS)] if IS_POSIX else []),
        *([compiled(PlainLibrary, "aug_lsp.ffi._feedback", FEEDBACK, NATIVE_HEADERS)] if IS_LINUX else []),
    ],
    cmdclass={"build_ext": BuildExtensions},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
