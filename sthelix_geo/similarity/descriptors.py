"""What a measure of similarity must give, so that helixes can be matched and grouped by it."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity.abstract import states_of
from sthelix_geo.similarity.lives import Lives
from sthelix_geo.similarity.quantitative import signatures_of

BLOCK_PAIRS = 2_000_000
"""How many distances are held at once: 16 MB of them. Larger blocks take more memory, and smaller ones more calls."""

DISTANCE_DECIMALS = 9
"""Distances are rounded to so many decimals, so that rounding errors break no tie between equal ones."""


class Descriptors(Protocol):
    """What a measure knows of some helixes, a row for each."""

    def __len__(self) -> int: ...

    def take(self, rows: np.ndarray | slice) -> Self:
        """Those of some of the helixes."""
        ...

    def paired_distances(self, others: Self) -> np.ndarray:
        """The exact distance from each helix to the one in the same row of ``others``."""
        ...

    def distance_table(self, others: Self) -> np.ndarray:
        """The distance from each helix to each of ``others``. It need only be close enough to form groups."""
        ...

    def squared_lower_bounds(self, others: Self) -> np.ndarray:
        """A table of values that are quick to find, and no more than the squared distances to each of ``others``."""
        ...


_MEASURES: dict[str, Callable[[Lives, MeasureOptions], Descriptors]] = {
    "quantitative": signatures_of,
    "abstract": states_of,
}


def descriptors_of(lives: Lives, options: MeasureOptions) -> Descriptors:
    """What the chosen measure knows of each helix."""
    return _MEASURES[options.measure](lives, options)
