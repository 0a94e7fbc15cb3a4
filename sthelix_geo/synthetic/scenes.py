"""Generated outlines and frames: a storm that travels, and a fire that spreads."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import need

CRS = "EPSG:32612"
_CORNER = np.array([400_000.0, 3_800_000.0])
_START = pd.Timestamp("2024-06-01 12:00", tz="UTC")
_AZIMUTHS = np.linspace(0, 2 * np.pi, 180, endpoint=False)


def storm(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """A storm that runs east, turns north-east and slows, swelling on its right flank; ``count`` outlines in 8 h."""
    share = np.linspace(0, 1, count)
    knots, x, y = [0, 0.4, 0.7, 1], [10, 48, 70, 74], [12, 10, 30, 46]
    centres = 1000 * np.column_stack([np.interp(share, knots, x), np.interp(share, knots, y)])
    size, flank = (
        np.interp(share, [0, 0.6, 1], [4500, 7000, 5000]),
        np.interp(share, [0, 0.3, 0.7, 1], [0, 0, 0.7, 0.3]),
    )
    radii = size[:, None] * (1 + flank[:, None] * _lobe(135, 30)) * _ripples(seed, 0.04)
    return _outlines("storm", centres, radii)


def fire(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """A fire that runs north-east until the wind turns it to the north-west; ``count`` perimeters in 8 h."""
    share = np.linspace(0, 1, count)[:, None]
    runs = 20_000 * np.minimum(share / 0.55, 1) * _lobe(45, 24) + 15_000 * np.maximum(share - 0.5, 0) * 2 * _lobe(
        325, 20
    )
    radii = (1500 + 2500 * share + runs) * _ripples(seed + 1, 0.06)
    return _outlines("fire", np.tile([22_000.0, 32_000.0], (count, 1)), radii)


def scene(count: int = 17, *, seed: int = 0) -> gpd.GeoDataFrame:
    """The storm and the fire, told apart by ``name``.

    >>> scene(3)["name"].tolist()
    ['storm', 'storm', 'storm', 'fire', 'fire', 'fire']
    """
    return pd.concat([storm(count, seed=seed), fire(count, seed=seed)], ignore_index=True)


def radar(
    folder: str | os.PathLike[str], count: int = 24, *, cells: int = 12, size: int = 256, seed: int = 0
) -> list[Path]:
    """Write GeoTIFFs of rain cells drifting east-north-east, in mm/h on 1 km pixels, five minutes apart."""
    rasterio, random = need("rasterio", "Writing frames"), np.random.default_rng(seed)
    start, drift = random.uniform(0, size, (cells, 2)), random.normal([2.5, -1.0], 0.3, (cells, 2))
    width, phase = random.uniform(3, 8, (cells, 2)), random.uniform(0, 2 * np.pi, cells)
    transform, axis = rasterio.Affine(1000, 0, _CORNER[0], 0, -1000, _CORNER[1] + 1000 * size), np.arange(size)
    profile = {"width": size, "height": size, "count": 1, "dtype": "uint8", "crs": CRS, "transform": transform}
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder, f"rain_{_START + pd.Timedelta(minutes=5 * i):%Y%m%dT%H%M}.tif") for i in range(count)]
    for i, path in enumerate(paths):
        # A cell that has left the frame comes in again on the other side.
        centre, swell = (start + i * drift + 20) % (size + 40) - 20, 1 + 0.3 * np.sin(phase + i / 5)
        across, down = (np.exp(-0.5 * ((axis - centre[:, [k]]) / (width[:, k] * swell)[:, None]) ** 2) for k in (0, 1))
        with rasterio.open(path, "w", compress="deflate", **profile) as file:
            file.write(np.minimum(40 * down.T @ across, 200).astype(np.uint8), 1)
    return paths


def _lobe(azimuth: float, width: float) -> np.ndarray:
    return np.exp((np.cos(_AZIMUTHS - np.radians(azimuth)) - 1) / np.radians(width) ** 2)


def _ripples(seed: int, depth: float) -> np.ndarray:
    waves = np.arange(3, 24)[:, None]
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, waves.shape)
    return 1 + depth * (np.sin(waves * _AZIMUTHS + phases) * 3 / waves).sum(axis=0)


def _outlines(name: str, centres: np.ndarray, radii: np.ndarray) -> gpd.GeoDataFrame:
    rings = _CORNER + centres[:, None] + radii[..., None] * np.column_stack([np.sin(_AZIMUTHS), np.cos(_AZIMUTHS)])
    times = _START + pd.to_timedelta(np.round(np.linspace(0, 8 * 3600, len(radii))), "s")
    return gpd.GeoDataFrame({"name": name, "time": times}, geometry=shapely.polygons(rings), crs=CRS)
