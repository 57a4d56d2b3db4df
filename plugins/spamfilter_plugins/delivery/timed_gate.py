"""The gate for an event loop: a filter that hangs cannot hold mail."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from spamfilter import Settings
from spamfilter_plugins.gate import Gate, Judgement

# Threads that wait for a server cost little, but those that judge only fight over the interpreter.
_THREADS_WITH_URL, _THREADS_WITH_STORE = 8, 2

T = TypeVar("T")


class TimedGate(Gate):
    """Calls the filter on other threads, and waits no longer than the `timeout` setting."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        # The queue holds no mail, so that a call which timed out behind a hung store frees its own.
        self._queue: SimpleQueue[asyncio.Future[Any]] = SimpleQueue()
        self._jobs: dict[asyncio.Future[Any], Callable[[], Any]] = {}

    def start(self) -> None:
        # Unlike an executor's threads, these cannot keep the process from ending when they hang.
        for _ in range(_THREADS_WITH_URL if self.settings.url else _THREADS_WITH_STORE):
            threading.Thread(target=self._work, daemon=True).start()

    async def call(self, job: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[T] = loop.create_future()
        timer = loop.call_later(self.settings.timeout, _settle, answer, TimeoutError())
        self._jobs[answer] = job
        self._queue.put(answer)
        try:
            return await answer
        finally:
            timer.cancel()
            self._jobs.pop(answer, None)

    async def judge_in_time(self, raw: bytes, user: str | None) -> Judgement | None:
        try:
            return await self.call(lambda: self.judge(raw, user))
        except TimeoutError:
            self.log_timeout()
            return None

    def _work(self) -> None:
        while True:
            self._run(self._queue.get())

    def _run(self, answer: asyncio.Future[Any]) -> None:
        if job := self._jobs.pop(answer, None):
            try:
                outcome = job()
            except Exception as error:
                outcome = error
            with suppress(RuntimeError):  # The loop has closed.
                answer.get_loop().call_soon_threadsafe(_settle, answer, outcome)


def _settle(answer: asyncio.Future[Any], outcome: object) -> None:
    if answer.done():
        return
    if isinstance(outcome, Exception):
        answer.set_exception(outcome)
    else:
        answer.set_result(outcome)
