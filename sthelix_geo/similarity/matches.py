"""`compare`: the nearest helixes to each one, found a block at a time."""

import os
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo.errors import InputError, LimitError, warn
from sthelix_geo.helixset import HelixSet, read_input
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import CompareOptions, MeasureOptions
from sthelix_geo.similarity.abstract import states
from sthelix_geo.similarity.lives import Lives
from sthelix_geo.similarity.quantitative import signatures

MOST_MATCHES, MOST_PAIRS = 20_000_000, 40_000_000_000
BLOCK = 2_000_000
"""How many distances are held at once."""

Helixes = HelixSet | str | os.PathLike[str]


def opened(helixes: Helixes) -> HelixSet:
    if isinstance(helixes, str | os.PathLike):
        return read_input(helixes)
    if not isinstance(helixes, HelixSet):
        raise InputError(f"A {type(helixes).__name__} holds no helixes. Give what `build` returned, or its file.")
    return helixes


def described(lives: Lives, options: MeasureOptions) -> Any:
    """What the chosen measure knows of each helix. Either kind has ``take``, ``least``, ``paired`` and ``table``."""
    return (states if options.measure == "abstract" else signatures)(lives, options)


@keywords_from(CompareOptions)
def compare(helixes: Helixes, others: Helixes | None = None, **options: Any) -> pd.DataFrame:
    """The helixes among ``others``, or among the same set, that behaved most like each one.

    The table has ``id``, ``other_id``, ``rank`` (from 1) and ``distance`` (0 for the same behaviour). An object is
    never its own match: nor in ``others``, where it is known by its id and where and when it began.

    >>> from sthelix_geo import build, synthetic
    >>> compare(build(synthetic.scene(), id_field="name"))[["id", "other_id", "rank"]].to_numpy().tolist()
    [['fire', 'storm', 1], ['storm', 'fire', 1]]
    """
    settings, everything = CompareOptions.parse(options), opened(helixes)
    asking = everything.select(settings.ids) if settings.ids else everything
    among = everything if others is None else opened(others)
    top = min(settings.top, len(among))
    if len(asking) * top > MOST_MATCHES or len(asking) * len(among) > MOST_PAIRS:
        raise LimitError(
            f"The `top` {top:,} of {len(among):,} helixes for each of {len(asking):,} is past the limit of "
            f"{MOST_MATCHES:,} matches or {MOST_PAIRS:,} pairs. Lower `top`, or choose `ids`."
        )
    if "place" in settings.keep and asking.ground.local != among.ground.local:
        raise InputError("One set is on a local plane and one on the Earth, so `keep` cannot compare their places.")
    theirs = Lives.of(among)
    mine = theirs if asking is among else Lives.of(asking)
    if (
        len(asking)
        and len(among)
        and bool(len(asking.outlines)) != bool(len(among.outlines))
        and settings.deformation != 0
    ):
        warn("Only one of the two sets has outlines. Give `deformation` 0 to compare their motion alone.")
    found = described(theirs, settings)
    rows, columns, distance = _nearest(
        found if mine is theirs else described(mine, settings), found, _selves(mine, theirs), top
    )
    return pd.DataFrame(
        {
            "id": asking.spines["id"].array.take(rows),
            "other_id": among.spines["id"].array.take(columns),
            "rank": np.arange(len(rows)) - np.searchsorted(rows, rows) + 1,
            "distance": distance,
        }
    )


def _selves(mine: Lives, theirs: Lives) -> np.ndarray:
    """Where each helix stands among the others, or −1. Every run numbers its objects from 1, so an id is not enough."""
    own, other = (pd.Index(lives.helixes.spines["id"].astype(str)) for lives in (mine, theirs))
    found = other.get_indexer(own)
    rows = np.flatnonzero(found >= 0)
    apart = np.linalg.norm(mine.places()[rows] - theirs.places()[found[rows]], axis=1)
    same = (mine.spines.first[rows] == theirs.spines.first[found[rows]]) & (apart <= 0.01 * mine.radius[rows] + 0.01)
    found[rows[~same]] = -1
    return found


def _nearest(mine: Any, theirs: Any, selves: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    size = max(BLOCK // max(len(theirs), 1), 1)
    starts, parts = range(0, len(mine) if top else 0, size), [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for start in progress.steps(starts, "Comparing", len(starts)):
        rows, columns, distance = _nearest_in_block(
            mine.take(slice(start, start + size)), theirs, selves[start : start + size], top
        )
        parts.append((rows + start, columns, distance))
    return tuple(np.concatenate(part) for part in zip(*parts, strict=True))


def _nearest_in_block(mine: Any, theirs: Any, selves: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    """Measure the likeliest pairs exactly, and then any other whose lower bound says that it may be nearer."""
    least, known = mine.least(theirs), np.flatnonzero(selves >= 0)
    least[known, selves[known]] = np.inf

    def measured(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        parts = [slice(start, start + 4096) for start in range(0, len(rows), 4096)]
        return np.concatenate(
            [np.zeros(0), *(mine.take(rows[part]).paired(theirs.take(columns[part])) for part in parts)]
        )

    rows, columns = np.repeat(np.arange(len(mine)), top), np.argpartition(least, top - 1, axis=1)[:, :top].ravel()
    distance = np.where(columns == selves[rows], np.inf, measured(rows, columns))
    least[rows, columns] = np.inf
    more = np.nonzero(least < distance.reshape(-1, top).max(axis=1, keepdims=True) ** 2 - 1e-12)
    rows, columns, distance = (
        np.append(*pair) for pair in zip((rows, columns, distance), (*more, measured(*more)), strict=True)
    )
    order = np.lexsort((columns, distance.round(9), rows))
    order = order[
        (np.arange(len(order)) - np.searchsorted(rows[order], rows[order]) < top) & np.isfinite(distance[order])
    ]
    return rows[order], columns[order], distance[order].round(9)
