"""Servers with two workers, on Redis with default settings unless a row says SQLite.
Each is taught a corpus's first 2,000 messages and sent the next 2,000, each made unique, over eight
connections. The servers take turns, and the figures are those of the median round of three.
"""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

from benchmarks.bench import MAIL, MB, TEXT, Bench, as_mail, distinct_mails, timed
from benchmarks.load import BATCH, Load, in_batches, singly
from benchmarks.protocol_load import milter_rate, spamd_rate
from benchmarks.report import NOT_RUN, Row, table
from benchmarks.services import Ours, Rspamd, running_rspamd, used_memory
from spamfilter import Content, Example
from tests.support import SPAMFILTER, Daemon, RedisServer, free_port

_LESSONS_A_SECOND = 10
_PROTOCOLS = {"milter": milter_rate, "spamd": spamd_rate}
_NO_LOAD = Load(NOT_RUN, NOT_RUN, NOT_RUN)


def tables(bench: Bench) -> Iterator[str]:
    with nullcontext() if bench.only_us else running_rspamd(bench.scratch / "rspamd") as rspamd:
        yield table(f"Teaching {MAIL} over HTTP, one at a time", _training(bench, rspamd))
        yield table("Mail, verdicts a second", _mail(bench, rspamd))
        yield table("Short text, verdicts a second", _short_text(bench, rspamd))


def _training(bench: Bench, rspamd: Rspamd | None) -> Iterator[Row]:
    examples = bench.corpora[MAIL]

    def trial(server: Ours | Rspamd) -> Callable[[], float]:
        thirds = (examples[start::3] for start in range(3))
        return lambda: len(third := next(thirds)) / timed(server.teach, third)[0]

    with RedisServer(bench.scratch / "training") as redis, Ours(redis.url) as ours:
        rates = bench.medians({"us": trial(ours)} | ({"peer": trial(rspamd)} if rspamd else {}))
        yield Row("lessons a second", rates["us"], rates.get("peer", NOT_RUN), "Rspamd", at_least=2)
        memory = used_memory(redis) / MB, used_memory(rspamd.redis) / MB if rspamd else NOT_RUN
        yield Row("Redis `used_memory` afterwards, MB", *memory, "Rspamd", at_most=2 / 3)


def _mail(bench: Bench, rspamd: Rspamd | None) -> Iterator[Row]:
    lessons, mails = _split(bench, MAIL)
    arriving = distinct_mails(bench.corpora[MAIL], seed=1)
    with _taught(bench, MAIL, lessons, rspamd) as servers, ExitStack() as stack:
        trials, ours = _trials(bench, servers, mails, arriving), servers["Redis"]
        ways = {"in process": ["--store", ours.store], "against the server": ["--url", ours.url]}
        listeners = {}
        for (name, rate), way in itertools.product(_PROTOCOLS.items(), ways):
            address = f"127.0.0.1:{(port := free_port())}"
            stack.enter_context(Daemon([SPAMFILTER, name, "--bind", address, *ways[way]], port))
            load = partial(rate, address, list(map(as_mail, mails)), bench.seconds)
            listeners[f"{name}, {way}"] = lambda load=load: _NO_LOAD._replace(rate=load())
        loads = bench.medians(trials | listeners)
    theirs = loads.get("Rspamd", _NO_LOAD)
    yield from _http_rows(loads, times_rspamd=2, p99_target=1)
    for name in listeners:
        yield Row(name, loads[name].rate, theirs.rate, "Rspamd over HTTP", at_least=1.5)


def _short_text(bench: Bench, rspamd: Rspamd | None) -> Iterator[Row]:
    lessons, texts = _split(bench, TEXT)
    numbered = enumerate(itertools.cycle(bench.corpora[TEXT]))
    arriving = (Example(f"{text} #{number}", label) for number, (text, label) in numbered)
    with _taught(bench, TEXT, lessons, rspamd) as servers:
        batches = partial(in_batches, bench, servers["Redis"], texts)
        learning = partial(_while_learning, batches, servers["Redis"], arriving)
        trials = _trials(bench, servers, texts, arriving)
        loads = bench.medians(trials | {"batches": batches, "batches, learning": learning})
    yield from _http_rows(loads, times_rspamd=1, p99_target=None)
    name, rate = f"in batches of {BATCH}", loads["batches"].rate
    yield Row(name, rate, loads.get("Rspamd", _NO_LOAD).rate, "Rspamd, singly", at_least=5)
    yield _learning_row(name, loads, "batches")


def _split(bench: Bench, name: str) -> tuple[list[Example], list[Content]]:
    examples = bench.corpora[name][:4000]
    half = len(examples) // 2
    return examples[:half], [message for message, _ in examples[half:]]


@contextmanager
def _taught(
    bench: Bench, name: str, lessons: list[Example], rspamd: Rspamd | None
) -> Iterator[dict[str, Ours | Rspamd]]:
    with (
        RedisServer(bench.scratch / name) as redis,
        Ours(redis.url) as on_redis,
        Ours(bench.scratch / f"{name}.db") as on_sqlite,
    ):
        servers: dict[str, Ours | Rspamd] = {"Redis": on_redis, "SQLite": on_sqlite}
        if rspamd:
            rspamd.forget_all()
            servers["Rspamd"] = rspamd
        for server in servers.values():
            server.teach(lessons)
        assert not rspamd or any(rspamd.score(text) for text, _ in lessons), "Rspamd abstains"
        yield servers


def _trials(
    bench: Bench,
    servers: dict[str, Ours | Rspamd],
    messages: list[Content],
    arriving: Iterator[Example],
) -> dict[str, Callable[[], Load]]:
    trials = {name: partial(singly, bench, server, messages) for name, server in servers.items()}
    learning = partial(_while_learning, trials["Redis"], servers["Redis"], arriving)
    return trials | {"Redis, learning": learning}


def _while_learning(load: Callable[[], Load], server: Ours, arriving: Iterator[Example]) -> Load:
    """Each lesson has a thread, so that a slow answer does not slow their arrival."""
    taught = []
    with ThreadPoolExecutor(32) as pool:
        running = pool.submit(load)
        while wait([running], timeout=1 / _LESSONS_A_SECOND).not_done:
            taught.append(pool.submit(server.teach, [next(arriving)]))
    for lesson in taught:
        lesson.result()
    return running.result()


def _http_rows(
    loads: dict[str, Load], times_rspamd: float, p99_target: float | None
) -> Iterator[Row]:
    ours, theirs = loads["Redis"], loads.get("Rspamd", _NO_LOAD)
    yield Row("over HTTP", ours.rate, theirs.rate, "Rspamd", at_least=times_rspamd)
    yield Row("over HTTP: p99, ms", ours.p99, theirs.p99, "Rspamd", at_most=p99_target)
    yield _learning_row("over HTTP", loads, "Redis")
    yield Row("over HTTP, on SQLite", loads["SQLite"].rate, ours.rate, "on Redis", at_least=1)


def _learning_row(name: str, loads: dict[str, Load], trial: str) -> Row:
    busy, calm = loads[f"{trial}, learning"], loads[trial]
    name, note = f"{name}, with {_LESSONS_A_SECOND} lessons a second", f"p99 {busy.p99:.1f} ms"
    return Row(name, busy.rate, calm.rate, "with none", at_least=0.8, note=note)
