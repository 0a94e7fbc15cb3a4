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
from sthelix_geo.ground.seams import shifted
from sthelix_geo.io.tables.table import read_shapes


class AreaOfInterest:
    def __init__(self, source: Any, ground: Ground) -> None:
        self.ground, self.shape = ground, shapely.union_all(read_shapes(source, ground))

    def _in(self, ground: Ground) -> shapely.Geometry:
        """The area in a CRS, on every side of its seam."""
        shape = ground.convert(np.array([self.shape]), self.ground)
        return shapely.union_all(
            [shifted(shape, turns * ground.period) for turns in ((-1, 0, 1) if ground.period else (0,))]
        )

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return shapely.intersects_xy(self._in(self.ground), x, y)

    def pixels(self, grid: Grid) -> np.ndarray:
        """Which pixels have their centres inside."""
        if grid.affine is not None and grid.shape[0] * grid.shape[1] > 1_000_000:
            from rasterio import Affine, features

            inside = features.geometry_mask([self._in(grid.ground)], grid.shape, Affine(*grid.affine), invert=True)
        else:
            row, col = np.indices(grid.shape).reshape(2, -1) + 0.5
            inside = shapely.intersects_xy(self._in(grid.ground), *grid.xy(col, row)).reshape(grid.shape)
        if not inside.any():
            box = ", ".join(f"{edge:.6g}" for edge in self.shape.bounds)
            raise InputError(
                f"The `aoi` ({box}) holds no pixel of the frames. Check that it is in {self.ground.label}."
            )
        return inside

    def clip(self, outlines: pd.DataFrame) -> pd.DataFrame:
        """The outlines' parts inside, each with the ``cut`` that the area's border makes."""
        area, geometry, cut = (
            self._in(self.ground),
            outlines["geometry"].to_numpy(copy=True),
            np.full(len(outlines), None),
        )
        shapely.prepare(area)
        crossing = ~shapely.covers(area, geometry)
        cut[crossing] = only_lines(shapely.intersection(area.boundary, geometry[crossing]))
        geometry[crossing] = as_multipolygons(shapely.intersection(area, geometry[crossing]))
        return outlines.assign(geometry=geometry, cut=cut)[~shapely.is_missing(geometry)]
