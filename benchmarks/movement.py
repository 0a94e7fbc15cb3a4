"""Movement patterns: accuracy on generated and real tracks, speed against MovingPandas, and memory.

Run: python -m benchmarks.movement [accuracy] [speed] [memory]
"""

import sys
import tempfile
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import sthelix_geo as sg
from benchmarks.measure import best_of, compare, process, real_data
from tests.support import movement_trials as trials

PEDESTRIANS = ("ped-eth", "ped-juelich-corridor", "ped-edinburgh")


def accuracy() -> None:
    for how in ({}, {"noise_m": 0.05}, {"noise_m": 0.08}, {"rate_hz": 25}, {"rate_hz": 5}):
        right, with_gait, errors = trials.planted_sequences(500, 2028, **how)
        print(f"Walks {how}: sequence {right:.1%}, gait {with_gait:.1%}, step within 4 cm {(errors < 0.04).mean():.1%}")
    tables = {name: trials.load(real_data(), name) for name in PEDESTRIANS}
    for name, table in tables.items():
        print(f"{name}: {sg.patterns(trials.points(table), **trials.READ).summary()}")
        for gap_s in (2, 4):
            middle, others = trials.rejoined(table, gap_s)
            anywhere = np.mean([trials.rejoined(table, gap_s, seed)[0] for seed in range(200, 210)])
            print(f"  {gap_s} s gaps rejoined: {middle:.1%} mid-track ({others} other joins), {anywhere:.1%} anywhere")
    for name, table in (tables | _gps_tables()).items():
        ours, steady, inside = trials.predicted(table)
        print(
            f"{name}: error {ours:.3g} m against {steady:.3g} m, {1 - ours / steady:.1%} less; {inside:.0%} in radius"
        )
    for name, table in (tables | {"ped-eth, eastbound": trials.one_way(tables["ped-eth"])}).items():
        figures = pd.DataFrame([trials.scene_figures(table, seed) for seed in range(200, 220)])
        print(f"Scene of {name}: {figures.mean().round(3).to_dict()}")


def _gps_tables() -> dict[str, pd.DataFrame]:
    """The GPS sets in metres, since the trials work on a plane."""
    tables = {}
    for file, options in (
        ("gps-geolife/geolife_small.csv", {"id_field": "trajectory_id", "input_crs": 4326, "crs": 32650}),
        ("gps-bus-liverpool/route14_outbound.csv", {"id_field": "trip_id", "crs": 32630}),
        ("gps-gpx/*.gpx", {"crs": 32633}),
    ):
        fixes = sg.patterns(str(real_data() / file), **options, fixes=True).fixes
        tables[file.partition("/")[0]] = fixes[["id", "t_s"]].assign(x_m=fixes.geometry.x, y_m=fixes.geometry.y)
    return tables


def speed() -> None:
    import movingpandas as mpd

    def peer(source):
        tracks = mpd.TrajectoryCollection(source, "id", t="time")
        tracks.add_speed()
        tracks.add_direction()
        return mpd.TrajectoryStopDetector(tracks).get_stop_time_ranges(0.71, timedelta(seconds=2))

    source = sg.synthetic.walks(400, seed=77)[["id", "time", "geometry"]][:200_000]
    assert len(source) == 200_000
    naive = source.assign(time=source.time.dt.tz_localize(None))
    peer_s = best_of(lambda: peer(naive), 1)
    sg.patterns(source, id_field="id", fixes=True)
    for title, options in (
        ("patterns", {}),
        ("one thread", {"threads": 1}),
        ("with a point for each fix", {"fixes": True}),
    ):
        ours_s = best_of(lambda options=options: sg.patterns(source, id_field="id", **options))
        compare(f"200,000 fixes, {title}", ours_s, "MovingPandas", peer_s)


def memory() -> None:
    walks = sg.synthetic.walks(400, seed=78, crs=4326)[:200_000]
    seconds = (walks.time - walks.time[0]).dt.total_seconds()
    table = pd.DataFrame({"id": walks.id, "t_s": seconds, "lon": walks.geometry.x, "lat": walks.geometry.y}).round(8)
    with tempfile.TemporaryDirectory() as folder:
        source, header, body = Path(folder, "walks.csv"), *table.to_csv(index=False).split("\n", 1)
        with source.open("w") as file:
            file.write(header + "\n")
            for copy in range(10, 60):
                file.write(str(copy) + body[:-1].replace("\n", f"\n{copy}") + "\n")
        reading = ["--id-field", "id", "--time-field", "t_s", "--time-unit", "s"]
        seconds, peak = process(["-m", "sthelix_geo", "patterns", source, "-o", Path(folder, "out.gpkg"), *reading], 1)
    print(f"10,000,000 fixes, CSV to GeoPackage: {seconds:.1f} s, {peak:,.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (accuracy, speed, memory):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
