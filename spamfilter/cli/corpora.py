"""`spamfilter corpora`: public labelled corpora."""

import click

from spamfilter_corpora.public import CORPORA, cache_path, cached_labels, fetch

_ARCHIVE = click.Path(exists=True, dir_okay=False)


@click.group("corpora")
def corpora_command() -> None:
    """Fetch public corpora of labelled messages.

    The commands train, evaluate and compare then take them by name.

    \b
    Example:
      spamfilter corpora get sms
      spamfilter evaluate sms
    """


@corpora_command.command("list")
def list_command() -> None:
    """Show each corpus, its terms, and what has been fetched.

    \b
    Example:
      spamfilter corpora list
    """
    for name in CORPORA:
        _describe(name)
        click.echo(f"  Cached: {_cached(name) if cache_path(name).exists() else 'not fetched'}")


@corpora_command.command("get")
@click.argument("name", type=click.Choice(list(CORPORA), case_sensitive=False))
@click.argument("more", nargs=-1, type=_ARCHIVE, metavar="[--archive FILE...]")
@click.option(
    "--archive",
    "archives",
    multiple=True,
    type=_ARCHIVE,
    help="Read the publisher's archives from one or more files, and download nothing.",
)
def get_command(name: str, archives: tuple[str, ...], more: tuple[str, ...]) -> None:
    """Fetch a corpus from its publisher into the cache.

    \b
    Example:
      spamfilter corpora get spamassassin
      spamfilter corpora get spamassassin --archive *.tar.bz2
    """
    _describe(name)
    fetch(name, archives + more)
    click.echo(f"Saved {_cached(name)}")


def _cached(name: str) -> str:
    labels = cached_labels(name)
    return f"{labels.count('spam'):,} spam and {labels.count('ham'):,} ham in {cache_path(name)}"


def _describe(name: str) -> None:
    corpus = CORPORA[name]
    click.echo(f"{name}: {corpus.about}\n  Credit: {corpus.credit}\n  Terms:  {corpus.terms}")
