"""`spamfilter compare`."""

import click


@click.command("compare")
@click.argument("corpus")
def compare_command(corpus: str) -> None:
    """Cross-validate every model on the same folds of a labelled corpus.

    \b
    Example:
      spamfilter compare messages.csv
    """
    raise click.ClickException("not written yet")
