"""The results in ``tests/files/``, one of each kind for each released format version, and their inputs.

To freeze a version, run ``python -m tests.support.frozen tests/files/vN`` with its release first on the import path.
The inputs must never change, since the tests append the rest of them to the frozen feeds.
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import xarray as xr

import sthelix_geo as sx

FILES = Path(__file__).parents[1] / "files"
START = pd.Timestamp("2024-06-01")
UTM = "EPSG:32633"
WEST, NORTH = 500_000, 5_000_000

FROZEN_FRAMES = 10
RASTER_OPTIONS = {
    "threshold": 30,
    "min_lifetime": "10min",
    "aoi": f"{WEST},{NORTH - 80_000},{WEST + 110_000},{NORTH}",
    "z_scale": 10,
}
FROZEN_HOURS = 6
OUTLINE_OPTIONS = {"time_field": "time", "max_gap": "90min", "z_scale": 1}
NAMED_OPTIONS = {"time_field": "time", "id_field": "name", "z_scale": 1}


def radar(count=16):
    """At the last frozen frame two cells are crossing, one is cut by the edge, and one is too young to show."""
    row, column = np.indices((80, 120))
    frames = np.zeros((count, 80, 120), "f4")
    for step, frame in enumerate(frames):
        cells = [(15 + 4 * step, 20, 8), (90 - 4 * step, 26, 6), (104 + step / 2, 62, 7 + step / 4)]
        if step < 4:
            cells.append((10, 45, 4))
        if step >= FROZEN_FRAMES - 1:
            cells.append((70, 65, 4))
        cells += [(30, 62, 6), (30 + 2.5 * step, 62, 4)]  # the smaller splits off
        for x, y, radius in cells:
            distance = np.hypot(column - x, row - y)
            np.maximum(frame, np.where(distance <= radius, 50 - distance, 0), out=frame)
    coords = {
        "time": START + pd.to_timedelta(5 * np.arange(count), "min"),
        "y": NORTH - 1000 * (np.arange(80) + 0.5),
        "x": WEST + 1000 * (np.arange(120) + 0.5),
    }
    return xr.DataArray(frames, coords, ("time", "y", "x"), attrs={"crs": UTM})


def fires():
    """Two fires over nine hours. The smaller is not mapped for six of them, so it is dormant when they are frozen."""
    rows = [("Öst", hour, shapely.box(0, 0, 900 + 300 * hour, 700 + 50 * hour)) for hour in range(9)]
    rows += [("West", hour, shapely.box(-9000, 0, -8500, 400 + 100 * hour)) for hour in (0, 1, 8)]
    names, hours, shapes = zip(*rows, strict=True)
    table = gpd.GeoDataFrame({"name": names, "hour": hours}, geometry=list(shapes), crs=UTM)
    table["time"] = START + pd.to_timedelta(table["hour"], "h")
    return table.set_geometry(table.translate(WEST, NORTH))


def freeze(folder):
    folder.mkdir(parents=True)
    sx.build(radar()[:FROZEN_FRAMES], output=folder / "raster-feed.gpkg", **RASTER_OPTIONS)
    early = fires().query(f"hour < {FROZEN_HOURS}")
    sx.build(early, output=folder / "outline-feed.gpkg", **OUTLINE_OPTIONS)
    named = sx.build(early, output=folder / "named-feed.gpkg", **NAMED_OPTIONS)
    named.to_file(folder / "compact.gpkg", compact=True)
    named.to_file(folder / "shapefile" / "fires.shp")
    named.to_file(folder / "geoparquet" / "fires.parquet")
    sx.build(sx.synthetic.walks(2), id_field="id", output=folder / "points.gpkg")
    sx.strands(sx.synthetic.moving_patches(frames=4)[0], count=3).to_file(folder / "strands.gpkg")
    walks = sx.synthetic.walks(8, plan=[("straight", 20)], heading=90)
    scene = sx.Scene.learn(walks, id_field="id").label(kind="loiter", verdict="irrelevant")
    scene.to_file(folder / "scene.gpkg")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
