"""Which rows of the layers a picture shows, and spines as arrays. Nothing here needs matplotlib."""

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import has_fixed_origin, shapes_of

# The columns of a vertex in space and time.
X = 0
Y = 1
XY = slice(0, 2)
SECONDS = 2


def is_in_place(helixes: HelixSet, layer: pd.DataFrame) -> np.ndarray:
    """Which rows belong to objects that spread or retreat in place."""
    fixed_ids = helixes.spines["id"][has_fixed_origin(helixes)]
    return layer["id"].isin(fixed_ids).to_numpy()


def evenly_spaced(count: int, limit: int) -> np.ndarray:
    """At most ``limit`` of ``count`` rows, with the first and the last among them.

    >>> evenly_spaced(7, limit=3).tolist()
    [0, 3, 6]
    """
    if count <= limit:
        return np.arange(count)
    return np.linspace(0, count - 1, limit).round().astype(int)


def thinned(layer: pd.DataFrame, limit: int) -> pd.DataFrame:
    """At most ``limit`` evenly spaced rows of a layer. More would only paint over each other."""
    if len(layer) <= limit:
        return layer
    return layer.iloc[evenly_spaced(len(layer), limit)]


def node_vertices(helixes: HelixSet) -> np.ndarray:
    """Each node as a row of x, y and ``t_s``."""
    xy = shapely.get_coordinates(shapes_of(helixes.nodes))
    return np.column_stack([xy, helixes.nodes["t_s"]])


def spine_lines(helixes: HelixSet) -> list[np.ndarray]:
    """Each spine as rows of x, y and ``t_s``."""
    owner, _ = pd.factorize(helixes.nodes["id"])
    return np.split(node_vertices(helixes), group_offsets(owner)[1:-1])
