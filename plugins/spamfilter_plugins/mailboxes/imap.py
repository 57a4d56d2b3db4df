"""An IMAP account as a mailbox."""

import logging
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from spamfilter import MAX_MESSAGE_BYTES, AccessError, UnavailableError
from spamfilter_plugins.mailboxes.mailbox import INBOX, Head, Role, junk_folder, roles

log = logging.getLogger(__name__)

_TIMEOUT = 60
_IDLE_SECONDS = 30
_SEARCH_SPAN = 50_000  # imaplib refuses an answer of more than a megabyte.
_NOT_FOLDERS = {rb"\noselect", rb"\nonexistent"}
_IGNORED_USES = {rb"\trash", rb"\sent", rb"\drafts", rb"\all", rb"\flagged", rb"\important"}
_HINTS = {
    "WRONG_VERSION_NUMBER": "; this port does not start with TLS, so try --security starttls",
    "CERTIFICATE_VERIFY_FAILED": "; if the certificate is your own, trust it with --ca-file",
}

_Stamp = tuple[int, int, int]
"""A folder's UIDVALIDITY, its UIDNEXT or else 0, and its number of mails."""


@dataclass
class Account:
    """`secret` is asked at each login, so that another program can renew a token's file."""

    host: str
    port: int
    security: str
    tls: ssl.SSLContext
    login: str
    secret: Callable[[], str]
    oauth: bool

    def connect(self) -> IMAPClient:
        secret = self.secret()
        client = IMAPClient(
            self.host, self.port, ssl=self.security == "tls", ssl_context=self.tls, timeout=_TIMEOUT
        )
        if self.security == "starttls":
            client.starttls(self.tls)
        try:
            if self.oauth:
                client.oauth2_login(self.login, secret)
            elif client.has_capability("AUTH=PLAIN") or not (self.login + secret).isascii():
                client.plain_login(self.login, secret)
            else:
                client.login(self.login, secret)
        except LoginError as error:
            client.shutdown()
            reason = str(error).replace(secret, "…")
            raise AccessError(f"{self.host} refused the login of {self.login}: {reason}") from None
        return client


