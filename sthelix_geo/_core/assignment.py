"""The pairing with the greatest total merit, on a sparse graph and in bounded time."""

import numpy as np

from sthelix_geo._core.compiled import kernel

_MOST_STEPS = 200  # a chain of more swaps than this is not looked for


def best_pairs(rows: np.ndarray, columns: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Which of the candidate pairs to take, at most one for each row and column. ``rows`` must be in order.

    >>> best_pairs(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([3.0, 2.0, 2.0])).tolist()
    [1, 2]
    """
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    rest = np.flatnonzero(~alone & (merit > 0))
    taken = alone & (merit > 0)
    if len(rest):
        first = np.searchsorted(rows[rest], np.arange(rows[-1] + 2))
        taken[rest] = _augment(columns[rest], first, merit[rest], int(columns.max()) + 1)
    return np.flatnonzero(taken)


@kernel(cost_us=15)
def _augment(columns: np.ndarray, first: np.ndarray, merit: np.ndarray, count: int) -> np.ndarray:
    """The Hungarian method. Each row in turn follows the cheapest chain of swaps to a free column, or to none."""
    price, cost = np.zeros(count), np.zeros(count)
    held_by, pair_of = np.full(count, -1), np.full(len(first) - 1, -1)
    via_row, via_pair = np.zeros(count, np.int64), np.zeros(count, np.int64)
    met, listed = np.full(count, -1), np.zeros(count, np.int64)
    for new in range(len(first) - 1):
        row, base, settled, known = new, 0.0, 0, 0
        dropped, end, least = new, -1, 0.0  # so far, the best is to leave the new row unpaired
        for _ in range(_MOST_STEPS):
            for pair in range(first[row], first[row + 1]):
                column = columns[pair]
                reached = base - merit[pair] + price[column]
                if met[column] < 2 * new:
                    met[column], listed[known], known, cost[column] = 2 * new, column, known + 1, np.inf
                if met[column] == 2 * new and reached < cost[column]:
                    cost[column], via_row[column], via_pair[column] = reached, row, pair
            nearest = settled
            for k in range(settled + 1, known):
                if cost[listed[k]] < cost[listed[nearest]]:
                    nearest = k
            if settled == known or cost[listed[nearest]] >= least:
                break
            column = listed[nearest]
            listed[nearest], listed[settled], met[column], settled = listed[settled], column, 2 * new + 1, settled + 1
            if held_by[column] < 0:
                end, least = column, cost[column]
                break
            row = held_by[column]
            base = cost[column] + merit[pair_of[row]] - price[column]
            if base < least:
                dropped, least = row, base
        for k in range(settled):
            price[listed[k]] += max(least - cost[listed[k]], 0.0)
        if end < 0 and dropped != new:
            end, pair_of[dropped] = columns[pair_of[dropped]], -1
        while end >= 0:
            row, freed = via_row[end], pair_of[via_row[end]]
            held_by[end], pair_of[row] = row, via_pair[end]
            end = columns[freed] if freed >= 0 else -1
    taken = np.zeros(len(columns), np.bool_)
    for pair in pair_of:
        if pair >= 0:
            taken[pair] = True
    return taken
