"""The header rule and a real compiler's static assertions must refuse the same prototypes."""

import re
import subprocess
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from support.native_side import LINUX, LINUX_ARM, MACOS, WINDOWS, descriptors, native_findings, set_targets
from support.projects import lay_out, write
from support.tools import require

# The lowering is restated here, so that the test does not share a mistake with the table it checks.
SCALARS = {"i64": "int64_t", "i32": "int32_t", "f64": "double", "bool": "uint8_t", "void": "void"}
INPUTS = {
    "utf8": ["const void *", "uint64_t"],
    "bytes": ["const void *", "uint64_t"],
    "f64-list": ["const double *", "uint64_t"],
    "utf8-list": ["const void *const *", "const uint64_t *", "uint64_t"],
}
PREAMBLE = """\
#include <stdint.h>
#include <stddef.h>
typedef struct { int32_t code; uint32_t message_length; unsigned char message[512]; } aug_native_error_v1;
typedef int64_t wide; typedef const double *samples; typedef enum { DOWN = -1, UP } way; typedef enum { ONE } only;
"""
LOOK_ALIKES = {
    "int64_t": ["long", "long long", "wide", "uint64_t", "ptrdiff_t", "intptr_t", "const int64_t", "int64_t *"],
    "uint64_t": ["size_t", "unsigned long", "unsigned long long", "uintmax_t", "int64_t", "uint32_t"],
    "int32_t": ["int", "long", "way", "only", "unsigned", "signed"],
    "uint8_t": ["unsigned char", "char", "_Bool", "int8_t"],
    "double": ["float", "long double", "volatile double"],
    "const void *": ["void *", "const char *", "void const *const", "const volatile void *"],
    "const double *": ["samples", "const double[]", "double[4]", "const double *restrict", "const double[][2]"],
    "const void *const *": ["const void **", "const void *const[]", "void *const *", "const char *const *"],
    "const uint64_t *": ["const size_t *", "uint64_t *", "const uint64_t[static 1]"],
    "double **": ["double *[]", "const double **", "double *restrict *", "double[][1]", "double *"],
    "void **": ["char **", "void *", "void **const"],
    "uint64_t *": ["size_t *", "const uint64_t *", "unsigned long long *"],
    "aug_native_error_v1 *": ["const aug_native_error_v1 *", "void *", "aug_native_error_v1[1]"],
}


def lowered(entry):
    """The symbol, return type and parameter types of a function and of its result's release."""
    params, result = [], entry["result"]
    for view in entry["params"]:
        params += INPUTS.get(view["kind"]) or [SCALARS.get(view["kind"], "void *")]
    if entry["status"] == "direct":
        return [(entry["symbol"], SCALARS[result["kind"]], params)]
    item = "double" if result["kind"] == "f64-list" else "void"
    if "release" in result:
        params += [f"{item} **", "uint64_t *"]
    elif result["kind"] != "void":
        params += [f"{SCALARS.get(result['kind'], 'void *')} *".replace("* *", "**")]
    release = (
        [(result["release"], "void", [f"{item} *"] + ["uint64_t"] * ("releaseLength" in result))]
        if "release" in result
        else []
    )
    return [(entry["symbol"], "int32_t", [*params, "aug_native_error_v1 *"]), *release]


@settings(max_examples=40)
@given(descriptors(), st.sampled_from([LINUX, LINUX_ARM, MACOS, WINDOWS]), st.randoms(use_true_random=False))
def test_the_rule_refuses_what_clang_refuses(descriptor, triple, chance):
    due = {symbol: types for entry in descriptor["functions"] for symbol, *types in lowered(entry)}
    header = PREAMBLE + "".join(
        f"void demo_{identity.rpartition('.')[2].lower()}_release_v1(void *);\n" for identity in descriptor["resources"]
    )
    probe = ""
    for symbol, (returns, params) in due.items():
        written = [returns, *params]
        at = chance.randrange(len(written))
        choices = [other for other in LOOK_ALIKES.get(written[at], ()) if at or not re.search("const|volatile", other)]
        written[at] = chance.choice([written[at], *choices])
        header += f"{written[0]} {symbol}({', '.join(written[1:]) or 'void'});\n"
        expected = f"{returns} (*)({', '.join(params) or 'void'})"
        probe += f'_Static_assert(__builtin_types_compatible_p(__typeof__(&{symbol}), {expected}), "bad {symbol}");\n'
    command = [require("clang"), f"--target={triple}", "-std=c11", "-ffreestanding", "-fsyntax-only", "-xc", "-"]
    errors = subprocess.run(
        [*command, "-fno-caret-diagnostics"], input=header + probe, capture_output=True, text=True
    ).stderr
    refused = re.findall(r"error: .*bad (\w+)", errors)
    assert len(refused) == errors.count("error: "), errors
    with tempfile.TemporaryDirectory() as folder:
        root = lay_out(Path(folder), **descriptor)
        set_targets(root, triple)
        write(root / "native/demo.h", header)
        reported = [(found.code, found.message.split("`")[1]) for found in native_findings(root)]
    assert sorted(reported) == [("header/prototype", symbol) for symbol in sorted(refused)]
