import sys

import pytest
from hypothesis import HealthCheck, settings

from aug_lsp.syntax.limits import RECURSION_LIMIT

# Property tests are seeded, so a failure repeats; and no test depends on how fast the machine is.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
sys.setrecursionlimit(RECURSION_LIMIT)
pytest.register_assert_rewrite("support")

# `make test` leaves these files to `make test-slow`, so that it takes under five minutes.
_SLOW = {
    "real editors": ["editors/"],
    "LibTorch, sanitizers and debuggers": [
        "api/test_api_libtorch.py",
        "audit/test_audit_examples.py",
        "crashes/test_crash_frames.py",
        "crashes/test_sanitizers.py",
    ],
    "many compilations": [
        "native_side/test_debug_signatures.py",
        "native_side/test_library_rules.py",
        "native_side/test_loading_elsewhere.py",
        "replay/test_trace_recording.py",
    ],
    "searches through generated input": [
        "contract/test_decoders.py",
        "contract/test_rereading.py",
        "flow/test_flow_incremental.py",
        "flow/test_language_incremental.py",
        "fuzz/test_fuzz_command.py",
        "ide/test_ide_robustness.py",
        "names/test_names_agree.py",
        "replay/test_trace_properties.py",
        "syntax/test_parser_properties.py",
    ],
    "huge input": [
        "cli/test_bad_input.py",
        "cli/test_limits.py",
        "declarations/test_declarations_cost.py",
        "rules/test_growth.py",
    ],
}


def pytest_itemcollected(item):
    for reason, paths in _SLOW.items():
        if item.nodeid.removeprefix("tests/").startswith(tuple(paths)):
            item.add_marker(pytest.mark.slow(reason))


@pytest.fixture(autouse=True)
def _apart_from_the_user(tmp_path_factory, monkeypatch):
    """No test reads or writes the settings, consents and caches of whoever runs it."""
    home = tmp_path_factory.getbasetemp() / "user"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("AUG_NATIVE_ARTIFACT_CACHE", str(home / "artifacts"))
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
