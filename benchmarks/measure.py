"""Timing that every benchmark shares. Each runs its peer in the same process or the same way, and quotes a ratio."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import sthelix_geo

# A child's peak memory starts at its parent's, so the parent must be small.
_WATCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_of(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def process(arguments: Sequence[object], repeats: int = 3, **environment: str) -> tuple[float, float]:
    """The least wall time in seconds, and the peak memory in MB, of a fresh Python with these arguments."""
    compileall.compile_dir(Path(sthelix_geo.__file__).parent, quiet=1)
    command = [sys.executable, "-S", "-c", _WATCHER, sys.executable, "-W", "ignore", *map(str, arguments)]
    runs = [subprocess.check_output(command, env=os.environ | environment).split() for _ in range(repeats)]
    return min(float(run[0]) for run in runs), max(float(run[1]) for run in runs) / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def compare(title: str, ours_s: float, peer: str, peer_s: float) -> None:
    print(f"{title}: {ours_s:.3g} s; {peer}: {peer_s:.3g} s; {peer_s / ours_s:.3g}× as fast", flush=True)


def real_data() -> Path:
    if "STHELIX_TEST_DATA" not in os.environ:
        sys.exit("Set STHELIX_TEST_DATA to the folder of real data.")
    return Path(os.environ["STHELIX_TEST_DATA"])
