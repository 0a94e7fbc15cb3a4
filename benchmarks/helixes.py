"""Building helixes and spines, beside shapely, MovingPandas and a bare read: ``python -m benchmarks.helixes``."""

import tempfile
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import sthelix_geo as sx
from benchmarks.measure import best_of, compare, process, real_data

START = pd.Timestamp("2024-06-01")
UTM, CORNER = "EPSG:32633", np.array([400_000, 5_000_000])


def drifting_objects(objects: int = 400, times: int = 50, vertices: int = 200, seed: int = 0) -> gpd.GeoDataFrame:
    random = np.random.default_rng(seed)
    angle, step = np.linspace(0, 2 * np.pi, vertices, endpoint=False), np.arange(times)[:, None]
    rings = []
    for _ in range(objects):
        centre = (
            CORNER
            + random.uniform(0, 200_000, 2)
            + np.cumsum(random.normal(random.normal(0, 500, 2), 150, (times, 2)), axis=0)
        )
        waves = sum(
            0.12 * np.sin(k * angle + random.uniform(0, 6.3) + random.normal(0, 0.06) * step) for k in (2, 3, 5)
        )
        radius = random.uniform(2000, 6000) * (1 + 0.01 * step) * (1 + waves)
        rings.append(centre[:, None] + radius[..., None] * np.column_stack([np.sin(angle), np.cos(angle)]))
    columns = {
        "id": np.repeat(np.arange(objects), times),
        "time": START + pd.to_timedelta(np.tile(step[:, 0], objects), "h"),
    }
    return gpd.GeoDataFrame(columns, geometry=shapely.polygons(np.concatenate(rings)), crs=UTM)


def wedge_areas(outlines: np.ndarray, sectors: int = 36) -> np.ndarray:
    """Sector areas alone, vectorised, in the map's own plane."""
    angles = np.linspace(0, 2 * np.pi, sectors + 1)
    rim = 20_000 * np.column_stack([np.sin(angles), np.cos(angles)])
    triangles = np.stack([np.zeros((sectors, 2)), rim[:-1], rim[1:]], axis=1)
    wedges = shapely.polygons(shapely.get_coordinates(shapely.centroid(outlines))[:, None, None] + triangles)
    return shapely.area(shapely.intersection(outlines[:, None], wedges))


def dense_track(fixes: int, seed: int, rest: float = 0.0) -> gpd.GeoDataFrame:
    """A vehicle that turns and changes speed smoothly, fixed once a second to half a metre, resting for a share."""
    random = np.random.default_rng(seed)
    knots = np.arange(0, fixes + 100, 100)
    turning, speed = (
        np.interp(np.arange(fixes), knots, random.normal(*law, len(knots))) for law in ((0, 0.008), (6, 1))
    )
    speed[fixes // 4 : fixes // 4 + int(rest * fixes)] = 0
    heading = np.cumsum(turning)
    xy = CORNER + np.cumsum(speed * [np.sin(heading), np.cos(heading)], axis=1).T + random.normal(0, 0.5, (fixes, 2))
    return gpd.GeoDataFrame(
        {"time": START + pd.to_timedelta(np.arange(fixes), "s")}, geometry=shapely.points(xy), crs=UTM
    )


def outlines() -> None:
    scene = drifting_objects()
    sx.build(scene[:2000], id_field="id")
    peer = best_of(lambda: [wedge_areas(part) for part in np.split(scene.geometry.to_numpy(), 20)], 1)
    for threads in (None, 1):
        ours = best_of(lambda threads=threads: sx.build(scene, id_field="id", threads=threads))
        compare(
            f"400 × 50 × 200 vertices, {'one core' if threads else 'all cores'}", ours, "shapely's sector areas", peer
        )


def spines() -> None:
    with warnings.catch_warnings(action="ignore"):
        import movingpandas as mpd

    for fixes, tolerance in ((20_000, 10), (20_000, 50), (100_000, 25)):
        track, kept = dense_track(fixes, seed=tolerance), []
        nodes = len(sx.build(track, tolerance=tolerance).nodes)
        ours = best_of(lambda track=track, tolerance=tolerance: sx.build(track, tolerance=tolerance))
        generalizer = mpd.TopDownTimeRatioGeneralizer(mpd.Trajectory(track, 1, t="time"))
        peer = best_of(lambda g=generalizer, t=tolerance, kept=kept: kept.append(len(g.generalize(t).df)), 1)
        compare(f"{fixes:,} fixes at {tolerance} m", ours, "MovingPandas", peer)
        print(f"  {nodes} nodes against {kept[0]}: {1 - nodes / kept[0]:.0%} fewer")
    for tolerance in (2, 10, None):
        tracks = [dense_track(fixes, 13, rest=0.5) for fixes in (100_000, 1_000_000)]
        small, large = (best_of(lambda t=t, m=tolerance: sx.build(t, tolerance=m), 2) for t in tracks)
        print(
            f"A million fixes, half at rest, tolerance {tolerance}: {large:.2f} s, {large / small:.1f}× a tenth as many"
        )


def start_up() -> None:
    katrina = real_data() / "outline-katrina/katrina.shp"
    with tempfile.TemporaryDirectory() as folder:
        build = ["-m", "sthelix_geo", "build", "--overwrite", "-o", Path(folder, "out.gpkg")]
        pairs = [
            (
                process([*build, katrina], 1)[0],
                process(["-c", f"import geopandas; geopandas.read_file({str(katrina)!r})"], 1)[0],
            )
            for _ in range(7)
        ]
        ours, bare = np.min(pairs, axis=0)
        print(f"sthelix build on Katrina: {ours:.2f} s, {ours / bare:.2f}× a bare read with geopandas")
        for name, source in (("Katrina", [katrina]), ("radar", [real_data() / "radar-bom-brisbane", "--threshold=2"])):
            first = process([*build, *source], 1, NUMBA_CACHE_DIR=str(Path(folder, name)))[0]
            print(f"The first run on {name}, with nothing compiled: {first:.1f} s")


if __name__ == "__main__":
    outlines()
    spines()
    start_up()
