"""Generated outlines and frames: a storm that travels, a fire that spreads, and rain cells that drift."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.units import METRES_PER_KM, SECONDS_PER_HOUR
from sthelix_geo.errors import need

CRS = "EPSG:32612"
_SOUTH_WEST_M = np.array([400_000.0, 3_800_000.0])
_START = pd.Timestamp("2024-06-01 12:00", tz="UTC")
_DURATION_S = 8 * SECONDS_PER_HOUR
_AZIMUTHS_RAD = np.linspace(0, 2 * np.pi, 180, endpoint=False)
# An edge is roughened by waves of these numbers of lobes. Those with more lobes are weaker.
_RIPPLE_LOBES = np.arange(3, 24)[:, None]


class _Lobe(NamedTuple):
    azimuth_deg: float
    width_deg: float

    def profile(self) -> np.ndarray:
        """1 at the lobe's azimuth, and falling away on both sides as a von Mises curve."""
        cosine = np.cos(_AZIMUTHS_RAD - np.radians(self.azimuth_deg))
        return np.exp((cosine - 1) / np.radians(self.width_deg) ** 2)


# The storm. Each table gives values at some shares of its life.
_STORM_EAST_KM = {0: 10, 0.4: 48, 0.7: 70, 1: 74}
_STORM_NORTH_KM = {0: 12, 0.4: 10, 0.7: 30, 1: 46}
_STORM_RADIUS_M = {0: 4500, 0.6: 7000, 1: 5000}
_STORM_FLANK_RADII = {0: 0, 0.3: 0, 0.7: 0.7, 1: 0.3}
_STORM_FLANK = _Lobe(azimuth_deg=135, width_deg=30)
_STORM_RIPPLE = 0.04

# The fire. It creeps outwards all its life, and makes two runs, which overlap a little in time.
_IGNITION_M = (22_000.0, 32_000.0)
_FIRE_FIRST_RADIUS_M = 1500
_FIRE_CREEP_M = 2500
_FIRST_RUN = _Lobe(azimuth_deg=45, width_deg=24)
_FIRST_RUN_M = 20_000
_FIRST_RUN_ENDS = 0.55
_SECOND_RUN = _Lobe(azimuth_deg=325, width_deg=20)
_SECOND_RUN_M = 15_000
_SECOND_RUN_BEGINS = 0.5
_FIRE_RIPPLE = 0.06

# The radar. Each cell is a Gaussian bump of rain, whose width pulses.
_PIXEL_M = 1000
_FRAME_STEP = pd.Timedelta(minutes=5)
_WIND_PIXELS_PER_FRAME = (2.5, -1.0)
_WIND_SCATTER_PIXELS_PER_FRAME = 0.3
_CELL_WIDTH_PIXELS = (3, 8)
_PULSE = 0.3
_PULSE_FRAMES_PER_RAD = 5
_PEAK_MM_H = 40
_CEILING_MM_H = 200  # where cells pile up, so that the rate fits in a byte
# A cell that is this far out of the frame comes in again on the other side.
_MARGIN_PIXELS = 20


