"""Outlines from the helix alone: the first outline, the spine and the prongs.

That these can stand for all the outlines is the idea of Stefanidis, Eickhorst and Agouris, "Spatiotemporal analysis
with ST helixes" (2004).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import bracket, group_offsets, offsets_of, owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import to_micros
from sthelix_geo._core.units import PERCENT
from sthelix_geo.ground import planes
from sthelix_geo.helix.replay import SectorRuns, replay_prongs
from sthelix_geo.helix.sectors import sector_radii
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import History, by_object, shapes_of
from sthelix_geo.reconstruct.reshaping import reshape_in_place, reshape_travelling

_MIN_RADIUS_SHARE = 1e-3  # of the first outline's radius; a sector that collapses fully must still leave a polygon


@dataclass(frozen=True, kw_only=True)
class Spines:
    """The nodes of all objects, one to a row. ``time`` is in microseconds, and ``x`` is in the helixes' CRS."""

    time: np.ndarray
    x: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, helixes: HelixSet) -> "Spines":
        nodes, offsets = by_object(helixes, helixes.nodes)
        x, y = shapely.get_coordinates(shapes_of(nodes)).T
        lon, lat = helixes.ground.lonlat(x, y)
        return cls(time=to_micros(nodes["time"]), x=x, lon=lon, lat=lat, offsets=offsets)

    @property
    def first(self) -> np.ndarray:
        """The time of each object's first observation."""
        return self.time[self.offsets[:-1]]

    @property
    def last(self) -> np.ndarray:
        """The time of each object's last observation."""
        return self.time[self.offsets[1:] - 1]

    def even_steps(self, counts: np.ndarray) -> np.ndarray:
        """The step, in microseconds, at which ``counts`` times span each object's life."""
        return (self.last - self.first) / np.maximum(counts - 1, 1)


class _Origins(NamedTuple):
    """Points from which radii are measured. ``near_x`` says on which side of the seam each belongs."""

    lon: np.ndarray
    lat: np.ndarray
    near_x: np.ndarray


class _RadiusStates(NamedTuple):
    """Each object's sector radii, in a row for its first time and a row for each time that has prongs."""

    time: np.ndarray
    radii: np.ndarray
    offsets: np.ndarray


