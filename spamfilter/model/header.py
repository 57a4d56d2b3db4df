"""What a store says of itself: its format, and how its messages were tokenized."""

import msgspec

from spamfilter.errors import SettingsError, UnavailableError
from spamfilter.model.lesson import damaged
from spamfilter.model.log import EVERYTHING, Change
from spamfilter.stores import FORMAT, SHARED, Store


class Header(msgspec.Struct):
    """What a store or an export must agree on with the process that opens it."""

    format: int = FORMAT
    language: str | None = None

    def check(self, name: str) -> None:
        if self.format > FORMAT:
            raise UnavailableError(
                f"{name} has format {self.format} and this version reads up to {FORMAT};"
                " upgrade spamfilter"
            )


def open_model(store: Store, language: str | None, *, create: bool) -> str | None:
    """Check that the store suits us, or mark a new one as ours. Returns its language."""
    while not (encoded := store.get("header")):
        if not create:
            raise UnavailableError(f"there is no model in {store.name}")
        store.put("header", msgspec.json.encode(Header(language=language)), replace=False)
    try:
        header = msgspec.json.decode(encoded, type=Header)
    except ValueError as error:
        raise damaged(error) from None
    header.check(store.name)
    if language in (None, header.language):
        return header.language
    change_language(store, header.language, language)
    return language


def change_language(store: Store, taught: str | None, language: str | None) -> None:
    """Only a store without lessons may change, since stems and whole words are other tokens."""
    if next(store.scan(SHARED), None) or store.count_users():
        raise SettingsError(
            f"{store.name} was taught with language {taught or 'unset'}, not {language or 'unset'};"
            " use the same language or a new store"
        )
    store.put("header", msgspec.json.encode(Header(language=language)))
    store.write(SHARED, [Change(stale=EVERYTHING).edit()])
