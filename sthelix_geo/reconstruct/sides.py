"""Objects that cross the seam of a map, drawn in one piece."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import owners
from sthelix_geo.ground.planes import middle_x, moved
from sthelix_geo.ground.seams import mend
from sthelix_geo.helixset import HelixSet


def on_one_side(helixes: HelixSet) -> HelixSet:
    """With every part of each outline and prong on the side of the seam where its spine runs."""
    ground = helixes.ground
    if not ground.period or not len(helixes):
        return helixes
    near = pd.Series(middle_x(np.asarray(helixes.spines.geometry.array)), helixes.spines["id"])

    def gathered(layer: pd.DataFrame) -> pd.DataFrame:
        shapes, wanted = np.array(layer.geometry.array), near.reindex(layer["id"]).to_numpy()
        rows = np.flatnonzero(
            (np.abs(shapely.bounds(shapes)[:, ::2] - wanted[:, None]) > ground.period / 2).any(axis=1)
        )
        if not len(rows):
            return layer
        parts, row = shapely.get_parts(shapes[rows], return_index=True)
        shifts = np.outer(ground.near(middle_x(parts), wanted[rows][row]) - middle_x(parts), [1, 0])
        parts = moved(parts, lambda xy, offsets: xy + shifts[owners(offsets)])
        shapes[rows] = mend(shapely.multipolygons(parts, indices=row), ground)[0]
        return layer.set_geometry(shapes, crs=layer.crs)

    return replace(helixes, outlines=gathered(helixes.outlines), prongs=gathered(helixes.prongs))