class Imap:
    """A key is `UIDVALIDITY/UID`. After a failure, the next call connects again."""

    def __init__(self, account: Account, junk: str | None, trash: Sequence[str]) -> None:
        self._account, self._wanted, self._trash = account, junk, trash
        self._client: IMAPClient | None = None
        self._selected: str | None = None
        self._stamps: dict[str, _Stamp] = {}
        self.junk, self._junk_exists = "", False

    def folders(self) -> dict[str, Role]:
        with self._connection() as client:
            listed = {name: set(map(bytes.lower, uses)) for uses, _, name in client.list_folders()}
            personal = client.namespace().personal if client.has_capability("NAMESPACE") else None
        prefix = personal[0][0] if personal else ""
        default = prefix + (self._wanted or "Junk").removeprefix(prefix)
        junk = [name for name, uses in listed.items() if rb"\junk" in uses]
        ignored = [name for name, uses in listed.items() if uses & _IGNORED_USES]
        names = [name for name, uses in listed.items() if not uses & _NOT_FOLDERS]
        found = roles(names, [default, *junk], [*self._trash, *ignored])
        existing = junk_folder(found, default if self._wanted else next(iter(junk), None))
        self.junk, self._junk_exists = existing or default, bool(existing)
        return {name: found[name] for name in found if name.upper() != INBOX} | {INBOX: "kept"}

    def version(self, folder: str) -> str | None:
        with self._connection() as client:
            try:
                stamp = self._stamps[folder] = self._select(client, folder)
            except IMAPClientError as error:
                if folder == INBOX or isinstance(error, IMAPClientAbortError):
                    raise
                log.warning("cannot open the folder %r: %s", folder, error)
                self._stamps[folder] = (0, 0, 0)
                return "closed"
            return str((stamp, hash(tuple(client.search("DELETED"))))) if stamp[1] else None

    def keys(self, folder: str) -> set[str]:
        """Lists the folder that `version` has just opened."""
        validity, _, count = self._stamps[folder]
        starts = range(1, count + 1, _SEARCH_SPAN)
        spans = [f"{start}:{min(start + _SEARCH_SPAN - 1, count)}" for start in starts]
        with self._connection() as client:
            uids = (uid for span in spans for uid in client.search(f"{span} UNDELETED"))
            return {f"{validity}/{uid}" for uid in uids}

    def heads(self, folder: str, keys: Sequence[str]) -> Iterator[Head]:
        parts = ["FLAGS", "BODY.PEEK[HEADER]", "BODY.PEEK[TEXT]<0.1024>"]
        for key, mail in self._fetch(folder, keys, parts).items():
            start = (mail.get(b"BODY[HEADER]") or b"") + (mail.get(b"BODY[TEXT]<0>") or b"")
            yield Head(key, start, unread=rb"\Seen" not in mail[b"FLAGS"])

    def read(self, folder: str, key: str) -> bytes | None:
        mails = self._fetch(folder, [key], [f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES + 1}>"])
        return mails.get(key, {}).get(b"BODY[]<0>")

    def move_to_junk(self, keys: Sequence[str]) -> list[str]:
        with self._connection() as client:
            if not self._junk_exists:
                client.create_folder(self.junk)
                client.subscribe_folder(self.junk)
                self._junk_exists = True
            self._select(client, INBOX, readonly=False)
            # A move of mail that has gone succeeds too, so ask first what is still there.
            present = self._fetch(INBOX, keys, ["FLAGS"])
            uids = [_uid(key) for key in present]
            if uids and client.has_capability("MOVE"):
                client.move(uids, self.junk)
            elif uids:
                client.copy(uids, self.junk)
                client.delete_messages(uids, silent=True)
                # A plain EXPUNGE would also destroy what the person has marked as deleted.
                if client.has_capability("UIDPLUS"):
                    client.uid_expunge(uids)
            return list(present)

    def changes(self) -> Iterator[object]:
        """IDLE reports on the inbox alone. Its time-out gives the other folders their turn."""
        while True:
            with self._connection() as client:
                if self._select(client, INBOX) == self._stamps[INBOX]:
                    _wait(client)
            yield None

    def close(self) -> None:
        client, self._client, self._selected = self._client, None, None
        if client:
            with suppress(OSError):
                client.shutdown()

    @contextmanager
    def _connection(self) -> Iterator[IMAPClient]:
        try:
            self._client = self._client or self._account.connect()
            yield self._client
        except (IMAPClientError, OSError) as error:
            self.close()
            hint = "".join(hint for sign, hint in _HINTS.items() if sign in str(error))
            raise UnavailableError(f"IMAP server {self._account.host}: {error}{hint}") from None

    def _select(self, client: IMAPClient, folder: str, readonly: bool = True) -> _Stamp:
        self._selected = None
        answer = client.select_folder(folder, readonly)
        self._selected, self._validity = folder, answer[b"UIDVALIDITY"]
        return self._validity, answer.get(b"UIDNEXT", 0), answer[b"EXISTS"]

    def _fetch(
        self, folder: str, keys: Sequence[str], parts: list[str]
    ) -> dict[str, dict[bytes, Any]]:
        with self._connection() as client:
            if self._selected != folder:
                self._select(client, folder)
            uids = [_uid(key) for key in keys if key.startswith(f"{self._validity}/")]
            mails = client.fetch(uids, parts)
        return {f"{self._validity}/{uid}": mail for uid, mail in mails.items()}


def _uid(key: str) -> int:
    return int(key.partition("/")[2])


def _wait(client: IMAPClient) -> None:
    if client.has_capability("IDLE"):
        client.idle()
        client.idle_check(_IDLE_SECONDS)
        client.idle_done()
    else:
        time.sleep(_IDLE_SECONDS)
