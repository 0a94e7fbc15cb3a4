"""The shapes of all outlines, measured a batch of whole objects at a time, on every core or on a cluster."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import batches, offsets_of
from sthelix_geo._core.workers import spread
from sthelix_geo.errors import LimitError
from sthelix_geo.ground import Ground
from sthelix_geo.helix.growth import Growth, measure_growth
from sthelix_geo.options.helixes import HelixOptions, ProngOptions

MOST_SECTOR_CELLS = 200_000_000
_BATCH_VERTICES = 150_000  # a batch's arrays stay in the processor's cache


class OutlineSeries(NamedTuple):
    """The outlines of whole objects, which are the groups of ``offsets``."""

    outlines: np.ndarray
    cuts: np.ndarray
    seconds: np.ndarray
    resolution: np.ndarray
    offsets: np.ndarray

    def of_objects(self, objects: slice) -> "OutlineSeries":
        offsets = self.offsets[objects.start : objects.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        return OutlineSeries(
            self.outlines[rows], self.cuts[rows], self.seconds[rows], self.resolution[rows], offsets - offsets[0]
        )


class Batch(NamedTuple):
    first_row: int
    growth: Growth

    @property
    def prong_rows(self) -> np.ndarray:
        """The observation of each prong, among those of all batches."""
        return self.first_row + self.growth.prongs["row"]


@dataclass(frozen=True)
class Measurements:
    """What was measured in every batch, as whole columns."""

    batches: list[Batch]

    def of_outlines(self, name: str) -> np.ndarray:
        return _concat([batch.growth.outlines[name] for batch in self.batches], float)

    def of_prongs(self, name: str) -> np.ndarray:
        return _concat([batch.growth.prongs[name] for batch in self.batches], float)

    @property
    def prong_rows(self) -> np.ndarray:
        return _concat([batch.prong_rows for batch in self.batches], np.int64)

    @property
    def has_fixed_origin(self) -> np.ndarray:
        return _concat([batch.growth.fixed for batch in self.batches], bool)


def measure_outlines(series: OutlineSeries, ground: Ground, options: HelixOptions) -> Measurements:
    count = len(series.outlines)
    if count * options.sectors > MOST_SECTOR_CELLS:
        raise LimitError(
            f"{count:,} outlines of {options.sectors:,} `sectors` are past the limit of {MOST_SECTOR_CELLS:,} "
            "in all. Use fewer `sectors`, or a shorter run."
        )
    work_offsets = offsets_of(shapely.get_num_coordinates(series.outlines) + options.sectors)
    groups = batches(work_offsets[series.offsets], _BATCH_VERTICES)
    tasks = [series.of_objects(objects) for objects in groups]
    measure = partial(_measure_batch, ground=ground, options=ProngOptions.within(options))
    growths = progress.steps(spread(measure, tasks, options.threads), "Measuring outlines", len(tasks))
    first_rows = [series.offsets[objects.start] for objects in groups]
    return Measurements([Batch(row, growth) for row, growth in zip(first_rows, growths, strict=True)])


def _measure_batch(series: OutlineSeries, ground: Ground, options: ProngOptions) -> Growth:
    return measure_growth(*series, ground=ground, options=options)


def _concat(parts: list[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate([np.zeros(0, dtype), *parts])
