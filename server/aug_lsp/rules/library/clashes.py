"""One name exported by the libraries of two packages."""

from collections.abc import Iterator
from itertools import combinations

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Location
from aug_lsp.base.wording import some_of
from aug_lsp.contract.binary.model import Symbol
from aug_lsp.project.dependencies import all_dependencies, declared_dependencies, dependency
from aug_lsp.project.deployment import Deployment, deployments, image_for
from aug_lsp.project.layout import MAIN
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.native import manifest, package_name
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.library.loading import Closure
from aug_lsp.rules.rule import Rule

CLASH = Rule(
    "library/clash",
    Severity.WARNING,
    """
    ## What it finds
    The artifacts of two packages of one program export the same name.

    Usually both have a copy of one vendored library. Weak and versioned symbols do not count, nor does a runtime file
    that both ship.

    ## Why it matters
    The program gets whichever comes first. On Linux, and with static archives, so does the other package's own code.

    ## Example
    ```diff
    --- build.sh
    -cc -shared adapter.c vendor.c -o libdemo.so
    +cc -shared -fvisibility=hidden adapter.c vendor.c -o libdemo.so
    ```

    ## Fix
    None. Export only the descriptor's symbols.
    """,
)

_LINKERS_OWN = frozenset({"_init", "_fini", "_edata", "_etext", "_end", "_end__", "__bss_start", "__bss_start__"})
_LINKERS_OWN |= {"__bss_end__", "_bss_end__", "__end__", "__data_start", "_mh_dylib_header", "rust_eh_personality"}


def find_clashes(snapshot: Snapshot, project: Package) -> Iterator[tuple[Diagnostic, bool]]:
    """One finding for each pair of packages and target, with whether both builds are artifacts."""
    packages = (*all_dependencies(snapshot, project), project)
    builds = [(package, each) for package in packages for each in deployments(snapshot, package, project.root)]
    for for_target in grouped(builds, lambda pair: pair[1].build.triple).values():
        # Of a package's builds for one target, the first is the one that would be used.
        chosen = dict(reversed(for_target))
        if len(chosen) < 2:
            continue
        exports = {package: _exports(snapshot, chosen[package]) for package in packages if package in chosen}
        for first, second in combinations(exports, 2):
            # `symbol/two-providers` reports what both descriptors list.
            listed = descriptor_symbols(snapshot, first.root).keys() & descriptor_symbols(snapshot, second.root).keys()
            shared = (exports[first].keys() & exports[second].keys()) - listed
            if names := sorted(name for name in shared if exports[first][name] != exports[second][name]):
                owners = (
                    f"{exports[each][names[0]]} of {package_name(snapshot, each.root)}" for each in (first, second)
                )
                finding = CLASH.at(
                    _place(snapshot, project, (second, first)),
                    f"{' and '.join(owners)} both export {some_of(names)}",
                    help="build them with -fvisibility=hidden, and export only the descriptor's symbols",
                )
                yield finding, chosen[first].is_artifact and chosen[second].is_artifact


def _exports(snapshot: Snapshot, deployment: Deployment) -> dict[str, str]:
    """Each name that could clash, with the name of its file."""
    paths = (*(each.path for each in Closure(snapshot, deployment).loaded), *deployment.linked)
    return {
        name: path.name
        for path in dict.fromkeys(paths)
        if (image := image_for(snapshot, path, deployment.build))
        for name, symbol in image.symbols.items()
        if symbol is not Symbol.HIDDEN and name not in image.shareable and name not in _LINKERS_OWN
    }


def _place(snapshot: Snapshot, project: Package, packages: tuple[Package, ...]) -> Location:
    """Where the project asks for one of the packages."""
    found = manifest(snapshot, project.root)
    for alias in declared_dependencies(snapshot, project.root):
        if dependency(snapshot, project, alias, False) in packages:
            if found and alias in found.dependencies:
                return found.document.locate_key(("dependencies", alias))
            return configuration(snapshot, project.root).packages()[alias].key.location
    return found.document.anchor(("name",)) if found else Location(project.root / MAIN, 0, 0)
