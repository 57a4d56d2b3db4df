"""For authors of commands: the flags that say where the model is."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from spamfilter.settings import Settings, load_settings

_FLAGS = [
    click.option("--store", metavar="PATH|URL", help="A SQLite file or a Redis URL."),
    click.option("--prefix", metavar="NAME", help="Which model in a shared Redis."),
    click.option("--url", metavar="URL", help="Use this running server instead of a store."),
    click.option("--config", metavar="FILE", help="A TOML file of settings."),
]


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a Click command the common flags, and pass it the `Settings` as its first argument.

    Any flag of the command that is named like a setting goes into the settings too.
    """

    @wraps(command)
    def run(config: str | None, **flags: Any) -> Any:
        given = {name: flags.pop(name) for name in Settings.__struct_fields__ if name in flags}
        return command(load_settings(config, **given), **flags)

    for flag in reversed(_FLAGS):
        run = flag(run)
    return run
