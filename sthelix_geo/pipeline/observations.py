"""The observations of a run, one row each, from which every layer of its helixes is made."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np

from sthelix_geo._core.times import to_stamps
from sthelix_geo.ground import Ground
from sthelix_geo.helix.spine import Centres
from sthelix_geo.schema import Layer
from sthelix_geo.schema.dataframes import make_layer


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Outlines or fixes in order of object and time, and where the result stands in space and time."""

    ids: np.ndarray
    time: np.ndarray  # microseconds since 1970
    centres: Centres
    at_edge: np.ndarray  # the edge of the data cuts the outline
    rest_m: np.ndarray  # a shorter step is rounding, and has no heading
    shortest_step_s: np.ndarray  # a briefer step has no speed
    near_x: np.ndarray  # where it is drawn, which tells on what side of the seam its nodes and prongs belong
    output: Ground
    epoch: int  # the time at which ``t_s`` and Z are 0
    z_per_s: float

    @property
    def offsets(self) -> np.ndarray:
        """Where each object's rows begin."""
        return self.centres.offsets

    def keys(self, rows: np.ndarray | slice) -> dict[str, Any]:
        """The fields that say to which observation a row of a layer belongs."""
        return {"id": self.ids[rows], "time": to_stamps(self.time[rows]), "t_s": self.centres.seconds[rows]}

    def z(self, rows: np.ndarray) -> np.ndarray:
        return self.centres.seconds[rows] * self.z_per_s

    def centre_xy(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some centres in the CRS of the result."""
        x, y = self.output.xy(self.centres.lon[rows], self.centres.lat[rows])
        return self.output.near(x, self.near_x[rows]), y

    def layer(self, declared: Layer, columns: dict[str, Any], geometry: np.ndarray) -> gpd.GeoDataFrame:
        return make_layer(declared, columns, geometry, self.output.crs)
