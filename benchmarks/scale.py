"""A full model on Redis, of 100,000 distinct mails made as for the bulk commands, and then
10,000 users with three lessons each. Memory is the largest worker's, after load.
Sentinel and Cluster are covered by the stores' tests.
"""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import psutil

from benchmarks.bench import MAIL, MB, TEXT, Bench, distinct_mails, timed, write_mboxes
from benchmarks.load import singly
from benchmarks.report import Row, table
from benchmarks.services import Ours, used_memory
from spamfilter import Client, Example, Filter, SpamFilter
from tests.support import Daemon, RedisServer, run

_USER_LESSONS = 3


def tables(bench: Bench) -> Iterator[str]:
    count, users = bench.size((100_000, 10_000), quick=(1000, 50))
    fresh = distinct_mails(bench.corpora[MAIL], seed=1)
    spam, ham = write_mboxes(bench.scratch, islice(fresh, count))
    sample = list(islice(fresh, bench.size(2000, quick=100)))
    mails = [mail for mail, _ in sample]
    with RedisServer(bench.scratch / "redis") as redis:
        run("train", "--spam", spam, "--ham", ham, "--store", redis.url)
        stored = used_memory(redis)
        start_up = bench.medians({"start": partial(_start_up, redis)})["start"]
        with Ours(redis.url) as server:
            costs = list(_costs(bench, server, redis, mails, list(islice(fresh, len(mails)))))
            rows = [Row("start-up to the first verdict, s", start_up, at_most=2), *_memory(server)]
            rows += [_bound(server), _agreement(server, sample)]
            rows.append(Row("Redis bytes a lesson, with the counts", stored / count))
            yield table(f"{count:,} lessons", rows + costs)
        with SpamFilter(redis.url) as filter:
            before = used_memory(redis)
            for user in range(1, users + 1):
                filter.train_batch(islice(fresh, _USER_LESSONS), user=f"user{user}")
            each = (used_memory(redis) - before) / users / _USER_LESSONS
            rows = [*_personal(bench, filter, redis, mails, users)]
            rows.append(Row("Redis bytes a personal lesson", each))
            rows.append(Row("erasing a user, s", timed(filter.erase, "user1")[0]))
            yield table(f"{users:,} users", rows)


def _start_up(redis: RedisServer) -> float:
    start = time.perf_counter()
    with Ours(redis.url):
        return time.perf_counter() - start


def _memory(server: Ours) -> Iterator[Row]:
    workers = [each.memory_full_info() for each in psutil.Process(server.process.pid).children()]
    yield Row("worker RSS, MB", max(worker.rss for worker in workers) / MB, at_most=200)
    yield Row("worker PSS, MB", max(worker.pss for worker in workers) / MB)


def _bound(server: Ours) -> Row:
    with Client(server.url) as client:
        stats = client.stats()
    kept, note = stats.spam + stats.ham, f"{stats.retired:,} retired"
    return Row("lessons kept after teaching more", kept, at_most=stats.max_lessons, note=note)


def _agreement(server: Ours, examples: list[Example]) -> Row:
    with Ours(server.store) as other, Client(server.url) as first, Client(other.url) as second:
        half = len(examples) // 2
        first.train_batch(examples[:half:2])
        second.train_batch(examples[1:half:2])
        time.sleep(1)  # The longest that another server may lag.
        differ = sum(first.classify(mail) != second.classify(mail) for mail, _ in examples)
    return Row("verdicts on which two servers differ", differ, at_most=0)


def _costs(
    bench: Bench, server: Ours, redis: RedisServer, mails: list[bytes], lessons: list[Example]
) -> Iterator[Row]:
    def teach() -> float:
        server.teach(lessons)
        return len(lessons)

    texts = [text for text, _ in bench.corpora[TEXT]]
    works: dict[str, Callable[[], float]] = {
        "a verdict on mail": lambda: singly(bench, server, mails).messages,
        "a verdict on short text": lambda: singly(bench, server, texts).messages,
        "a mail lesson": teach,
    }
    for name, work in works.items():
        before = _cpu_seconds(server), _cpu_seconds(redis)
        done = work()
        for who, daemon, start in zip(("server", "Redis"), (server, redis), before, strict=True):
            yield Row(f"{who} CPU for {name}, µs", (_cpu_seconds(daemon) - start) / done * 1e6)


def _cpu_seconds(daemon: Daemon) -> float:
    parent = psutil.Process(daemon.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in [parent, *parent.children()])


def _personal(
    bench: Bench, filter: Filter, redis: RedisServer, mails: list[bytes], users: int
) -> Iterator[Row]:
    def in_library(among: int) -> float:
        names = [f"user{random.randint(1, among)}" if among else None for _ in mails]
        seconds, _ = timed(list, map(lambda m, user: filter.classify(m, user=user), mails, names))
        return seconds / len(mails) * 1e6

    def over_http(among: int) -> float:
        return 1e6 / singly(bench, server, mails, among).rate

    picks = {"shared": 0, "a cached user": 1, "users picked evenly": users}
    with Ours(redis.url) as server:
        for way, cost in {"library": in_library, "HTTP": over_http}.items():
            costs = bench.medians({pick: partial(cost, among) for pick, among in picks.items()})
            shared = costs.pop("shared")
            for pick, personal in costs.items():
                yield Row(f"µs a verdict, {way}, {pick}", personal, shared, "shared", at_most=2)
        yield from _memory(server)
