"""Helixes with their times as shares of each one's life, which is what every measure starts from."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError
from sthelix_geo.helixset import HelixSet, read_input
from sthelix_geo.reconstruct.history import by_object
from sthelix_geo.reconstruct.rebuild import Spines

FULL_TURN_RAD = 2 * np.pi

_MIN_DURATION_S = 1e-9  # so that a helix with one observation divides by no zero
_NODE_FIELDS = ["id", "t_s", "speed_in", "speed_out", "turn_deg"]
_PRONG_FIELDS = ["id", "t_s", "az_from", "az_to", "r_pct", "dr_m"]


def as_helixes(given: HelixSet | str | os.PathLike[str]) -> HelixSet:
    """The helixes that a user gave, read from their file if need be."""
    if isinstance(given, str | os.PathLike):
        return read_input(given)
    if not isinstance(given, HelixSet):
        raise InputError(f"A {type(given).__name__} holds no helixes. Give what `build` returned, or its file.")
    return given


@dataclass(frozen=True)
class Lives:
    """A set of helixes, each on a time scale from 0 at its first observation to 1 at its last.

    Attributes
    ----------
    helixes : HelixSet
        The set. Each array here follows the order of its spines.
    spines : Spines
        The vertices of the spines.
    nodes, prongs : DataFrame
        Sorted by helix and time, with two more columns: ``owner``, the row of the helix among the spines, and
        ``share``, the time on its scale.
    radius_m : ndarray
        That of a disc with the area of the first outline, or 0 for a track of points.
    duration_s : ndarray
        From the first observation to the last.
    """

    helixes: HelixSet
    spines: Spines
    nodes: pd.DataFrame
    prongs: pd.DataFrame
    radius_m: np.ndarray
    duration_s: np.ndarray

    @classmethod
    def of(cls, helixes: HelixSet) -> "Lives":
        spines = Spines.of(helixes)
        start_s = (spines.first - helixes.meta["epoch_us"]) / MICROS_PER_S
        duration_s = (spines.last - spines.first) / MICROS_PER_S

        def with_shares(layer: pd.DataFrame, fields: list[str]) -> pd.DataFrame:
            rows, offsets = by_object(helixes, layer.filter(fields))
            owner = owners(offsets)
            age_s = rows["t_s"].to_numpy() - start_s[owner]
            share = age_s / np.maximum(duration_s[owner], _MIN_DURATION_S)
            return rows.assign(owner=owner, share=np.clip(share, 0, 1))

        return cls(
            helixes=helixes,
            spines=spines,
            nodes=with_shares(helixes.nodes, _NODE_FIELDS),
            prongs=with_shares(helixes.prongs, _PRONG_FIELDS),
            radius_m=_first_radii(helixes),
            duration_s=duration_s,
        )

    def __len__(self) -> int:
        return len(self.radius_m)

    def prong_arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """The azimuths at which each prong begins and ends, in radians. The end is always the greater."""
        begin = np.radians(self.prongs["az_from"].to_numpy())
        end = np.radians(self.prongs["az_to"].to_numpy())
        return begin, np.where(end > begin, end, end + FULL_TURN_RAD)

    def start_places(self) -> np.ndarray:
        """Where each helix began, as Cartesian coordinates in metres."""
        first = self.spines.offsets[:-1]
        surface = self.helixes.ground.surface
        return surface.places(self.spines.lon[first], self.spines.lat[first])


def _first_radii(helixes: HelixSet) -> np.ndarray:
    outlines, offsets = by_object(helixes, helixes.outlines[["id", "t_s", "area_m2"]])
    has_outline = np.diff(offsets) > 0
    first_rows = offsets[:-1][has_outline]
    area_m2 = np.zeros(len(helixes))
    area_m2[has_outline] = outlines["area_m2"].to_numpy(float)[first_rows]
    return np.sqrt(area_m2 / np.pi)
