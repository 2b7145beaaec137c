"""The work of `aug-lsp --check`: checks or fixes the projects, and sums up what was compared."""

import sys
from collections.abc import Sequence

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import counted, listing
from aug_lsp.cli.exit_status import CLEAN, FAILED, CannotRun
from aug_lsp.cli.report import Report, fails, print_report, tally
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.project.dependencies import doubtful_folders
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.check import check_package, module_findings, package_findings
from aug_lsp.rules.conditions import has_adapter_sources
from aug_lsp.rules.coverage import Compared, count_checked, unshippable

_MODULES_FOR_TWO_CORES = 24


def check(
    snapshot: Snapshot,
    packages: Sequence[Package],
    *,
    format_name: str = "full",
    fix: bool = False,
    unsafe_fixes: bool = False,
    diff: bool = False,
) -> int:
    """Prints the report or the patch, and returns the exit status."""
    if diff:
        if format_name != "full":
            raise CannotRun("--diff prints a patch, so it cannot be combined with --format")
        return _show_diff(snapshot, packages, unsafe_fixes)
    preface = ""
    if fix or unsafe_fixes:
        preface = _fix(snapshot, packages, unsafe_fixes)
    elif sum(len(source_tree(snapshot, package).modules) for package in packages) >= _MODULES_FOR_TWO_CORES:
        _check_on_two_cores(snapshot, packages)
    else:
        _finish_with_libclang(snapshot, packages)
    # Two projects can share a file, such as a header named on the command line.
    found = list(dict.fromkeys(item for package in packages for item in check_package(snapshot, package)))
    preface += _not_ready_to_ship(snapshot, packages)
    summary = f"{preface}{_fixable(found)}{_what_was_checked(snapshot, packages, found)}"
    print_report(Report(snapshot, found, summary), format_name)
    return _status(snapshot, packages)


def _finish_with_libclang(snapshot: Snapshot, packages: Sequence[Package]) -> None:
    """Runs the checks that need libclang first, so that its process can end while the modules are checked."""
    with_c = [each for each in packages if header_files(snapshot, each) or has_adapter_sources(snapshot, each)]
    # A package with doubtful dependencies is checked later, in a snapshot of its own.
    if with_c and not any(doubtful_folders(snapshot, each) for each in with_c):
        from aug_lsp.contract.header.isolation import stop_early

        for package in with_c:
            package_findings(snapshot, package)
        stop_early()


def _check_on_two_cores(snapshot: Snapshot, packages: Sequence[Package]) -> None:
    """Fills the snapshot with what `check_package` will ask for. No file may be changed in it afterwards.

    The other process only tells which modules are clean. Every finding is made here, so the output cannot differ.
    """
    from aug_lsp.process.scout import scouted

    # A package with doubtful dependencies is checked in a snapshot of its own.
    packages = [each for each in packages if each.is_editable and not any(doubtful_folders(snapshot, each))]
    modules = [path for package in packages for path in source_tree(snapshot, package).modules]
    with scouted(modules, lambda path: not module_findings(snapshot, path)) as progress:
        for package in packages:
            package_findings(snapshot, package)
        for path, is_clean in progress:
            if is_clean:
                snapshot.assume(module_findings, (path,), ())
            else:
                module_findings(snapshot, path)


def _status(snapshot: Snapshot, packages: Sequence[Package]) -> int:
    failed = any(fails(check_package(snapshot, item), settings(snapshot, item.root).strict) for item in packages)
    return FAILED if failed else CLEAN


def _fix(snapshot: Snapshot, packages: Sequence[Package], unsafe: bool) -> str:
    from aug_lsp.cli.files import write_files
    from aug_lsp.cli.fixing import fix_in_buffers

    fixed = fix_in_buffers(snapshot, packages, unsafe=unsafe)
    write_files(fixed.after, expected=fixed.before)
    return f"Applied {fixed.summary}.\n" if fixed.after else ""


def _show_diff(snapshot: Snapshot, packages: Sequence[Package], unsafe: bool) -> int:
    from aug_lsp.cli.fixing import fix_in_buffers
    from aug_lsp.cli.patches import patch_folder, patch_lines

    status = _status(snapshot, packages)
    fixed = fix_in_buffers(snapshot, packages, unsafe=unsafe)
    folder = patch_folder(fixed)
    patch = "".join(patch_lines(fixed, folder))
    if sys.stdout.isatty():
        sys.stdout.write(printable(patch.replace("\r\n", "\n"), keep_lines=True))
    else:
        sys.stdout.buffer.write(patch.encode("utf-8", "surrogateescape"))
    sys.stdout.flush()
    left = [item for package in packages for item in check_package(snapshot, package)]
    outcome = f"Would apply {fixed.summary}" if fixed.after else "Would change nothing"
    print(f"{_fixable(left)}{outcome}, leaving {tally(left) or 'no problems'}.", file=sys.stderr)
    if (place := printable(shown_path(folder))) != ".":
        print(f"Apply the patch in `{place}`, since it changes files outside this folder.", file=sys.stderr)
    return status


def _fixable(found: Sequence[Diagnostic]) -> str:
    safe = sum(any(fix.safe for fix in item.fixes) for item in found)
    unsafe = sum(bool(item.fixes) for item in found) - safe
    ways = [f"{count:,} with {option}" for count, option in ((safe, "--fix"), (unsafe, "--unsafe-fixes")) if count]
    return f"Fixable: {listing(ways)}.\n" if ways else ""


def _not_ready_to_ship(snapshot: Snapshot, packages: Sequence[Package]) -> str:
    reasons = [finding.message for package in packages for finding in unshippable(snapshot, package)]
    more = f" (and {len(reasons) - 1:,} more)" if len(reasons) > 1 else ""
    return f"Fine for development, but not to ship: {reasons[0]}{more}.\n" if reasons else ""


def _headers_compared(compared: Sequence[Compared]) -> str:
    headers, symbols = sum(item.headers for item in compared), sum(item.symbols for item in compared)
    covered = sum(item.symbols_in_headers for item in compared)
    if not headers:
        return "no header compared" if symbols else "no header"
    return counted(headers, "header") + (f" for {covered:,} of {counted(symbols, 'symbol')}" * (covered < symbols))


def _what_was_checked(snapshot: Snapshot, packages: Sequence[Package], found: Sequence[Diagnostic]) -> str:
    projects = [package for package in packages if package.kind != "loose"]
    native = [package for package in projects if is_native(snapshot, package.root)]
    sources = sum(len(source_tree(snapshot, package).modules) for package in packages)
    descriptors = sum(package.only is not None and package.only.name == DESCRIPTOR for package in packages)
    if not (projects or sources or descriptors):
        return "Found no August project or source file to check."
    parts = [counted(sources, "source file")] if projects or sources else []
    parts += [counted(descriptors, "descriptor")] if descriptors else []
    if native:
        described = [entries(snapshot, package.root) for package in native]
        compared = [count_checked(snapshot, package) for package in native]
        libraries = sum(item.libraries for item in compared)
        definitions = sum(item.definitions for item in compared)
        parts += [
            counted(sum(len(item.functions) for item in described), "native function"),
            counted(sum(len(item.resources) for item in described), "resource"),
            *[counted(definitions, "definition")] * bool(definitions),
            _headers_compared(compared),
            counted(libraries, "library", "libraries") if libraries else "no library",
        ]
    inventory = ", ".join(parts)
    subject = f"{counted(len(projects), 'project')} ({inventory})" if projects else f"{inventory} outside any project"
    return f"Checked {subject}: {tally(found) or 'no problems'}."
