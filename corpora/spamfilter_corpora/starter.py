"""Model-written, model-labelled messages that give an empty store its first lessons."""

import json
import random
from importlib.resources import files

from spamfilter import Example


def starter_examples() -> list[Example]:
    """Every starter message, with the classes and kinds mixed in the same order each time."""
    folder = files("spamfilter_corpora") / "starter_messages"
    examples = [
        _example(line)
        for name in ("ham_mails", "ham_texts", "spam_mails", "spam_texts")
        for line in (folder / f"{name}.jsonl").read_bytes().splitlines()
    ]
    random.Random(0).shuffle(examples)
    return examples


def _example(line: bytes) -> Example:
    row = json.loads(line)
    message = row["raw"].encode("latin-1") if "raw" in row else row["text"]
    return Example(message, row["label"])
