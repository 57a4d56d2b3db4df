"""What the sorter needs of a mailbox, and what a folder's name says about it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from spamfilter import InputError

INBOX = "INBOX"

Role = Literal["junk", "kept"]

_JUNK_NAMES = (
    "junk, spam, junk e-mail, junk email, junk mail, junk-e-mail, bulk, bulk mail, spamverdacht,"
    " courrier indésirable, indésirables, correo no deseado, posta indesiderata, lixo eletrônico,"
    " ongewenste e-mail, skräppost, спам, 垃圾邮件, 迷惑メール"
)
_IGNORED_NAMES = (
    "sent, sent items, sent mail, sent messages, drafts, all mail, expunged, trash, bin, deleted,"
    " deleted items, deleted messages, papierkorb, gelöscht, gelöschte elemente, gelöschte objekte,"
    " corbeille, éléments supprimés, papelera, elementos eliminados, cestino, posta eliminata,"
    " lixeira, itens excluídos, prullenbak, verwijderde items, papperskorg, kosz, koš, çöp kutusu,"
    " корзина, удаленные, 已删除, ゴミ箱"
)


class Head(NamedTuple):
    """The start of a mail: its header and the first kilobyte of its body, or more."""

    key: str
    start: bytes
    unread: bool


class Mailbox(Protocol):
    """A key names one copy of a mail in one folder, and is never used again.

    Mail that has gone meanwhile is left out of any answer, as is mail marked as deleted.
    """

    junk: str
    """Where spam goes. `folders` sets it, and `move_to_junk` creates it."""

    def folders(self) -> dict[str, Role]:
        """The folders that count. The inbox is called `INBOX`."""

    def version(self, folder: str) -> str | None:
        """A cheap stamp that changes whenever the folder's keys do, or None if there is none."""

    def keys(self, folder: str) -> set[str]: ...

    def heads(self, folder: str, keys: Sequence[str]) -> Iterable[Head]: ...

    def read(self, folder: str, key: str) -> bytes | None:
        """A whole mail, which stays unread."""

    def move_to_junk(self, keys: Sequence[str]) -> list[str]:
        """Move mail out of the inbox. Returns the keys of what was moved."""

    def changes(self) -> Iterator[object]:
        """Yields when something may have changed."""


def roles(names: Iterable[str], junk: Iterable[str], ignored: Iterable[str]) -> dict[str, Role]:
    """Tell junk folders from those of kept mail, and leave out the ones that say neither.

    `junk` and `ignored` add to the usual names. Subfolders of either kind are left out.
    """
    junk_paths = set(map(levels, [*junk, *_JUNK_NAMES.split(", ")]))
    silent = junk_paths | set(map(levels, [*ignored, *_IGNORED_NAMES.split(", ")]))
    if "//" in silent:
        raise InputError("the inbox cannot be the junk folder or the trash")
    return {
        name: "junk" if path in junk_paths else "kept"
        for name in names
        if (path := levels(name)) in junk_paths or not any(part in path for part in silent)
    }


def levels(name: str) -> str:
    """One spelling for a folder: `INBOX.Lists.Python` and `.Lists.Python` are `/lists/python/`."""
    path = name.casefold().replace(".", "/").strip("/")
    return "/" + re.sub(r"^(inbox|\[gmail\]|\[google mail\])(/|$)", "", path) + "/"


def junk_folder(folders: dict[str, Role], wanted: str | None) -> str | None:
    """The folder with the `wanted` name or, if none is wanted, any junk folder."""
    found = sorted(name for name, role in folders.items() if role == "junk")
    return next((name for name in found if not wanted or levels(name) == levels(wanted)), None)
