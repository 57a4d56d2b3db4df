"""One mail from standard input to standard output."""

import logging
import os
import sys
import threading
from queue import Empty, SimpleQueue

from spamfilter import MAX_MESSAGE_BYTES, Settings
from spamfilter_plugins.delivery.marking import mark
from spamfilter_plugins.gate import Gate, Judgement

log = logging.getLogger(__name__)


def pipe_mail(settings: Settings | None, user: str | None = None) -> Judgement | None:
    """Copy the mail and mark it. Without settings it only loses its forged headers."""
    try:
        # The mail gets the output to itself: whatever a hook prints goes to standard error.
        with os.fdopen(os.dup(1), "wb") as output:
            os.dup2(2, 1)
            raw = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
            judgement = _judge_in_time(Gate(settings), raw, user) if settings else None
            output.write(mark(raw, judgement))
            while rest := sys.stdin.buffer.read(2**20):
                output.write(rest)
    except OSError as error:
        log.error("cannot copy the mail: %s", error)
        sys.exit(os.EX_TEMPFAIL)
    return judgement


def _judge_in_time(gate: Gate, raw: bytes, user: str | None) -> Judgement | None:
    answers: SimpleQueue[Judgement | None] = SimpleQueue()
    threading.Thread(target=lambda: answers.put(gate.judge(raw, user)), daemon=True).start()
    try:
        return answers.get(timeout=gate.settings.timeout)
    except Empty:
        gate.log_timeout()
        return None
