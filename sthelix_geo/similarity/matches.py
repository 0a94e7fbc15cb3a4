"""`compare`: the nearest helixes to each one."""

import os
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError, LimitError, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import CompareOptions
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.similarity import MATCHES
from sthelix_geo.similarity.descriptors import descriptors_of
from sthelix_geo.similarity.lives import Lives, as_helixes
from sthelix_geo.similarity.neighbours import NO_SELF, Neighbours, nearest_neighbours

MOST_MATCHES = 20_000_000
"""The rows of the result, which must fit in memory."""
MOST_PAIRS = 40_000_000_000
"""Every pair is looked at, so this bounds the time: it is 200,000 helixes compared with each other."""

# How far apart one object's start may lie in two sets. Another CRS or file format moves a centre a little.
_SAME_START_RADII = 0.01
_SAME_START_M = 0.01


@keywords_from(CompareOptions)
def compare(
    helixes: HelixSet | str | os.PathLike[str], others: HelixSet | str | os.PathLike[str] | None = None, **options: Any
) -> pd.DataFrame:
    """Find the helixes that behaved most like each one.

    An object is never its own match. Among ``others`` it is known by its id, and by where and when it began.

    Parameters
    ----------
    helixes : HelixSet or path
        The helixes to find matches for, or their file.
    others : HelixSet or path, optional
        The helixes to search. By default, ``helixes`` themselves.

    Returns
    -------
    DataFrame
        The layer ``matches``: each ``id`` with the ``other_id`` of a match, its ``rank`` (from 1) and its ``distance``
        (0 for the same behaviour).

    Examples
    --------
    >>> from sthelix_geo import build, synthetic
    >>> matches = compare(build(synthetic.scene(), id_field="name"))
    >>> matches[["id", "other_id", "rank"]].to_numpy().tolist()
    [['fire', 'storm', 1], ['storm', 'fire', 1]]
    """
    settings = CompareOptions.parse(options)
    whole_set = as_helixes(helixes)
    asking = whole_set.select(settings.ids) if settings.ids else whole_set
    searched = whole_set if others is None else as_helixes(others)
    top = min(settings.top, len(searched))
    _check_limits(len(asking), len(searched), top)
    _check_comparable(asking, searched, settings)

    neighbours = _search(asking, searched, settings, top)
    columns = {
        "id": asking.spines["id"].array.take(neighbours.rows),
        "other_id": searched.spines["id"].array.take(neighbours.other_rows),
        "rank": neighbours.ranks(),
        "distance": neighbours.distances,
    }
    return make_layer(MATCHES, columns)


def _check_limits(asking_count: int, searched_count: int, top: int) -> None:
    if asking_count * top > MOST_MATCHES or asking_count * searched_count > MOST_PAIRS:
        raise LimitError(
            f"The `top` {top:,} of {searched_count:,} helixes for each of {asking_count:,} is past the limit of "
            f"{MOST_MATCHES:,} matches or {MOST_PAIRS:,} pairs. Lower `top`, or choose `ids`."
        )


def _check_comparable(asking: HelixSet, searched: HelixSet, settings: CompareOptions) -> None:
    """Refuse to compare places that have nothing in common, and warn of comparing outlines with points."""
    if "place" in settings.keep and asking.ground.local != searched.ground.local:
        raise InputError("One set is on a local plane and one on the Earth, so `keep` cannot compare their places.")
    both_have_helixes = len(asking) > 0 and len(searched) > 0
    only_one_has_outlines = asking.outlines.empty != searched.outlines.empty
    if both_have_helixes and only_one_has_outlines and settings.deformation != 0:
        warn("Only one of the two sets has outlines. Give `deformation` 0 to compare their motion alone.")


def _search(asking: HelixSet, searched: HelixSet, settings: CompareOptions, top: int) -> Neighbours:
    searched_lives = Lives.of(searched)
    theirs = descriptors_of(searched_lives, settings)
    if asking is searched:
        asking_lives = searched_lives
        mine = theirs
    else:
        asking_lives = Lives.of(asking)
        mine = descriptors_of(asking_lives, settings)
    return nearest_neighbours(mine, theirs, _own_rows(asking_lives, searched_lives), top)


def _own_rows(mine: Lives, theirs: Lives) -> np.ndarray:
    """The row of each helix among the others, or `NO_SELF`.

    Every run numbers its objects from 1, so an id is not enough. The two must also begin at one time and place.
    """
    my_ids = pd.Index(mine.helixes.spines["id"].astype(str))
    their_ids = pd.Index(theirs.helixes.spines["id"].astype(str))
    namesakes = their_ids.get_indexer(my_ids)
    rows = np.flatnonzero(namesakes >= 0)
    other_rows = namesakes[rows]

    apart_m = np.linalg.norm(mine.start_places()[rows] - theirs.start_places()[other_rows], axis=1)
    same_place = apart_m <= _SAME_START_RADII * mine.radius_m[rows] + _SAME_START_M
    same_time = mine.spines.first[rows] == theirs.spines.first[other_rows]

    own_rows = np.full(len(mine), NO_SELF)
    own_rows[rows] = np.where(same_place & same_time, other_rows, NO_SELF)
    return own_rows
