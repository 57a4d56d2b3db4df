"""Redis in each of its shapes, on loopback."""

from contextlib import ExitStack, contextmanager

import redis

from tests.support import Daemon, RedisServer, free_port, need, wait_for

PASSWORD = "hunter2/secret"
QUOTED = "hunter2%2Fsecret"
DURABLE = ["--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]


def command(server, *words, password=None):
    with redis.Redis("127.0.0.1", server.port, password=password, protocol=2) as client:
        return client.execute_command(*words)


class Sentinel:
    """A master and its replica, watched by a Sentinel. All three ask for a password."""

    def __init__(self, folder, stack):
        options = ["--requirepass", PASSWORD, "--masterauth", PASSWORD]
        options += ["--repl-diskless-sync-delay", 0, "--replica-announce-ip", "127.0.0.1"]
        self.master = stack.enter_context(RedisServer(folder / "master", *options))
        options += ["--replicaof", "127.0.0.1", self.master.port]
        self.replica = stack.enter_context(RedisServer(folder / "replica", *options))
        self._await_replica()
        port, config = free_port(), folder / "sentinel.conf"
        config.write_text(f"""
            bind 127.0.0.1
            port {port}
            dir {folder}
            requirepass watcher
            sentinel announce-ip 127.0.0.1
            sentinel monitor spam 127.0.0.1 {self.master.port} 1
            sentinel auth-pass spam {PASSWORD}
        """)
        program = need("redis-server", "redis-server")
        self.watcher = stack.enter_context(Daemon([program, config, "--sentinel"], port))
        self.url = f"redis+sentinel://:{QUOTED}@127.0.0.1:{port}/spam/2?sentinel_password=watcher"

    def _ask(self, *words):
        return command(self.watcher, "SENTINEL", *words, password="watcher")

    def _await_replica(self):
        with redis.Redis("127.0.0.1", self.master.port, password=PASSWORD) as client:
            client.set("marker", 1)  # WAIT waits for this connection's last write.
            wait_for(lambda: client.wait(1, 100))

    def fail_over(self):
        """Kill the master once the replica has all of it, and wait for the promotion."""
        self._await_replica()
        wait_for(lambda: any(b"ok" in fields for fields in self._ask("REPLICAS", "spam")))
        self.master.kill()
        self._ask("SET", "spam", "down-after-milliseconds", 500)
        wait_for(lambda: "+switch-master" in self.watcher.log)
        self._ask("SET", "spam", "down-after-milliseconds", 30_000)


@contextmanager
def sentinel(folder):
    with ExitStack() as stack:
        yield Sentinel(folder, stack)


@contextmanager
def cluster(folder):
    """Three masters with a third of the slots each."""
    with ExitStack() as stack:
        nodes = []
        for number, slots in enumerate([(0, 5460), (5461, 10922), (10923, 16383)]):
            bus = free_port()
            options = ["--cluster-enabled", "yes", "--cluster-port", bus]
            options += ["--cluster-announce-ip", "127.0.0.1"]
            node = stack.enter_context(RedisServer(folder / str(number), *options))
            command(node, "CLUSTER", "ADDSLOTSRANGE", *slots)
            for other in nodes:
                command(other, "CLUSTER", "MEET", "127.0.0.1", node.port, bus)
            nodes.append(node)
        wait_for(lambda: all(b"state:ok" in command(node, "CLUSTER", "INFO") for node in nodes))
        yield nodes
