"""Draws docs/images/strands.png and follow.png from generated clips. Run: python docs/pictures/video.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import shapely

import sthelix_geo as sx
from sthelix_geo.synthetic import Patch, drifting_blob, moving_patches

IMAGES = Path(__file__).parents[1] / "images"

YELLOW = (230, 200, 60)
BLUE = (60, 90, 220)
# Two of one colour that move differently, and two of different colours that move together.
PATCHES = [
    Patch((25, 25), (3.5, 0.3)),
    Patch((135, 60), (-2.5, 0), 12),
    Patch((30, 100), (2, -1), 11, YELLOW),
    Patch((52, 100), (2, -1), 11, BLUE),
]
ARROW = {"arrowstyle": "->", "color": "white", "linewidth": 1.5}


def draw_strands() -> None:
    pictures, _ = moving_patches(PATCHES, frames=16, pan=(-1, 0))
    found = sx.strands(pictures, count=len(PATCHES) + 1)  # the ground is a strand too
    figure, panels = plt.subplots(1, 4, figsize=(12, 2.6), layout="constrained")
    frame_panel, *label_panels = panels

    height, width = pictures.shape[1:3]
    frame_panel.imshow(pictures[-1], extent=(0, width, 0, height))
    frame_panel.set_title("Last frame, with each axis")
    for axis in found.strands.geometry:
        tail, head = shapely.get_coordinates(axis)
        frame_panel.annotate("", head, tail, arrowprops=ARROW)
    for panel, by in zip(label_panels, ("strand", "colour", "motion"), strict=True):
        panel.imshow(found.labels(by)[-1], cmap="Set2_r", vmin=1, vmax=8, interpolation="nearest")
        panel.set_title(f"Labels by {by}")
    for panel in panels:
        panel.set_axis_off()
    figure.savefig(IMAGES / "strands.png", dpi=80)


def draw_follow() -> None:
    pictures, _ = drifting_blob()
    drawn = shapely.Point(60, 105).buffer(28, quad_segs=2)
    outlines = sx.follow(pictures, drawn).outlines
    figure, panels = plt.subplots(1, 3, figsize=(12, 2.9), layout="constrained")

    height, width = pictures.shape[1:3]
    black, white = np.percentile(pictures, [0.5, 99.5])
    for panel, frame in zip(panels, (0, 24, 49), strict=True):
        panel.imshow(pictures[frame], cmap="gray", vmin=black, vmax=white, extent=(0, width, 0, height))
        outline = outlines.iloc[[frame]]
        uncertain_band = outline.boundary.buffer(outline.uncert_m)
        uncertain_band.plot(ax=panel, color="orange", alpha=0.35)
        outline.boundary.plot(ax=panel, color="red", linewidth=1)
        panel.set(title=f"Frame {frame + 1}", xlim=(0, width), ylim=(0, height))
        panel.set_axis_off()
    panels[0].plot(*drawn.exterior.xy, "--", color="cyan", linewidth=1)
    figure.savefig(IMAGES / "follow.png", dpi=70)


if __name__ == "__main__":
    draw_strands()
    draw_follow()
