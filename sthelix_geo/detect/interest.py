"""An area of interest: nothing outside it is seen."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.detect.snapshot import only_lines
from sthelix_geo.errors import InputError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.seams import on_every_side
from sthelix_geo.io.tables.table import read_shapes

_RASTERISE_ABOVE_PIXELS = 1_000_000  # for fewer, testing each centre is quicker than loading rasterio


class AreaOfInterest:
    """The union of the polygons in ``source``, which is anything that `read_shapes` takes."""

    def __init__(self, source: Any, ground: Ground) -> None:
        self.ground = ground
        self.shape = shapely.union_all(read_shapes(source, ground))

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Which points lie inside."""
        return shapely.intersects_xy(self._drawn_in(self.ground), x, y)

    def pixels(self, grid: Grid) -> np.ndarray:
        """Which pixels have their centres inside."""
        area = self._drawn_in(grid.ground)
        height, width = grid.shape
        if grid.affine is not None and height * width > _RASTERISE_ABOVE_PIXELS:
            from rasterio import Affine, features

            inside = features.geometry_mask([area], grid.shape, Affine(*grid.affine), invert=True)
        else:
            row, column = np.indices(grid.shape).reshape(2, -1) + 0.5
            inside = shapely.intersects_xy(area, *grid.xy(column, row)).reshape(grid.shape)
        if not inside.any():
            box = ", ".join(f"{edge:.6g}" for edge in self.shape.bounds)
            raise InputError(
                f"The `aoi` ({box}) holds no pixel of the frames. Check that it is in {self.ground.label}."
            )
        return inside

    def clip(self, outlines: pd.DataFrame) -> pd.DataFrame:
        """A table of outlines, cut down to their parts inside, each with the ``cut`` that the area's border makes."""
        area = self._drawn_in(self.ground)
        shapely.prepare(area)
        geometry = outlines["geometry"].to_numpy(copy=True)
        crossing = ~shapely.covers(area, geometry)
        cut = np.full(len(outlines), None)
        cut[crossing] = only_lines(shapely.intersection(area.boundary, geometry[crossing]))
        geometry[crossing] = as_multipolygons(shapely.intersection(area, geometry[crossing]))
        return outlines.assign(geometry=geometry, cut=cut)[~shapely.is_missing(geometry)]

    def _drawn_in(self, ground: Ground) -> shapely.Geometry:
        """The area in a CRS, on every side of its seam."""
        return on_every_side(ground.convert(np.array([self.shape]), self.ground), ground)
