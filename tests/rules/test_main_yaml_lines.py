"""The lines, keys and values of main.yaml."""

import pytest

from support.projects import apply_fix, findings, underlined, write

EVERY_KEY = """\
compiler: 1.0.0-rc.1
backend: "llvm"
optimization:release
output: bin/my app#1 # no comment starts inside a word
assignment: to
    block_style: 'indent'
indentation: tabs
strict_modules: false
max_dependencies: 3
max_public_symbols: 99999999999999999999999
libraries:
- z
      - 'stdc++'
library_paths: ""
  - my libs: here
lint:
  - public_docs
  - public_docs
module_dependencies:
  - ".: shop/*, money"
  - money:
  spec:
    require_comments: none
web:
\thost: ::1
\ttls:
\t\tcertificate: c.pem
\t\tprivate_key: k.pem
\t\tca: ca.pem
\thttp3: true
\tbody_limit: 67108864
\tresponse_limit: 1
\theaders_timeout: 3600000
\trequest_timeout: 5
\tdrain_timeout: 5
\tmax_requests: 65536
openapi:
   enabled: true
  title: Café: the API
     version: 2
  path: /docs
  docs: /
  output: api.json
packages:
  web: ../web
  lint: ../lint
"""


def found_in(root, text, main=""):
    write(root / "main.aug", main)
    write(root / "main.yaml", text)
    return [finding for finding in findings(root) if finding.severity == "error"]


@pytest.mark.parametrize("text", [EVERY_KEY, EVERY_KEY.replace("\n", "\r\n"), "", "# nothing\n", "web:\nlint:\nspec:"])
def test_what_the_compiler_accepts(tmp_path, text):
    assert found_in(tmp_path, text) == []


@pytest.mark.parametrize(
    ("text", "token", "message"),
    [
        ("backend: gcc", "gcc", "`backend` must be `c` or `llvm`, not `gcc`"),
        ("backend:", "backend", "needs a value on this line"),
        ("output: ''", "output", "needs a value on this line"),
        ("block_style:\n  indent", "block_style", "needs a value on this line"),
        ("compiler: ^1.0.0", "^1.0.0", "one exact version"),
        ("max_dependencies: 0", "0", "at least 1"),
        ("max_dependencies: ٣", "٣", "plain digits"),
        ("web:\n  body_limit: 67108865", "67108865", "from 1 to 67108864"),
        pytest.param(f"web:\n  max_requests: {'9' * 5000}", "9" * 5000, "from 1 to 65536", id="endless number"),
        ("web:\n  host: a\tb", "a\tb", "without tabs"),
        ("openapi:\n  title: é\n  docs: docs", "docs", "`openapi.docs` must be a path that starts with `/`"),
        ("libraries:\n  - z\n  - lib/z.a", "lib/z.a", "an item of `libraries` must be a library's name"),
        ("module_dependencies:\n  - shop", "shop", "a folder, a colon"),
        ("libraries: z", "z", "on the lines below"),
        ("libraries: [a/b]", "[a/b]", "on the lines below"),
        ("libraries:\n  -z\n  - m", "-z", "a line must be"),
        ("- z: 1", "- z: 1", "not under the key of a list"),
        ("backend: c\n- z\n- m", "z", "`backend`, which is not a list"),
        ("web: on\n  host: a", "on", "takes indented `key: value` lines"),
        ("packages:\n  - zip: ../zip", "zip: ../zip", "takes indented `key: value` lines"),
        ("packages:\n  zip ../zip", "zip ../zip", "must be `alias: specifier`"),
        ("packages:\n  zip: ''", "zip", "needs a repository URL"),
        ("packages:\n  august: ../a", "august", "cannot be an alias"),
        ("packages:\n  a: ../a\n  a: ../b", "a", "the alias `a` is given twice"),
        ("lint:\n- public_docs\nlint:\n- architecture", "lint", "the key `lint` is given twice"),
        ("name: demo", "name", "`name` is not a key of main.yaml"),
        ("scripts:\n  test: x\n  all:\n    - y", "scripts", "is not a key"),
        ("backend: c\nbackends: c", "backends", "did you mean `backend`?"),
        ("require_comments: all", "require_comments", "it belongs indented under `spec`"),
        ("web:\n  ca: a", "ca", "is not a key of `web`; it belongs indented under `web.tls`"),
        ("spec:\n  backend: c", "backend", "it belongs at the top level"),
        ("web:\n  tls:\n    private_key: k\n  http3: true", "private_key", "needs a `certificate`"),
        ("web:\n  http3: true", "true", "HTTP/3 needs"),
        ("openapi:\n  path: /docs", "/docs", "must differ"),
        ("\ufeffspec:\n\trequire_comments: all", "spec", "byte order mark"),
    ],
)
def test_a_fault_without_a_fix(tmp_path, text, token, message):
    (finding,) = found_in(tmp_path, text)
    assert (finding.code, underlined(finding), finding.fixes) == ("manifest/main-yaml", token, ())
    assert message in finding.message


