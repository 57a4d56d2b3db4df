"""The model's state, for people."""

from spamfilter.learners.multinomial import HAM, SPAM, TokenCounts
from spamfilter.model.personal import Layer, layer_of
from spamfilter.model.replica import Replica
from spamfilter.results import Stats
from spamfilter.settings import Settings

_USEFUL, _GOOD, _LOPSIDED = 10, 200, 10


def describe(replica: Replica, settings: Settings, user: str) -> Stats:
    with replica.using_store() as store:
        counts = replica.catch_up()
        taught: TokenCounts | Layer = layer_of(replica, user) if user else counts.tokens
        shared = {"spam": counts.tokens.lessons[SPAM], "ham": counts.tokens.lessons[HAM]}
        return Stats(
            spam=taught.lessons[SPAM],
            ham=taught.lessons[HAM],
            tokens=taught.vocabulary,
            users=store.count_users(),
            retired=counts.retired,
            max_lessons=settings.max_user_lessons if user else settings.max_lessons,
            ready=min(shared.values()) >= _USEFUL,
            lacks=[lack for label in shared if (lack := _lack(label, shared))],
            language=replica.tokenizer.language,
            store=store.health(),
        )


def _lack(label: str, lessons: dict[str, int]) -> str:
    have = lessons[label]
    if have < _USEFUL:
        return f"{_USEFUL - have} more {label} to be useful"
    if have < _GOOD:
        return f"{_GOOD - have} more {label} to be reliable"
    return f"more {label} for balance" if have * _LOPSIDED < max(lessons.values()) else ""
