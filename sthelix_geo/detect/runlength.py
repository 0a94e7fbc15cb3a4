"""Pixels as runs along rows, and the connected components that they form."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import group_offsets, ranges
from sthelix_geo._core.unionfind import unite
from sthelix_geo.ground.grid import Grid

_NO_LINKS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Runs:
    """Run ``i`` covers the columns from ``start[i]`` up to ``end[i]`` of ``row[i]``. They are in reading order."""

    row: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def of_mask(cls, mask: np.ndarray, first_row: int = 0) -> "Runs":
        """The runs of the pixels that are set, in a strip of a frame that begins at ``first_row``.

        >>> runs = Runs.of_mask(np.array([[1, 1, 0, 1], [0, 1, 0, 0]], bool))
        >>> runs.row.tolist(), runs.start.tolist(), runs.end.tolist()
        ([0, 0, 1], [0, 3, 1], [2, 4, 2])
        """
        height, width = mask.shape
        flips = np.empty((height, width + 1), bool)
        flips[:, 0] = mask[:, 0]
        np.not_equal(mask[:, 1:], mask[:, :-1], out=flips[:, 1:-1])
        flips[:, -1] = mask[:, -1]
        row, column = np.divmod(np.flatnonzero(flips), width + 1)
        return cls(row[::2] + first_row, start=column[::2].copy(), end=column[1::2].copy())

    @classmethod
    def of_pixels(cls, row: np.ndarray, column: np.ndarray, label: np.ndarray) -> tuple["Runs", np.ndarray]:
        """The runs of labelled pixels that are in reading order, and the first pixel of each."""
        constant_along_a_run = column - np.arange(len(column))
        offsets = group_offsets(row, constant_along_a_run, label)
        first = offsets[:-1]
        return cls(row[first], start=column[first], end=column[first] + np.diff(offsets)), first

    @classmethod
    def concat(cls, parts: list["Runs"]) -> "Runs":
        return cls(
            row=np.concatenate([part.row for part in parts]),
            start=np.concatenate([part.start for part in parts]),
            end=np.concatenate([part.end for part in parts]),
        )

    @property
    def lengths(self) -> np.ndarray:
        return self.end - self.start

    def take(self, which: np.ndarray | slice) -> "Runs":
        return Runs(self.row[which], self.start[which], self.end[which])

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of every pixel."""
        return np.repeat(self.row, self.lengths), ranges(self.start, self.lengths)

    def pieces(self, *, corners: bool, links: np.ndarray = _NO_LINKS) -> np.ndarray:
        """Connected components, each labelled by its first run.

        Runs join along their sides, at ``corners`` if asked, and in the pairs that ``links`` lists.
        """
        return _label_components(self.row, self.start, self.end, int(corners), links)

    def components_on(self, grid: Grid) -> np.ndarray:
        """As `pieces`, with pixels joined at corners, and round the world on a global grid."""
        return self.pieces(corners=True, links=self._links_round_the_world(grid) if grid.wraps else _NO_LINKS)

    def _links_round_the_world(self, grid: Grid) -> np.ndarray:
        """Pairs of runs that meet where the last column of a global grid joins its first, or in a pole."""
        height, width = grid.shape
        west = np.flatnonzero(self.start == 0)
        east = np.flatnonzero(self.end == width)
        links = []
        for row_step in (-1, 0, 1):
            _, in_west, in_east = np.intersect1d(self.row[west], self.row[east] + row_step, return_indices=True)
            links.append(np.column_stack([west[in_west], east[in_east]]))
        for row, is_pole in zip((0, height - 1), grid.poles, strict=True):
            at_pole = np.flatnonzero(is_pole & (self.row == row))
            links.append(np.column_stack([at_pole[:-1], at_pole[1:]]))
        return np.concatenate(links)


@kernel(cost_us=5)
def _label_components(row: np.ndarray, start: np.ndarray, end: np.ndarray, reach: int, links: np.ndarray) -> np.ndarray:
    """Unite each run with those of the row above that it touches. A ``reach`` of 1 lets corners touch."""
    parent = np.arange(len(row))
    first_candidate = 0
    for run in range(len(row)):
        while row[first_candidate] < row[run]:
            is_in_row_above = row[first_candidate] == row[run] - 1
            if is_in_row_above and end[first_candidate] + reach > start[run]:
                break
            first_candidate += 1
        above = first_candidate
        while row[above] < row[run] and start[above] < end[run] + reach:
            unite(parent, run, above)
            above += 1
    for link in range(len(links)):
        unite(parent, links[link, 0], links[link, 1])
    for run in range(len(row)):  # a parent comes before its children, so it already points at the root
        parent[run] = parent[parent[run]]
    return parent
