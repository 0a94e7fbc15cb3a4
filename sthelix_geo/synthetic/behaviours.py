"""Generated objects of known behaviour, each at its own place and size, with its own duration and sampling."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground import Surface

_TURNS = {"left": -80, "straight": 0, "right": 80}
_GROWTHS = {"shrinks": 0.55, "steady": 1.0, "grows": 1.8}
_AZIMUTHS = np.linspace(0, 2 * np.pi, 24, endpoint=False)


def behaviours(count: int = 90, *, seed: int = 0, turned: bool = False) -> gpd.GeoDataFrame:
    """``count`` objects, told apart by ``name``, that take nine kinds of ``behaviour`` in turn.

    Each turns left, goes straight or turns right, and shrinks, stays or grows. They set out about north-east or, if
    ``turned``, in any direction. Sizes span a factor of 100, durations 50, and each is seen 8 to 30 times, unevenly.

    >>> behaviours(2).drop_duplicates("name")["behaviour"].tolist()
    ['left, shrinks', 'left, steady']
    """
    random, kind = np.random.default_rng(seed), np.arange(count) % 9
    offsets = offsets_of(random.integers(8, 31, count))
    owner = owners(offsets)

    def each(low: float, high: float) -> np.ndarray:
        return random.uniform(low, high, count)[owner]

    def summed(steps: np.ndarray) -> np.ndarray:
        total = np.cumsum(steps)
        return total - total[offsets[owner]]

    step = random.uniform(0.5, 1.5, len(owner))
    step /= summed(step)[offsets[owner + 1] - 1]
    share, size = summed(step), 300 * 100 ** each(0, 1)
    turn = np.array([*_TURNS.values()])[kind // 3][owner] * each(0.8, 1.2)
    turning = np.clip((share - step / 2 - each(0.3, 0.4)) / 0.3, 0, 1)
    heading = np.radians((each(0, 360) if turned else each(30, 60)) + turn * turning)
    centre = size * (
        each(6, 14) * summed(step * np.exp(1j * heading)) + random.normal(0, 0.04, (len(owner), 2)) @ [1, 1j]
    )
    radius = size * (np.array([*_GROWTHS.values()])[kind % 3][owner] * each(0.93, 1.07)) ** share
    form = 1 + each(0, 0.25)[:, None] * np.cos(2 * _AZIMUTHS + each(0, 7)[:, None])
    rings = centre[:, None] + radius[:, None] * form * random.normal(1, 0.02, form.shape) * np.exp(1j * _AZIMUTHS)
    surface, points = Surface(), np.column_stack([rings.imag.ravel(), rings.real.ravel()])
    planes = surface.planes(random.uniform(-160, 160, count), random.uniform(-55, 55, count))
    lonlat = np.column_stack(surface.from_planes(points, offsets * len(_AZIMUTHS), planes))
    seconds = np.round(each(0, 3e6) + 7200 * 50 ** each(0, 1) * share)
    names = np.array([f"{way}, {growth}" for way in _TURNS for growth in _GROWTHS])
    time = pd.Timestamp("2024-06-01", tz="UTC") + pd.to_timedelta(seconds, "s")
    columns = {"name": owner + 1, "behaviour": names[kind][owner], "time": time}
    return gpd.GeoDataFrame(columns, geometry=shapely.polygons(lonlat.reshape(-1, len(_AZIMUTHS), 2)), crs=4326)
