"""Whole commands on 60,000 mails, by the clock, with all cores. The mails are copies of
spamassassin's, each with its own Message-ID and ten new words. Those judged were not taught.
"""

from collections.abc import Iterator
from itertools import islice

from benchmarks.bench import MAIL, Bench, distinct_mails, timed, write_mbox, write_mboxes
from benchmarks.peers import bogofilter
from benchmarks.report import NOT_RUN, Row, table
from tests.support import RedisServer, run


def tables(bench: Bench) -> Iterator[str]:
    count, folder = bench.size(60_000, quick=300), bench.scratch
    lessons, others = (islice(distinct_mails(bench.corpora[MAIL], seed), count) for seed in (1, 2))
    spam, ham = write_mboxes(folder, lessons)
    inbox = write_mbox(folder / "inbox.mbox", others)

    def ours(store: object) -> tuple[float, float]:
        teaching, taught = timed(run, "train", "--spam", spam, "--ham", ham, "--store", store)
        judging, judged = timed(run, "classify", inbox, "--store", store)
        assert taught.stdout.startswith(f"{count} learned"), taught.stdout
        assert len(judged.stdout.splitlines()) == count
        return count / teaching, count / judging

    def theirs() -> tuple[float, float]:
        teaching, _ = timed(bogofilter, folder, "-M", "-s", "-I", spam)
        teaching += timed(bogofilter, folder, "-M", "-n", "-I", ham)[0]
        judging, judged = timed(bogofilter, folder, "-M", "-T", "-I", inbox)
        assert len(judged.splitlines()) == count
        return count / teaching, count / judging

    with RedisServer(folder / "redis") as redis:
        rates = {"Redis": ours(redis.url)}
    their_train, their_classify = (NOT_RUN, NOT_RUN) if bench.only_us else theirs()
    rates["SQLite"] = ours(folder / "model.db")
    rows = []
    for store, (train, classify) in rates.items():
        rows.append(Row(f"`classify`, {store}", classify, their_classify, "Bogofilter", at_least=2))
        rows.append(Row(f"`train`, {store}", train, their_train, "Bogofilter", at_least=1))
    yield table("Mails a second", rows)
