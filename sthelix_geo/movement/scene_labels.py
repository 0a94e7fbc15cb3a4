"""An operator's verdicts on kinds of alert, as rows of a scene's table ``labels``."""

from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.options.movement import LabelOptions
from sthelix_geo.schema.dataframes import empty_layer, make_layer
from sthelix_geo.schema.movement import LABELS

_DEFAULT_RADIUS_CORRIDORS = 5  # a little more than the four corridors from which lingering shows


def no_labels() -> pd.DataFrame:
    """The table of a scene that has no label yet."""
    return empty_layer(LABELS, crs=None, id_type=None)


def label_row(given: LabelOptions, ground: Ground, corridor: float) -> pd.DataFrame:
    """A table of one label. One that holds everywhere has a null position and radius."""
    columns: dict[str, Any] = {
        "kind": [given.kind],
        "verdict": [given.verdict],
        "lon": [np.nan],
        "lat": [np.nan],
        "radius_m": [np.nan],
    }
    if given.near is not None:
        x, y = _parse_point(given.near)
        columns["lon"], columns["lat"] = ground.lonlat(np.array([x]), np.array([y]))
        columns["radius_m"] = [float(given.radius or _DEFAULT_RADIUS_CORRIDORS * corridor)]
    return make_layer(LABELS, columns)


def _parse_point(near: Any) -> tuple[float, float]:
    """x and y from text such as 12.5,3, from a shapely point, or from a pair."""
    try:
        if isinstance(near, str):
            x, y = near.split(",")
        elif hasattr(near, "x"):
            x, y = near.x, near.y
        else:
            x, y = near
        return float(x), float(y)
    except (TypeError, ValueError):
        raise OptionError(f"`near` cannot be {near!r}: give x,y in the scene's CRS, such as 12.5,3.") from None
