"""The arrival-time raster: when an edge first reached each cell."""

import math
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.times import time_text, to_micros, to_stamps
from sthelix_geo.errors import InputError, need
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.rasters.geotiff import check_geotiff_target, write_geotiff
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.options.durations import SECONDS
from sthelix_geo.options.uses import ArrivalOptions
from sthelix_geo.reconstruct.arrival_grid import ArrivalGrid, CoveredCells
from sthelix_geo.reconstruct.history import History, run_seconds, select_with_outlines
from sthelix_geo.reconstruct.interpolation import Steps
from sthelix_geo.reconstruct.rebuild import full_history
from sthelix_geo.reconstruct.sides import on_one_side

_UNIT_NAMES = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days"}
_MAX_REBUILT_OUTLINES = 1000  # of each object in a compact set; each one costs a morph

# The cells that a batch of outlines covers are all held at once, so a larger raster gets smaller batches.
_CELLS_PER_BATCH = 4_000_000
_MAX_OUTLINES_PER_BATCH = 8

# What travels is drawn at several times within each step. More of these samples give finer times, and take longer.
_BASE_SAMPLES = 4
_SAMPLES_PER_RADIUS = 6  # further samples for each radius that the edge moves
_MIN_CELLS_PER_SAMPLE = 2  # the raster cannot show much finer steps
_MIN_SAMPLES = 2
_MAX_SAMPLES = 200


@dataclass(frozen=True)
class Arrival:
    """A raster of the time at which an edge first reached each cell, as `HelixSet.arrival_times` returns it.

    Attributes
    ----------
    values : ndarray of float32
        The time after ``start``, in ``unit``, by row and column with north at the top. It is NaN where no edge came.
    transform : affine.Affine
        From a column and a row to x and y, as rasterio takes it.
    crs : pyproj.CRS
        The helixes' CRS.
    start : pandas.Timestamp
        The run's first observation, in UTC.
    unit : {'s', 'min', 'h', 'd'}
        The unit of the values.
    files : tuple of Path
        The inputs that the raster was made from. `to_file` never overwrites them.

    Examples
    --------
    >>> from sthelix_geo import build, synthetic
    >>> arrival = build(synthetic.fire(3)).arrival_times(cell=200)
    >>> arrival.units
    'hours since 2024-06-01 12:00:00 UTC'
    >>> float(np.nanmin(arrival.values))
    0.0
    """

    values: np.ndarray
    transform: Any
    crs: Any
    start: pd.Timestamp
    unit: str
    files: tuple[Path, ...] = ()

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The edges of the raster, in the order that matplotlib's ``imshow`` takes.

        Returns
        -------
        tuple of float
            West, east, south and north, in the CRS.
        """
        height, width = self.values.shape
        west = self.transform.c
        north = self.transform.f
        east = west + width * self.transform.a
        south = north + height * self.transform.e
        return west, east, south, north

    @property
    def units(self) -> str:
        """What the values mean, in the words that the GeoTIFF stores.

        Returns
        -------
        str
            Such as ``hours since 2024-06-01 12:00:00 UTC``.
        """
        [start] = to_micros([self.start])
        return f"{_UNIT_NAMES[self.unit]} since {time_text(start)} UTC"

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write a GeoTIFF, whole or not at all.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.tif`` or ``.tiff``.
        overwrite : bool
            Replace the file if it exists.

        Returns
        -------
        Path
            The file that was written.
        """
        check_geotiff_target(path, overwrite=overwrite, inputs=self.files)
        with whole_file(path, overwrite=overwrite, inputs=self.files) as draft:
            write_geotiff(
                draft,
                [np.asarray(self.values, np.float32)],
                crs=self.crs.to_wkt(),
                transform=self.transform,
                nodata=np.nan,
                descriptions=["arrival time"],
                unit=self.units,
                tiled=True,
            )
        return Path(path)


