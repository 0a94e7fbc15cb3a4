"""What a prong means: the run of sectors that it covers, and what it does to their radii.

The code that finds prongs and the code that reads them both use this module, so they cannot disagree. Sectors are
numbered clockwise from north. The *model* of an object is its sector radii, as far as its prongs have told them.
"""

import math
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import ranges
from sthelix_geo._core.units import FULL_TURN_DEG

FLOOR_SHARE = 0.25
"""The floor, as a share of the model's equivalent radius. Stored prongs depend on it, so it must never change."""

LEAST_FLOOR_M = 1e-9
"""Keeps a model whose radii are all zero from being divided by."""


class SectorRuns(NamedTuple):
    """For each prong, the ``first`` sector that it covers and their number, ``span``, out of ``sectors`` in all.

    >>> runs = SectorRuns.from_azimuths(np.array([270.0]), np.array([90.0]), sectors=4)
    >>> runs.first.tolist(), runs.span.tolist(), runs.covered_sectors().tolist()
    ([3], [2], [3, 0])
    """

    first: np.ndarray
    span: np.ndarray
    sectors: int

    @classmethod
    def from_azimuths(cls, az_from: np.ndarray, az_to: np.ndarray, sectors: int) -> "SectorRuns":
        """The runs of stored prongs, from their fields of these names."""
        first = np.round(az_from * sectors / FULL_TURN_DEG).astype(np.int64)
        end = np.round(az_to * sectors / FULL_TURN_DEG).astype(np.int64)
        span = (end - first - 1) % sectors + 1  # a run that ends where it begins is the whole circle
        return cls(first, span, sectors)

    @property
    def az_from(self) -> np.ndarray:
        """The azimuth at which each run begins. North is 0."""
        return self.first * FULL_TURN_DEG / self.sectors

    @property
    def az_to(self) -> np.ndarray:
        """The azimuth at which each run ends. North is 360."""
        last = (self.first + self.span - 1) % self.sectors
        return (last + 1) * FULL_TURN_DEG / self.sectors

    def covered_sectors(self) -> np.ndarray:
        """The sectors of all the runs, end to end."""
        return ranges(self.first, self.span) % self.sectors

    def covering_prongs(self) -> np.ndarray:
        """The prong to which each of `covered_sectors` belongs."""
        return np.repeat(np.arange(len(self.span)), self.span)


@inner
def floor_of(model: np.ndarray) -> float:
    """The least radius that a change is measured against, so that growth into an empty sector is not infinite."""
    sum_of_squares = 0.0
    for radius in model:
        sum_of_squares += radius * radius
    equivalent_radius = math.sqrt(sum_of_squares / len(model))
    return FLOOR_SHARE * equivalent_radius


@inner
def radius_after(radius: float, factor: float, floor: float) -> float:
    """A sector's radius after a prong. The ``factor`` is the prong's ``r_pct`` as a fraction."""
    return max(0.0, radius + factor * max(radius, floor))


@kernel(cost_us=25)
def replay_prongs(
    rows: np.ndarray, first: np.ndarray, span: np.ndarray, factor: np.ndarray, mean_base: np.ndarray, radii: np.ndarray
) -> None:
    """Fill in the history of the models, ``radii``, which has a row for each moment and a column for each sector.

    The caller fills the first row of each object. Every other row is the row before it, changed by the prongs that
    name it in ``rows``, which must be sorted.

    An object that began cut by the edge of the data has no true first radii. For its prongs, ``mean_base`` is the mean
    radius that ``factor`` was measured against, and the run is scaled to that. It is 0 for all other prongs.
    """
    sectors = radii.shape[1]
    floor = 0.0
    for prong in range(len(rows)):
        row = rows[prong]
        model = radii[row]
        if prong == 0 or row != rows[prong - 1]:
            for sector in range(sectors):
                model[sector] = radii[row - 1, sector]
            floor = max(floor_of(model), LEAST_FLOOR_M)

        run = range(first[prong], first[prong] + span[prong])
        scale = 1.0
        if mean_base[prong] > 0:
            total_base = 0.0
            for position in run:
                total_base += max(model[position % sectors], floor)
            scale = mean_base[prong] * span[prong] / total_base

        for position in run:
            sector = position % sectors
            model[sector] = scale * radius_after(model[sector], factor[prong], floor)
