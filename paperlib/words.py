"""Values, lists and counts as words, for messages and for pages."""

import datetime
from collections.abc import Iterable

import numpy as np


def as_text(value: object) -> str:
    """A cell as a spreadsheet shows it: 1.0 is "1", and a date has no midnight."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def listing(items: Iterable[object], empty: str = "none", most: int = 12) -> str:
    """a, b and c, cut short past `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or empty


def quoted(*items: object, most: int = 8) -> str:
    """Names or values from a user's table: 'a', 'b' and 3 more."""
    return listing((f"'{as_text(item)[:60]}'" for item in items), most=most)


def counted(number: int, noun: str) -> str:
    """1 row, 2 rows."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
