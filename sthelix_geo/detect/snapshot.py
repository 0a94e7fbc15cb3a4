"""The outlines that were seen at one time, whatever they came from. This is what the tracker takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.detect.trace import label_outlines
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.schema.outline_table import Columns

Owner = Callable[[np.ndarray], np.ndarray]
"""Tells, for points in the CRS, which of the objects that share an outline each belongs to. The largest is 0."""

_DIVIDING_CELLS = 128  # along each side of the grid on which an outline is divided: a border errs by under 1% of it


@dataclass
class Snapshot:
    """``columns`` are the observed columns of the table of outlines, with a row for each outline."""

    time: int
    ground: Ground
    columns: Columns

    def __len__(self) -> int:
        return len(self.columns["geometry"])

    def share(self, index: int, owner: Owner) -> tuple[np.ndarray, Columns]:
        """Divide one outline. Returns the owners that got a piece, and the pieces' columns."""
        outline = self.columns["geometry"][index]
        grid = self._grid_over(outline)
        row, column = np.indices(grid.shape).reshape(2, -1)
        cell_owner = owner(np.column_stack(grid.xy(column + 0.5, row + 0.5)))
        owners, territories = label_outlines(cell_owner.reshape(grid.shape), grid)
        pieces = as_multipolygons(shapely.intersection(outline, territories))
        got_piece = ~shapely.is_missing(pieces)
        cuts = shapely.intersection(self.columns["cut"][index], territories[got_piece])
        copies = np.full(got_piece.sum(), index)
        columns = {name: values[copies] for name, values in self.columns.items()}
        return owners[got_piece], columns | {"geometry": pieces[got_piece], "cut": only_lines(cuts)}

    def _grid_over(self, outline: shapely.Geometry) -> Grid:
        """A grid that covers an outline, with one cell to spare on every side."""
        west, south, east, north = outline.bounds
        dx = (east - west) / (_DIVIDING_CELLS - 2)
        dy = (north - south) / (_DIVIDING_CELLS - 2)
        affine = (dx, 0.0, west - dx, 0.0, dy, south - dy)
        return Grid(self.ground, (_DIVIDING_CELLS, _DIVIDING_CELLS), affine)


def only_lines(geometries: np.ndarray) -> np.ndarray:
    """Each geometry's lines as one MultiLineString, or None where it has none."""
    result = np.full(len(geometries), None)
    parts, owner = shapely.get_parts(geometries, return_index=True)
    is_line = (shapely.get_dimensions(parts) == 1) & ~shapely.is_empty(parts)
    if is_line.any():
        shapely.multilinestrings(parts[is_line], indices=owner[is_line], out=result)
    return result
