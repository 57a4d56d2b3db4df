"""`spamfilter tree`."""

from pathlib import Path

import click

from spamfilter import Settings, connect
from spamfilter.commands import with_settings


@click.command("tree")
@click.option("--fit", is_flag=True, help="Fit it afresh, even if the saved tree is up to date.")
@click.option("--rules", is_flag=True, help="Print it as IF-THEN rules.")
@click.option(
    "--svg", type=click.Path(dir_okay=False, path_type=Path), help="Draw it in this file too."
)
@with_settings
def tree_command(settings: Settings, fit: bool, rules: bool, svg: Path | None) -> None:
    """Show the decision tree that the store's lessons give.

    This is the tree that `classify --model tree` uses. It asks about a message's features, such as
    its links and capitals, and not about its words.

    \b
    Example:
      spamfilter tree --rules --svg tree.svg
    """
    with connect(settings) as filter:
        tree = filter.fit_tree() if fit else filter.tree()
    if svg:
        svg.write_text(tree.svg, encoding="utf-8")
    click.echo("\n".join(tree.rules) if rules else tree.text)
