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
