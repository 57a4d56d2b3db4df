import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import RedisServer, Server

# A shell starts background jobs with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """No test sees the developer's own settings, store or Redis."""
    home = tmp_path_factory.mktemp("home")
    (home / "empty.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("SPAMFILTER_") or name in ("REDIS_URL", "PORT"):
                patch.delenv(name)
        for kind in ("DATA", "CONFIG", "CACHE", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
        patch.setenv("SPAMFILTER_CONFIG", str(home / "empty.toml"))
        yield


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def server(tmp_path):
    """`spamfilter serve` on an empty SQLite store."""
    with Server(tmp_path / "served.db") as running:
        yield running


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
