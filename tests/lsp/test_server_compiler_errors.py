"""The compiler's errors in an editor: hiding them, and live values that reach them."""

from aug_lsp.rules.families import COMPILER_FAMILIES, FAMILIES
from support.lsp import Editor
from support.lsp_processes import eventually
from support.projects import write

FAULTY = """\
interface Sized { size() returns int }
Hollow() implements Sized { pass }
record Twice(int n, int n)
interceptor Idle { pass }
/** @param absent Nothing. */
documented() { pass }
named(string text) { return text.size }
typed() { int n = "one" }
ended(bool early) returns int { if early { return 1 } }
needy(resolve Sized sized) { pass }
injected() { needy() }
asserted() { assert(true) }
printed() { print(value=1) }
changed(List<int> items) { items.append(value=1) }
started() { start documented() }
thrown() { throw 1 }
called() { documented(n=1) }
unknown() { absent() }
"""


def test_every_family_is_either_the_compilers_or_ours_alone():
    ours = {"descriptor", "manifest", "header", "library", "breaking", "build", "eval", "promise"}
    assert FAMILIES.keys() - ours == COMPILER_FAMILIES


def test_the_errors_of_every_family_of_the_language_are_hidden_in_an_open_file(tmp_path):
    root = tmp_path.resolve()
    write(root / "main.aug", "")
    lib = write(root / "lib.aug", FAULTY)
    with Editor(root, options={"liveEvaluation": False, "hideCompilerFindings": True}) as editor:
        editor.until(lambda: editor.codes(lib))
        shown = {code.partition("/")[0] for code in editor.codes(lib)}
        assert shown == COMPILER_FAMILIES - {"syntax", "symbol", "signature"}
        assert editor.checked(editor.open(lib)) == []


def test_a_live_example_stops_at_an_error_which_is_shown_once(tmp_path):
    root = tmp_path.resolve()
    write(root / "main.aug", "")
    other = write(root / "other.aug", "faulty() returns int { return 'text' }\n")
    lib = write(root / "lib.aug", "import faulty from other\n// >>> faulty()\n\n// >>> 1 + true\n\n// >>> 1 + 1\n")
    with Editor(root, options={"hideCompilerFindings": True}) as editor:
        editor.open(lib)
        eventually(lambda: len(editor.hints(lib)) == 3)
        editor.until(lambda: editor.codes(lib))
        hints = editor.hints(lib)
        assert [hint.endswith("not run: the code has an error") for hint in hints] == [True, True, False]
        # The compiler does not read examples, so their errors are not hidden.
        assert (editor.codes(lib), editor.codes(other)) == (["type/operand"], ["type/mismatch"])
