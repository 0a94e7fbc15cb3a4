"""The version of the stored format, and the chain of migrations that brings an earlier one up to it.

A newer layer or field needs no migration, since it opens empty or null. A migration is needed where a stored name or
meaning changes, or where a new value can be derived from what was stored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Stored:
    """A result as its file holds it: the name of its kind, its layers, and its own keys of the key-value table."""

    kind: str
    layers: dict[str, pd.DataFrame]
    meta: dict[str, Any]


MIGRATIONS: list[Callable[[Stored], Stored]] = []
"""The first takes version 1 to version 2, and so on. Each works on stored names, and never changes once released."""


def format_version() -> int:
    """The version that is written, and the newest that can be read."""
    return len(MIGRATIONS) + 1


def migrated(stored: Stored, version: int) -> Stored:
    """A result of some ``version``, as the newest one would hold it."""
    for migrate in MIGRATIONS[version - 1 :]:
        stored = migrate(stored)
    return stored
