"""Weighted means of rows that are numbered by group, in any order."""

import numpy as np


def means_by(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean row of each group. No group may be empty.

    >>> means_by(np.array([0, 1, 0]), np.array([[0.0], [5.0], [4.0]]), np.array([3, 1, 1])).tolist()
    [[1.0], [5.0]]
    """
    if not len(groups):
        return np.empty(rows.shape)
    sums = [np.bincount(groups, column * weights) for column in rows.T]
    total_weights = np.bincount(groups, weights)
    return np.column_stack(sums) / total_weights[:, None]
