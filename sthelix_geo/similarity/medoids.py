"""k-medoids on a table of distances. A group's medoid is the member nearest to all the others."""

from collections.abc import Sequence

import numpy as np

from sthelix_geo.similarity.descriptors import DISTANCE_DECIMALS

_MAX_GROUPS_TRIED = 12  # where no number is asked for; more would be hard to take in
_MAX_ROUNDS = 50  # ends the search if ties make it go round in a circle
_SAME_DISTANCE = 1e-5  # a smaller distance is taken for a rounding error between two equal behaviours


def find_medoids(distances: np.ndarray, count: int | None) -> np.ndarray:
    """The rows of the medoids of ``count`` groups, or of fewer if there are not so many different rows.

    The search starts from Ward's tree, so nothing in it is random. Without a ``count``, the one with the best mean
    silhouette is taken.

    >>> places = np.array([0.0, 1, 2, 10, 11, 12])
    >>> find_medoids(np.abs(places[:, None] - places), None).tolist()
    [1, 4]
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    size = len(distances)
    if size == 1:
        return np.zeros(1, int)
    distances = np.where(distances > _SAME_DISTANCE, distances, 0)
    tree = linkage(distances[np.triu_indices(size, 1)], "ward")

    trials = []
    for number in [count] if count else _counts_to_try(size):
        labels = fcluster(tree, number, "maxclust")
        trials.append(_refine(distances, labels))
    return max(trials, key=lambda medoids: _mean_silhouette(distances, _nearest_medoid(distances, medoids)))


def _counts_to_try(size: int) -> Sequence[int]:
    """A silhouette needs at least two groups, and fewer groups than members."""
    most = min(_MAX_GROUPS_TRIED, size - 1)
    return range(2, most + 1) if most > 1 else [1]


def _refine(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Find each group's medoid, regroup round the medoids, and repeat until they stay the same."""
    medoids = np.zeros(0, int)
    for _ in range(_MAX_ROUNDS):
        is_member = _membership(labels)
        total_to_group = (distances @ is_member).round(DISTANCE_DECIMALS)
        most_central = np.where(is_member, total_to_group, np.inf).argmin(axis=0)
        previous = medoids
        medoids = np.sort(most_central)
        if np.array_equal(medoids, previous):
            break
        labels = _nearest_medoid(distances, medoids)
    return medoids


def _nearest_medoid(distances: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    return distances[:, medoids].argmin(axis=1)


def _membership(labels: np.ndarray) -> np.ndarray:
    """A table of rows by groups, true where the row is in the group."""
    return labels[:, None] == np.unique(labels)


def _mean_silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """How much nearer rows are to their own group than to the next, from −1 to 1. A row that is alone counts as 0."""
    is_member = _membership(labels)
    sizes = is_member.sum(axis=0)
    if len(sizes) == 1:
        return 0.0
    total_to_group = distances @ is_member
    fellow_count = is_member @ sizes - 1
    to_own = total_to_group[is_member] / np.maximum(fellow_count, 1)
    to_next = np.where(is_member, np.inf, total_to_group / sizes).min(axis=1)

    larger = np.maximum(to_own, to_next)
    silhouettes = (to_next - to_own) / np.maximum(larger, _SAME_DISTANCE)
    return float(np.mean(np.where(fellow_count > 0, silhouettes, 0)))