def arrival_times(helixes: HelixSet, options: ArrivalOptions) -> Arrival:
    """The earliest time at which any object's outline, observed or interpolated, covers the centre of each cell."""
    need("rasterio", "An arrival-time raster")
    helixes = select_with_outlines(helixes, options.ids)
    if not len(helixes):
        raise InputError("There are no objects, so a raster of their arrival has no place. Build again with some.")
    history = full_history(on_one_side(helixes), _MAX_REBUILT_OUTLINES)
    seconds = run_seconds(helixes, history.time)
    grid = ArrivalGrid.around(history.shapes, history.ground, options.cell)
    values = np.full((grid.height, grid.width), np.nan, np.float32)

    batch_size = int(np.clip(_CELLS_PER_BATCH / values.size, 1, _MAX_OUTLINES_PER_BATCH))
    batches = np.array_split(np.arange(len(seconds)), math.ceil(len(seconds) / batch_size))
    timed = in_order(lambda rows: _reached_cells(history, rows, seconds, grid), batches, options.threads)
    with warnings.catch_warnings():
        # rasterio hides this about its own scratch raster, but in a way that another thread can undo.
        warnings.filterwarnings("ignore", "Dataset has no geotransform")
        for reached in progress.steps(timed, "Timing arrivals", len(batches)):
            for rows, columns, arrival_s in reached:
                values[rows, columns] = np.fmin(values[rows, columns], arrival_s / SECONDS[options.unit])

    [start] = to_stamps(np.array([helixes.meta["epoch_us"]]))
    return Arrival(
        values=values, transform=grid.transform(), crs=helixes.crs, start=start, unit=options.unit, files=helixes.files
    )


def _reached_cells(history: History, rows: np.ndarray, seconds: np.ndarray, grid: ArrivalGrid) -> list[CoveredCells]:
    """For each of some outlines, the cells that were reached since the one before, and the ``t_s`` of that.

    An object's first outline reaches all its cells at once.
    """
    is_first = np.isin(rows, history.first_rows)
    reached = [grid.first_cover(history.shapes[[row]], seconds[[row]]) for row in rows[is_first]]
    if is_first.all():
        return reached
    steps = Steps.after(history, rows[~is_first] - 1)
    for step, row in enumerate(steps.rows):
        if steps.displacement[step] or steps.too_large[step]:
            cells = _reached_by_sampling(steps, step, grid)
        else:
            cells = _reached_in_place(steps, step, grid)
        step_s = seconds[row + 1] - seconds[row]
        arrival_s = seconds[row] + cells.values * step_s
        reached.append(CoveredCells(cells.rows, cells.columns, arrival_s))
    return reached


def _reached_in_place(steps: Steps, step: int, grid: ArrivalGrid) -> CoveredCells:
    """The cells gained in a step that does not move, each with its share of the step. The morph itself knows that."""
    history = steps.history
    row = steps.rows[step]
    old_and_new = history.shapes[row : row + 2]
    covered = grid.first_cover(old_and_new, np.array([False, True]))
    is_new = covered.values
    rows = covered.rows[is_new]
    columns = covered.columns[is_new]
    if not len(rows):
        return CoveredCells(rows, columns, np.zeros(0))

    surface = history.ground.surface
    lon, lat = history.ground.lonlat(*grid.cell_centres(rows, columns))
    plane = surface.planes(*history.centres(np.array([row])))
    points = surface.to_planes(surface.places(lon, lat), np.array([0, len(rows)]), plane)
    return CoveredCells(rows, columns, steps.morph(step).gain.arrival_shares(points))


def _reached_by_sampling(steps: Steps, step: int, grid: ArrivalGrid) -> CoveredCells:
    """The cells swept in a step, each with its share of the step: midway from the sample before it was covered."""
    history = steps.history
    row = steps.rows[step]
    radii_m = np.sqrt(history.area_m2[row : row + 2] / np.pi)
    edge_moves_m = abs(steps.displacement[step]) + np.ptp(radii_m)
    for_the_shape = _BASE_SAMPLES + _SAMPLES_PER_RADIUS * edge_moves_m / radii_m.mean()
    for_the_grid = edge_moves_m / grid.cell_m / _MIN_CELLS_PER_SAMPLE
    samples = int(np.clip(min(for_the_grid, for_the_shape), _MIN_SAMPLES, _MAX_SAMPLES))

    share = np.arange(1, samples + 1) / samples
    between = steps.outlines(np.full(samples - 1, step), share[:-1])
    shapes = np.append(between, history.shapes[[row + 1]])
    return grid.first_cover(shapes, share - 0.5 / samples)
