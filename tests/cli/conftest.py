import pytest
from click.testing import CliRunner

from spamfilter import Client
from spamfilter.cli import main
from tests.support import Server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served") / "model.db", workers=1) as server:
        yield server


@pytest.fixture
def local(tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder and on a new store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAMFILTER_STORE", str(tmp_path / "model.db"))

    def command(line, *more, input=None, code=0):
        done = CliRunner().invoke(
            main, [*line.split(), *more], input, prog_name="spamfilter", catch_exceptions=False
        )
        assert done.exit_code == code, done.output
        return done

    return command


@pytest.fixture(params=["in process", "on a server"])
def cli(request, local, monkeypatch):
    """The same, once on the store and once with SPAMFILTER_URL."""
    if request.param == "in process":
        yield local
        return
    url = request.getfixturevalue("served").url
    monkeypatch.setenv("SPAMFILTER_URL", url)
    yield local
    with Client(url) as client:
        client.forget_all(since=0)
