"""Rebuilding, interpolating, forecasting, matching and the report, each beside its baseline.

Run ``python -m benchmarks.uses``, or name some parts: rebuild, interpolate, forecast, similarity, speed, report.
"""

import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import sthelix_geo
from benchmarks.measure import best_of, process, real_data
from sthelix_geo import synthetic
from tests.support import uses_trials as trials
from tests.support.browser import browser

TRACKED = {
    "MRMS radar": ("radar-mrms", {"threshold": 10}),
    "Brisbane radar": ("radar-bom-brisbane", {"threshold": 2}),
    "Finnish radar": ("radar-fmi-large", {"threshold": 124, "nodata": 255, "min_area": 1e7}),
    "Tasman heatwave": ("grid-oisst-tasman", {"threshold": 2, "variable": "sst_anom"}),
    "Pacific warm water": ("grid-ostia-pacific", {"threshold": 302}),
    "Pine beetle": (
        "outline-pinebeetle",
        {"time_field": "TGROUP", "time_unit": "year", "start": "1995", "input_crs": 3005},
    ),
}


def rebuild(folder):
    for name in trials.REAL:
        helixes = trials.real(real_data(), name)
        ours, published = (
            trials.rebuilding(helixes),
            trials.rebuilding(trials.real(real_data(), name, **trials.PUBLISHED)),
        )
        sizes = [
            helixes.to_file(folder / f"{name}{small}.gpkg", compact=small)[0].stat().st_size for small in (False, True)
        ]
        print(
            f"{name}: IoU {ours[0]:.3f} from {ours[1]:.0f}× fewer numbers; published quadrants {published[0]:.3f} from "
            f"{published[1]:.0f}×; file {sizes[0] / 1e3:.0f} kB, compact {sizes[1] / 1e3:.0f} kB"
        )


def interpolate(_):
    for name in trials.REAL:
        helixes = trials.real(real_data(), name)
        (ours, nearest), *later = (trials.interpolating(helixes, 4, first) for first in range(4))
        ratios = ", ".join(f"{a / b:.2f}" for a, b in later)
        print(
            f"{name}: error {ours:.3f}; nearest {nearest:.3f}; ratio {ours / nearest:.3f}; from later starts {ratios}"
        )


def forecast(_):
    sets = {name: partial(trials.real, real_data(), name) for name in trials.REAL}
    sets |= {name: partial(sthelix_geo.build, real_data() / path, **how) for name, (path, how) in TRACKED.items()}
    for name, helixes in sets.items():
        ours, still, drifting, held = trials.forecasting(helixes(), 200)
        print(f"{name}: IoU {ours:.3f}; still {still:.3f}; drifting {drifting:.3f}; edge within err_m {held:.0%}")


def similarity(folder):
    for options in ({}, {"turned": True, "any_direction": True}, {"measure": "abstract"}):
        shares = [np.mean([trials.matching(count, seed, **options) for seed in range(100, 105)]) for count in (18, 180)]
        print(f"Same behaviour {options}: {shares[0]:.1%} among 18, {shares[1]:.1%} among 180")
    helixes = sthelix_geo.build(synthetic.behaviours(10_000, seed=100), id_field="name", compact=True)
    print(f"One query against 10,000: {best_of(partial(sthelix_geo.compare, helixes.select(1), helixes)):.2f} s")
    for options in ({}, {"any_direction": True}):
        print(f"All pairs {options}: {best_of(partial(sthelix_geo.compare, helixes, **options), 1):.1f} s")
    print(f"Clustering: {best_of(partial(sthelix_geo.cluster, helixes), 1):.1f} s")
    tracemalloc.start()
    sthelix_geo.compare(helixes)
    print(f"All pairs hold at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB; their table would be 800 MB")
    tracemalloc.stop()
    file = helixes.to_file(folder / "archive.gpkg")[0]
    command = ["-m", "sthelix_geo", "compare", file, "--ids", 1, "-o", folder / "matches.gpkg", "--overwrite"]
    print(f"One query as a command, with reading the file: {process(command, 2)[0]:.1f} s")


def speed(_):
    for name, step in (("Katrina", "20min"), ("Black fire", "6h")):
        helixes = trials.real(real_data(), name)
        for compact in (False, True):
            work = partial(helixes.outlines_at, every=step, compact=compact)
            print(f"{name}, compact={compact}: {1e3 * best_of(work, 2) / len(work()):.1f} ms an outline")
        print(f"{name}, arrival times: {best_of(helixes.arrival_times, 1):.1f} s")


def report(folder):
    helixes = sthelix_geo.build(synthetic.behaviours(5000, seed=100), id_field="name")
    path = folder / "report.html"
    seconds = best_of(partial(helixes.save_picture, path), 1)
    print(f"5,000 objects: written in {seconds:.1f} s, {path.stat().st_size / 1e6:.1f} MB")
    with browser(folder / "profile") as page:
        actions = {
            "open": partial(page.open, path),
            "turn": partial(page.drag, "#cube", 40, 0),
            "slide": partial(page.click, "#time"),
            "sort": partial(page.click, "th"),
        }
        for name, action in actions.items():
            began = time.perf_counter()
            action()
            page.value("0")
            print(f"  {name}: {time.perf_counter() - began:.2f} s")
        print(f"  requests beside the file itself: {len(page.requests) - 1}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", sthelix_geo.SthelixWarning)
    for part in (rebuild, interpolate, forecast, similarity, speed, report):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"== {part.__name__}", flush=True)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                part(Path(scratch))
