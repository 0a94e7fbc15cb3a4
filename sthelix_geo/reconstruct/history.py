"""The layers of a set of helixes as flat arrays, in order of object and time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.times import to_micros
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.displacement import as_displacement


def shapes_of(layer: pd.DataFrame) -> np.ndarray:
    """A layer's geometries as an array for shapely. It is not a copy."""
    return np.asarray(layer.geometry.array)


def run_seconds(helixes: HelixSet, time: np.ndarray) -> np.ndarray:
    """Times in microseconds as ``t_s``: seconds since the run's first observation."""
    return (time - helixes.meta["epoch_us"]) / MICROS_PER_S


def has_fixed_origin(helixes: HelixSet) -> np.ndarray:
    """For each object, whether it spreads or retreats in place, rather than travels."""
    return (helixes.spines["origin"] == "fixed").to_numpy(bool)


def select_with_outlines(helixes: HelixSet, ids: tuple) -> HelixSet:
    """The helixes with these ids, or all if none is given. Each must have been built from outlines."""
    if ids:
        helixes = helixes.select(ids)
    all_ids = helixes.spines["id"]
    without_outlines = all_ids[~all_ids.isin(helixes.outlines["id"])]
    if len(without_outlines):
        raise InputError(
            f"The helix {without_outlines.iloc[0]} has no outlines, as when it is built from points. Build from "
            "outlines or frames, or use `sthelix predict` for tracks."
        )
    return helixes


def by_object(helixes: HelixSet, layer: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """A layer in the order of the spines and then of time, and the offset of each object's rows in it.

    A user may have sorted or filtered the layers. Rows whose object has no spine are left out.
    """
    owner = pd.Index(helixes.spines["id"]).get_indexer(layer["id"])
    seconds = layer["t_s"].to_numpy()
    has_no_spine = owner < 0
    if has_no_spine.any() or not _is_in_order(owner, seconds):
        order = np.lexsort((seconds, owner))
        order = order[has_no_spine.sum() :]  # their owner is -1, so they come first
        layer = layer.iloc[order]
        owner = owner[order]
    counts = np.bincount(owner, minlength=len(helixes))
    return layer, offsets_of(counts)


def _is_in_order(owner: np.ndarray, seconds: np.ndarray) -> bool:
    owner_steps = np.diff(owner)
    goes_back_in_time = (owner_steps == 0) & (np.diff(seconds) < 0)
    return not (goes_back_in_time.any() or (owner_steps < 0).any())


@dataclass(frozen=True, kw_only=True)
class History:
    """The outlines of all objects, one to a row. Object ``i`` has the rows from ``offsets[i]`` to ``offsets[i + 1]``.

    ``time`` is in microseconds, and ``lon`` and ``lat`` give each outline's centre. ``fixed`` says for each object
    whether it stays in place.
    """

    shapes: np.ndarray
    time: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    area_m2: np.ndarray
    offsets: np.ndarray
    fixed: np.ndarray
    ground: Ground

    @classmethod
    def of(cls, helixes: HelixSet) -> "History":
        """The outlines that a set of helixes stores."""
        outlines, offsets = by_object(helixes, helixes.outlines)
        return cls(
            shapes=shapes_of(outlines),
            time=to_micros(outlines["time"]),
            lon=outlines["lon"].to_numpy(float),
            lat=outlines["lat"].to_numpy(float),
            area_m2=outlines["area_m2"].to_numpy(float),
            offsets=offsets,
            fixed=has_fixed_origin(helixes),
            ground=helixes.ground,
        )

    @property
    def first_rows(self) -> np.ndarray:
        return self.offsets[:-1]

    @property
    def last_rows(self) -> np.ndarray:
        return self.offsets[1:] - 1

    def owner_of(self, rows: np.ndarray) -> np.ndarray:
        """The object to which each of some rows belongs."""
        return np.searchsorted(self.offsets, rows, "right") - 1

    def centres(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longitudes and latitudes of some outlines' centres."""
        return self.lon[rows], self.lat[rows]

    def displacement(self, rows: np.ndarray, to_rows: np.ndarray) -> np.ndarray:
        """The displacement from some outlines' centres to those of others."""
        heading, _, length_m = self.ground.surface.between(*self.centres(rows), *self.centres(to_rows))
        return as_displacement(heading, length_m)