def storm(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """Outlines of a storm that runs east, turns north-east and slows, swelling on its right flank.

    Parameters
    ----------
    count : int
        The number of outlines, spread evenly over 8 hours.
    seed : int
        Chooses the ripples of the edge.

    Returns
    -------
    geopandas.GeoDataFrame
        A polygon for each outline, in UTM zone 12N, with a ``name`` and a ``time``.

    Examples
    --------
    >>> storm(3)["time"].dt.hour.tolist()
    [12, 16, 20]
    """
    age = np.linspace(0, 1, count)
    east_km = _at_ages(_STORM_EAST_KM, age)
    north_km = _at_ages(_STORM_NORTH_KM, age)
    centres = METRES_PER_KM * np.column_stack([east_km, north_km])
    radius = _at_ages(_STORM_RADIUS_M, age)[:, None]
    flank = _at_ages(_STORM_FLANK_RADII, age)[:, None] * _STORM_FLANK.profile()
    radii = radius * (1 + flank) * _ripples(seed, _STORM_RIPPLE)
    return _outlines("storm", centres, radii)


def fire(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """Perimeters of a fire that runs north-east until the wind turns it to the north-west.

    Parameters
    ----------
    count : int
        The number of perimeters, spread evenly over 8 hours.
    seed : int
        Chooses the ripples of the edge.

    Returns
    -------
    geopandas.GeoDataFrame
        A polygon for each perimeter, in UTM zone 12N, with a ``name`` and a ``time``.

    Examples
    --------
    >>> fire(5).area.is_monotonic_increasing
    True
    """
    age = np.linspace(0, 1, count)[:, None]
    first_run_m = _FIRST_RUN_M * np.minimum(age / _FIRST_RUN_ENDS, 1)
    second_run_m = _SECOND_RUN_M * np.maximum(age - _SECOND_RUN_BEGINS, 0) / (1 - _SECOND_RUN_BEGINS)
    runs = first_run_m * _FIRST_RUN.profile() + second_run_m * _SECOND_RUN.profile()
    smooth_radii = _FIRE_FIRST_RADIUS_M + _FIRE_CREEP_M * age + runs
    radii = smooth_radii * _ripples(seed + 1, _FIRE_RIPPLE)
    return _outlines("fire", np.tile(_IGNITION_M, (count, 1)), radii)


def scene(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """The outlines of `storm` and of `fire`, in one table.

    Parameters
    ----------
    count : int
        The number of outlines of each, spread evenly over 8 hours.
    seed : int
        Chooses the ripples of the edges.

    Returns
    -------
    geopandas.GeoDataFrame
        A polygon for each outline, in UTM zone 12N, with a ``time``. The ``name`` tells the two apart.

    Examples
    --------
    >>> scene(3)["name"].tolist()
    ['storm', 'storm', 'storm', 'fire', 'fire', 'fire']
    """
    return pd.concat([storm(count, seed=seed), fire(count, seed=seed)], ignore_index=True)


def radar(
    folder: str | os.PathLike[str], count: int = 24, *, cells: int = 12, size: int = 256, seed: int = 0
) -> list[Path]:
    """Write GeoTIFFs of rain cells that drift east-north-east, in mm/h on 1 km pixels, five minutes apart.

    Parameters
    ----------
    folder : str or path
        Where to write them. It is made if it is missing.
    count : int
        The number of frames.
    cells : int
        The number of rain cells.
    size : int
        The width and the height of a frame, in pixels.
    seed : int
        The same seed gives the same frames.

    Returns
    -------
    list of pathlib.Path
        The files, in order. Each has its time in its name.
    """
    rasterio = need("rasterio", "Writing frames")
    rain = _RainCells(cells, size, seed)
    west, south = _SOUTH_WEST_M
    north = south + _PIXEL_M * size
    profile = {
        "width": size,
        "height": size,
        "count": 1,
        "dtype": "uint8",
        "crs": CRS,
        "transform": rasterio.Affine(_PIXEL_M, 0, west, 0, -_PIXEL_M, north),
        "compress": "deflate",
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for frame in range(count):
        time = _START + frame * _FRAME_STEP
        path = Path(folder, f"rain_{time:%Y%m%dT%H%M}.tif")
        with rasterio.open(path, "w", **profile) as file:
            file.write(rain.rates(frame), 1)
        paths.append(path)
    return paths


class _RainCells:
    """Random cells on a square frame. Their positions, velocities and widths are rows of (column, row), in pixels."""

    def __init__(self, count: int, size: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._size = size
        self._start = random.uniform(0, size, (count, 2))
        self._velocity = random.normal(_WIND_PIXELS_PER_FRAME, _WIND_SCATTER_PIXELS_PER_FRAME, (count, 2))
        self._width = random.uniform(*_CELL_WIDTH_PIXELS, (count, 2))
        self._phase = random.uniform(0, 2 * np.pi, count)

    def rates(self, frame: int) -> np.ndarray:
        """One frame of rain rates."""
        drifted = self._start + frame * self._velocity
        loop = self._size + 2 * _MARGIN_PIXELS
        centre = (drifted + _MARGIN_PIXELS) % loop - _MARGIN_PIXELS
        pulse = 1 + _PULSE * np.sin(self._phase + frame / _PULSE_FRAMES_PER_RAD)
        width = self._width * pulse[:, None]
        across = self._bumps(centre[:, 0], width[:, 0])
        down = self._bumps(centre[:, 1], width[:, 1])
        rates = _PEAK_MM_H * down.T @ across
        return np.minimum(rates, _CEILING_MM_H).astype(np.uint8)

    def _bumps(self, centre: np.ndarray, width: np.ndarray) -> np.ndarray:
        """Each cell's profile along one axis."""
        deviations = (np.arange(self._size) - centre[:, None]) / width[:, None]
        return np.exp(-0.5 * deviations**2)


def _at_ages(table: Mapping[float, float], age: np.ndarray) -> np.ndarray:
    return np.interp(age, list(table), list(table.values()))


def _ripples(seed: int, depth: float) -> np.ndarray:
    """A factor near 1 for each azimuth. ``depth`` is the amplitude of the strongest wave."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, _RIPPLE_LOBES.shape)
    waves = np.sin(_RIPPLE_LOBES * _AZIMUTHS_RAD + phases)
    weighted = waves * _RIPPLE_LOBES.min() / _RIPPLE_LOBES
    return 1 + depth * weighted.sum(axis=0)


def _outlines(name: str, centres: np.ndarray, radii: np.ndarray) -> gpd.GeoDataFrame:
    """A table of outlines, from a centre and a row of radii for each."""
    directions = np.column_stack([np.sin(_AZIMUTHS_RAD), np.cos(_AZIMUTHS_RAD)])
    rings = _SOUTH_WEST_M + centres[:, None] + radii[..., None] * directions
    seconds = np.round(np.linspace(0, _DURATION_S, len(radii)))
    times = _START + pd.to_timedelta(seconds, "s")
    return gpd.GeoDataFrame({"name": name, "time": times}, geometry=shapely.polygons(rings), crs=CRS)
