import io
import socket
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from spamfilter import InputError, LimitError, UnavailableError
from spamfilter.datasets.messages import read_labelled
from spamfilter_corpora import public
from tests.support import run

SMS = 'ham\t"Lunch at noon\nspam\tWin £100\nham\t"Lunch at noon\n'
COMMENTS = 'COMMENT_ID,AUTHOR,DATE,CONTENT,CLASS\na,x,,"Visit,\nmy page",1\nb,y,,Nice song,0\n'
MAILS = {
    "20030228_easy_ham": ("easy_ham", b"Subject: Lunch\n\n\xa3\n", "ham"),
    "20030228_easy_ham_2": ("easy_ham_2", b"Subject: Tea\n\n", "ham"),
    "20030228_hard_ham": ("hard_ham", b"Subject: Receipt\n\n", "ham"),
    "20030228_spam": ("spam", b"Subject: Prize\n\n", "spam"),
    "20050311_spam_2": ("spam_2", b"Subject: Loan\n\n", "spam"),
}
EXPECTED = {
    "sms": [('"Lunch at noon', "ham"), ("Win £100", "spam")],
    "youtube": [("Nice song", "ham"), ("Visit,\nmy page", "spam")],
    "spamassassin": sorted((mail, label) for _, mail, label in MAILS.values()),
}


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def write_tar(path, files):
    with tarfile.open(path, "w:bz2") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def point(monkeypatch, name, port):
    corpus = public.CORPORA[name]
    urls = [f"http://127.0.0.1:{port}/{url.rpartition('/')[2]}" for url in corpus.urls]
    monkeypatch.setitem(public.CORPORA, name, corpus._replace(urls=urls))


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A local stand-in for the publishers, and an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    write_zip("sms+spam+collection.zip", {"SMSSpamCollection": SMS, "readme": "About"})
    files = {"Youtube01-Psy.csv": COMMENTS, "__MACOSX/._Youtube01-Psy.csv": b"\0\xff"}
    write_zip("youtube+spam+collection.zip", files)
    for name, (folder, mail, _) in MAILS.items():
        write_tar(f"{name}.tar.bz2", {f"{folder}/00001.0a1b": mail, f"{folder}/cmds": b"mv a b"})
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        for name in public.CORPORA:
            point(monkeypatch, name, server.server_port)
        yield tmp_path
        server.shutdown()


def cached(name):
    return sorted(item[1:] for item in read_labelled(public.locate(name)))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_fetched_corpus_is_read_by_name(name):
    public.fetch(name)
    assert cached(name) == EXPECTED[name]
    assert list(public.cache_path(name).parent.iterdir()) == [public.cache_path(name)]


def test_the_order_of_archives_does_not_change_the_file():
    public.fetch("spamassassin")
    first = public.cache_path("spamassassin").read_bytes()
    public.fetch("spamassassin", [f"{name}.tar.bz2" for name in reversed(MAILS)])
    assert public.cache_path("spamassassin").read_bytes() == first


def test_locate(site):
    assert public.locate("other.csv") == "other.csv"
    with pytest.raises(InputError, match="spamfilter corpora get sms"):
        public.locate("sms")
    public.fetch("sms")
    (site / "sms").touch()
    assert public.locate("sms") == "sms"


def test_a_failed_fetch_keeps_the_cached_corpus(site):
    public.fetch("sms")
    archive = site / "sms+spam+collection.zip"
    archive.write_bytes(archive.read_bytes()[:60])
    with pytest.raises(InputError, match="not a whole zip or tar"):
        public.fetch("sms")
    archive.unlink()
    with pytest.raises(UnavailableError, match=r"404.*--archive"):
        public.fetch("sms")
    assert cached("sms") == EXPECTED["sms"]


def test_the_wrong_archives_are_refused():
    with pytest.raises(InputError, match="not laid out like"):
        public.fetch("sms", ["youtube+spam+collection.zip"])
    with pytest.raises(InputError, match="no ham"):
        public.fetch("spamassassin", ["20030228_spam.tar.bz2"])


@pytest.mark.parametrize(
    ("limit", "error"),
    [
        ("MAX_ARCHIVE_BYTES", LimitError),
        ("MAX_UNPACKED_BYTES", LimitError),
        ("MAX_DOWNLOAD_SECONDS", UnavailableError),
    ],
)
def test_limits(monkeypatch, limit, error):
    monkeypatch.setattr(public, limit, 0)
    with pytest.raises(error):
        public.fetch("sms")
    assert not public.cache_path("sms").exists()


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(public, "MAX_SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        point(monkeypatch, "sms", listener.getsockname()[1])
        with pytest.raises(UnavailableError, match="timed out"):
            public.fetch("sms")


def test_the_commands_show_credit_terms_and_state():
    output = run("corpora", "get", "sms", "--archive", "sms+spam+collection.zip").stdout
    assert public.CORPORA["sms"].credit in output
    assert public.CORPORA["sms"].terms in output
    assert "1 spam and 1 ham" in output
    listing = run("corpora", "list").stdout
    assert f"1 spam and 1 ham in {public.cache_path('sms')}" in listing
    assert listing.count("not fetched") == 2


def test_archive_takes_what_a_shell_pattern_gives(site):
    run("corpora", "get", "spamassassin", "--archive", *site.glob("*.bz2"))
    assert cached("spamassassin") == EXPECTED["spamassassin"]
