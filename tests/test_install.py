"""The ways to run it outside the checkout."""

import os
import re
import signal
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from spamfilter import Client, SpamFilter
from tests.support import ROOT, SPAMFILTER, Daemon, free_port, listening, wait_for

PACKAGES = ["spamfilter", "plugins/spamfilter_plugins", "corpora/spamfilter_corpora"]


def test_the_wheel_has_every_file_and_serves(tmp_path):
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *offline, ROOT], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {
        str(file.relative_to((ROOT / package).parent))
        for package in PACKAGES
        for file in (ROOT / package).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }

    # With -m, the unpacked wheel in the working folder comes before the checkout.
    port = free_port()
    serve = ["serve", "--starter", "--bind", port, "--workers", 1, "--store", "model.db"]
    with (
        Daemon([sys.executable, "-m", "spamfilter", *serve], port, cwd=tmp_path),
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        assert client.stats().ready


def test_the_procfile_serves_on_port_from_redis_url(redis_server, tmp_path):
    port, programs = free_port(), Path(SPAMFILTER).parent
    env = {
        "PORT": port,
        "REDIS_URL": redis_server.url,
        "PATH": f"{programs}:{os.environ['PATH']}",
        "SPAMFILTER_WORKERS": 1,
    }
    # Honcho runs in a folder of its own, so that it reads no .env of the developer's.
    honcho = [programs / "honcho", "--app-root", tmp_path, "--procfile", ROOT / "Procfile", "start"]
    with Daemon(honcho, port, env) as runner:
        try:
            with Client(f"http://127.0.0.1:{port}") as client:
                client.train("Win cash", "spam")
        finally:
            runner.signal(signal.SIGTERM)
            runner.process.wait(30)
    wait_for(lambda: not listening(port))
    with SpamFilter(redis_server.url) as filter:
        assert filter.stats().spam == 1


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [*project["dependencies"], *project["optional-dependencies"]["telegram"]]
    declared = {canonicalize_name(Requirement(need).name) for need in needs}
    imported = {
        name
        for package in PACKAGES
        for file in (ROOT / package).rglob("*.py")
        for name in re.findall(
            r"^ *(?:from|import) (\w+)[\w.]*(?: import | as |$)", file.read_text(), re.M
        )
        if name not in sys.stdlib_module_names and not name.startswith("spamfilter")
    }
    distributions = packages_distributions()
    assert {canonicalize_name(distributions[name][0]) for name in imported} <= declared
