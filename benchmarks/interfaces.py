"""Milliseconds for one verdict through each interface, with a model on Redis taught spamassassin.
A command's time includes starting Python, with bytecode cached. A figure is the median of the
calls that fit in half a second, and of three at least.
"""

import random
import sys
from base64 import encodebytes
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from benchmarks.bench import MAIL, MB, TEXT, Bench, as_mail, output_of, timed
from benchmarks.report import Row, table
from benchmarks.services import Ours
from spamfilter import Client, Content, Example, SpamFilter
from tests.support import RedisServer, run

_HEAD = b"From: ann@example.org\nTo: bob@example.org\nSubject: Figures\nMIME-Version: 1.0\n"
_PIPE_ALLOWANCE_MS = 100


def tables(bench: Bench) -> Iterator[str]:
    lessons, unseen = bench.corpora[MAIL][:-100], bench.corpora[MAIL][-100:]
    messages = {
        "A tiny text": "See you at six",
        "A typical mail": sorted((as_mail(mail) for mail, _ in unseen), key=len)[50],
        "A 1 MB HTML mail": _html_mail(bench.corpora[TEXT], MB),
        "A 50 MB mail": _mail_with_attachment(bench.size(50 * MB, quick=MB)),
    }
    with RedisServer(bench.scratch / "redis") as redis, SpamFilter(redis.url) as library:
        library.train_batch(lessons)
        with Ours(redis.url) as server, Client(server.url) as client:
            for title, message in messages.items():
                yield table(title, _rows(bench, message, library, client, server))


def _rows(
    bench: Bench, message: Content, library: SpamFilter, client: Client, server: Ours
) -> Iterator[Row]:
    def command(*where: str, explain: bool = False) -> None:
        text, mail = (["--text", message], b"") if isinstance(message, str) else ([], message)
        run("classify", *where, *text, *["--explain"] * explain, input=mail)

    def pipe(*where: str) -> None:
        done = run("pipe", *where, input=as_mail(message))
        assert b"X-Spam-Flag" in done.stdout, done.stderr  # It passes mail on even if it fails.

    in_process, served = ("--store", server.store), ("--url", server.url)
    milliseconds = partial(_milliseconds, bench)
    for name, classify in {
        "library": partial(library.classify, message),
        "HTTP client": partial(client.classify, message),
        "`classify`, in process": partial(command, *in_process),
        "`classify`, against the server": partial(command, *served),
    }.items():
        yield Row(name, milliseconds(classify))
        yield Row(f"{name}, explained", milliseconds(partial(classify, explain=True)))
    yield Row("`pipe`, in process", milliseconds(partial(pipe, *in_process)))
    yield Row("`pipe`, against the server", piped := milliseconds(partial(pipe, *served)))
    if len(message) < MB:
        extra = piped - milliseconds(partial(output_of, sys.executable, "-c", ""))
        yield Row("the same, less starting Python", extra, at_most=_PIPE_ALLOWANCE_MS)


def _milliseconds(bench: Bench, call: Callable[[], object]) -> float:
    times = [timed(call)[0]]
    while not bench.quick and (len(times) < 3 or sum(times) < 0.5):
        times.append(timed(call)[0])
    return 1000 * median(times)


def _html_mail(examples: list[Example], size: int) -> bytes:
    row = '<tr><td style="color:#333"><a href="https://example.org/{}">More</a> {}</td></tr>\n'
    rows = "".join(row.format(number, text) for number, (text, _) in enumerate(examples)).encode()
    body = (rows * (size // len(rows) + 1))[:size]
    return _HEAD + b"Content-Type: text/html; charset=utf-8\n\n<table>" + body + b"</table>\n"


def _mail_with_attachment(size: int) -> bytes:
    return _HEAD + (
        b"Content-Type: multipart/mixed; boundary=part\n\n--part\n\nThe film is attached.\n--part\n"
        b"Content-Type: video/mp4; name=film.mp4\nContent-Transfer-Encoding: base64\n\n%s--part--\n"
    ) % encodebytes(random.Random(0).randbytes(size * 57 // 77))
