"""Groups of rows in one flat array: group ``i`` is ``values[offsets[i]:offsets[i + 1]]``."""

import itertools

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(counts: ArrayLike) -> np.ndarray:
    """
    >>> offsets_of([2, 0, 3]).tolist()
    [0, 2, 2, 5]
    """
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def group_offsets(*keys: np.ndarray) -> np.ndarray:
    """Offsets of the runs of rows that are equal in every key.

    >>> group_offsets(np.array([7, 7, 9])).tolist()
    [0, 2, 3]
    """
    begins = np.zeros(len(keys[0]) + 1, bool)
    begins[[0, -1]] = True
    for key in keys:
        begins[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(begins)


def owners(offsets: np.ndarray) -> np.ndarray:
    """The group of each row.

    >>> owners(np.array([0, 2, 2, 3])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Many ranges, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    offsets = offsets_of(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)


def take_groups(offsets: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some groups, and those groups' new offsets."""
    counts = offsets[groups + 1] - offsets[groups]
    return ranges(offsets[groups], counts), offsets_of(counts)


def argmax_by(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The row of each group's first greatest value. No group may be empty.

    >>> argmax_by(np.array([1, 4, 4, 2]), np.array([0, 3, 4])).tolist()
    [1, 3]
    """
    greatest = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, offsets[:-1]), np.diff(offsets)))
    return greatest[np.searchsorted(greatest, offsets[:-1])]


def median_by(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each group's median. No group may be empty."""
    ordered = values[np.lexsort((values, owners(offsets)))]
    middle = offsets[:-1] + offsets[1:] - 1
    return (ordered[middle // 2] + ordered[(middle + 1) // 2]) / 2


def batches(offsets: np.ndarray, size: int) -> list[slice]:
    """Slices of whole groups, each of about ``size`` rows.

    >>> batches(np.array([0, 2, 4, 9, 10]), 4)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None)]
    """
    cuts = group_offsets(offsets[:-1] // size).tolist()
    return [slice(a, b) for a, b in itertools.pairwise(cuts)]


def last_before(times: np.ndarray, offsets: np.ndarray, owner: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For each time ``asked`` of an ``owner``, its last row at or before that time, or else its first row."""
    low, high = offsets[owner], offsets[owner + 1] - 1
    while (low < high).any():
        middle = (low + high + 1) // 2
        passed = times[middle] <= asked
        low, high = np.where(passed, middle, low), np.where(passed, high, np.maximum(middle - 1, low))
    return low


def bracket(
    times: np.ndarray, offsets: np.ndarray, owner: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows before and after each time, and the share of the way from one to the other."""
    before = last_before(times, offsets, owner, asked)
    after = np.minimum(before + 1, offsets[owner + 1] - 1)
    span = times[after] - times[before]
    return before, after, np.clip((asked - times[before]) / np.where(span > 0, span, np.inf), 0, 1)
