"""The verdict headers. Marking a mail changes no other byte of it."""

import re

from spamfilter import SPAM_POINTS
from spamfilter_plugins.gate import Judgement, header_end

VERDICT_HEADER = re.compile(
    rb"^(x-spam-(?:flag|score|status))[ \t]*+:.*+(?:\n[ \t].*+)*+\n?", re.IGNORECASE | re.MULTILINE
)

# Our headers go below an mbox envelope line, and below stray folded lines, which would join them.
_PREAMBLE = re.compile(rb"(?:From .*+\n)?(?:[ \t].*+\n)*+")
_ENDS_IN_CRLF = re.compile(rb".*+(?<=\r)\n")


def shown_points(judgement: Judgement) -> float:
    """Points to one decimal. Rounding never carries a mail over the threshold."""
    points = round(judgement.points, 1) or 0.0  # Not "-0.0".
    return points if judgement.is_spam else min(points, SPAM_POINTS - 0.1)


def verdict_headers(judgement: Judgement | None) -> list[tuple[bytes, bytes]]:
    """Names and values. Nothing in them comes from the mail."""
    if judgement is None:
        return []
    answer = b"Yes" if judgement.is_spam else b"No"
    points = b"%.1f" % shown_points(judgement)
    details = b"score=%s required=%.1f verdict=%s" % (points, SPAM_POINTS, judgement.label.encode())
    return [
        (b"X-Spam-Flag", answer.upper()),
        (b"X-Spam-Score", points),
        (b"X-Spam-Status", answer + b", " + details),
    ]


def mark(raw: bytes, judgement: Judgement | None) -> bytes:
    """The mail without the verdict headers it came with, and with ours if it was judged."""
    end = header_end(raw)
    head = VERDICT_HEADER.sub(b"", raw[:end])
    top = preamble.end() if (preamble := _PREAMBLE.match(head)) else 0
    newline = b"\r\n" if _ENDS_IN_CRLF.match(head, top) else b"\n"
    ours = [name + b": " + value + newline for name, value in verdict_headers(judgement)]
    return b"".join([head[:top], *ours, head[top:], memoryview(raw)[end:]])
