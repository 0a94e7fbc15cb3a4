"""The arrival-time raster: when an edge first reached each cell."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.times import time_text, to_stamps
from sthelix_geo.errors import InputError, LimitError, OutputError, need
from sthelix_geo.ground import Ground, planes
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.atomic import refuse_loss, whole_file
from sthelix_geo.options.durations import SECONDS
from sthelix_geo.options.uses import ArrivalOptions
from sthelix_geo.reconstruct.between import Steps
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.outlines_at import with_outlines
from sthelix_geo.reconstruct.rebuild import lifelong
from sthelix_geo.reconstruct.sides import on_one_side

MOST_CELLS = 100_000_000
_MOST_LOOKS = 200
Reached = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Rows, columns and seconds."""


@dataclass(frozen=True)
class Arrival:
    """A raster of ``values`` in ``unit`` after ``start``, with NaN where no edge came. ``transform`` is rasterio's."""

    values: np.ndarray
    transform: Any
    crs: Any
    start: pd.Timestamp
    unit: str
    files: tuple[Path, ...] = ()

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """West, east, south and north, as matplotlib's ``imshow`` takes them."""
        height, width = self.values.shape
        west, north = self.transform.c, self.transform.f
        return west, west + width * self.transform.a, north + height * self.transform.e, north

    @property
    def units(self) -> str:
        words = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days"}
        return f"{words[self.unit]} since {time_text(self.start.as_unit('us').asm8.astype(np.int64))} UTC"

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write a GeoTIFF, whole or not at all."""
        check_raster_target(path, overwrite, self.files)
        height, width = self.values.shape
        grid = {"height": height, "width": width, "crs": self.crs.to_wkt(), "transform": self.transform}
        form = {
            "driver": "GTiff",
            "count": 1,
            "dtype": "float32",
            "nodata": np.nan,
            "compress": "deflate",
            "tiled": True,
        }
        with need("rasterio", "A raster").MemoryFile() as memory:
            with memory.open(**grid, **form) as file:
                file.write(self.values, 1)
                file.descriptions, file.units = ("arrival time",), (self.units,)
            with whole_file(path, overwrite=overwrite, inputs=self.files) as draft:
                draft.write_bytes(memory.read())
        return Path(path)


def check_raster_target(path: str | os.PathLike[str], overwrite: bool, inputs: tuple[Path, ...] = ()) -> None:
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"The output {path} must end in .tif.")
    refuse_loss([Path(path)], overwrite=overwrite, inputs=inputs)


class _Grid:
    """North-up cells in the helixes' CRS, which are square on the ground at its middle."""

    def __init__(self, shapes: np.ndarray, ground: Ground, cell_m: float | None) -> None:
        west, south, east, north = shapely.total_bounds(shapes)
        x, y = planes.middle_x(shapes), shapely.bounds(shapes)[:, 1::2].mean(axis=1)
        middle, nudge = np.argmin(np.hypot(x - (west + east) / 2, y - (south + north) / 2)), 1 / ground.unit_m
        lon, lat = ground.lonlat(x[middle] + np.array([0, nudge, 0]), y[middle] + np.array([0, 0, nudge]))
        metres = ground.surface.between(lon[:1], lat[:1], lon[1:], lat[1:])[2] / nudge
        if np.allclose(metres, ground.unit_m, rtol=0.01):  # as in UTM, where 30 m cells should be 30 units wide
            metres[:] = ground.unit_m
        sides = np.array([east - west, north - south]) * metres
        self.cell_m = cell_m or float(f"{sides.max() / 1000:.1g}")
        if (cells := np.prod(sides / self.cell_m + 2)) > MOST_CELLS:
            raise LimitError(
                f"`cell` {self.cell_m:g} m gives {cells:,.0f} cells, past the limit of {MOST_CELLS:,}. Make it larger."
            )
        self.dx, self.dy = self.cell_m / metres
        self.west, self.north = np.floor(west / self.dx) * self.dx, np.ceil(north / self.dy) * self.dy
        self.shape = int(np.ceil((self.north - south) / self.dy)), int(np.ceil((east - self.west) / self.dx))

    def first_cover(self, shapes: np.ndarray, seconds: np.ndarray) -> Reached:
        """The cells whose middles some shapes cover, each with the seconds of the first shape that does."""
        from rasterio import Affine, features

        west, south, east, north = shapely.total_bounds(shapes)
        top, left = max(int((self.north - north) / self.dy), 0), max(int((west - self.west) / self.dx), 0)
        bottom, right = np.minimum([(self.north - south) // self.dy + 1, (east - self.west) // self.dx + 1], self.shape)
        window = np.zeros((max(int(bottom) - top, 1), max(int(right) - left, 1)), np.int32)
        transform = Affine(self.dx, 0, self.west + left * self.dx, 0, -self.dy, self.north - top * self.dy)
        numbered = [(shape.__geo_interface__, number) for number, shape in enumerate(shapes, 1) if shape is not None]
        features.rasterize(numbered[::-1], out=window, transform=transform)
        rows, columns = np.nonzero(window[: max(self.shape[0] - top, 0), : max(self.shape[1] - left, 0)])
        return rows + top, columns + left, seconds[window[rows, columns] - 1]


def arrival_times(helixes: HelixSet, options: ArrivalOptions) -> Arrival:
    rasterio, helixes = need("rasterio", "An arrival-time raster"), with_outlines(helixes, options.ids)
    if not len(helixes):
        raise InputError("There are no objects, so a raster of their arrival has no place. Build again with some.")
    history, epoch = lifelong(on_one_side(helixes), 1000), helixes.meta["epoch_us"]
    grid, seconds = _Grid(history.shapes, history.ground, options.cell), (history.time - epoch) / 1e6
    values = np.full(grid.shape, np.nan, np.float32)

    def reach(rows: np.ndarray) -> list[Reached]:
        starts = rows[np.isin(rows, history.offsets)]
        found = [grid.first_cover(history.shapes[[row]], seconds[[row]]) for row in starts]
        return found + list(_on_the_way(history, rows[~np.isin(rows, starts)] - 1, seconds, grid))

    size = int(np.clip(4e6 / values.size, 1, 8))  # a batch's cells are all held at once
    groups = np.array_split(np.arange(len(seconds)), -(-len(seconds) // size))
    for found in progress.steps(in_order(reach, groups, options.threads), "Timing arrivals", len(groups)):
        for rows, columns, times in found:
            values[rows, columns] = np.fmin(values[rows, columns], times / SECONDS[options.unit])
    transform = rasterio.Affine(grid.dx, 0, grid.west, 0, -grid.dy, grid.north)
    return Arrival(values, transform, helixes.crs, to_stamps(np.array([epoch]))[0], options.unit, helixes.files)


def _on_the_way(history: History, rows: np.ndarray, seconds: np.ndarray, grid: _Grid) -> Iterator[Reached]:
    if not len(rows):
        return
    steps = Steps.after(history, rows)
    for step, row in enumerate(rows):
        if steps.shift[step] or steps.vast[step]:
            cells, columns, share = _swept(steps, step, grid)
        else:
            cells, columns, share = _spread(steps, step, grid)
        yield cells, columns, seconds[row] + share * (seconds[row + 1] - seconds[row])


def _spread(steps: Steps, step: int, grid: _Grid) -> Reached:
    """In place, the morph itself knows when it reaches each point."""
    history, row, surface = steps.history, steps.rows[step], steps.history.ground.surface
    rows, columns, is_new = grid.first_cover(history.shapes[row : row + 2], np.array([False, True]))
    rows, columns = rows[is_new], columns[is_new]
    places = surface.places(
        *history.ground.lonlat(grid.west + (columns + 0.5) * grid.dx, grid.north - (rows + 0.5) * grid.dy)
    )
    points = surface.to_planes(places, np.array([0, len(rows)]), surface.planes(history.lon[[row]], history.lat[[row]]))
    return rows, columns, steps.morph(step).gain.shares(points) if len(rows) else np.zeros(0)


def _swept(steps: Steps, step: int, grid: _Grid) -> Reached:
    """What travels is looked at every sixth of its radius or so, and a cell is timed midway between two looks."""
    history, row = steps.history, steps.rows[step]
    radii = np.sqrt(history.area[row : row + 2] / np.pi)
    way = abs(steps.shift[step]) + np.ptp(radii)
    looks = int(np.clip(min(way / grid.cell_m / 2, 4 + 6 * way / radii.mean()), 2, _MOST_LOOKS))
    share = np.arange(1, looks + 1) / looks
    shapes = np.append(steps.outlines(np.full(looks - 1, step), share[:-1]), history.shapes[[row + 1]])
    return grid.first_cover(shapes, share - 0.5 / looks)
