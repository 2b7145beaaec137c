"""Runs August programs that are given as text, each in a child as the commands do."""

import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

import pytest

from aug_lsp.base.text import Source
from aug_lsp.evaluation import findings
from aug_lsp.evaluation.child import Child
from aug_lsp.evaluation.results import CODE_NAME, Policy
from aug_lsp.evaluation.session import Session, case_job, code_job, main_job
from aug_lsp.interpreter.testing.cases import cases_in
from aug_lsp.project.snapshot import Snapshot
from support.projects import described, lay_out, write
from support.specimen import build_library

TRUSTED = Policy(trusted=True)


@contextmanager
def application(main="", library="", **more):
    """A folder with main.aug, which imports everything from lib.aug."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write(root / "main.aug", "import everything from lib\n" + textwrap.dedent(main))
        for name, text in {"lib": library, **more}.items():
            write(root / f"{name}.aug", textwrap.dedent(text))
        yield root


@pytest.fixture
def unchecked(monkeypatch):
    """Turns the checker off, to test the interpreter's own guards. Those matter wherever a type is unknown."""
    # Only a forked child inherits these patches.
    monkeypatch.setenv("AUG_LSP_START", "fork")
    monkeypatch.setattr(Child, "compile_errors", lambda *_: ())
    monkeypatch.setattr(findings, "rejections", lambda *_: ())


def run_code(path, code, policy=TRUSTED, **overrides):
    source = Source(path.with_name(CODE_NAME), textwrap.dedent(code).encode())
    return Session(Snapshot(overrides), policy).run(code_job(path, source, path.parent))


def run_cases(path, policy=TRUSTED, **overrides):
    """The results by the last part of their ids, or the last two for a row or an example."""
    snapshot = Snapshot(overrides)
    session = Session(snapshot, policy)
    results = [session.run(case_job(snapshot, case, shows_values=True)) for case in cases_in(snapshot, path)]
    return {":".join(result.id.split(":")[-2 if result.id[-1].isdigit() else -1 :]): result for result in results}


def said(result):
    """The value, or else each finding as `code: message`."""
    if result.findings:
        return "\n".join(f"{finding.code}: {finding.message}" for finding in result.findings)
    return result.result and result.result.full_text


def evaluate(code, library=""):
    with application(library=library) as root:
        return said(run_code(root / "lib.aug", code))


def output(main, library="", **more):
    """The lines that a program writes, joined by `|`, and then any finding."""
    with application(main, library, **more) as root:
        result = Session(Snapshot(), TRUSTED).run(main_job(root / "main.aug"))
    return "|".join(result.output.splitlines() + ([said(result)] if result.findings else []))


GADGET_C = r"""
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "aug_native.h"

uint8_t aug_native_cancelled_v1(void);
static int64_t live, reads;

__attribute__((constructor)) static void loaded(void) {
    const char *witness = getenv("GADGET_WITNESS");
    if (witness) fclose(fopen(witness, "w"));
    if (getenv("GADGET_CURSED")) abort();
}
static void hang(void) {
    FILE *witness = fopen("pid.part", "w");
    fprintf(witness, "%d\n", (int)getpid());
    fclose(witness);
    rename("pid.part", "pid");
    for (;;) pause();
}
static void close_all(void) { for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor); }
static void *crash(void *unused) { while (access("returned", F_OK)) usleep(1000); abort(); }
int32_t demo_make_v1(int64_t number, int64_t **out, aug_native_error_v1 *error) {
    if (number < 0) {
        error->code = 7;
        error->message_length = sprintf((char *)error->message, "negative");
        return 1;
    }
    *out = malloc(sizeof **out);
    **out = number;
    live++;
    return 0;
}
void demo_gadget_release_v1(int64_t *gadget) {
    if (*gadget == 666) abort();
    free(gadget);
    live--;
}
int64_t demo_read_v1(int64_t *gadget) {
    if (*gadget == 13) abort();
    reads++;
    return *gadget;
}
void demo_spend_v1(int64_t *gadget) { demo_gadget_release_v1(gadget); }
int64_t demo_live_v1(void) { return live; }
int64_t demo_reads_v1(void) { return reads; }
int64_t demo_thread_v1(void) { return (int64_t)pthread_self(); }
int64_t demo_linger_v1(void) {
    while (!aug_native_cancelled_v1()) usleep(1000);
    return 1;
}
void demo_misbehave_v1(int64_t how) {
    if (how == 1) *(volatile int *)0 = 1;
    if (how == 2) { fputs("the heap is sad\n", stderr); abort(); }
    if (how == 3) exit(0);
    if (how == 4) hang();
    while (how == 5) memset(malloc(1 << 24), 1, 1 << 24);
    while (how == 6) puts("flood");
    if (how == 7) printf("from C\n");
    if (how == 8) close_all();
    if (how == 9) close(1);
    if (how == 10) { close_all(); hang(); }
    if (how == 11 && fork()) { usleep(200000); live = 11; }
    if (how == 12 && !fork()) { setsid(); if (fork()) _exit(0); hang(); }
    while (how == 12 && access("pid", F_OK)) usleep(1000);
    if (how == 13) { if (!fork()) demo_misbehave_v1(5); for (;;) pause(); }
    if (how == 14) pthread_create(&(pthread_t){0}, NULL, crash, NULL);
}
int32_t twice(int32_t number) { return 2 * number; }
"""
GADGET_API = """
extern C resource Gadget
error GadgetError(int code, string message)
extern C make(int number) returns own Gadget unless GadgetError
extern C read(Gadget gadget) returns int
extern C spend(own Gadget gadget)
extern C live() returns int
extern C reads() returns int
extern C thread() returns int
extern C linger() returns int
extern C misbehave(int how)
"""


def gadget_package(root, text=""):
    """A package for the library above. Returns its one module, which ends with `text`."""
    on_any_thread = {"workerSafe": True}
    functions = [
        described("api.make", "api.Gadget", "api.GadgetError", number="i64"),
        described("api.read", "i64", gadget="api.Gadget"),
        described("api.spend", gadget="consume api.Gadget"),
        described("api.live", "i64"),
        described("api.reads", "i64"),
        described("api.thread", "i64", keys=on_any_thread),
        described("api.linger", "i64", keys=on_any_thread),
        described("api.misbehave", how="i64"),
    ]
    root = lay_out(root, functions=functions, resources=["api.Gadget"])
    return write(root / "src/api.aug", GADGET_API + textwrap.dedent(text))


@pytest.fixture(scope="session")
def gadget_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gadget").resolve()
    return build_library(folder / "libgadget.so", write(folder / "gadget.c", GADGET_C))
