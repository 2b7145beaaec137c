"""The files of a new native package, laid out like the published ones."""

import json
import platform
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.codegen.adapter import SOURCE_FOLDER
from aug_lsp.codegen.august import extern_declaration
from aug_lsp.codegen.c.header import header_stem, header_text, shared_prototype
from aug_lsp.codegen.c.stubs import SUPPORT_HEADER, support_header_text
from aug_lsp.codegen.descriptor import EMPTY_DESCRIPTOR
from aug_lsp.codegen.entries import Json, function_json
from aug_lsp.codegen.externs import error_class
from aug_lsp.codegen.style import BlockStyle
from aug_lsp.contract.c_signatures import lower_entries
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.entries import Entries
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, MANIFEST, PUBLIC_FOLDER, SETTINGS
from aug_lsp.project.libraries import host_target, triple_of
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES

GIT_FILES = {".gitattributes": f"{DESCRIPTOR} text eol=lf\n", ".gitignore": ".aug-build/\n.aug-packages/\n"}
"""The first keeps git from changing the bytes that the manifest pins."""
PLACEHOLDERS = (
    "name, with your scope",
    "native.upstream: the library's repository, version and revision",
    "native.artifacts: for each target, the archive's url, sha256, sizes and components",
)
"""What in the manifest has to be filled in before publishing."""
_VERSION = "0.1.0"


def package_name_for(folder_name: str) -> str:
    """A name that the manifest accepts: `my-lib` for `My Lib`."""
    return "-".join(re.findall(r"[a-z\d]+", folder_name.lower(), re.ASCII)) or "binding"


def starter_files(name: str, pkg_config: Sequence[str], style: BlockStyle) -> dict[str, str]:
    """Each file's text, by its path in the package. The one function returns a version, which any binding can keep."""
    stem = header_stem(name)
    error = _error_name(stem)
    descriptor = _json(_descriptor(stem, error))
    described = read_descriptor(Source(Path(DESCRIPTOR), descriptor.encode())).entries
    return {
        MANIFEST: _json(_manifest(name, stem, sha256(descriptor.encode()).hexdigest())),
        DESCRIPTOR: descriptor,
        SETTINGS: f'sources = ["{SOURCE_FOLDER}/*"]\n' + f"pkg-config = {json.dumps(pkg_config)}\n" * bool(pkg_config),
        "src/api.aug": _api(described, error, style),
        "src/contracts.aug": f"/** The library refused an operation. */\n{error_class(error, style)}\n",
        f"src/{EXPORT}": f"export {error} from contracts\nexport version from api\n",
        f"{PUBLIC_FOLDER}/{stem}.h": header_text(described, name),
        f"{SOURCE_FOLDER}/adapter.c": _adapter(described, stem),
        f"{SOURCE_FOLDER}/{SUPPORT_HEADER}": support_header_text(),
    }


def _error_name(stem: str) -> str:
    name = "".join(word.capitalize() for word in stem.split("_")[1:]) + "Error"
    return name if name[0].isalpha() and name not in BUILTIN_NAMES else f"Native{name}"


def _api(described: Entries, error: str, style: BlockStyle) -> str:
    wrapper = style.block("version() returns string", style.block("unsafe", "return _version()"))
    case = style.block("it is_not_empty", 'assert(version() != "")')
    paragraphs = (
        f"import {error} from contracts",
        extern_declaration(described.functions[0]),
        f"/** The version of the native library. */\n{wrapper}",
        style.block("test version", style.block("when loaded", case)),
    )
    return "\n\n".join(paragraphs) + "\n"


def _adapter(described: Entries, stem: str) -> str:
    version, release = (shared_prototype(shared, {}) for shared in lower_entries(described).values())
    return (
        f'#include "{stem}.h"\n#include "{SUPPORT_HEADER}"\n\n'
        f'{version} {{\n    return aug_copy_text("{_VERSION}", result, result_length, error);\n}}\n\n'
        f"{release} {{\n    free(released);\n}}\n"
    )


def _descriptor(stem: str, error: str) -> Json:
    result = {"kind": "utf8", "release": f"{stem}_text_release_v1"}
    version = function_json("api", "_version", f"{stem}_version_v1", [], result, f"contracts.{error}")
    return {**json.loads(EMPTY_DESCRIPTOR), "functions": [version]}


def _manifest(name: str, stem: str, digest: str) -> Json:
    target = _host()
    identifier = f"{target['os']}-{target['arch']}"
    library = "lib/" + {"macos": f"lib{stem}.1.dylib", "windows": f"{stem}.dll"}.get(target["os"], f"lib{stem}.so.1")
    artifact = {
        "id": identifier,
        "target": target,
        "url": f"https://example.org/{name}/{_VERSION}/native-{identifier}.tar.gz",
        "sha256": "0" * 64,
        "maximumDownloadBytes": 10_000_000,
        "maximumUnpackedBytes": 40_000_000,
        "link": {"kind": "dynamic", "libraries": [library]},
        "runtime": {"files": [library], "relocation": "loader-relative"},
        "components": [],
        "fileManifest": "files.json",
        "provenance": "provenance.json",
        "notices": "THIRD_PARTY_NOTICES.md",
    }
    native = {
        "profile": "aug-native-abi-1",
        "bindings": DESCRIPTOR,
        "bindingsSha256": digest,
        "upstream": {"repository": f"https://example.org/{name}", "version": _VERSION, "sourceRevision": "0" * 40},
        "artifacts": [artifact],
    }
    identity = {"format": 2, "name": name, "version": _VERSION, "compiler": "1.0.0"}
    return {**identity, "source": "src", "dependencies": {}, "native": native}


def _host() -> Json:
    """This machine as a target, or Linux on x86-64 if August has no such target."""
    system, arch = host_target()
    glibc = platform.libc_ver()[1] if system == "linux" else ""
    libc = {"macos": "libSystem", "windows": "ucrt"}.get(system, "glibc" if glibc else "musl")
    triple = triple_of(system, arch, libc)
    if triple is None:
        triple, system, arch, libc, glibc = "x86_64-unknown-linux-gnu", "linux", "x64", "glibc", "2.36"
    floors = {"glibc": {"minimumLibc": glibc}, "libSystem": {"minimumOS": platform.mac_ver()[0] or "14.0"}}
    baseline = "armv8-a" if arch == "arm64" else "x86-64"
    return {"triple": triple, "os": system, "arch": arch, "libc": libc, **floors.get(libc, {}), "cpuBaseline": baseline}


def _json(value: Json) -> str:
    return json.dumps(value, indent=2) + "\n"
