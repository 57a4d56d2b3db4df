"""Time and peak memory of `spamfilter maildir` on a big Maildir, with the filter in process.

The mails of a labelled corpus are taught, and then repeated under new Message-IDs.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

from spamfilter.datasets.messages import Item, read_labelled

SPAMFILTER = [sys.executable, "-m", "spamfilter"]


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True))
@click.option("--mails", default=50_000, show_default=True)
def main(corpus: str, mails: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        maildir, store = Path(scratch, "Maildir"), ["--store", f"{scratch}/model.db"]
        subprocess.run([*SPAMFILTER, "train", corpus, *store], check=True)
        for part in ("cur", "new", "tmp"):
            (maildir / part).mkdir(parents=True)
        for number, raw in enumerate(itertools.islice(_endless(corpus), mails)):
            (maildir / f"new/{number}").write_bytes(b"Message-ID: <%d@example>\n" % number + raw)
        for name in ("First pass", "Second pass", "Nothing changed"):
            time.sleep(2)  # A folder that changed within two seconds is always listed again.
            _measure(name, [*SPAMFILTER, "maildir", str(maildir), *store])


def _endless(corpus: str) -> Iterator[bytes]:
    """Read again for each round: memory held here would count in the child's peak."""
    while True:
        for item in read_labelled(corpus):
            if isinstance(item, Item):
                raw = item.message
                if isinstance(raw, str):
                    raw = b"\n" + raw.encode()
                yield raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw


def _measure(name: str, command: list[str]) -> None:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
        if status or not child.stdout:
            raise click.ClickException(f"{' '.join(command)} failed")
        click.echo(
            f"{name}: {time.monotonic() - start:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of"
            f" CPU, {used.ru_maxrss / 1024:.0f} MiB. {child.stdout.read().decode().strip()}"
        )


if __name__ == "__main__":
    main()
