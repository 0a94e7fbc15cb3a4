"""Generated inputs that are hard in one way each."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from benchmarks.helixes import CORNER, START, UTM


def _table(rings: np.ndarray, hours: np.ndarray, **columns: np.ndarray) -> gpd.GeoDataFrame:
    times = START + pd.to_timedelta(hours, "h")
    return gpd.GeoDataFrame({"time": times, **columns}, geometry=shapely.polygons(rings), crs=UTM)


def perimeters(vertices: int, times: int = 5, seed: int = 21) -> gpd.GeoDataFrame:
    """One fire, ragged at every scale."""
    random, angle = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    waves = 2 ** np.arange(1, int(np.log2(vertices)) - 1)
    radii = np.cumsum(
        [
            3000 + 2000 * np.cos(angle) + sum(700 * k**-0.8 * np.sin(k * angle + random.uniform(0, 7)) for k in waves)
            for _ in range(times)
        ],
        axis=0,
    )
    return _table(CORNER + radii[..., None] * np.column_stack([np.sin(angle), np.cos(angle)]), np.arange(times))


def short_lived(objects: int, seed: int = 22) -> gpd.GeoDataFrame:
    """Patches that are each seen two or three times, a thousand beginning each hour."""
    random, angle = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 16, endpoint=False)
    lives = random.integers(2, 4, objects)
    owner = np.repeat(np.arange(objects), lives)
    age = np.arange(len(owner)) - np.repeat(np.cumsum(lives) - lives, lives)
    centres = CORNER + random.uniform(0, 300_000, (objects, 2))[owner] + age[:, None] * [120, 40]
    radii = (random.uniform(200, 400, objects)[owner] * 1.1**age)[:, None] * random.uniform(
        0.95, 1.05, (len(owner), 16)
    )
    rings = centres[:, None] + radii[..., None] * np.column_stack([np.sin(angle), np.cos(angle)])
    return _table(rings, owner // 1000 + age, id=owner)
