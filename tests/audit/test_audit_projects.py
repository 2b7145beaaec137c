"""Calls that reach a library through an installed package, or from workers."""

import shutil

import pytest

from support.auditing import BOX, Audited, direct, package
from support.installing import install
from support.projects import write

CODE = r"""
int64_t demo_size_v1(const char *, uint64_t size) { usleep(2000); return size; }
int64_t demo_length_v1(const char *text, uint64_t) { return strlen(text); }
void demo_send_v1() { FILE *file = fopen("sent", "a"); fputc('x', file); fclose(file); }
static const char *kept;
static int stage;
static void await(int wanted) { while (BUMP(stage, 0) < wanted) usleep(100); }
void demo_keep_v1(const char *text, uint64_t) { kept = text; }
int64_t demo_first_v1() { BUMP(stage, 1); await(2); int64_t byte = kept[0]; BUMP(stage, 1); return byte; }
int64_t demo_early_v1() { await(1); return 0; }
int64_t demo_bystander_v1() { BUMP(stage, 1); await(3); return 0; }
int64_t demo_lose_v1(Box *box) { return *new int64_t(box->number); }
"""
FUNCTIONS = [
    *(direct(name, safe=True, text="utf8") for name in ("size", "length")),
    direct("send", "void"),
    direct("keep", "void", text="utf8"),
    *(direct(name, safe=True) for name in ("first", "early", "bystander")),
    direct("lose", safe=True, box=BOX),
]
WRAPPERS = """
honest() returns int:
    unsafe:
        own Box box = make(number=2)
        return number(box) + size(text="abc")
overrunning() returns int:
    unsafe:
        return length(text="abc")
losing() returns int:
    unsafe:
        own Box box = make(number=2)
        return lose(box)
reading() returns int:
    unsafe:
        return first()
standing() returns int:
    unsafe:
        return early() + bystander()
mailing() returns int:
    unsafe:
        send()
        return 1
"""
EXPORTED = ("honest", "overrunning", "mailing")


def on_workers(*names):
    starts = [f"    task{number} = start worker {name}()" for number, name in enumerate(names)]
    return "\n".join(["scope:", *starts, *(f"    wait for task{number}" for number in range(len(names)))])


CASES = {
    "honest": on_workers("honest", "honest", "honest"),
    "overrunning": on_workers("overrunning", "honest"),
    "keeping": 'keep(text="a")\n' + on_workers("reading", "standing"),
    "losing": on_workers("losing", "losing"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = package(tmp_path_factory.mktemp("dependency"), CODE, FUNCTIONS, CASES)
    write(root / "src/api.aug", (root / "src/api.aug").read_text() + WRAPPERS)
    write(root / "src/export.aug", "".join(f"export {name} from api\n" for name in EXPORTED))
    # These wait for one another, so on their own they never end.
    write(root / "aug-lsp.toml", 'audit-exempt = ["api.first", "api.early", "api.bystander"]\n')
    return root


@pytest.fixture
def application(built, tmp_path):
    write(tmp_path / "main.aug", "print(value=1)\n")
    examples = "\n".join(f"// >>> {name}()\n" for name in EXPORTED)
    write(tmp_path / "uses.aug", f"import {' and '.join(EXPORTED)} from demo\n\n{examples}")
    install(tmp_path, demo=built)
    shutil.copy(built / "libdemo.so", tmp_path)
    return tmp_path


def test_honest_workers_are_silent_and_fully_audited(built):
    audited = Audited(built, "--case=honest")
    assert (audited.said, audited.incomplete, audited.cases) == ([], [], {"honest": "passed"})
    assert audited.stderr.count("[threads]") == 3


@pytest.mark.parametrize(
    ("case", "name", "code"), [("overrunning", "length", "input-overrun"), ("losing", "lose", "leak")]
)
def test_a_promise_that_a_worker_sees_broken(built, case, name, code):
    audited = Audited(built, f"--case={case}")
    assert (audited.about(name)["code"], len(audited.said)) == (f"promise/{code}", 1)


def test_a_touch_is_not_put_on_a_call_that_only_ran_meanwhile(built):
    [said] = Audited(built, "--case=keeping").said
    assert said.endswith("`demo_keep_v1` kept a pointer to `text`, which the library used after the call had returned")


def test_a_dependency_s_finding_is_on_the_application_s_call(application):
    audited = Audited(application)
    [finding] = audited.findings
    assert (finding["code"], audited.underlined(finding)) == ("promise/input-overrun", "overrunning()")
    assert finding["related"][-1]["path"].endswith("packages/demo/native.abi.json")
    assert audited.coverage["uncalled"] == []
    assert len((application / "sent").read_text()) > 1


def test_the_application_s_settings_exempt_a_dependency_s_entry(application):
    write(application / "aug-lsp.toml", 'audit-exempt = ["demo_send_v1"]\n')
    assert Audited(application).coverage["exempt"] == ["api.send"]
    assert (application / "sent").read_text() == "x"
