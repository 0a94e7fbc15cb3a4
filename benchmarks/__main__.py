"""Every benchmark, each in a process of its own: ``python -m benchmarks [NAME...]``."""

import os
import subprocess
import sys

NAMES = ("commands", "helixes", "tracking", "archive", "uses", "video", "movement", "qgis", "robustness", "readability")

for name in sys.argv[1:] or NAMES:
    print(f"\n# {name}", flush=True)
    if name == "qgis" and "STHELIX_QGIS" not in os.environ:
        print("Skipped: set STHELIX_QGIS to the prefix of a QGIS installation.")
    else:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
