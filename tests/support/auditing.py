"""Audits a small library that is given as C++ text, through the command line."""

import json
import subprocess
import sys
import textwrap

from aug_lsp.codegen.august import extern_declaration
from aug_lsp.project.native import entries
from aug_lsp.project.snapshot import Snapshot
from support.projects import described, lay_out, write
from support.tools import REPOSITORY, require, run_cli

PRELUDE = r"""
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include "aug_native.h"

typedef aug_native_error_v1 *Error;
struct Box { int64_t number; const char *text; void *extra; };

static int32_t fail(Error error, const char *message) {
    error->message_length = strlen(message);
    memcpy(error->message, message, error->message_length);
    return error->code = 7;
}
static int32_t give(const void *text, uint64_t size, void **out, uint64_t *length) {
    *out = memcpy(malloc(size + 1), text, size);
    *length = size;
    return 0;
}
static Box *box(int64_t number) { return new Box{number, nullptr, nullptr}; }
#define BUMP(counter, by) __atomic_add_fetch(&counter, by, __ATOMIC_SEQ_CST)
#define LOCKED(...) { static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; \
    pthread_mutex_lock(&m); __VA_ARGS__; pthread_mutex_unlock(&m); }
extern "C" {
#ifndef OWN_BOX_RELEASE
void demo_box_release_v1(Box *box) { free(box->extra); delete box; }
#endif
void demo_utf8_release_v1(void *text) { free(text); }
int32_t demo_make_v1(int64_t number, Box **out, Error) { *out = box(number); return 0; }
int64_t demo_number_v1(Box *box) { return box->number; }
"""
BOX = "api.Box"


def direct(name, result="i64", *, safe=False, **params):
    return described(f"api.{name}", result, keys={"workerSafe": safe}, **params)


def fallible(name, result="void", *, safe=False, **params):
    return described(f"api.{name}", result, "api.Failure", keys={"workerSafe": safe}, **params)


def failing(statement):
    return f'try:\n    {statement}\n    assert(false)\ncatch Failure error:\n    assert(error.message != "")'


def build(output, source, *flags, compiler="c++"):
    lazy = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    command = [require(compiler), "-shared", "-fPIC", "-pthread", "-w", *lazy, *flags, source, "-o", output]
    subprocess.run(command, check=True)
    return output


def package(root, code, functions, cases, defines=(), flags=()):
    """`cases` gives the statements of each case by its name. They run inside `unsafe`, and end with an assertion."""
    functions = [fallible("make", BOX, safe=True, number="i64"), direct("number", safe=True, box=BOX), *functions]
    root = lay_out(root, functions=functions, resources=[BOX])
    lines = ["extern C resource Box", "error Failure(int code, string message)"]
    lines += map(extern_declaration, entries(Snapshot(), root).functions)
    lines += ["subject() returns int:", "    return 1", "test subject:", "    when audited:"]
    for name, body in cases.items():
        lines += [f"        it {name}:", " " * 12 + "unsafe:", textwrap.indent(f"{body}\nassert(true)", " " * 16)]
    write(root / "src/api.aug", "\n".join(lines) + "\n")
    source = write(root / "demo.cpp", PRELUDE + code + "}\n")
    build(root / "libdemo.so", source, f"-I{REPOSITORY / 'native/include'}", *flags, *(f"-D{name}" for name in defines))
    return root


class Audited:
    """A generous time limit keeps the verdicts independent of the machine's load."""

    def __init__(self, root, *arguments, library="libdemo.so", timeout=60, **options):
        named = ["--library", library] if library else []
        done = run_cli(
            "test", "--audit", "--format=json", f"--timeout={timeout}", *named, *arguments, cwd=root, **options
        )
        report = json.loads(done.stdout)
        self.root, self.status, self.stderr = root, done.returncode, done.stderr
        self.findings, self.summary, self.coverage = report["diagnostics"], report["summary"], report["audit"]
        self.cases = {case["id"].rpartition(":")[2]: case["status"] for case in report["cases"]}
        self.said = [f"{finding['code']}: {finding['message']}" for finding in self.findings]
        self.incomplete = [f"{item['name']}: {item['reason']}" for item in self.coverage["incomplete"]]

    def about(self, name):
        """The one finding on a function."""
        [finding] = [finding for finding in self.findings if finding["message"].startswith(f"`demo_{name}_v1`")]
        return finding

    def underlined(self, place):
        line = (self.root / place["path"]).read_text().splitlines()[place["start"]["line"] - 1]
        return line[place["start"]["column"] - 1 : place["end"]["column"] - 1]
