"""The editor's settings. A repository can write these, so none of them may name a library or raise a limit."""

from collections.abc import Mapping

from msgspec import Struct, structs

from aug_lsp.rules.catalogue import selector_fault

SECTION = "augLsp"


class Preferences(Struct, frozen=True, rename="camel"):
    live_evaluation: bool = True
    inferred_hints: bool = True
    code_lens: bool = True
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    hide_compiler_findings: bool = False
    repin_on_save: bool = True

    @property
    def overrides(self) -> dict[str, object]:
        """The project settings that these override, for `Snapshot.set_overrides`."""
        return {name: value for name, value in (("select", self.select), ("ignore", self.ignore)) if value}


def read_preferences(*layers: object) -> tuple[Preferences, list[str]]:
    """Merges layers of settings, of which later ones win. Also returns a sentence for each invalid value."""
    given: dict[str, object] = {}
    faults = []
    for layer in layers:
        section = layer.get(SECTION, layer) if isinstance(layer, Mapping) else layer
        if isinstance(section, Mapping):
            given |= {key: value for key, value in section.items() if value is not None}
        # Lua has one empty table for objects and lists.
        elif section not in (None, []):
            faults.append(f"The `{SECTION}` settings must be an object, so the defaults apply.")
    values: dict[str, object] = {}
    for field in structs.fields(Preferences):
        if field.encode_name not in given:
            continue
        name, value = f"{SECTION}.{field.encode_name}", given[field.encode_name]
        if field.type is not bool:
            values[field.name] = _selectors(name, value, faults)
        elif isinstance(value, bool):
            values[field.name] = value
        else:
            faults.append(f"`{name}` must be true or false, so its default applies.")
    return structs.replace(Preferences(), **values), faults


def asks_for_restriction(initial_options: object) -> bool:
    """Whether `initializationOptions` sets `restricted`. It is read only there, so no setting can lift it."""
    if not isinstance(initial_options, Mapping):
        return False
    return bool(initial_options.get("restricted")) or asks_for_restriction(initial_options.get(SECTION))


def _selectors(name: str, value: object, faults: list[str]) -> tuple[str, ...]:
    if value in ([], {}):
        return ()
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        faults.append(f"`{name}` must be a list of codes or families, so its default applies.")
        return ()
    wrong = {item: fault for item in value if (fault := selector_fault(item))}
    faults += (f"In `{name}`, {fault}" for fault in wrong.values())
    return tuple(item for item in value if item not in wrong)
