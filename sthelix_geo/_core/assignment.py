"""The assignment problem on a sparse graph: the one-to-one pairs with the greatest total merit, in bounded time.

This is the Hungarian method, by shortest augmenting paths. Any row may stay unpaired, with a merit of 0.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import innermost, kernel

# A search that has settled this many columns stops. That bounds the time in a dense crowd, where the pairs may then
# fall short of the best.
_LONGEST_SEARCH_STEPS = 200

_NONE = -1


def best_pairs(
    rows: np.ndarray, columns: np.ndarray, merit: np.ndarray, *, max_steps: int = _LONGEST_SEARCH_STEPS
) -> np.ndarray:
    """Which of the candidate pairs to take, at most one for each row and column. ``rows`` must be in order.

    The search for each row takes at most ``max_steps``. With more steps than candidates, the result is exact.

    >>> best_pairs(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([3.0, 2.0, 2.0])).tolist()
    [1, 2]
    """
    alone_in_row = np.bincount(rows)[rows] == 1
    alone_in_column = np.bincount(columns)[columns] == 1
    uncontested = alone_in_row & alone_in_column
    worthwhile = merit > 0
    taken = uncontested & worthwhile
    contested = np.flatnonzero(~uncontested & worthwhile)
    if len(contested):
        row_count = rows[-1] + 1
        column_count = int(columns.max()) + 1
        offsets = np.searchsorted(rows[contested], np.arange(row_count + 1))
        taken[contested] = _assign(columns[contested], offsets, merit[contested], column_count, max_steps)
    return np.flatnonzero(taken)


class _Matching(NamedTuple):
    """The pairs so far."""

    pair_of_row: np.ndarray
    row_of_column: np.ndarray
    price: np.ndarray
    """The dual variable of each column: what a row must give up to take it."""


class _Search(NamedTuple):
    """The working arrays of Dijkstra's search, with an entry for each column. All searches share them."""

    cost: np.ndarray
    via_row: np.ndarray
    via_pair: np.ndarray
    mark: np.ndarray
    """``2 * row`` once the search from that row has reached the column, and one more once it has settled it."""
    queue: np.ndarray
    """The columns reached, the settled ones first."""


@kernel(cost_us=15)
def _assign(
    columns: np.ndarray, offsets: np.ndarray, merit: np.ndarray, column_count: int, max_steps: int
) -> np.ndarray:
    """Whether each pair is taken. Each row in turn follows the cheapest path of swaps to a free column, or to none."""
    row_count = len(offsets) - 1
    matching = _Matching(
        pair_of_row=np.full(row_count, _NONE),
        row_of_column=np.full(column_count, _NONE),
        price=np.zeros(column_count),
    )
    search = _Search(
        cost=np.zeros(column_count),
        via_row=np.zeros(column_count, np.int64),
        via_pair=np.zeros(column_count, np.int64),
        mark=np.full(column_count, _NONE),
        queue=np.zeros(column_count, np.int64),
    )
    for row in range(row_count):
        if offsets[row] == offsets[row + 1]:
            continue
        end, dropped_row = _cheapest_path(row, columns, offsets, merit, matching, search, max_steps)
        if end == _NONE and dropped_row != row:
            end = columns[matching.pair_of_row[dropped_row]]
            matching.pair_of_row[dropped_row] = _NONE
        _augment(end, columns, matching, search)

    taken = np.zeros(len(columns), np.bool_)
    for pair in matching.pair_of_row:
        if pair != _NONE:
            taken[pair] = True
    return taken


@innermost
def _cheapest_path(
    new_row: int,
    columns: np.ndarray,
    offsets: np.ndarray,
    merit: np.ndarray,
    matching: _Matching,
    search: _Search,
    max_steps: int,
) -> tuple[int, int]:
    """Search from a new row, and raise the prices of the columns that the search settled.

    Returns the free column at which the path ends. If that is `_NONE`, the row returned with it is left unpaired.
    """
    pair_of_row, row_of_column, price = matching
    cost, via_row, via_pair, mark, queue = search
    reached_mark = 2 * new_row
    reached = 0
    settled = 0
    row = new_row
    row_cost = 0.0
    # So far, the best is to leave the new row unpaired.
    end = _NONE
    dropped_row = new_row
    least_cost = 0.0

    for _ in range(max_steps):
        for pair in range(offsets[row], offsets[row + 1]):
            column = columns[pair]
            if mark[column] < reached_mark:
                mark[column] = reached_mark
                cost[column] = np.inf
                queue[reached] = column
                reached += 1
            path_cost = row_cost - merit[pair] + price[column]
            if mark[column] == reached_mark and path_cost < cost[column]:
                cost[column] = path_cost
                via_row[column] = row
                via_pair[column] = pair

        nearest = settled
        for position in range(settled + 1, reached):
            if cost[queue[position]] < cost[queue[nearest]]:
                nearest = position
        if settled == reached or cost[queue[nearest]] >= least_cost:
            break
        column = queue[nearest]
        queue[nearest] = queue[settled]
        queue[settled] = column
        mark[column] = reached_mark + 1
        settled += 1

        if row_of_column[column] == _NONE:
            end = column
            least_cost = cost[column]
            break
        row = row_of_column[column]
        row_cost = cost[column] + merit[pair_of_row[row]] - price[column]
        if row_cost < least_cost:
            dropped_row = row
            least_cost = row_cost

    for position in range(settled):
        column = queue[position]
        price[column] += max(least_cost - cost[column], 0.0)
    return end, dropped_row


@innermost
def _augment(column: int, columns: np.ndarray, matching: _Matching, search: _Search) -> None:
    """Walk a path back from its last column. Each row on it takes the next column, and frees the one that it had."""
    while column != _NONE:
        row = search.via_row[column]
        freed_pair = matching.pair_of_row[row]
        matching.row_of_column[column] = row
        matching.pair_of_row[row] = search.via_pair[column]
        column = _NONE if freed_pair == _NONE else columns[freed_pair]
