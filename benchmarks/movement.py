"""Movement patterns: accuracy on generated and real tracks, speed against MovingPandas, and memory.

Run: python -m benchmarks.movement [accuracy] [speed] [memory]
"""

import functools
import sys
import tempfile
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import sthelix_geo as sg
from benchmarks.measure import best_of, compare, process, real_data
from sthelix_geo.movement.scale import PEDESTRIAN_CORRIDOR_M
from tests.support import movement_trials as trials

PEDESTRIAN_SETS = ("ped-eth", "ped-juelich-corridor", "ped-edinburgh")
# Each is read into a CRS in metres, since the trials work on a plane.
GPS_SETS = {
    "gps-geolife/geolife_small.csv": {"id_field": "trajectory_id", "input_crs": 4326, "crs": 32650},
    "gps-bus-liverpool/route14_outbound.csv": {"id_field": "trip_id", "crs": 32630},
    "gps-gpx/*.gpx": {"crs": 32633},
}
WALK_VARIANTS = ({}, {"noise_m": 0.05}, {"noise_m": 0.08}, {"rate_hz": 25}, {"rate_hz": 5})
GOOD_STEP_ERROR_M = 0.04
GAPS_S = (2, 4)
JOIN_SEEDS = range(200, 210)
SCENE_SEEDS = range(200, 220)

WALK_COUNT = 400  # enough to give FIX_COUNT fixes
FIX_COUNT = 200_000
TIMED_RUNS = {"patterns": {}, "one thread": {"threads": 1}, "with a point for each fix": {"fixes": True}}
COPY_PREFIXES = range(10, 60)  # the large file holds a copy of the walks for each, with this before their ids


def accuracy() -> None:
    _planted_walks()
    pedestrians = {name: trials.load(real_data(), name) for name in PEDESTRIAN_SETS}
    for name, table in pedestrians.items():
        print(f"{name}: {sg.patterns(trials.points(table), **trials.READ).summary()}")
        _joins(table)
    for name, table in (pedestrians | _gps_tables()).items():
        _prediction(name, table)
    scenes = pedestrians | {"ped-eth, eastbound": trials.one_way(pedestrians["ped-eth"])}
    for name, table in scenes.items():
        figures = pd.DataFrame([trials.scene_figures(table, seed) for seed in SCENE_SEEDS])
        print(f"Scene of {name}: {figures.mean().round(3).to_dict()}")


def _planted_walks() -> None:
    for how in WALK_VARIANTS:
        figures = trials.planted_sequences(count=500, seed=2028, **how)
        good_steps = (figures.step_errors_m < GOOD_STEP_ERROR_M).mean()
        print(
            f"Walks {how}: sequence {figures.share_right:.1%}, gait {figures.share_with_gait:.1%}, "
            f"step within 4 cm {good_steps:.1%}"
        )


def _joins(table: pd.DataFrame) -> None:
    for gap_s in GAPS_S:
        middle = trials.rejoined(table, gap_s)
        anywhere = np.mean([trials.rejoined(table, gap_s, seed).share_right for seed in JOIN_SEEDS])
        print(
            f"  {gap_s} s gaps rejoined: {middle.share_right:.1%} mid-track ({middle.other_joins} other joins), "
            f"{anywhere:.1%} anywhere"
        )


def _prediction(name: str, table: pd.DataFrame) -> None:
    figures = trials.prediction_errors(table)
    gain = 1 - figures.error_m / figures.constant_velocity_error_m
    print(
        f"{name}: error {figures.error_m:.3g} m against {figures.constant_velocity_error_m:.3g} m, {gain:.1%} less; "
        f"{figures.share_in_radius:.0%} in radius"
    )


def _gps_tables() -> dict[str, pd.DataFrame]:
    tables = {}
    for file, options in GPS_SETS.items():
        fixes = sg.patterns(str(real_data() / file), **options, fixes=True).fixes
        name = Path(file).parent.name
        tables[name] = fixes[["id", "t_s"]].assign(x_m=fixes.geometry.x, y_m=fixes.geometry.y)
    return tables


def speed() -> None:
    import movingpandas as mpd

    source = sg.synthetic.walks(WALK_COUNT, seed=77)[["id", "time", "geometry"]][:FIX_COUNT]
    assert len(source) == FIX_COUNT
    without_zone = source.assign(time=source.time.dt.tz_localize(None))

    def peer() -> None:
        tracks = mpd.TrajectoryCollection(without_zone, "id", t="time")
        tracks.add_speed()
        tracks.add_direction()
        mpd.TrajectoryStopDetector(tracks).get_stop_time_ranges(PEDESTRIAN_CORRIDOR_M, timedelta(seconds=2))

    peer_s = best_of(peer, repeats=1)
    sg.patterns(source, id_field="id", fixes=True)  # loads the kernels
    for title, options in TIMED_RUNS.items():
        ours_s = best_of(functools.partial(sg.patterns, source, id_field="id", **options))
        compare(f"{FIX_COUNT:,} fixes, {title}", ours_s, "MovingPandas", peer_s)


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "walks.csv")
        _write_large_csv(source)
        reading = ["--id-field", "id", "--time-field", "t_s", "--time-unit", "s"]
        command = ["-m", "sthelix_geo", "patterns", source, "-o", Path(folder, "out.gpkg"), *reading]
        seconds, peak_mb = process(command, repeats=1)
    print(f"{FIX_COUNT * len(COPY_PREFIXES):,} fixes, CSV to GeoPackage: {seconds:.1f} s, {peak_mb:,.0f} MB")


def _write_large_csv(path: Path) -> None:
    walks = sg.synthetic.walks(WALK_COUNT, seed=78, crs=4326)[:FIX_COUNT]
    seconds = (walks.time - walks.time[0]).dt.total_seconds()
    table = pd.DataFrame({"id": walks.id, "t_s": seconds, "lon": walks.geometry.x, "lat": walks.geometry.y})
    header, *rows = table.round(8).to_csv(index=False).splitlines()
    with path.open("w") as file:
        file.write(f"{header}\n")
        for prefix in COPY_PREFIXES:
            file.writelines(f"{prefix}{row}\n" for row in rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    asked = sys.argv[1:]
    for part in (accuracy, speed, memory):
        if not asked or part.__name__ in asked:
            part()
