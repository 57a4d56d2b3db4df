"""A process's own copy of the counts, kept in step with the store's log."""

import logging
import math
import mmap
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from cachetools import TTLCache

from spamfilter.errors import SpamFilterError, UnavailableError
from spamfilter.model.counts import Counts
from spamfilter.model.header import open_model
from spamfilter.model.lesson import oldest_first
from spamfilter.model.log import (
    EVERYTHING,
    Change,
    LogGapError,
    all_records,
    changes_since,
    end_of_log,
    layer_key,
    stored_counts,
)
from spamfilter.reading.tokens import Tokenizer
from spamfilter.stores import SHARED, Store

T = TypeVar("T")

_POLL_SECONDS = 0.25
_CACHE_BYTES = 32 * 2**20
_CACHE_SECONDS = 300  # Bounds the harm if a writer dies before it can announce a change.
_SNAPSHOT_EVERY = 1000
_LOG_TAIL = 500
_SNAPSHOT = b"snapshot"  # Announces one, so that other writers do not save the same again.

_log = logging.getLogger("spamfilter")


class Replica:
    counts: Counts

    def __init__(self, store: Store, language: str | None, *, create: bool) -> None:
        self.store = store
        self.tokenizer = Tokenizer(language)
        self._language = language
        self.trouble = ""
        self._lock = threading.RLock()
        self._cache: TTLCache[bytes, tuple[Any, int]] = TTLCache(
            _CACHE_BYTES, _CACHE_SECONDS, getsizeof=lambda entry: entry[1]
        )
        self._cache_lock = threading.Lock()
        # Memory that forked workers share. Whoever writes puts new bytes here, so the others
        # know to catch up before their next verdict without asking the store every time.
        self._bell = mmap.mmap(-1, 8)
        self._heard = self._bell[:]
        self._followed = False
        self._poll_at = self._retry_at = self._snapshot_after = 0.0
        self._load(create=create)

    def current(self) -> Counts:
        """Counts that are fresh, or else the last known ones."""
        if self._heard != self._bell[:] or time.monotonic() > self._poll_at:
            with suppress(SpamFilterError):
                self.catch_up()
        return self.counts

    @contextmanager
    def using_store(self, *, insist: bool = False) -> Iterator[Store]:
        """The store, for one thread at a time. After it has hung, callers fail at once."""
        self._fail_fast(insist)
        with self._lock:
            self._fail_fast(insist)
            started = time.monotonic()
            try:
                yield self.store
            except UnavailableError as error:
                if not self.trouble:
                    _log.warning("%s", error)
                self.trouble = str(error)
                self._retry_at = started + 3 * (time.monotonic() - started)
                raise

    def _fail_fast(self, insist: bool) -> None:
        if self.trouble and not insist and time.monotonic() < self._retry_at:
            raise UnavailableError(self.trouble)

    def catch_up(self, *, insist: bool = False) -> Counts:
        """Apply all that is new in the log."""
        heard = self._bell[:]
        try:
            with self.using_store(insist=insist):
                try:
                    if self._replay(self.counts):
                        self._load()
                except LogGapError:
                    self._load()
                self.trouble = ""
        finally:
            self._heard = heard
            self._poll_at = math.inf if self._followed else time.monotonic() + _POLL_SECONDS
        return self.counts

    def follow(self) -> None:
        """Catch up from a thread of its own, so that no verdict waits on a store that hangs."""

        def poll() -> None:
            while True:
                with suppress(SpamFilterError):
                    self.catch_up(insist=True)
                time.sleep(_POLL_SECONDS)

        self._followed, self._poll_at = True, math.inf
        threading.Thread(target=poll, daemon=True).start()

    def commit(self, layer: str, changes: Sequence[Change]) -> list[bool]:
        """Write changes and let every process know. Says which changes were made."""
        with self.using_store() as store:
            made = store.write(layer, [change.edit() for change in changes]) if changes else []
            if layer != SHARED:
                store.write(SHARED, [Change(stale=layer_key(layer)).edit()])
            self._bell[:] = os.urandom(8)
            self.catch_up()
            if time.monotonic() > self._snapshot_after:
                self.tidy()
        return made

    def cached(self, key: bytes, load: Callable[[Store], tuple[T, int]]) -> T:
        """What `load` returns with its size in bytes, kept until the log calls `key` stale."""
        with self._cache_lock:
            entry: tuple[T, int] | None = self._cache.get(key)
        if entry is None:
            with self.using_store() as store:
                entry = load(store)
                with self._cache_lock, suppress(ValueError):  # Too large to keep.
                    self._cache[key] = entry
        return entry[0]

    def tidy(self) -> None:
        """Save a snapshot and trim the log, if the log has grown long."""
        with self._lock, suppress(UnavailableError):  # The log alone is enough until next time.
            due = max(_SNAPSHOT_EVERY, len(self.counts.ranks) // 20)
            if self.counts.position.number - self.counts.saved_at >= due and not self.trouble:
                self._save(self.counts, keep=_LOG_TAIL)

    def purge(self, *, recount: bool = False) -> None:
        """Empty the log, so that nothing forgotten lingers. Every process then loads afresh."""
        with self.using_store():
            self.commit(SHARED, [Change()])
            if recount:
                self.counts = self._recount(self.counts.retired)
            self._save(self.counts, keep=0)
            self._bell[:] = os.urandom(8)

    def _load(self, *, create: bool = True) -> None:
        language = open_model(self.store, self._language, create=create)
        if language != self.tokenizer.language:
            self.tokenizer = Tokenizer(language)
        snapshot = self.store.get("counts")
        stored = stored_counts(self.store, snapshot, until=end_of_log(self.store))
        self.counts = stored or self._recount(0)
        with self._cache_lock:
            self._cache.clear()

    def _recount(self, retired: int) -> Counts:
        records, position = all_records(self.store)
        counts = Counts.of(oldest_first(records))
        counts.position, counts.retired = position, retired
        return counts

    def _replay(self, counts: Counts) -> bool:
        """Bring counts up to the end of the log. Says whether the store must be opened afresh."""
        reopen = False
        for position, change in changes_since(self.store, counts.position):
            change.apply(counts, position)
            if change.stale == _SNAPSHOT:
                counts.saved_at = position.number
            with self._cache_lock:
                self._cache.pop(change.stale, None)
            reopen |= change.stale == EVERYTHING
        return reopen

    def _save(self, counts: Counts, keep: int) -> None:
        started = time.monotonic()
        try:
            if self.store.checkpoint(counts.snapshot(), *counts.position, keep):
                counts.saved_at = counts.position.number
                self.store.write(SHARED, [Change(stale=_SNAPSHOT).edit()])
        finally:
            # However fast lessons come, snapshots take at most a twentieth of the time.
            self._snapshot_after = started + 20 * (time.monotonic() - started)
