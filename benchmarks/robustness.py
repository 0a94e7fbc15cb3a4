"""Kills at random moments, and every limit under a cap on memory and time. It needs a system that can fork.

python -m benchmarks.robustness [kills] [limits] [csv] [--quick]
"""

import os
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
import xarray as xr

import sthelix_geo as sg
from benchmarks.measure import best_of, compare
from sthelix_geo import synthetic
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.options.inputs import TableOptions

MEMORY_BYTES, PROCESSOR_S = 4 << 30, 60


def forked(work: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    status = 1
    try:
        work()
        status = 0
    except KeyboardInterrupt:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def content(path: Path) -> list[str]:
    return [layer.to_wkb(hex=True).to_csv() for layer in sg.read_file(path).layers.values()]


def kills(folder: Path, count: int) -> bool:
    """A third each: a GeoPackage replaced, one appended to, and Shapefiles replaced. One in five is a Ctrl-C."""
    scene, random, tally = synthetic.scene(12), np.random.default_rng(), Counter[str]()
    early = scene[scene.time < scene.time.median()]
    old, new = (sg.build(part, id_field="name") for part in (early, scene))
    jobs = [
        ("write.gpkg", lambda path: new.to_file(path, overwrite=True)),
        ("append.gpkg", lambda path: sg.build(scene, output=path, append=True)),
        ("write.shp", lambda path: new.to_file(path, overwrite=True)),
    ]
    for number, (name, job) in enumerate(jobs):
        pristine, path = folder / name / "pristine", folder / name / "work" / name
        old.to_file(pristine / name)
        if path.suffix == ".gpkg":
            early.to_file(pristine / name, layer="mine")
        shutil.copytree(pristine, path.parent)
        before, began = content(path), time.perf_counter()
        os.waitpid(forked(lambda: job(path)), 0)  # noqa: B023
        took, after, left = time.perf_counter() - began, content(path), len(range(number, count, len(jobs)))
        while left:
            shutil.rmtree(path.parent)
            shutil.copytree(pristine, path.parent)
            child = forked(lambda: job(path))  # noqa: B023
            time.sleep(random.uniform(0, 1.1 * took))
            os.kill(child, signal.SIGKILL if left % 5 else signal.SIGINT)
            if not os.waitpid(child, 0)[1]:
                continue  # it had ended, so that was no kill
            found, left = content(path), left - 1
            state = "old" if found == before else "new" if found == after else "damaged"
            job(path)
            whole = content(path) == after and (path.suffix != ".gpkg" or is_sound(path, len(early)))
            tally[state if whole else "damaged"] += 1
    print(f"{count} kills: {tally['old']} left the old result, {tally['new']} the new, {tally['damaged']} neither")
    return not tally["damaged"]


def is_sound(path: Path, own_rows: int) -> bool:
    with closing(sqlite3.connect(path)) as database:
        checked = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return checked and len(pyogrio.read_dataframe(path, layer="mine")) == own_rows


def frames(values: np.ndarray, count: int = 1) -> xr.DataArray:
    times = pd.date_range("2024-06-01", periods=count, freq="min")
    return xr.DataArray(np.broadcast_to(values, (count, *values.shape)), {"time": times}, ("time", "y", "x"))


def of_pixels(values: np.ndarray, **options: object) -> object:
    return sg.build(frames(values), threshold=1, input_crs="local", **options)


def noise(side: int) -> np.ndarray:
    return (np.random.default_rng(0).integers(0, 10, (side, side), np.uint8) < 3).view(np.uint8)


def of_outlines(shapes: np.ndarray, **options: object) -> object:
    times = pd.date_range("2024-06-01", periods=len(shapes), freq="s")
    return sg.build(gpd.GeoDataFrame({"time": times}, geometry=shapes), single=True, input_crs="local", **options)


def ring(vertices: int) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, vertices)
    return np.array([shapely.polygons(1e5 * np.column_stack([np.sin(angles), np.cos(angles)]))])


def walk() -> pd.DataFrame:
    return pd.DataFrame({"x": np.arange(50.0), "y": 0.0, "time": pd.date_range("2024-06-01", periods=50, freq="s")})


def fire() -> sg.HelixSet:
    return sg.build(synthetic.fire(5))


def crowd(count: int) -> sg.HelixSet:
    fixes = walk()[:2].merge(pd.DataFrame({"id": np.arange(count)}), "cross")
    return sg.build(fixes, id_field="id", input_crs="local")


def reported(helixes: sg.HelixSet) -> None:
    with tempfile.TemporaryDirectory() as folder:
        helixes.save_picture(Path(folder, "report.html"))


def of_clip(side: int, length: int, **options: object) -> object:
    return sg.strands(frames(noise(side), length), input_crs="local", **options)


