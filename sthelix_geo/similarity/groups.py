"""`cluster`: groups of helixes round their most typical members."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo.errors import OptionError, counted, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import ClusterOptions
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.similarity import GROUPS
from sthelix_geo.similarity.descriptors import BLOCK_PAIRS, DISTANCE_DECIMALS, Descriptors, descriptors_of
from sthelix_geo.similarity.lives import Lives, as_helixes
from sthelix_geo.similarity.medoids import find_medoids

_SAMPLE_SIZE = 1500  # helixes: a larger sample misses fewer rare kinds, but its table grows with the square
_SAMPLE_SEED = 0  # fixed, so that the same helixes always give the same groups
_TABLE_BLOCK_PAIRS = BLOCK_PAIRS // 4  # a table with turns holds a value of each pair for each of four orders

_GROUPS_WITHOUT_SPINES = replace(GROUPS, geometry=None)


class _Grouping(NamedTuple):
    """For each helix: its group, from 1; the row of that group's medoid; and its distance from that one."""

    groups: np.ndarray
    medoid_rows: np.ndarray
    distances: np.ndarray


@keywords_from(ClusterOptions)
def cluster(helixes: HelixSet | str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Group helixes by their behaviour, with the measures of `compare`.

    Parameters
    ----------
    helixes : HelixSet or path
        The helixes, or their file.

    Returns
    -------
    DataFrame
        The fields of the layer ``groups``, in the order of the spines: each ``id`` with its ``group`` (from 1, the
        largest first), the ``typical_id`` of that group's most typical helix, whether it is that ``typical`` one, and
        its ``distance`` from it.

    Examples
    --------
    >>> from sthelix_geo import build, synthetic
    >>> groups = cluster(build(synthetic.behaviours(27), id_field="name"), groups=9)
    >>> groups["group"].value_counts().tolist()
    [3, 3, 3, 3, 3, 3, 3, 3, 3]
    """
    settings = ClusterOptions.parse(options)
    helixes = as_helixes(helixes)
    grouping = _group(helixes, settings)
    ids = helixes.spines["id"].array
    columns = {
        "id": ids,
        "group": grouping.groups,
        "typical_id": ids.take(grouping.medoid_rows),
        "typical": grouping.medoid_rows == np.arange(len(ids)),
        "distance": grouping.distances,
    }
    return make_layer(_GROUPS_WITHOUT_SPINES, columns)


def _group(helixes: HelixSet, settings: ClusterOptions) -> _Grouping:
    if not len(helixes):
        return _Grouping(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    asked = settings.groups
    if asked and asked > len(helixes):
        raise OptionError(f"`groups` is {asked}, with only {counted(len(helixes), 'helix', 'helixes')}. Ask for fewer.")

    descriptors = descriptors_of(Lives.of(helixes), settings)
    medoids = _medoids_of_sample(descriptors, asked)
    if asked and len(medoids) < asked:
        warn(f"There are too few different behaviours for {asked} `groups`, so there are {len(medoids)}.")

    labels = _distance_table(descriptors, descriptors.take(medoids)).argmin(axis=1)
    labels[medoids] = np.arange(len(medoids))  # a medoid stays in its own group, even if another is as near
    medoid_rows = medoids[labels]
    distances = descriptors.paired_distances(descriptors.take(medoid_rows))
    return _Grouping(_numbered_by_size(labels), medoid_rows, distances.round(DISTANCE_DECIMALS))


def _medoids_of_sample(descriptors: Descriptors, count: int | None) -> np.ndarray:
    """The rows of the medoids, sought in a sample if there are many helixes."""
    shuffled = np.random.default_rng(_SAMPLE_SEED).permutation(len(descriptors))
    sample_rows = np.sort(shuffled[:_SAMPLE_SIZE])
    distances = _distance_table(descriptors.take(sample_rows), descriptors.take(sample_rows))
    return sample_rows[find_medoids(distances, count)]


def _distance_table(mine: Descriptors, theirs: Descriptors) -> np.ndarray:
    """The whole table, worked out a block of rows at a time."""
    block_size = max(_TABLE_BLOCK_PAIRS // len(theirs), 1)
    blocks = []
    for start in range(0, len(mine), block_size):
        block = mine.take(slice(start, start + block_size))
        blocks.append(block.distance_table(theirs))
    return np.vstack(blocks)


def _numbered_by_size(labels: np.ndarray) -> np.ndarray:
    """The labels numbered from 1, the largest group first.

    >>> _numbered_by_size(np.array([0, 1, 1, 2])).tolist()
    [2, 1, 1, 3]
    """
    largest_first = np.argsort(-np.bincount(labels), kind="stable")
    numbers = np.argsort(largest_first) + 1
    return numbers[labels]
