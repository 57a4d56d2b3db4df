"""Messages to teach, and ways to look at a filter and its store."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

from spamfilter import SpamFilterError
from spamfilter.stores import open_store

PROBES = ["win a cash prize today", "notes from the lunch meeting", "prize lunch number 3"]


def examples(count, start=0):
    texts = {"spam": "WIN a cash prize, claim {}!!!", "ham": "notes from our meeting number {}"}
    labels = ((number, "spam" if number % 2 else "ham") for number in range(start, start + count))
    return [(texts[label].format(number), label) for number, label in labels]


def verdicts(filter, **options):
    return filter.classify_batch(PROBES, **options)


def size(filter, **options):
    stats = filter.stats(**options)
    return stats.spam + stats.ham


def store_of(filter):
    """The filter's store, opened afresh, as a context manager."""
    return closing(open_store(filter.settings))


def refusal(call, *arguments, **options):
    """The error that a call raises, or None."""
    try:
        call(*arguments, **options)
    except SpamFilterError as error:
        return error
    return None


def processes(count):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["spamfilter.filter", "spamfilter.stores.redis"])
    return ProcessPoolExecutor(count, context)
