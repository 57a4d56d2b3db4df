"""Traits: yes-or-no facts about a message, named for people, and made from its features."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from spamfilter.reading.features import FEATURES, features
from spamfilter.reading.message import Message


def traits(messages: Iterable[Message]) -> dict[str, NDArray[np.bool_]]:
    """For each trait, whether each message has it."""
    rows = np.reshape([features(message) for message in messages], (-1, len(FEATURES)))
    values = {name: column for (name, _), column in zip(FEATURES, rows.T, strict=True)}
    is_mail = values["is_mail"] > 0
    return {
        "under 10 words": values["words"] < 10,
        "over 300 words": values["words"] > 300,
        "mostly capitals": values["capitals"] > 50,
        "over 10% digits": values["digits"] > 10,
        "has links": values["links"] > 0,
        "over 10 links": values["links"] > 10,
        "has a currency sign": values["currency"] > 0,
        "has an exclamation mark": values["exclamations"] > 0,
        "over 3 exclamation marks": values["exclamations"] > 3,
        "has a question mark": values["questions"] > 0,
        "over 4 digits in a row": values["digit_run"] > 4,
        "mostly outside ASCII": values["non_ascii"] > 50,
        "has disguised words": values["disguises"] > 0,
        "has hidden text": values["hidden_html"] > 0,
        "has HTML": values["html"] > 0,
        "has images": values["images"] > 0,
        "has attachments": values["attachments"] > 0,
        "no subject": is_mail & (values["subject_length"] == 0),
        "subject mostly capitals": values["subject_capitals"] > 50,
        "is a reply": values["is_reply"] > 0,
        "no recipient": is_mail & (values["recipients"] == 0),
        "over 4 recipients": values["recipients"] > 4,
    }
