"""Draw docs/images/tracking.png from NOAA MRMS radar. STHELIX_TEST_DATA names the folder of real data."""

import os
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

import sthelix_geo as sx

helixes = sx.build(Path(os.environ["STHELIX_TEST_DATA"], "radar-mrms"), threshold=10, min_lifetime="6min")
outlines, events, palette = helixes.outlines, helixes.events, colormaps["tab10"]
by_size = outlines.groupby("id").area_m2.sum().sort_values(ascending=False).index
colours = {name: palette(rank % 10) for rank, name in enumerate(by_size)}
figure = Figure((9, 5.6), layout="constrained")
*maps, tracks = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
for ax, time in zip(maps, np.sort(outlines.time.unique())[[0, 16, 32]], strict=True):
    now = outlines[outlines.time == time]
    now.plot(ax=ax, color=now.id.map(colours).tolist(), edgecolor="#222", linewidth=0.3, alpha=0.85)
    for row in now[now.area_m2 > 5e7].itertuples():
        ax.annotate(row.id, (row.lon, row.lat), ha="center", va="center", weight="bold")
    ax.set_title(f"{time:%H:%M} UTC", loc="left")
helixes.spines.plot(ax=tracks, color=helixes.spines.id.map(colours).tolist())
for kind, marker in (("split", "x"), ("merge", "+")):
    events[events.kind == kind].plot(ax=tracks, marker=marker, color="#222", markersize=28, linewidth=0.8, label=kind)
tracks.set_title("Spines", loc="left")
tracks.legend(frameon=False, loc="lower left")
for ax in figure.axes:
    ax.set(xlabel="", ylabel="")
figure.savefig(Path(__file__).parents[1] / "images/tracking.png", dpi=110)
