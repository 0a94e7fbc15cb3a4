"""Draws docs/images/strands.png and follow.png from generated clips. Run: python docs/pictures/video.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import shapely

import sthelix_geo as sg
from sthelix_geo.synthetic import Patch, drifting_blob, moving_patches

IMAGES = Path(__file__).parents[1] / "images"

patches = [
    Patch((25, 25), (3.5, 0.3)),
    Patch((135, 60), (-2.5, 0), 12),
    Patch((30, 100), (2, -1), 11, (230, 200, 60)),
    Patch((52, 100), (2, -1), 11, (60, 90, 220)),
]
pictures, _ = moving_patches(patches, frames=16, pan=(-1, 0))
found = sg.strands(pictures, count=5)
figure, axes = plt.subplots(1, 4, figsize=(12, 2.6), layout="constrained")
axes[0].imshow(pictures[-1], extent=(0, 160, 0, 120))
axes[0].set_title("Last frame, with each axis")
for axis in found.strands.geometry:
    tail, head = shapely.get_coordinates(axis)
    axes[0].annotate("", head, tail, arrowprops={"arrowstyle": "->", "color": "white", "linewidth": 1.5})
for ax, by in zip(axes[1:], ("strand", "colour", "motion"), strict=True):
    ax.imshow(found.labels(by)[-1], cmap="Set2_r", vmin=1, vmax=8, interpolation="nearest")
    ax.set_title(f"Labels by {by}")
for ax in axes:
    ax.set_axis_off()
figure.savefig(IMAGES / "strands.png", dpi=80)

pictures, _ = drifting_blob()
drawn = shapely.Point(60, 105).buffer(28, quad_segs=2)
outlines = sg.follow(pictures, drawn).outlines
figure, axes = plt.subplots(1, 3, figsize=(12, 2.9), layout="constrained")
low, high = np.percentile(pictures, [0.5, 99.5])
for ax, frame in zip(axes, (0, 24, 49), strict=True):
    ax.imshow(pictures[frame], cmap="gray", vmin=low, vmax=high, extent=(0, 240, 0, 160))
    outline = outlines.iloc[[frame]]
    outline.boundary.buffer(outline.uncert_m).plot(ax=ax, color="orange", alpha=0.35)
    outline.boundary.plot(ax=ax, color="red", linewidth=1)
    ax.set(title=f"Frame {frame + 1}", xlim=(0, 240), ylim=(0, 160))
    ax.set_axis_off()
axes[0].plot(*drawn.exterior.xy, "--", color="cyan", linewidth=1)
figure.savefig(IMAGES / "follow.png", dpi=70)
