"""The outlines that were seen at one time, whatever they came from."""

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

_CELLS = 128


@dataclass
class Snapshot:
    """``columns`` has each outline's ``geometry`` and ``cut`` (None for a whole one), and whatever else is known."""

    time: int
    ground: Ground
    columns: Columns

    def __len__(self) -> int:
        return len(self.columns["geometry"])

    def share(self, index: int, owner: Owner) -> tuple[np.ndarray, Columns]:
        """Divide one outline. Returns the owners that got a piece, and the pieces' columns."""
        outline = self.columns["geometry"][index]
        west, south, east, north = outline.bounds
        dx, dy = (east - west) / (_CELLS - 2), (north - south) / (_CELLS - 2)
        grid = Grid(self.ground, (_CELLS, _CELLS), (dx, 0.0, west - dx, 0.0, dy, south - dy))
        row, col = np.divmod(np.arange(_CELLS**2), _CELLS)
        labels = owner(np.column_stack(grid.xy(col + 0.5, row + 0.5)))
        owners, cells = label_outlines(labels.reshape(_CELLS, _CELLS), grid)
        pieces = as_multipolygons(shapely.intersection(outline, cells))
        got = ~shapely.is_missing(pieces)
        cuts = shapely.intersection(self.columns["cut"][index], cells[got])
        columns = {name: np.repeat(values[[index]], got.sum()) for name, values in self.columns.items()}
        return owners[got], columns | {"geometry": pieces[got], "cut": only_lines(cuts)}


def only_lines(geometries: np.ndarray) -> np.ndarray:
    """Each geometry's lines as one MultiLineString, or None where it has none."""
    parts, owner = shapely.get_parts(geometries, return_index=True)
    lines, result = (shapely.get_dimensions(parts) == 1) & ~shapely.is_empty(parts), np.full(len(geometries), None)
    return shapely.multilinestrings(parts[lines], indices=owner[lines], out=result) if lines.any() else result