class HelixModel:
    """What the helixes say of each object at any time of its life.

    The methods take pairs: an ``owner``, which is an object's index, and a ``time`` in microseconds.
    """

    def __init__(self, helixes: HelixSet, history: History, spines: Spines) -> None:
        self._ground = history.ground
        self._spines = spines
        self._fixed = history.fixed
        self.mean_step = spines.even_steps(helixes.spines["n_obs"].to_numpy())

        prongs, prong_offsets = by_object(helixes, helixes.prongs)
        self._first_lon, self._first_lat = _first_origins(history, prongs, prong_offsets)
        self._first_outlines = history.shapes[history.first_rows]
        self._first_in_plane = planes.to_planes(self._first_outlines, self._first_lon, self._first_lat, self._ground)

        first_radii = sector_radii(
            Rings.of_polygons(self._first_in_plane),
            helixes.meta["options"]["sectors"],
            history.area_m2[history.first_rows],
        )
        outlines, _ = by_object(helixes, helixes.outlines)
        began_cut = outlines["at_edge"].to_numpy(bool)[history.first_rows]
        self._states = _replayed(
            prongs, owners(prong_offsets), first_time=spines.first, first_radii=first_radii, began_cut=began_cut
        )

    def outlines(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The rebuilt outlines, in the CRS. At an object's first time, that is its stored outline."""
        first_radii = self._states.radii[self._states.offsets[owner]]
        radii = _drawable(self._radii_at(owner, time), first_radii)
        changed = (radii != first_radii).any(axis=1)
        in_place = changed & self._fixed[owner]
        travelling = changed & ~self._fixed[owner]

        shapes = self._first_in_plane[owner]
        for rows, reshape in ((in_place, reshape_in_place), (travelling, reshape_travelling)):
            if rows.any():
                shapes[rows] = reshape(shapes[rows], first_radii[rows], radii[rows])

        origins = self._origins_at(owner, time)
        shapes = planes.from_planes(shapes, origins.lon, origins.lat, origins.near_x, self._ground)
        is_first_time = time == self._spines.first[owner]
        return np.where(is_first_time, self._first_outlines[owner], shapes)

    def resample(self, counts: np.ndarray, step: np.ndarray) -> History:
        """For each object, ``counts`` rebuilt outlines that are ``step`` microseconds apart and end with its life."""
        offsets = offsets_of(counts)
        owner = owners(offsets)
        last_row = offsets[owner + 1] - 1
        steps_before_last = last_row - np.arange(len(owner))
        time_before_last = np.round(steps_before_last * step[owner]).astype(np.int64)
        time = self._spines.last[owner] - time_before_last
        radii = self._radii_at(owner, time)
        origins = self._origins_at(owner, time)
        return History(
            shapes=self.outlines(owner, time),
            time=time,
            lon=origins.lon,
            lat=origins.lat,
            area_m2=np.pi * (radii**2).mean(axis=1),
            offsets=offsets,
            fixed=self._fixed,
            ground=self._ground,
        )

    def _radii_at(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        """A prong takes effect over the step that ends at its time: at the observation before, nothing had changed."""
        states = self._states
        before, after, _ = bracket(states.time, states.offsets, owner, time)
        between_states = states.time[after] - states.time[before]
        ramp = np.maximum(np.minimum(between_states, self.mean_step[owner]), 1)
        time_left = states.time[after] - time
        share = np.clip(1 - time_left / ramp, 0, 1)
        change = states.radii[after] - states.radii[before]
        return states.radii[before] + share[:, None] * change

    def _origins_at(self, owner: np.ndarray, time: np.ndarray) -> _Origins:
        """The point on the spine or, for an object that stays in place, its fixed origin."""
        spines = self._spines
        surface = self._ground.surface
        before, after, share = bracket(spines.time, spines.offsets, owner, time)
        start = (spines.lon[before], spines.lat[before])
        heading, _, length_m = surface.between(*start, spines.lon[after], spines.lat[after])
        lon, lat = surface.along(*start, heading, length_m * share)
        fixed = self._fixed[owner]
        return _Origins(
            lon=np.where(fixed, self._first_lon[owner], lon),
            lat=np.where(fixed, self._first_lat[owner], lat),
            near_x=spines.x[before] + share * (spines.x[after] - spines.x[before]),
        )


def full_history(helixes: HelixSet, max_rebuilt: int) -> History:
    """Outlines over each object's whole life: the observed ones or, of a compact set, up to ``max_rebuilt`` rebuilt."""
    history = History.of(helixes)
    if not helixes.is_compact or not len(history.shapes):
        return history
    spines = Spines.of(helixes)
    counts = np.minimum(helixes.spines["n_obs"].to_numpy(), max_rebuilt)
    return HelixModel(helixes, history, spines).resample(counts, spines.even_steps(counts))


def _first_origins(history: History, prongs: pd.DataFrame, prong_offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The point from which each first outline is measured: its centre, or the fixed origin that its prongs name."""
    lon, lat = history.centres(history.first_rows)
    has_prongs = np.diff(prong_offsets) > 0
    named = history.fixed & has_prongs
    first_prongs = prong_offsets[:-1][named]
    lon[named] = prongs["origin_lon"].to_numpy()[first_prongs]
    lat[named] = prongs["origin_lat"].to_numpy()[first_prongs]
    return lon, lat


def _replayed(
    prongs: pd.DataFrame, owner: np.ndarray, *, first_time: np.ndarray, first_radii: np.ndarray, began_cut: np.ndarray
) -> _RadiusStates:
    """Apply the prongs, in order, to the first radii. ``owner`` is for each prong, and the others for each object."""
    objects, sectors = first_radii.shape
    prong_time = to_micros(prongs["time"])
    observations = group_offsets(owner, prong_time)
    later_states = np.bincount(owner[observations[:-1]], minlength=objects)
    offsets = offsets_of(1 + later_states)
    first_rows = offsets[:-1]
    # Before a prong's row come the earlier observations with prongs, and a first row for each object up to its own.
    prong_rows = owners(observations) + owner + 1

    time = np.zeros(offsets[-1], np.int64)
    time[first_rows] = first_time
    time[prong_rows] = prong_time

    runs = SectorRuns.from_azimuths(prongs["az_from"].to_numpy(), prongs["az_to"].to_numpy(), sectors)
    factor = prongs["r_pct"].to_numpy() / PERCENT
    # A first outline that the edge of the data cut cannot give the radius before a prong, but the prong's fields can.
    mean_base_m = np.where(began_cut[owner], prongs["dr_m"].to_numpy() / factor, 0.0)
    radii = np.zeros((len(time), sectors))
    radii[first_rows] = first_radii
    replay_prongs(prong_rows, runs.first, runs.span, factor, mean_base_m, radii)
    return _RadiusStates(time, radii, offsets)


def _drawable(radii: np.ndarray, first_radii: np.ndarray) -> np.ndarray:
    """Radii that have neither shrunk to nothing nor grown past what a plane can hold."""
    equivalent_radius = np.sqrt((first_radii**2).mean(axis=1, keepdims=True))
    least = np.minimum(first_radii, _MIN_RADIUS_SHARE * equivalent_radius)
    greatest = np.maximum(first_radii, planes.FARTHEST_M)
    return np.clip(radii, least, greatest)
