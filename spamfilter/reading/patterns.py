"""Ways to write regular expressions that `re` searches faster than the obvious ones."""

from itertools import groupby


def run_of(characters: str) -> str:
    """`[characters]+`. Only a pattern that starts with a plain class gets the quick scan."""
    return f"[{characters}][{characters}]*+"


def one_of(words: str) -> str:
    """Any of the words, in any letter case. Grouping by initial turns other words down sooner."""
    branches = (
        f"[{initial}{initial.upper()}](?ai:{'|'.join(word[1:] for word in group)})"
        for initial, group in groupby(sorted(words.split()), key=lambda word: word[0])
    )
    return f"(?:{'|'.join(branches)})"
