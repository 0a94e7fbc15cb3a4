"""Objects that cross the seam of a map, drawn in one piece."""

from dataclasses import replace

import geopandas as gpd
import pandas as pd

from sthelix_geo.ground import Ground, planes
from sthelix_geo.ground.seams import gather_parts
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import shapes_of


def on_one_side(helixes: HelixSet) -> HelixSet:
    """The helixes with every part of each outline and prong on the side of the seam where its spine runs."""
    ground = helixes.ground
    if not ground.has_seam or not len(helixes):
        return helixes
    spine_x = pd.Series(planes.middle_x(shapes_of(helixes.spines)), index=helixes.spines["id"])
    return replace(
        helixes,
        outlines=_gathered(helixes.outlines, spine_x, ground),
        prongs=_gathered(helixes.prongs, spine_x, ground),
    )


def _gathered(layer: gpd.GeoDataFrame, spine_x: pd.Series, ground: Ground) -> gpd.GeoDataFrame:
    """A layer of polygons, each beside the x that ``spine_x`` gives for its id."""
    shapes = shapes_of(layer)
    near_x = spine_x.reindex(layer["id"]).to_numpy()
    gathered = gather_parts(shapes, near_x, ground)
    if gathered is shapes:
        return layer
    return layer.set_geometry(gathered, crs=layer.crs)
