"""Real programs for the tests to talk to, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SPAMFILTER = str(Path(sys.executable).with_name("spamfilter"))


def need(program, package):
    """The path of a system program, or a skip that says how to install it."""
    path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    return path or pytest.skip(f"needs {program}: sudo apt-get install {package}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=30):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.03)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def environment(env=None):
    return os.environ | {name: str(value) for name, value in (env or {}).items()}


def run(*arguments, env=None, input="", check=True):
    """Run the installed command. Output is text, or bytes if `input` is bytes."""
    done = subprocess.run(
        [SPAMFILTER, *map(str, arguments)],
        env=environment(env),
        input=input,
        text=isinstance(input, str),
        capture_output=True,
        timeout=300,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


class Daemon:
    """A program in a process group of its own that listens on `port`, as a context manager."""

    def __init__(self, command, port, env=None, cwd=None):
        self.command, self.port, self.env, self.cwd = list(map(str, command)), port, env, cwd
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115

    @property
    def log(self):
        self._output.seek(0)
        return self._output.read().decode(errors="replace")

    def ready(self):
        return self.port is None or listening(self.port)

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            env=environment(self.env),
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            wait_for(lambda: self.process.poll() is not None or self.ready(), 60)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.kill()
            raise
        return self

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()
        wait_for(lambda: self.port is None or not listening(self.port))  # Its workers too.

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        self._output.close()


class RedisServer(Daemon):
    def __init__(self, folder, *options):
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.folder, self.url = folder, f"redis://127.0.0.1:{port}"
        program = need("redis-server", "redis-server")
        fixed = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""]
        super().__init__([program, *fixed, *options], port)


class Server(Daemon):
    """`spamfilter serve`. Keyword arguments are settings."""

    def __init__(self, store, *flags, workers=2, **settings):
        port = free_port()
        self.store, self.url = str(store), f"http://127.0.0.1:{port}"
        settings |= {"store": store, "workers": workers}
        env = {f"SPAMFILTER_{name.upper()}": value for name, value in settings.items()}
        super().__init__([SPAMFILTER, "serve", "--bind", f"127.0.0.1:{port}", *flags], port, env)
