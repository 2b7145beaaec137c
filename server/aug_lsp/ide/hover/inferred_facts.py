"""Describes a function's inferred errors, C calls, bounds and worker safety in plain sentences."""

from aug_lsp.base.wording import code_listing, some_of
from aug_lsp.ide.hover.entry_facts import allowed_range
from aug_lsp.ide.names.targets import CSymbol, Member, Target, key_of
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.facts import Facts, file_facts, parameter_bounds
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.native.bindings import function_entry, resource_entry
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Bounds


def facts_of(snapshot: Snapshot, callee: Symbol | Member) -> Facts | None:
    key = key_of(callee)
    return file_facts(snapshot, key.symbol.path).get(key)


def symbols_behind(snapshot: Snapshot, target: Target) -> list[CSymbol]:
    """The described C functions that a call can reach; for a resource, its release."""
    callee = Lookup(snapshot).follow_forwards(target) if isinstance(target, Symbol) else target
    if isinstance(callee, Symbol) and callee.form in (Form.EXTERN, Form.RESOURCE):
        reached: tuple[Symbol, ...] = (callee,)
    else:
        facts = facts_of(snapshot, callee) if isinstance(callee, Symbol | Member) else None
        reached = facts.externs if facts else ()
    found = []
    for symbol in reached:
        function, resource = function_entry(snapshot, symbol), resource_entry(snapshot, symbol)
        if name := (function and function.symbol) or (resource and resource.release):
            found.append(CSymbol(package_of(snapshot, symbol.path).root, name))
    return list(dict.fromkeys(found))


def c_symbols(snapshot: Snapshot, facts: Facts) -> list[str]:
    """The sorted names of the C functions reached. An extern without an entry calls its own name."""
    described = ((symbol, function_entry(snapshot, symbol)) for symbol in facts.externs)
    return sorted({(entry and entry.symbol) or symbol.name for symbol, entry in described})


def error_names(facts: Facts) -> list[str]:
    return sorted({str(error) for error in facts.errors if error.is_known})


def inferred_facts(snapshot: Snapshot, facts: Facts, *, has_unless: bool) -> list[str | None]:
    errors, symbols = error_names(facts), c_symbols(snapshot, facts)
    throws = f"Can throw {code_listing(errors, 'or')}{_unless_complete(facts.errors_complete)}." if errors else None
    if not errors and facts.errors_complete:
        throws = "Throws nothing."
    return [
        None if has_unless else throws,
        f"Reaches {some_of(symbols)} in C{_unless_complete(facts.externs_complete)}." if symbols else None,
        _worker_fact(facts) if symbols or facts.hazards else None,
    ]


def inferred_bounds(snapshot: Snapshot, callee: Symbol | Member) -> dict[str, str]:
    """A sentence for each parameter that is always passed on to an extern's bounded parameter, by label."""
    return {
        label: f"`{label}` must be {allowed_by(bounds)}, as `{limit.extern.name}` requires."
        for label, bounds in parameter_bounds(snapshot, key_of(callee)).items()
        if (limit := bounds.lower or bounds.upper)
    }


def allowed_by(bounds: Bounds) -> str:
    return allowed_range(bounds.lower.value if bounds.lower else None, bounds.upper.value if bounds.upper else None)


def _worker_fact(facts: Facts) -> str | None:
    if facts.worker_safe is None:
        return None
    if facts.worker_safe:
        return "Safe to call on a worker."
    return f"Not safe on a worker: {facts.hazards[0].reason}." if facts.hazards else "Not safe on a worker."


def _unless_complete(is_complete: bool) -> str:
    return "" if is_complete else ", and perhaps more through calls that could not be followed"
