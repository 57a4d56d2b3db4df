"""Public labelled corpora, fetched from their publishers into a cache."""

import csv
import gzip
import hashlib
import io
import json
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from platformdirs import user_cache_path

from spamfilter import Example, InputError, Label, LimitError, UnavailableError

MAX_ARCHIVE_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_SILENCE_SECONDS = 30.0
MAX_DOWNLOAD_SECONDS = 600.0


class Corpus(NamedTuple):
    """`read` gives the examples in one file of an archive, from its name and its bytes."""

    about: str
    credit: str
    terms: str
    urls: list[str]
    read: Callable[[str, bytes], Iterator[Example]]


def _read_spamassassin(name: str, data: bytes) -> Iterator[Example]:
    if found := re.search(r"(ham|spam)(?:_2)?/\d+\.\w+$", name):
        yield Example(data, "spam" if found[1] == "spam" else "ham")


def _read_sms(name: str, data: bytes) -> Iterator[Example]:
    labels: dict[bytes, Label] = {b"spam": "spam", b"ham": "ham"}
    if re.search(r"(?:^|/)SMSSpamCollection(?:\.txt)?$", name):
        for line in filter(None, data.splitlines()):
            label, text = line.split(b"\t", 1)
            yield Example(text.decode(), labels[label])


def _read_youtube(name: str, data: bytes) -> Iterator[Example]:
    labels: dict[str, Label] = {"1": "spam", "0": "ham"}
    if re.search(r"(?:^|/)Youtube[^/]*\.csv$", name):
        for row in csv.DictReader(io.StringIO(data.decode(), newline="")):
            yield Example(row["CONTENT"], labels[row["CLASS"]])


CORPORA = {
    "spamassassin": Corpus(
        about="About 6,000 raw mails from 2002",
        credit="The Apache SpamAssassin project",
        terms="Copyright stays with the senders. Never send these mails into a live mail system.",
        urls=[
            f"https://spamassassin.apache.org/old/publiccorpus/{part}.tar.bz2"
            for part in (
                "20030228_easy_ham",
                "20030228_easy_ham_2",
                "20030228_hard_ham",
                "20030228_spam",
                "20050311_spam_2",
            )
        ],
        read=_read_spamassassin,
    ),
    "sms": Corpus(
        about="The SMS Spam Collection: about 5,000 text messages in English",
        credit="Almeida, Gómez Hidalgo and Yamakami, 2011",
        terms="Free to use; the makers keep copyright.",
        urls=["https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip"],
        read=_read_sms,
    ),
    "youtube": Corpus(
        about="The YouTube Spam Collection: about 1,800 comments on five videos",
        credit="Alberto, Lochter and Almeida, 2015",
        terms="The makers ask you to cite their paper, TubeSpam (ICMLA 2015).",
        urls=["https://archive.ics.uci.edu/static/public/380/youtube+spam+collection.zip"],
        read=_read_youtube,
    ),
}


def cache_path(name: str) -> Path:
    return user_cache_path("spamfilter") / "corpora" / f"{name}.jsonl.gz"


def cached_labels(name: str) -> list[Label]:
    try:
        with gzip.open(cache_path(name)) as lines:
            return [json.loads(line)["label"] for line in lines]
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError):
        raise InputError(f"the cache is damaged: run `spamfilter corpora get {name}`") from None


def locate(name_or_path: str) -> str:
    """The file of a fetched corpus. An existing path, or an unknown name, is returned as it is."""
    if name_or_path not in CORPORA or Path(name_or_path).exists():
        return name_or_path
    if not cache_path(name_or_path).exists():
        raise InputError(
            f"this corpus is not here yet: run `spamfilter corpora get {name_or_path}`"
        )
    return str(cache_path(name_or_path))


def fetch(name: str, archives: Sequence[str] = ()) -> None:
    """Put a corpus in the cache, from its publisher or from `archives`."""
    corpus = CORPORA[name]
    examples: dict[str | bytes, Example] = {}
    for origin in archives or corpus.urls:
        with Path(origin).open("rb") if archives else _download(origin) as archive:
            examples |= {example.message: example for example in _read(corpus, origin, archive)}
    if missing := {"spam", "ham"} - {example.label for example in examples.values()}:
        raise InputError(f"there is no {min(missing)} in these archives; give each with --archive")
    _write(cache_path(name), examples.values())


def _download(url: str) -> IO[bytes]:
    from http.client import HTTPException
    from urllib.request import urlopen

    archive, deadline = io.BytesIO(), time.monotonic() + MAX_DOWNLOAD_SECONDS
    try:
        with urlopen(url, timeout=MAX_SILENCE_SECONDS) as response:
            while block := response.read1(2**16):
                archive.write(block)
                if archive.tell() > MAX_ARCHIVE_BYTES:
                    raise LimitError(f"{url} is past the limit of {MAX_ARCHIVE_BYTES >> 20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
            if response.length:
                raise ConnectionError("the download was cut short")
    except (OSError, HTTPException) as error:
        raise UnavailableError(
            f"cannot fetch {url} ({error}); try again, or download it and use --archive FILE"
        ) from None
    return archive


def _read(corpus: Corpus, origin: str, archive: IO[bytes]) -> list[Example]:
    from tarfile import TarError
    from zipfile import BadZipFile

    examples: list[Example] = []
    room = MAX_UNPACKED_BYTES
    try:
        for name, size, member in _members(archive):
            if (room := room - size) < 0:
                raise LimitError(f"{origin} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")
            examples += corpus.read(name, member.read(size))
    except (BadZipFile, TarError, EOFError, OSError, RuntimeError, zlib.error):
        raise InputError(f"{origin} is not a whole zip or tar archive") from None
    except (KeyError, ValueError, csv.Error):
        examples = []
    if not examples:
        raise InputError(f"{origin} is not laid out like {corpus.urls[0]}")
    return examples


def _members(archive: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each file. Nothing is extracted to disk."""
    import tarfile
    import zipfile

    is_zip = zipfile.is_zipfile(archive)
    archive.seek(0)
    if is_zip:
        with zipfile.ZipFile(archive) as files:
            for file in files.infolist():
                yield file.filename, file.file_size, files.open(file)
    else:
        with tarfile.open(fileobj=archive) as entries:
            for entry in entries:
                if entry.isfile() and (content := entries.extractfile(entry)):
                    yield entry.name, entry.size, content


def _write(path: Path, examples: Iterable[Example]) -> None:
    lines = []
    for message, label in examples:
        body = {"text": message} if isinstance(message, str) else {"raw": message.decode("latin-1")}
        lines.append(json.dumps({"label": label} | body).encode() + b"\n")
    # Sorting by digest is a shuffle that depends on neither the archives' order nor Python's.
    lines.sort(key=lambda line: hashlib.sha256(line).digest())
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(gzip.compress(b"".join(lines), compresslevel=6, mtime=0))
        draft.replace(path)
