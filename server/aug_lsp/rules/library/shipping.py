"""Whether a package's libraries would load elsewhere: warnings for an artifact, a summary line for any other build."""

from collections.abc import Iterator

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.memo import query
from aug_lsp.project.deployment import Deployment, deployments
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.library import floors, loading
from aug_lsp.rules.library.clashes import find_clashes

_CHECKS = (
    loading.check_dependencies,
    loading.check_symbols,
    floors.check_cxx_runtime,
    floors.check_runtime_glibc,
    floors.check_macos,
)


class Shipping(Struct, frozen=True):
    of_artifacts: tuple[Diagnostic, ...]
    of_development_builds: tuple[Diagnostic, ...]


def check_shipping(snapshot: Snapshot, package: Package) -> tuple[Diagnostic, ...]:
    return shipping(snapshot, package).of_artifacts


@query
def shipping(snapshot: Snapshot, package: Package) -> Shipping:
    judged = [*_judge_own_libraries(snapshot, package), *find_clashes(snapshot, package)]
    warnings = dict.fromkeys(finding for finding, is_shipped in judged if is_shipped)
    return Shipping(tuple(warnings), tuple(dict.fromkeys(finding for finding, _ in judged if finding not in warnings)))


def _judge_own_libraries(snapshot: Snapshot, package: Package) -> Iterator[tuple[Diagnostic, bool]]:
    described = manifest(snapshot, package.root)
    for deployment in deployments(snapshot, package):
        if described is None or deployment.build.os == "windows":
            continue
        closure = loading.Closure(snapshot, deployment, descriptor_symbols(snapshot, package.root))
        # While one of the artifact's libraries is absent or unreadable, it may provide anything.
        closure.is_known &= len(deployment.linked) >= len(deployment.build.files)
        for finding in (finding for check in _CHECKS for finding in check(closure, described.document)):
            # A platform is chosen on purpose, so it counts for any file that bears the name of the artifact's.
            is_meant = finding.code == floors.MACOS.code and _has_listed_name(deployment)
            yield finding, deployment.is_artifact or is_meant


def _has_listed_name(deployment: Deployment) -> bool:
    return any(file.rpartition("/")[2] == path.name for file in deployment.build.files for path in deployment.linked)
