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

INTERPOLATE_FROM_EVERY = 4
FORECAST_TRIALS = 200
SEEDS = range(100, 105)
ARCHIVE_OBJECTS = 10_000
REPORT_OBJECTS = 5000

BYTES_PER_KB = 1e3
BYTES_PER_MB = 1e6
MS_PER_S = 1e3


def generated_helixes(count, **options):
    return sthelix_geo.build(synthetic.behaviours(count, seed=SEEDS[0]), id_field="name", **options)


def stored_kb(helixes, path, *, compact):
    [file] = helixes.to_file(path, compact=compact)
    return file.stat().st_size / BYTES_PER_KB


def rebuild(folder):
    for name in trials.REAL:
        helixes = trials.real(real_data(), name)
        ours = trials.rebuilding(helixes)
        published = trials.rebuilding(trials.real(real_data(), name, **trials.PUBLISHED))
        whole_kb = stored_kb(helixes, folder / f"{name}.gpkg", compact=False)
        compact_kb = stored_kb(helixes, folder / f"{name} compact.gpkg", compact=True)
        print(
            f"{name}: IoU {ours.iou:.3f} from {ours.saving:.0f}× fewer numbers; "
            f"published quadrants {published.iou:.3f} from {published.saving:.0f}×; "
            f"file {whole_kb:.0f} kB, compact {compact_kb:.0f} kB"
        )


def interpolate(_folder):
    for name in trials.REAL:
        helixes = trials.real(real_data(), name)
        starts = range(INTERPOLATE_FROM_EVERY)
        errors, *later = [trials.interpolating(helixes, INTERPOLATE_FROM_EVERY, first) for first in starts]
        later_ratios = ", ".join(f"{other.ratio:.2f}" for other in later)
        print(
            f"{name}: error {errors.ours:.3f}; nearest {errors.nearest:.3f}; ratio {errors.ratio:.3f}; "
            f"from later starts {later_ratios}"
        )


def forecast(_folder):
    for name in trials.REAL:
        print_forecast_scores(name, trials.real(real_data(), name))
    for name, (path, options) in TRACKED.items():
        print_forecast_scores(name, sthelix_geo.build(real_data() / path, **options))


def print_forecast_scores(name, helixes):
    scores = trials.forecasting(helixes, FORECAST_TRIALS)
    print(
        f"{name}: IoU {scores.ours:.3f}; still {scores.still:.3f}; drifting {scores.drifting:.3f}; "
        f"edge within err_m {scores.within_error:.0%}"
    )


def similarity(folder):
    for options in ({}, {"turned": True, "any_direction": True}, {"measure": "abstract"}):
        among_few = np.mean([trials.matching(18, seed, **options) for seed in SEEDS])
        among_many = np.mean([trials.matching(180, seed, **options) for seed in SEEDS])
        print(f"Same behaviour {options}: {among_few:.1%} among 18, {among_many:.1%} among 180")
    search_archive(folder)


def search_archive(folder):
    helixes = generated_helixes(ARCHIVE_OBJECTS, compact=True)
    seconds = best_of(partial(sthelix_geo.compare, helixes.select(1), helixes))
    print(f"One query against {ARCHIVE_OBJECTS:,}: {seconds:.2f} s")
    for options in ({}, {"any_direction": True}):
        seconds = best_of(partial(sthelix_geo.compare, helixes, **options), repeats=1)
        print(f"All pairs {options}: {seconds:.1f} s")
    seconds = best_of(partial(sthelix_geo.cluster, helixes), repeats=1)
    print(f"Clustering: {seconds:.1f} s")

    tracemalloc.start()
    sthelix_geo.compare(helixes)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"All pairs hold at most {peak_bytes / BYTES_PER_MB:.0f} MB; their table would be 800 MB")

    [file] = helixes.to_file(folder / "archive.gpkg")
    command = ["-m", "sthelix_geo", "compare", file, "--ids", 1, "-o", folder / "matches.gpkg", "--overwrite"]
    seconds, _ = process(command, repeats=2)
    print(f"One query as a command, with reading the file: {seconds:.1f} s")


def speed(_folder):
    for name, step in (("Katrina", "20min"), ("Black fire", "6h")):
        helixes = trials.real(real_data(), name)
        for compact in (False, True):
            draw = partial(helixes.outlines_at, every=step, compact=compact)
            each_ms = MS_PER_S * best_of(draw, repeats=2) / len(draw())
            print(f"{name}, compact={compact}: {each_ms:.1f} ms an outline")
        seconds = best_of(helixes.arrival_times, repeats=1)
        print(f"{name}, arrival times: {seconds:.1f} s")


def report(folder):
    helixes = generated_helixes(REPORT_OBJECTS)
    path = folder / "report.html"
    seconds = best_of(partial(helixes.save_picture, path), repeats=1)
    size_mb = path.stat().st_size / BYTES_PER_MB
    print(f"{REPORT_OBJECTS:,} objects: written in {seconds:.1f} s, {size_mb:.1f} MB")
    with browser(folder / "profile") as page:
        actions = {
            "open": partial(page.open, path),
            "turn": partial(page.drag, "#cube", across=40, down=0),
            "slide": partial(page.click, "#time"),
            "sort": partial(page.click, "th"),
        }
        for name, action in actions.items():
            began = time.perf_counter()
            action()
            page.wait_until_drawn()
            print(f"  {name}: {time.perf_counter() - began:.2f} s")
        print(f"  requests beside the file itself: {len(page.requests) - 1}")


def main(names):
    """Run the parts that are named, or all of them."""
    warnings.simplefilter("ignore", sthelix_geo.SthelixWarning)
    for part in (rebuild, interpolate, forecast, similarity, speed, report):
        if names and part.__name__ not in names:
            continue
        print(f"== {part.__name__}", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            part(Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
