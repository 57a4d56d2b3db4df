"""`spamfilter corpora`: public labelled corpora."""

import click

from spamfilter_corpora.public import CORPORA, cache_path, fetch


@click.group("corpora")
def corpora_command() -> None:
    """Fetch public corpora, for train, evaluate and compare to take by name.

    \b
    Example:
      spamfilter corpora get sms
      spamfilter evaluate sms
    """


@corpora_command.command("list")
def list_command() -> None:
    """Show each corpus, its credit and terms, and whether it has been fetched.

    \b
    Example:
      spamfilter corpora list
    """
    for name in CORPORA:
        _describe(name)
        path = cache_path(name)
        click.echo(f"  File:   {path if path.exists() else 'not fetched'}")


@corpora_command.command("get")
@click.argument("name", type=click.Choice(list(CORPORA), case_sensitive=False))
@click.option(
    "--archive",
    "archives",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Read the publisher's archive from this file and download nothing. Repeatable.",
)
def get_command(name: str, archives: tuple[str, ...]) -> None:
    """Fetch a corpus from its publisher into the cache.

    \b
    Example:
      spamfilter corpora get spamassassin
      spamfilter corpora get sms --archive sms+spam+collection.zip
    """
    _describe(name)
    labels = [example.label for example in fetch(name, archives)]
    spam, ham = labels.count("spam"), labels.count("ham")
    click.echo(f"Saved {spam:,} spam and {ham:,} ham to {cache_path(name)}")


def _describe(name: str) -> None:
    corpus = CORPORA[name]
    click.echo(f"{name}: {corpus.about}\n  Credit: {corpus.credit}\n  Terms:  {corpus.terms}")
