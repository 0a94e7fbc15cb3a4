"""Pixels as runs along rows, and the connected pieces that they form."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import ranges
from sthelix_geo._core.unionfind import unite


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
        """
        >>> runs = Runs.of_mask(np.array([[1, 1, 0, 1], [0, 1, 0, 0]], bool))
        >>> runs.row.tolist(), runs.start.tolist(), runs.end.tolist()
        ([0, 0, 1], [0, 3, 1], [2, 4, 2])
        """
        flips = np.empty((mask.shape[0], mask.shape[1] + 1), bool)
        np.not_equal(mask[:, 1:], mask[:, :-1], out=flips[:, 1:-1])
        flips[:, 0], flips[:, -1] = mask[:, 0], mask[:, -1]
        row, col = np.divmod(np.flatnonzero(flips), flips.shape[1])
        return cls(row[::2] + first_row, col[::2].copy(), col[1::2].copy())

    @classmethod
    def of_pixels(cls, row: np.ndarray, col: np.ndarray, label: np.ndarray) -> tuple["Runs", np.ndarray]:
        """The runs of labelled pixels that are in reading order, and the first pixel of each."""
        first = np.flatnonzero(
            np.r_[True, (np.diff(col) != 1) | (np.diff(row) != 0) | (label[1:] != label[:-1])][: len(row)]
        )
        return cls(row[first], col[first], col[first] + np.diff(first, append=len(row))), first

    @classmethod
    def joined(cls, parts: list["Runs"]) -> "Runs":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("row", "start", "end")))

    @property
    def lengths(self) -> np.ndarray:
        return self.end - self.start

    def take(self, which: np.ndarray | slice) -> "Runs":
        return Runs(self.row[which], self.start[which], self.end[which])

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        return np.repeat(self.row, self.lengths), ranges(self.start, self.lengths)

    def pieces(self, *, corners: bool, links: np.ndarray | None = None) -> np.ndarray:
        """The first run of each run's piece. Runs join along sides, at ``corners`` if asked, and by ``links``."""
        return _pieces(
            self.row, self.start, self.end, int(corners), np.zeros((0, 2), np.int64) if links is None else links
        )

    def links_round_the_world(self, shape: tuple[int, int], poles: tuple[bool, bool]) -> np.ndarray:
        """Pairs of runs that meet across the seam of a global grid, or in a pole."""
        west, east = np.flatnonzero(self.start == 0), np.flatnonzero(self.end == shape[1])
        links = [np.zeros((0, 2), np.int64)]
        for step in (-1, 0, 1):
            _, here, there = np.intersect1d(self.row[west], self.row[east] + step, return_indices=True)
            links.append(np.column_stack([west[here], east[there]]))
        for row, is_pole in zip((0, shape[0] - 1), poles, strict=True):
            meeting = np.flatnonzero(is_pole & (self.row == row))
            links.append(np.column_stack([meeting[:-1], meeting[1:]]))
        return np.concatenate(links)


@kernel(cost_us=5)
def _pieces(row: np.ndarray, start: np.ndarray, end: np.ndarray, reach: int, links: np.ndarray) -> np.ndarray:
    parent, above = np.arange(len(row)), 0
    for i in range(len(row)):
        while row[above] < row[i] - 1 or (row[above] < row[i] and end[above] + reach <= start[i]):
            above += 1
        j = above
        while row[j] < row[i] and start[j] < end[i] + reach:
            unite(parent, i, j)
            j += 1
    for link in range(len(links)):
        unite(parent, links[link, 0], links[link, 1])
    for i in range(len(row)):
        parent[i] = parent[parent[i]]
    return parent
