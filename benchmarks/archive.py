"""A long archive, and the share of the work that a cluster cannot take: ``python -m benchmarks.archive``."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import sthelix_geo as sx
from benchmarks.measure import real_data
from sthelix_geo import synthetic
from sthelix_geo.helix import spine
from sthelix_geo.pipeline import measuring, observe


def long_run(folder: Path, frames: int = 20_000) -> None:
    synthetic.radar(folder / "long", frames, seed=31)
    command = [
        sys.executable,
        "-m",
        "sthelix_geo",
        "build",
        folder / "long",
        "--threshold=10",
        "-o",
        folder / "long.gpkg",
    ]
    began, child, megabytes = time.perf_counter(), psutil.Popen(command, stdout=subprocess.PIPE, text=True), []
    while child.poll() is None:
        megabytes.append(child.memory_info().rss / 1e6)
        time.sleep(0.1)
    print(child.stdout.readline().strip())
    tenths = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(megabytes), 10))
    print(f"{frames:,} frames in {time.perf_counter() - began:.0f} s; the most MB in each tenth of that: {tenths}")


def serial_share(folder: Path) -> None:
    """Run on one thread, and time the work that `spread` would send away."""
    sent_s = []

    def timed(work, items, threads):
        for item in items:
            began = time.perf_counter()
            result = work(item)
            sent_s.append(time.perf_counter() - began)
            yield result

    observe.spread = measuring.spread = spine.spread = timed
    for name, options in (
        ("radar-fmi-large", {"threshold": 124, "nodata": 255, "min_area": 1e7}),
        ("radar-mrms-grib", {"threshold": 10}),
        ("radar-bom-brisbane", {"threshold": 2}),
    ):
        for _ in range(2):  # the first run loads the libraries
            sent_s.clear()
            began = time.perf_counter()
            sx.build_file(real_data() / name, folder / "out.gpkg", overwrite=True, threads=1, **options)
            share = 1 - sum(sent_s) / (time.perf_counter() - began)
        print(f"{name}: {share:.0%} is serial, so no cluster is more than {1 / share:.1f}× as fast as one core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        long_run(Path(scratch))
        serial_share(Path(scratch))
