import sqlite3
from contextlib import closing

from spamfilter_plugins.mailboxes.ledger import Ledger
from spamfilter_plugins.mailboxes.mailbox import INBOX, Head


def steps(mails):
    """How much SQLite does to sort this many mails, and then for a pass with nothing to do."""
    with closing(sqlite3.connect(":memory:")) as database:
        ledger, ticks = Ledger(database), []
        database.set_progress_handler(lambda: ticks.append(1), 10)
        ledger.add(INBOX, "kept", (Head(str(n), b"Subject: %d" % n, True) for n in range(mails)))
        assert ledger.moves() == ledger.examples() == []
        copies = ledger.unsorted()
        assert len(copies) == mails
        ledger.judged(copies, spam := copies[::2])
        ledger.moved(spam, [copy.key for copy in spam], "Junk")
        assert ledger.moves() == []
        sorting = len(ticks)
        assert ledger.moves() == ledger.unsorted() == []
        return sorting, len(ticks) - sorting


def test_work_grows_with_the_new_mail_only():
    (sorting, idle), (more_sorting, more_idle) = steps(100), steps(800)
    assert more_sorting < 9 * sorting
    assert more_idle <= idle + 5
