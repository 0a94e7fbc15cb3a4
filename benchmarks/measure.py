"""Timing that every benchmark shares. Each runs its peer in the same process or the same way, and quotes a ratio."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import sthelix_geo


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
    peaks = []

    def run() -> None:
        command = [sys.executable, "-W", "ignore", *map(str, arguments)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        peaks.append(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))

    return best_of(run, repeats), max(peaks)


def compare(title: str, ours_s: float, peer: str, peer_s: float) -> None:
    print(f"{title}: {ours_s:.3g} s; {peer}: {peer_s:.3g} s; {peer_s / ours_s:.3g}× as fast", flush=True)


def real_data() -> Path:
    if "STHELIX_TEST_DATA" not in os.environ:
        sys.exit("Set STHELIX_TEST_DATA to the folder of real data.")
    return Path(os.environ["STHELIX_TEST_DATA"])
