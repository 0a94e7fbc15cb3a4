"""`cluster`: groups of helixes round their most typical members."""

from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo.errors import OptionError, counted, warn
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import ClusterOptions
from sthelix_geo.similarity.lives import Lives
from sthelix_geo.similarity.matches import BLOCK, Helixes, described, opened

_SAMPLE = 1500
_MOST_TRIED = 12
_SAME = 1e-5


@keywords_from(ClusterOptions)
def cluster(helixes: Helixes, **options: Any) -> pd.DataFrame:
    """Group helixes by behaviour, with the measures of `compare`.

    The table has each ``id`` with its ``group`` (from 1, the largest first), the ``typical_id`` of that group's most
    typical helix, whether it is that ``typical`` one, and its ``distance`` from it.

    >>> from sthelix_geo import build, synthetic
    >>> cluster(build(synthetic.behaviours(27), id_field="name"), groups=9)["group"].value_counts().tolist()
    [3, 3, 3, 3, 3, 3, 3, 3, 3]
    """
    settings, helixes = ClusterOptions.parse(options), opened(helixes)
    if (settings.groups or 0) > len(helixes) > 0:
        raise OptionError(
            f"`groups` is {settings.groups}, with only {counted(len(helixes), 'helix', 'helixes')}. Ask for fewer."
        )
    group, typical, distance = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    if len(helixes):
        found = described(Lives.of(helixes), settings)
        sample = np.sort(np.random.default_rng(0).permutation(len(found))[:_SAMPLE])
        medoids = sample[_medoids(_table(found.take(sample), found.take(sample)), settings.groups)]
        if len(medoids) < (settings.groups or 0):
            warn(f"There are too few different behaviours for {settings.groups} `groups`, so there are {len(medoids)}.")
        nearest = _table(found, found.take(medoids)).argmin(axis=1)
        nearest[medoids] = np.arange(len(medoids))
        group, typical = np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest], medoids[nearest]
        distance = found.paired(found.take(typical)).round(9)
    ids = helixes.spines["id"].array
    columns = {"typical_id": ids.take(typical), "typical": typical == np.arange(len(ids)), "distance": distance}
    return pd.DataFrame({"id": ids, "group": group + 1, **columns})


def _table(mine: Any, theirs: Any) -> np.ndarray:
    size = max(BLOCK // 4 // len(theirs), 1)
    return np.vstack([mine.take(slice(start, start + size)).table(theirs) for start in range(0, len(mine), size)])


def _medoids(table: np.ndarray, count: int | None) -> np.ndarray:
    """Ward's tree gives a start that needs no luck. Without a ``count``, the best mean silhouette chooses it."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(table) == 1:
        return np.zeros(1, int)
    table = np.where(table > _SAME, table, 0)
    tree = linkage(table[np.triu_indices(len(table), 1)], "ward")
    counts = [count] if count else range(2, min(_MOST_TRIED, len(table) - 1) + 1) or [1]
    trials = [_settled(table, fcluster(tree, number, "maxclust")) for number in counts]
    return max(trials, key=lambda medoids: _silhouette(table, table[:, medoids].argmin(axis=1)))


def _settled(table: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Take the member nearest to all others in each group, regroup round those, and so on until nothing moves."""
    medoids = np.zeros(0, int)
    for _ in range(50):
        members = labels[:, None] == np.unique(labels)
        found = np.sort(np.where(members, (table @ members).round(9), np.inf).argmin(axis=0))
        if np.array_equal(found, medoids):
            break
        medoids, labels = found, table[:, found].argmin(axis=1)
    return medoids


def _silhouette(table: np.ndarray, labels: np.ndarray) -> float:
    members = labels[:, None] == np.unique(labels)
    if members.shape[1] == 1:
        return 0.0
    sums, sizes = table @ members, members.sum(axis=0)
    mates = members @ sizes - 1
    own, other = sums[members] / np.maximum(mates, 1), np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((mates > 0) * (other - own) / np.maximum(np.maximum(own, other), _SAME)))
