"""The layers of a set of helixes as flat arrays, in order of object and time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.times import to_micros
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet


def by_object(helixes: HelixSet, layer: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """A layer in the order of the spines and then of time, and each spine's offset in it, however it was left."""
    owner = pd.Index(helixes.spines["id"]).get_indexer(layer["id"])
    seconds, steps = layer["t_s"].to_numpy(), np.diff(owner)
    if (owner < 0).any() or ((steps < 0) | (steps == 0) & (np.diff(seconds) < 0)).any():
        order = np.lexsort((seconds, owner))[(owner < 0).sum() :]
        layer, owner = layer.iloc[order], owner[order]
    return layer, offsets_of(np.bincount(owner, minlength=len(helixes)))


@dataclass(frozen=True)
class History:
    """Each object's outlines, with their times in microseconds and their centres; and whether its origin is fixed."""

    shapes: np.ndarray
    time: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    area: np.ndarray
    offsets: np.ndarray
    fixed: np.ndarray
    ground: Ground

    @classmethod
    def of(cls, helixes: HelixSet) -> "History":
        outlines, offsets = by_object(helixes, helixes.outlines)
        lon, lat, area = (outlines[name].to_numpy(float) for name in ("lon", "lat", "area_m2"))
        shapes, fixed = np.asarray(outlines.geometry.array), (helixes.spines["origin"] == "fixed").to_numpy(bool)
        return cls(shapes, to_micros(outlines["time"]), lon, lat, area, offsets, fixed, helixes.ground)

    def way(self, rows: np.ndarray, to: np.ndarray) -> np.ndarray:
        """The way from some centres to others, in metres, as north + i·east."""
        heading, _, length = self.ground.surface.between(self.lon[rows], self.lat[rows], self.lon[to], self.lat[to])
        return length * np.exp(1j * np.radians(heading))
