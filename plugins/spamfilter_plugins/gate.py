"""How every plugin asks about a mail: the sender lists, then the filter, and never an error."""

import logging
import re
import threading
from typing import Literal, NamedTuple

import spamfilter
from spamfilter import Filter, Label, Receipt, Settings, SpamFilterError, UnavailableError

log = logging.getLogger(__name__)

_LISTED_POINTS = {"spam": 100.0, "ham": -100.0}
_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
_FROM = re.compile(rb"^from[ \t]*:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE | re.MULTILINE)
_MAX_FROM_BYTES = 2000


class Judgement(NamedTuple):
    """What a plugin acts on. `points` is 5.0 or more exactly when the label is spam."""

    label: Literal["spam", "ham", "unsure"]
    points: float

    @property
    def is_spam(self) -> bool:
        return self.label == "spam"


class Gate:
    """The filter behind the sender lists. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._filter: Filter | None = None
        self._connecting = threading.Lock()
        self._lists: dict[str, Label] = {}
        self._lists.update((_entry(entry), "spam") for entry in settings.block_senders)
        self._lists.update((_entry(entry), "ham") for entry in settings.allow_senders)

    @property
    def filter(self) -> Filter:
        """Connects on first use, and tries again after a failure."""
        with self._connecting:
            if self._filter is None:
                self._filter = spamfilter.connect(self.settings)
            return self._filter

    def judge(self, raw: bytes, user: str | None = None) -> Judgement | None:
        """Judge a mail. A failure is logged and gives None: the mail is to be left as it is."""
        try:
            if label := self._listed_author(raw):
                return Judgement(label, _LISTED_POINTS[label])
            verdict = self.filter.classify(raw, user=user)
        except Exception as error:
            log_unjudged(error)
            return None
        return Judgement(verdict.label, verdict.points)

    def report(self, raw: bytes, label: Label, user: str, *, personal: bool) -> Receipt:
        """Teach what a user says of a mail: to the shared model, or only to their own layer."""
        if personal:
            return self.filter.train(raw, label, user=user, source=user)
        return self.filter.train(raw, label, reporter=user)

    def listed(self, sender: str) -> Label | None:
        """What the lists say of a mail address, or of a chat name or id.

        A domain covers its subdomains. The most exact entry decides, and allowing wins a tie.
        """
        sender = sender.lower().removeprefix("@")
        parts = sender.rpartition("@")[2].split(".") if "@" in sender else []
        domains = (".".join(parts[start:]) for start in range(len(parts)))
        return next(filter(None, map(self._lists.get, [sender, *domains])), None)

    def log_timeout(self) -> None:
        log_unjudged(UnavailableError(f"no answer within {self.settings.timeout:g} s"))

    def _listed_author(self, raw: bytes) -> Label | None:
        if not self._lists:
            return None
        # One allowed address among several must not carry the others in.
        labels = {self.listed(address) if "@" in address else None for address in _authors(raw)}
        if "spam" in labels:
            return "spam"
        return "ham" if labels == {"ham"} else None


def log_unjudged(error: BaseException) -> None:
    log.error("a message was not judged: %s", cause_of(error))


def cause_of(error: BaseException) -> str:
    """Words for the log. Only our own errors are known to quote no message text."""
    return str(error) if isinstance(error, SpamFilterError) else type(error).__name__


def header_end(raw: bytes) -> int:
    """Where a mail's body starts: after its first blank line."""
    blank = _BLANK_LINE.search(raw)
    return blank.end() if blank else len(raw)


def _entry(written: str) -> str:
    """The address in `Name <address>`, or the domain in `*@domain`, `*.domain` and the like."""
    return written.rpartition("<")[2].partition(">")[0].strip().lower().lstrip("*@.")


def _authors(raw: bytes) -> list[str]:
    from email.utils import getaddresses

    fields = b",".join(_FROM.findall(raw, 0, header_end(raw)))
    if len(fields) > _MAX_FROM_BYTES or fields.count(b"(") > 50:  # The parser recurses on "(".
        return []
    return [
        address for _, address in getaddresses([" ".join(fields.decode(errors="replace").split())])
    ]