@pytest.mark.parametrize(
    ("text", "token", "mended", "is_safe"),
    [
        ("strict_modules: True # é", "True", "strict_modules: true # é", True),
        ("strict_modules: no", "no", "strict_modules: false", True),
        ('block_style: "INDENT"', '"INDENT"', "block_style: indent", True),
        ("indentation: tab", "tab", "indentation: tabs", False),
        ("lint:\n  - public_doc", "public_doc", "lint:\n  - public_docs", False),
        ("Block-Style: indent", "Block-Style", "block_style: indent", True),
        ("optimisation: debug", "optimisation", "optimization: debug", False),
        ("librarys:\n  - z\n  - m", "librarys", "libraries:\n  - z\n  - m", False),
        (
            "web:\n tls:\n  certificate: c\n  privat_key: k",
            "privat_key",
            "web:\n tls:\n  certificate: c\n  private_key: k",
            False,
        ),
        ("backend : c", "backend ", "backend: c", True),
        ('packages:\n  "zip": ../zip', '"zip"', "packages:\n  zip: ../zip", True),
        ("backend = c", "backend = c", "backend: c", False),
        ("spec\n  require_comments: all", "spec", "spec:\n  require_comments: all", False),
        ("---\nbackend: c", "---", "backend: c", True),
        ("--- # ours\nbackend: c", "---", " # ours\nbackend: c", True),
        ("libraries: []", "[]", "libraries:", True),
        ("libraries: [z, m] # ours\r\n", "[z, m]", "libraries: # ours\r\n  - z\r\n  - m\r\n", True),
        ("libraries: [z]", "[z]", "libraries:\n  - z", True),
    ],
)
def test_a_fault_and_its_fix(tmp_path, text, token, mended, is_safe):
    (finding,) = found_in(tmp_path, text)
    (fix,) = finding.fixes
    assert (finding.code, underlined(finding), fix.safe) == ("manifest/main-yaml", token, is_safe)
    apply_fix(fix)
    assert (tmp_path / "main.yaml").read_bytes() == mended.encode()
    assert found_in(tmp_path, mended) == []


def test_a_byte_that_is_not_utf8_moves_no_finding(tmp_path):
    (finding,) = found_in(tmp_path, b"output: caf\xe9\nbackend: \xe9\xe9 # \xe9\n")
    assert (finding.location.start, finding.location.end) == (22, 24)
    assert finding.message.encode().endswith(b"not `\xef\xbf\xbd\xef\xbf\xbd`")


@pytest.mark.parametrize("text", ["package:\n  zip: ../zip", "packages:\nzip: ../zip", "packages: {zip: ../zip}"])
def test_an_import_is_not_blamed_for_a_misplaced_alias(tmp_path, text):
    assert [finding.code for finding in found_in(tmp_path, text, "import pack from zip\n")] == ["manifest/main-yaml"]


@pytest.mark.parametrize("name", ["web", "host", "output"])
def test_a_setting_is_not_an_alias(tmp_path, name):
    (finding,) = found_in(tmp_path, "output: ./app\nweb:\n  host: a.b\n", f"import pack from {name}\n")
    assert finding.family == "import"
