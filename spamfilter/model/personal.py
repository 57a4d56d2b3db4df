"""A user's personal layer: counts that are added to the shared ones for that user alone."""

import numpy as np

from spamfilter.errors import UnavailableError
from spamfilter.learners.multinomial import WEIGHTED_HAM, Evidence
from spamfilter.model.lesson import Lesson
from spamfilter.model.log import layer_key
from spamfilter.model.ranks import Ranks, rank
from spamfilter.model.replica import Replica
from spamfilter.reading.tokens import BITS, Ids
from spamfilter.stores import Store


class Layer:
    """Sparse counts: the sorted ids of the tokens that the user has taught, and a row for each."""

    def __init__(self, lessons: dict[bytes, Lesson]) -> None:
        ordered = sorted(lessons.items(), key=lambda item: item[1].time)
        self.ranks: Ranks = {id: rank(lesson) for id, lesson in ordered}
        ids = [lesson.ids for lesson in lessons.values()]
        # The last id is one that no token has. Its row of zeros answers for all unknown tokens.
        self._ids, places = np.unique(np.concatenate([*ids, [2**BITS]]), return_inverse=True)
        self._rows = np.zeros((len(self._ids), 4), np.int32)
        totals, sizes, start = [0, 0, 0, 0], [0, 0], 0
        for lesson, size in zip(lessons.values(), map(len, ids), strict=True):
            for column, amount in (+lesson.spam, 1), (WEIGHTED_HAM + lesson.spam, lesson.weight):
                self._rows[:, column][places[start : start + size]] += amount
                totals[column] += amount * size
            sizes[lesson.spam] += 1
            start += size
        self.totals, self.lessons = tuple(totals), tuple(sizes)
        self.vocabulary = len(self._ids) - 1

    def evidence(self, ids: Ids) -> Evidence:
        places = self._ids.searchsorted(ids)
        places[self._ids.take(places) != ids] = -1
        return Evidence(self._rows.take(places, axis=0), self.totals, self.lessons, self.vocabulary)


def load_lessons(store: Store, layer: str) -> dict[bytes, Lesson]:
    return {id: Lesson.decode(record) for id, record in store.scan(layer)}


_EMPTY = Layer({})


def layer_of(replica: Replica, user: str) -> Layer:
    def load(store: Store) -> tuple[Layer, int]:
        lessons = load_lessons(store, user)
        layer = Layer(lessons) if lessons else _EMPTY
        return layer, 400 + 1000 * len(lessons) + 24 * layer.vocabulary

    return replica.cached(layer_key(user), load)


def layer_or_none(replica: Replica, user: str) -> Layer | None:
    """A verdict goes on without the user's layer if the store cannot give it."""
    try:
        return layer_of(replica, user) if user else None
    except UnavailableError:
        return None
