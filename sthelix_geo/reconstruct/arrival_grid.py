"""The cells of an arrival-time raster, and which of them an outline covers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from sthelix_geo.errors import LimitError
from sthelix_geo.ground import Ground, planes

MOST_CELLS = 100_000_000

_DEFAULT_CELLS_ACROSS = 1000  # about as many as a screen shows
_ALIGNMENT_CELLS = 2  # moving both edges out to whole cells may add a cell on each side
_SCALE_TOLERANCE = 0.01  # a map this near to true scale is taken as true, so that in UTM a 30 m cell is 30 units wide


class CoveredCells(NamedTuple):
    """Some cells of the grid, each with a value."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, kw_only=True)
class ArrivalGrid:
    """North-up cells in the helixes' CRS. They are ``dx`` by ``dy`` units, and ``cell_m`` square at the middle."""

    west: float
    north: float
    dx: float
    dy: float
    height: int
    width: int
    cell_m: float

    @classmethod
    def around(cls, shapes: np.ndarray, ground: Ground, cell_m: float | None) -> "ArrivalGrid":
        """The grid that holds some shapes. Its edges are whole multiples of a cell."""
        west, south, east, north = shapely.total_bounds(shapes)
        unit_m = _unit_lengths_m(*_central_point(shapes), ground)
        sides_m = np.array([east - west, north - south]) * unit_m
        if cell_m is None:
            exact_m = sides_m.max() / _DEFAULT_CELLS_ACROSS
            cell_m = float(f"{exact_m:.1g}")
        cells = np.prod(sides_m / cell_m + _ALIGNMENT_CELLS)
        if cells > MOST_CELLS:
            raise LimitError(
                f"`cell` {cell_m:g} m gives {cells:,.0f} cells, past the limit of {MOST_CELLS:,}. Make it larger."
            )
        dx, dy = cell_m / unit_m
        west = np.floor(west / dx) * dx
        north = np.ceil(north / dy) * dy
        height = int(np.ceil((north - south) / dy))
        width = int(np.ceil((east - west) / dx))
        return cls(west=west, north=north, dx=dx, dy=dy, height=height, width=width, cell_m=cell_m)

    def transform(self, top: int = 0, left: int = 0) -> Any:
        """rasterio's affine transform of the grid, or of the part of it that begins at a row and a column."""
        from rasterio import Affine

        west = self.west + left * self.dx
        north = self.north - top * self.dy
        return Affine(self.dx, 0, west, 0, -self.dy, north)

    def cell_centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = self.west + (columns + 0.5) * self.dx
        y = self.north - (rows + 0.5) * self.dy
        return x, y

    def first_cover(self, shapes: np.ndarray, values: np.ndarray) -> CoveredCells:
        """The cells whose centres some shapes cover, each with the value of the first shape that does."""
        from rasterio import features

        # Only the part of the grid round the shapes is drawn.
        west, south, east, north = shapely.total_bounds(shapes)
        top = max(int((self.north - north) / self.dy), 0)
        left = max(int((west - self.west) / self.dx), 0)
        bottom = int(min((self.north - south) // self.dy + 1, self.height))
        right = int(min((east - self.west) // self.dx + 1, self.width))
        height = max(bottom - top, 1)
        width = max(right - left, 1)
        numbers = np.zeros((height, width), np.int32)

        # Shapes are numbered from 1, since 0 is no shape. Each is drawn over the last, so they go in reverse.
        numbered = [(shape.__geo_interface__, number) for number, shape in enumerate(shapes, 1) if shape is not None]
        features.rasterize(numbered[::-1], out=numbers, transform=self.transform(top, left))

        rows_in_grid = max(self.height - top, 0)
        columns_in_grid = max(self.width - left, 0)
        rows, columns = np.nonzero(numbers[:rows_in_grid, :columns_in_grid])
        first_shape = numbers[rows, columns] - 1
        return CoveredCells(rows + top, columns + left, values[first_shape])


def _central_point(shapes: np.ndarray) -> tuple[float, float]:
    """The middle of the most central shape. The middle of all their bounds might not be on the Earth."""
    west, south, east, north = shapely.total_bounds(shapes)
    x = planes.middle_x(shapes)
    y = shapely.bounds(shapes)[:, 1::2].mean(axis=1)
    distance = np.hypot(x - (west + east) / 2, y - (south + north) / 2)
    nearest = np.argmin(distance)
    return x[nearest], y[nearest]


def _unit_lengths_m(x: float, y: float, ground: Ground) -> np.ndarray:
    """The lengths on the ground of one unit of x and one unit of y, at a point."""
    step = 1 / ground.unit_m  # about a metre
    lon, lat = ground.lonlat(np.array([x, x + step, x]), np.array([y, y, y + step]))
    _, _, step_m = ground.surface.between(lon[:1], lat[:1], lon[1:], lat[1:])
    unit_m = step_m / step
    if np.allclose(unit_m, ground.unit_m, rtol=_SCALE_TOLERANCE):
        return np.full_like(unit_m, ground.unit_m)
    return unit_m
