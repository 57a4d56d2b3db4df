"""HTTP load from `wrk -t1 -c8`. Each message ends in a counter, so no request is sent twice."""

import json
import random
from collections.abc import Sequence
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from benchmarks.bench import Bench, output_of
from benchmarks.services import JSON_TYPE, Ours, Request, Rspamd
from spamfilter import Content
from tests.support import ROOT, need

BATCH = 100

_MARK = "@COUNTER@"


class Load(NamedTuple):
    """Messages a second, the 99th percentile of a request in ms, and messages in all."""

    rate: float
    p99: float
    messages: float


def singly(
    bench: Bench, server: Ours | Rspamd, messages: Sequence[Content], users: int = 0
) -> Load:
    """With `users`, each request is for one of user1, user2 and so on, picked evenly."""
    marked = (each + (_MARK if isinstance(each, str) else _MARK.encode()) for each in messages)
    return _wrk(bench, server.port, list(map(server.verdict_request, marked)), users=users)


def in_batches(bench: Bench, server: Ours, texts: Sequence[str]) -> Load:
    items = [{"text": text + _MARK} for text in texts]
    starts = range(0, len(items) - BATCH + 1, BATCH)
    bodies = (json.dumps({"messages": items[at : at + BATCH]}).encode() for at in starts)
    requests = [Request("/v1/classify/batch", JSON_TYPE, body) for body in bodies]
    return _wrk(bench, server.port, requests, each=BATCH)


def _wrk(bench: Bench, port: int, requests: list[Request], each: int = 1, users: int = 0) -> Load:
    path, content_type, _ = requests[0]
    with NamedTemporaryFile(dir=bench.scratch) as bodies:
        bodies.writelines(b"%d\n%s" % (len(request.body), request.body) for request in requests)
        bodies.flush()
        output = output_of(
            *(need("wrk", "wrk"), "-t1", "-c8", f"-d{bench.seconds}", "--timeout", 30),
            *("-s", ROOT / "benchmarks/load.lua", f"http://127.0.0.1:{port}{path}", "--"),
            *(bodies.name, content_type, _MARK, users, random.getrandbits(30)),
        )
    answered, microseconds, p99, failed = map(float, output.splitlines()[-1].split())
    assert answered and not failed, f"{failed:.0f} of {answered:.0f} requests failed"
    return Load(each * answered / microseconds * 1e6, p99 / 1000, each * answered)
