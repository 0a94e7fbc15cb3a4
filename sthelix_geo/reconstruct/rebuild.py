"""Outlines from the helix alone: the first outline, the spine and the prongs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import bracket, group_offsets, offsets_of, owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import to_micros
from sthelix_geo.ground import planes
from sthelix_geo.helix.prongs import floor_of
from sthelix_geo.helix.sectors import sector_radii
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import History, by_object

_STILL_ALIKE = 0.8


@dataclass(frozen=True)
class Spines:
    """Each object's nodes, with their times in microseconds."""

    time: np.ndarray
    x: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, helixes: HelixSet) -> "Spines":
        nodes, offsets = by_object(helixes, helixes.nodes)
        x, y = shapely.get_coordinates(np.asarray(nodes.geometry.array)).T
        return cls(to_micros(nodes["time"]), x, *helixes.ground.lonlat(x, y), offsets)

    @property
    def first(self) -> np.ndarray:
        return self.time[self.offsets[:-1]]

    @property
    def last(self) -> np.ndarray:
        return self.time[self.offsets[1:] - 1]


class Model:
    """What the helixes say of each object's sector radii, at its first time and at each time that has prongs."""

    def __init__(self, helixes: HelixSet, history: History, spines: Spines) -> None:
        self.ground, self.spines, self.fixed = history.ground, spines, history.fixed
        prongs, by_spine = by_object(helixes, helixes.prongs)
        first, owner, time = history.offsets[:-1], owners(by_spine), to_micros(prongs["time"])
        self.lon, self.lat = history.lon[first], history.lat[first]
        aimed = np.flatnonzero(self.fixed & (np.diff(by_spine) > 0))
        self.lon[aimed], self.lat[aimed] = (
            prongs[name].to_numpy()[by_spine[aimed]] for name in ("origin_lon", "origin_lat")
        )
        self.original = history.shapes[first]
        self.shapes = planes.to_planes(self.original, self.lon, self.lat, self.ground)
        self.step = (spines.last - spines.first) / np.maximum(helixes.spines["n_obs"].to_numpy() - 1, 1)

        moments = group_offsets(owner, time)
        self.offsets = offsets_of(1 + np.bincount(owner[moments[:-1]], minlength=len(first)))
        rows = owners(moments) + owner + 1
        self.time = np.zeros(self.offsets[-1], np.int64)
        self.time[self.offsets[:-1]], self.time[rows] = spines.first, time
        self.radii = np.zeros((len(self.time), helixes.meta["options"]["sectors"]))
        self.radii[self.offsets[:-1]] = sector_radii(
            Rings.of_polygons(self.shapes), self.radii.shape[1], history.area[first]
        )
        began_cut = by_object(helixes, helixes.outlines)[0]["at_edge"].to_numpy(bool)[first]
        _replay(rows, *_runs(prongs, self.radii.shape[1], began_cut[owner]), self.radii)

    def radii_at(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        """A prong takes effect over the step that ends at its time: at the observation before, nothing had changed."""
        before, after, _ = bracket(self.time, self.offsets, owner, time)
        ramp = np.maximum(np.minimum(self.time[after] - self.time[before], self.step[owner]), 1)
        share = np.clip(1 - (self.time[after] - time) / ramp, 0, 1)[:, None]
        return self.radii[before] + share * (self.radii[after] - self.radii[before])

    def origins_at(self, owner: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Longitude, latitude and an x on the same side of the seam."""
        spines, surface, fixed = self.spines, self.ground.surface, self.fixed[owner]
        a, b, share = bracket(spines.time, spines.offsets, owner, time)
        heading, _, length = surface.between(spines.lon[a], spines.lat[a], spines.lon[b], spines.lat[b])
        lon, lat = surface.along(spines.lon[a], spines.lat[a], heading, length * share)
        x = spines.x[a] + share * (spines.x[b] - spines.x[a])
        return np.where(fixed, self.lon[owner], lon), np.where(fixed, self.lat[owner], lat), x

    def outlines(self, owner: np.ndarray, time: np.ndarray) -> np.ndarray:
        first, radii, fixed = self.radii[self.offsets[owner]], self.radii_at(owner, time), self.fixed[owner]
        shapes, size = self.shapes[owner], np.sqrt((first**2).mean(axis=1, keepdims=True))
        radii = np.clip(radii, np.minimum(first, 1e-3 * size), np.maximum(first, planes.FARTHEST_M))
        changed = (radii != first).any(axis=1)
        for chosen, reshape in ((changed & fixed, _spread), (changed & ~fixed, _deformed)):
            if chosen.any():
                shapes[chosen] = reshape(shapes[chosen], first[chosen], radii[chosen])
        shapes = planes.from_planes(shapes, *self.origins_at(owner, time), self.ground)
        return np.where(time == self.spines.first[owner], self.original[owner], shapes)

    def imagined(self, counts: np.ndarray, step: np.ndarray) -> History:
        """The last ``counts`` outlines of each object, ``step`` apart, as if they had been observed."""
        offsets = offsets_of(counts)
        owner = owners(offsets)
        back = offsets[owner + 1] - 1 - np.arange(len(owner))
        time = self.spines.last[owner] - np.round(back * step[owner]).astype(np.int64)
        area, (lon, lat, _) = np.pi * (self.radii_at(owner, time) ** 2).mean(axis=1), self.origins_at(owner, time)
        return History(self.outlines(owner, time), time, lon, lat, area, offsets, self.fixed, self.ground)


def lifelong(helixes: HelixSet, most: int) -> History:
    """The observed outlines or, of a compact set, up to ``most`` rebuilt ones that span each object's life."""
    history = History.of(helixes)
    if not (helixes.is_compact and len(history.shapes)):
        return history
    spines, counts = Spines.of(helixes), np.minimum(helixes.spines["n_obs"].to_numpy(), most)
    return Model(helixes, history, spines).imagined(counts, (spines.last - spines.first) / np.maximum(counts - 1, 1))


def _runs(
    prongs: pd.DataFrame, sectors: int, began_cut: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each prong's first sector, span and factor; and its mean old radius, where the first outline cannot give that."""
    first, last = (np.round(prongs[name].to_numpy() * sectors / 360).astype(np.int64) for name in ("az_from", "az_to"))
    factor = prongs["r_pct"].to_numpy() / 100
    return first, (last - first - 1) % sectors + 1, factor, np.where(began_cut, prongs["dr_m"].to_numpy() / factor, 0.0)


@kernel(cost_us=25)
def _replay(
    rows: np.ndarray, first: np.ndarray, span: np.ndarray, factor: np.ndarray, base: np.ndarray, radii: np.ndarray
) -> None:
    count, floor = radii.shape[1], 0.0
    for p in range(len(rows)):
        model = radii[rows[p]]
        if p == 0 or rows[p] != rows[p - 1]:
            for s in range(count):
                model[s] = radii[rows[p] - 1, s]
            floor = max(floor_of(model), 1e-9)
        total = 0.0
        for s in range(first[p], first[p] + span[p]):
            total += max(model[s % count], floor)
        scale = base[p] * span[p] / total if base[p] > 0 else 1.0
        for s in range(first[p], first[p] + span[p]):
            model[s % count] = scale * max(0.0, model[s % count] + factor[p] * max(model[s % count], floor))


def _stars(radii: np.ndarray) -> np.ndarray:
    """Polygons that hold each radius over the middle of its sector, and ease from one to the next."""
    count = radii.shape[1]
    position = (np.arange(count * (pieces := max(2, -(-72 // count)))) + 0.5) / pieces
    angles = position * (2 * np.pi / count)
    reach = np.repeat(np.maximum(radii, 1e-4 * radii.max(axis=1, keepdims=True)), pieces, axis=1)
    return shapely.polygons(reach[..., None] * np.column_stack([np.sin(angles), np.cos(angles)]))


def _deformed(shapes: np.ndarray, first: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The first outline stretched, holes and all, while it still tells the shape; after that, the radii alone."""
    old, new = (values**2 / (values**2).sum(axis=1, keepdims=True) for values in (first, radii))
    alike = np.minimum(old, new).sum(axis=1) > _STILL_ALIKE
    result = _stars(radii)
    least = 0.02 * first.max(axis=1, keepdims=True)
    result[alike] = planes.stretched(shapes[alike], (1 + (radii - first) / np.maximum(first, least))[alike])
    return result


def _spread(shapes: np.ndarray, first: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The first outline, with the sectors that grew added and those that shrank cut back."""
    onset = np.clip(np.abs(radii - first) / (0.05 * first + 1e-9), 0, 1)
    grown, shrunk = (radii > first).any(axis=1), (radii < first).any(axis=1)
    limits = np.where(radii < first, radii + (1 - onset) * first, 4 * planes.reach(shapes)[:, None])
    result = shapes.copy()
    result[shrunk] = planes.valid(shapely.intersection(shapes[shrunk], _stars(limits[shrunk])))
    result = np.where(shapely.is_missing(result), _stars(radii), result)
    result[grown] = shapely.union(result[grown], _stars(np.where(radii > first, onset * radii, 0)[grown]))
    return result
