"""What a user of tobac runs, as a process of its own: ``python -m benchmarks.tobac_run ROUTE SET FOLDER``."""

import sys
from pathlib import Path

import numpy as np

SETS = {  # threshold, pixel size in metres, step in seconds, least pixels
    "fmi": (124, 250, 300, 160),
    "brisbane": (2, 500, 600, 9),
}


def decode(folder: Path) -> list[np.ndarray]:
    import rasterio

    frames = []
    for path in sorted(folder.glob("*.tif")):
        with rasterio.open(path) as file:
            frames.append(file.read(1))
    return frames


def load(route: str, name: str, folder: Path):
    import pandas as pd
    import xarray as xr

    if name == "fmi":
        frames = np.array(decode(folder), np.uint8 if route == "quick" else np.int16)  # its segmentation negates them
        frames[frames == 255] = 0
    else:
        frames = np.array(
            [xr.load_dataset(path).precipitation.fillna(0).values for path in sorted(folder.glob("*.nc"))]
        )
    times = pd.date_range("2020-01-01", periods=len(frames), freq=f"{SETS[name][2]}s")
    return xr.DataArray(
        frames, {"time": times, "y": np.arange(frames.shape[1]), "x": np.arange(frames.shape[2])}, ("time", "y", "x")
    )


def track(route: str, name: str, folder: Path) -> None:
    import tobac
    import trackpy

    trackpy.quiet()

    threshold, pixel, step, least = SETS[name]
    field = load(route, name, folder)
    found = tobac.feature_detection_multithreshold(
        field, pixel, [threshold], n_min_threshold=least, return_labels=route == "quick"
    )
    _, features = found if route == "quick" else tobac.segmentation_2D(found, field, pixel, threshold=threshold)
    tracks = tobac.linking_trackpy(
        features, None, step, pixel, v_max=30, method_linking="predict", adaptive_stop=0.2, adaptive_step=0.95
    )
    print(len(tracks), "features in", tracks["cell"].nunique(), "cells")


if __name__ == "__main__":
    if sys.argv[1] == "decode":
        decode(Path(sys.argv[3]))
    else:
        track(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
