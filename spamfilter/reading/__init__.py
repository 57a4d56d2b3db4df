"""Bytes or text become a message, then tokens and features. No I/O happens here."""

from spamfilter.reading.message import Message
from spamfilter.reading.reader import attached_mails, read

__all__ = ["Message", "attached_mails", "read"]
