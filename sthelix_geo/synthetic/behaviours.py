"""Generated objects of known behaviour, each at its own place and size, with its own duration and sampling.

Points in a plane are complex numbers, north + i·east, so that an argument is an azimuth. A pair of numbers is the
range of a uniform random draw.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo._core.units import FULL_TURN_DEG
from sthelix_geo.ground.crs import LONLAT_CRS
from sthelix_geo.ground.surface import Surface

# The behaviours are every turn with every growth of the radius. Each object departs a little from its behaviour.
_TURNS_DEG = {"left": -80, "straight": 0, "right": 80}
_GROWTHS = {"shrinks": 0.55, "steady": 1.0, "grows": 1.8}
_BEHAVIOURS = np.array([f"{turn}, {growth}" for turn in _TURNS_DEG for growth in _GROWTHS])
_TURN_FACTOR = (0.8, 1.2)
_GROWTH_FACTOR = (0.93, 1.07)

# When an object is seen.
_START = pd.Timestamp("2024-06-01", tz="UTC")
_DELAY_S = (0, 3e6)
_SHORTEST_LIFE_S = 7200
_LIFE_RATIO = 50
_OBSERVATIONS = (8, 31)
_STEP_FACTOR = (0.5, 1.5)

# Where it goes. The turn begins at some share of the life, and takes another share.
_LON_DEG = (-160, 160)
_LAT_DEG = (-55, 55)
_NORTH_EAST_DEG = (30, 60)
_TURN_BEGINS = (0.3, 0.4)
_TURN_TAKES = 0.3
_JOURNEY_RADII = (6, 14)
_CENTRE_NOISE_RADII = 0.04

# Its outline: an oval with a rough edge.
_SMALLEST_RADIUS_M = 300
_RADIUS_RATIO = 100
_ELONGATION = (0, 0.25)
_OVAL_PHASE_RAD = (0, 7)
_EDGE_NOISE = 0.02
_AZIMUTHS_RAD = np.linspace(0, 2 * np.pi, 24, endpoint=False)


def behaviours(count: int = 90, *, seed: int = 0, turned: bool = False) -> gpd.GeoDataFrame:
    """Outlines of objects that take nine kinds of behaviour in turn, for trying out comparison and clustering.

    Each turns left, goes straight or turns right, and shrinks, stays or grows. Sizes span a factor of 100, durations
    50, and each is seen 8 to 30 times, unevenly.

    Parameters
    ----------
    count : int
        The number of objects.
    seed : int
        The same seed gives the same objects.
    turned : bool
        Whether they set out in any direction. If not, they set out about north-east.

    Returns
    -------
    geopandas.GeoDataFrame
        A polygon for each outline, in longitude and latitude, with the object's ``name`` and ``behaviour`` and a
        ``time``.

    Examples
    --------
    >>> behaviours(2).drop_duplicates("name")["behaviour"].tolist()
    ['left, shrinks', 'left, steady']
    """
    objects = _Objects(count, seed)
    behaviour = objects.owner % len(_BEHAVIOURS)
    turn, growth = np.divmod(behaviour, len(_GROWTHS))
    first_radius_m = _SMALLEST_RADIUS_M * _RADIUS_RATIO ** objects.draw(0, 1)

    turn_deg = np.array(list(_TURNS_DEG.values()))[turn]
    first_heading = (0, FULL_TURN_DEG) if turned else _NORTH_EAST_DEG
    centres = first_radius_m * _paths(objects, turn_deg, first_heading)

    total_growth = np.array(list(_GROWTHS.values()))[growth] * objects.draw(*_GROWTH_FACTOR)
    radius_m = first_radius_m * total_growth**objects.age
    polygons = _on_the_earth(objects, _ovals(objects, centres, radius_m))

    columns = {"name": objects.owner + 1, "behaviour": _BEHAVIOURS[behaviour], "time": _times(objects)}
    return gpd.GeoDataFrame(columns, geometry=polygons, crs=LONLAT_CRS)


class _Objects:
    """The observations of all objects, one to a row, and the random numbers that they are made from."""

    def __init__(self, count: int, seed: int) -> None:
        self.count = count
        self.random = np.random.default_rng(seed)
        self.offsets = offsets_of(self.random.integers(*_OBSERVATIONS, count))
        self.owner = owners(self.offsets)
        steps = self.random.uniform(*_STEP_FACTOR, len(self.owner))
        last_rows = self.offsets[self.owner + 1] - 1
        self.step = steps / self.summed(steps)[last_rows]
        """The time since the observation before, as a share of the object's life."""
        self.age = self.summed(self.step)
        """From 0 at an object's first observation to 1 at its last."""

    def draw(self, low: float, high: float) -> np.ndarray:
        """A random number for each object, on every one of its rows."""
        return self.random.uniform(low, high, self.count)[self.owner]

    def summed(self, steps: np.ndarray) -> np.ndarray:
        """The running sum of each object's steps, from 0 on its first row."""
        total = np.cumsum(steps)
        return total - total[self.offsets[self.owner]]


def _paths(objects: _Objects, turn_deg: np.ndarray, first_heading: tuple[int, int]) -> np.ndarray:
    """The centres, in units of each object's first radius."""
    turn_deg = turn_deg * objects.draw(*_TURN_FACTOR)
    mid_step_age = objects.age - objects.step / 2
    since_turn_began = mid_step_age - objects.draw(*_TURN_BEGINS)
    share_turned = np.clip(since_turn_began / _TURN_TAKES, 0, 1)
    heading = np.radians(objects.draw(*first_heading) + turn_deg * share_turned)
    unit_path = objects.summed(objects.step * np.exp(1j * heading))
    path = objects.draw(*_JOURNEY_RADII) * unit_path
    noise = objects.random.normal(0, _CENTRE_NOISE_RADII, (len(path), 2))
    return path + noise @ [1, 1j]


def _ovals(objects: _Objects, centres: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
    """A row of vertices for each outline."""
    elongation = objects.draw(*_ELONGATION)[:, None]
    phase = objects.draw(*_OVAL_PHASE_RAD)[:, None]
    oval = 1 + elongation * np.cos(2 * _AZIMUTHS_RAD + phase)
    roughness = objects.random.normal(1, _EDGE_NOISE, oval.shape)
    radii = radius_m[:, None] * oval * roughness
    return centres[:, None] + radii * np.exp(1j * _AZIMUTHS_RAD)


def _on_the_earth(objects: _Objects, rings: np.ndarray) -> np.ndarray:
    """The rings as polygons in longitude and latitude, with each object at a random place."""
    surface = Surface()
    origin_lon = objects.random.uniform(*_LON_DEG, objects.count)
    origin_lat = objects.random.uniform(*_LAT_DEG, objects.count)
    points = np.column_stack([rings.imag.ravel(), rings.real.ravel()])
    vertex_offsets = objects.offsets * len(_AZIMUTHS_RAD)
    lon, lat = surface.from_planes(points, vertex_offsets, surface.planes(origin_lon, origin_lat))
    return shapely.polygons(np.column_stack([lon, lat]).reshape(*rings.shape, 2))


def _times(objects: _Objects) -> pd.DatetimeIndex:
    delay_s = objects.draw(*_DELAY_S)
    life_s = _SHORTEST_LIFE_S * _LIFE_RATIO ** objects.draw(0, 1)
    seconds = np.round(delay_s + life_s * objects.age)
    return _START + pd.to_timedelta(seconds, "s")
