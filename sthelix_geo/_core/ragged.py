"""Groups of rows in one flat array: group ``i`` is ``values[offsets[i]:offsets[i + 1]]``."""

import itertools

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(counts: ArrayLike) -> np.ndarray:
    """The offsets of groups of these sizes.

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


def positions_in_groups(offsets: np.ndarray) -> np.ndarray:
    """The position of each row within its own group, from 0.

    >>> positions_in_groups(np.array([0, 2, 2, 5])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Many ranges, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    offsets = offsets_of(counts)
    shifts = starts - offsets[:-1]
    return np.arange(offsets[-1]) + np.repeat(shifts, counts)


def take_groups(offsets: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some groups, and those groups' new offsets.

    >>> rows, offsets = take_groups(np.array([0, 2, 3, 5]), np.array([2, 1]))
    >>> rows.tolist(), offsets.tolist()
    ([3, 4, 2], [0, 2, 3])
    """
    starts = offsets[groups]
    counts = offsets[groups + 1] - starts
    return ranges(starts, counts), offsets_of(counts)


def argmax_by(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The row of each group's first greatest value. No group may be empty.

    >>> argmax_by(np.array([1, 4, 4, 2]), np.array([0, 3, 4])).tolist()
    [1, 3]
    """
    starts = offsets[:-1]
    greatest = np.maximum.reduceat(values, starts)
    greatest_rows = np.flatnonzero(values == np.repeat(greatest, np.diff(offsets)))
    return greatest_rows[np.searchsorted(greatest_rows, starts)]


def median_by(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each group's median. No group may be empty.

    >>> median_by(np.array([9, 1, 2, 4, 7]), np.array([0, 3, 5])).tolist()
    [2.0, 5.5]
    """
    ordered = values[np.lexsort((values, owners(offsets)))]
    first_plus_last = offsets[:-1] + offsets[1:] - 1
    lower = ordered[first_plus_last // 2]
    upper = ordered[(first_plus_last + 1) // 2]
    return (lower + upper) / 2


def batches(offsets: np.ndarray, size: int) -> list[slice]:
    """Slices of whole groups, each of about ``size`` rows.

    >>> batches(np.array([0, 2, 4, 9, 10]), 4)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None)]
    """
    cuts = group_offsets(offsets[:-1] // size).tolist()
    return [slice(begin, end) for begin, end in itertools.pairwise(cuts)]


def last_before(times: np.ndarray, offsets: np.ndarray, owner: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For each time ``asked`` of an ``owner``, its last row at or before that time, or else its first row.

    This is a binary search in all groups at once, so each group's ``times`` must be in order. ``owner`` and ``asked``
    broadcast against each other.

    >>> last_before(np.array([0, 5, 9, 2, 4]), np.array([0, 3, 5]), np.array([0, 1]), np.array([5, 1])).tolist()
    [1, 3]
    """
    low = offsets[owner]
    high = offsets[owner + 1]
    largest_group = int(np.max(high - low, initial=1))
    for _ in range(largest_group.bit_length()):
        middle = (low + high) // 2
        has_passed = times[middle] <= asked
        low = np.where(has_passed, middle, low)
        high = np.where(has_passed, high, middle)
    return low


def bracket(
    times: np.ndarray, offsets: np.ndarray, owner: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows before and after each time, and the share of the way from one to the other.

    A time outside its group's span is taken as the nearer end of that span.

    >>> before, after, share = bracket(np.array([0, 4, 8]), np.array([0, 3]), np.array([0, 0]), np.array([5, 9]))
    >>> before.tolist(), after.tolist(), share.tolist()
    ([1, 2], [2, 2], [0.25, 0.0])
    """
    before = last_before(times, offsets, owner, asked)
    last_rows = offsets[owner + 1] - 1
    after = np.minimum(before + 1, last_rows)
    start = times[before]
    span = times[after] - start
    share = (asked - start) / np.where(span > 0, span, np.inf)
    return before, after, np.clip(share, 0, 1)