def specks(count: int) -> shapely.Geometry:
    return shapely.MultiPolygon([shapely.box(2 * i, 10, 2 * i + 1, 50) for i in range(count)])


LIMITS: dict[str, tuple[Callable[[], object], str]] = {
    "pixels in a frame": (lambda: of_pixels(np.broadcast_to(np.uint8(0), (50_000, 50_000))), "2,000,000,000"),
    "objects in a frame": (lambda: of_pixels(noise(4800), min_area=0), "100,000"),
    "sectors": (lambda: sg.build(synthetic.fire(), sectors=10**6), "3,600"),
    "output times": (lambda: fire().outlines_at(every="1ms"), "10,000,000"),
    "predicted positions": (lambda: sg.predict(walk(), input_crs="local", ahead="1d", every="1ms"), "10,000,000"),
    "features in mean shift": (lambda: sg.mean_shift(np.zeros((9, 300)), radius=1), "256"),
    "runs of pixels": (lambda: of_pixels(np.tile(noise(1000), (13, 13))), "30,000,000"),
    "vertices": (lambda: of_outlines(ring(10_000_100)), "10,000,000"),
    "outlines × sectors": (lambda: of_outlines(np.repeat(ring(5), 60_000), sectors=3600), "200,000,000"),
    "frames of a clip": (lambda: of_clip(8, 50_001), "50,000"),
    "pixels of a clip": (
        lambda: sg.strands(frames(np.broadcast_to(np.uint8(0), (13_000, 13_000)), 3), input_crs="local"),
        "150,000,000",
    ),
    "outlines at any time": (lambda: fire().outlines_at(every="10ms"), "of 1,000,000"),
    "reach of a forecast": (lambda: fire().outlines_at("2030-01-01"), "100 times"),
    "matches": (lambda: sg.compare(crowd(5000), top=4999), "20,000,000"),
    "pairs": (lambda: sg.compare(crowd(200_001)), "40,000,000,000"),
    "objects in a report": (lambda: reported(crowd(50_001)), "50,000"),
    "passes of mean shift": (lambda: sg.mean_shift(np.eye(3), radius=1, first_radius=1e-30), "200"),
    "pixels of a window": (lambda: of_clip(1024, 64, detail=1024, window=64), "13,000,000"),
    "outlines of strands": (lambda: of_clip(32, 40_000, count=100), "1,000,000"),
    "steps of snakes": (
        lambda: sg.follow(frames(noise(64), 40_000), outline=specks(30), input_crs="local"),
        "1,000,000",
    ),
    "cells of arrival time": (lambda: fire().arrival_times(cell=0.1), "100,000,000"),
}
_QUICK = ("pixels in a frame", "sectors", "output times", "predicted positions", "features in mean shift")


def refused_under_caps(work: Callable[[], object], limit: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_S, PROCESSOR_S))
    try:
        work()
    except sg.SthelixError as error:
        assert limit in str(error), error
    else:
        raise AssertionError("it was not refused")


def limits(names: list[str]) -> bool:
    """The time and memory include making the input."""
    failed = 0
    for name in names:
        _, status, usage = os.wait4(forked(lambda: refused_under_caps(*LIMITS[name])), 0)  # noqa: B023
        megabytes, failed = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), failed + bool(status)
        spent = f"{usage.ru_utime + usage.ru_stime:.1f} s of processor time, {megabytes:,.0f} MB"
        print(f"{name}: {'FAILED' if status else 'refused'} after {spent}", flush=True)
    return not failed


def csv(folder: Path, rows: int) -> None:
    path, random = folder / "fixes.csv", np.random.default_rng(0)
    for first in range(0, rows, 100_000):
        times = np.datetime_as_string(np.datetime64("2024-06-01", "s") + first + np.arange(100_000), timezone="UTC")
        lon, lat = (start + random.normal(0, 1e-5, 100_000).cumsum() for start in (24, 60))
        lines = map(f"{first},{{}},{{:.6f}},{{:.6f}}\n".format, times.tolist(), lon.tolist(), lat.tolist())
        with path.open("a") as file:
            file.writelines(["id,time,lon,lat\n"] * (not first) + [*lines])
    ours = best_of(lambda: read_points(path, TableOptions()), 2)
    peer = best_of(lambda: pd.to_datetime(pd.read_csv(path)["time"], utc=True), 2)
    compare(f"{rows:,} rows of CSV as checked tracks", ours, "pandas.read_csv and to_datetime alone", peer)


def main(arguments: list[str]) -> int:
    quick = "--quick" in arguments
    parts = set(arguments) - {"--quick"} or {"kills", "limits", "csv"}
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        passed = "limits" not in parts or limits(list(_QUICK if quick else LIMITS))
        passed &= "kills" not in parts or kills(Path(folder), 3 if quick else 50)
        if "csv" in parts:
            csv(Path(folder), 100_000 if quick else 10_000_000)
    return not passed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
