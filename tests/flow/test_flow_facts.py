"""What an editor is told."""

from aug_lsp.base.text import Source
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.facts import file_facts, parameter_bounds
from aug_lsp.semantics.flow.type_index import index_of
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.types import STRING, applied
from aug_lsp.syntax.parser import parse
from support.flow import lay_out_boxes

CODE = """
interface Gauge<T> { read() returns T; label() { return "gauge" } }
Wall(c_int zone) implements Gauge<int>:
    read() { return clock(zone) }
    idle() { return 1.5 }
measure(int n):
    own Box box = open()
    fill(box, count=n)
    return size(box)
sample(Gauge<int> gauge) { return gauge.read() }
vague() { mystery() }
"""


def test_facts_of_wrappers(tmp_path):
    path = lay_out_boxes(tmp_path, CODE) / "src/use.aug"
    snapshot = Snapshot()
    keys = {str(key): key for key in file_facts(snapshot, path)}
    facts = {name: file_facts(snapshot, path)[key] for name, key in keys.items()}

    def shown(name):
        found = facts[name]
        return str(found.result), [extern.name for extern in found.externs], found.externs_complete, found.worker_safe

    assert shown("measure") == ("int", ["_fill", "_open", "_size"], True, True)
    assert shown("sample") == ("int", ["_clock"], True, False)
    assert shown("Wall.idle") == ("float", [], True, False)
    assert shown("vague") == ("void", [], False, None)
    assert [hazard.reason for hazard in facts["sample"].hazards] == ["`_clock` is not `workerSafe`"]
    bounds = parameter_bounds(snapshot, keys["measure"])["n"]
    assert (bounds.lower.value, bounds.upper.value, bounds.upper.extern.name) == (1, 9, "_fill")
    wall = facts["Wall"].result
    assert list(Lookup(snapshot).members(wall)) == ["zone", "read", "idle", "label"]


def test_members_of_a_built_in_type_have_its_arguments():
    listed = [str(member) for member in Lookup(Snapshot()).members(applied("List", [STRING])).values()]
    assert "get(int index) returns string unless IndexError" in listed


def test_types_in_code_that_the_file_does_not_hold(tmp_path):
    path = lay_out_boxes(tmp_path, CODE) / "src/use.aug"
    source = Source(path, b"draft(Wall wall) { name = wall.label() }\ncounts = [measure(n=1)]\n")
    index = index_of(Snapshot(), path, parse(source).items)
    types = {source.text(node): str(type_) for node, type_ in index.types.items()}
    assert (types["name"], types["wall"], types["counts"]) == ("string", "Wall", "List<int>")
