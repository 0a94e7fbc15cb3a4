"""An animated GIF of the map."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import bracket, offsets_of, owners, ranges
from sthelix_geo._core.times import time_text, to_micros, to_stamps
from sthelix_geo.errors import InputError
from sthelix_geo.ground import spacetime
from sthelix_geo.ground.planes import diagonals
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot import marks
from sthelix_geo.plot.map import fill, frame_map, spine_style
from sthelix_geo.plot.marks import Window, shapes_of
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.sides import on_one_side

_FRAME_MS, _LAST_FRAME_MS = 120, 1500
_SMALLEST_MORPH, _MOST_MORPHS = 0.03, 600  # of the map's width; pairs of outlines


def write_gif(helixes: HelixSet, path: Path, *, frames: int, title: str | None) -> None:
    """Outlines at evenly spaced times, with each spine so far. What spreads in place leaves its progression."""
    if not len(helixes):
        raise InputError("There are no objects, so there is nothing to animate. Build again with some.")
    first, last = np.sort(to_micros(helixes.nodes["time"]))[[0, -1]]
    times = np.unique(first + np.linspace(0, last - first, frames).round().astype(np.int64))
    pictures = list(progress.steps(_frames(on_one_side(helixes), times, title), "Drawing frames", len(times)))
    pauses = [_FRAME_MS] * (len(times) - 1) + [_LAST_FRAME_MS]
    pictures[0].save(path, "GIF", save_all=True, append_images=pictures[1:], duration=pauses, loop=0)


def _frames(helixes: HelixSet, times: np.ndarray, title: str | None) -> Iterator[Image.Image]:
    window, lines = Window.of(helixes), marks.spine_lines(helixes)
    tall = (window.north - window.south) * window.aspect / (window.east - window.west)
    figure = Figure(figsize=(7.2, np.clip(6.3 * tall + 0.9, 3, 7.2)), dpi=100, layout="constrained")
    canvas, ax = FigureCanvasAgg(figure), figure.add_subplot()
    frame_map(ax, helixes, window)
    ax.set_title(style.plain(title or ""), loc="left", color=style.INK, size=11, weight="bold")
    clock = ax.set_title(" ", loc="right", color=style.GREY, size=10)
    canvas.draw()  # the axes are drawn once, and each frame adds only what moves
    still = canvas.copy_from_bbox(figure.bbox)
    outlines = _outlines(helixes, times, window) if len(helixes.outlines) else helixes.outlines
    spreads, spines = marks.in_place(helixes, outlines), spine_style(len(lines))
    for time in times:
        canvas.restore_region(still)
        seconds, now = (time - helixes.meta["epoch_us"]) / 1e6, to_micros(outlines["time"]) == time
        so_far = [_until(line, seconds) for line in lines if line[0, 2] <= seconds]
        heads = np.reshape([line[-1] for line in so_far if line[-1, 2] == seconds], (-1, 3))
        drawn = [
            _progression(ax, outlines[spreads & (outlines["t_s"] <= seconds)], window),
            fill(ax, shapes_of(outlines[now & ~spreads]), facecolors=(0.4, 0.45, 0.52, 0.35), edgecolors="none"),
            fill(ax, shapes_of(outlines[now]), facecolors="none", edgecolors=style.INK, linewidths=0.8),
            ax.add_collection(LineCollection([line[:, :2] for line in so_far], **spines)),
            ax.scatter(heads[:, 0], heads[:, 1], s=8 * spines["linewidths"] ** 2, color=style.INK),
        ]
        whole = time if times[-1] - times[0] < 120e6 else round(time, -6)
        clock.set_text(f"{time_text(whole)[:22]} UTC")
        ax.draw_artist(clock)
        for artist in drawn:
            ax.draw_artist(artist)
            artist.remove()
        yield Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]).quantize(128, Image.Quantize.MAXCOVERAGE)


def _outlines(helixes: HelixSet, times: np.ndarray, window: Window) -> pd.DataFrame:
    """Morphing is slow, so only the largest objects get it. The others slide between their observed outlines."""
    history = History.of(helixes)
    sizes = np.maximum.reduceat(diagonals(history.shapes), history.offsets[:-1]) / (window.east - window.west)
    order = np.argsort(-sizes, kind="stable")
    morphs = np.cumsum(np.minimum(np.diff(history.offsets), len(times))[order])
    fine = np.zeros(len(sizes), bool)
    fine[order] = helixes.is_compact | ((sizes[order] > _SMALLEST_MORPH) & (morphs <= _MOST_MORPHS))
    begins = np.searchsorted(times, history.time[history.offsets[:-1]])
    counts = (np.searchsorted(times, history.time[history.offsets[1:] - 1], "right") - begins) * ~fine
    owner, time, ids = owners(offsets_of(counts)), times[ranges(begins, counts)], helixes.spines["id"]
    before, after, share = bracket(history.time, history.offsets, owner, time)
    centres, nearest = shapely.get_coordinates(shapely.centroid(history.shapes)), np.where(share < 0.5, before, after)
    shift = centres[before] + share[:, None] * (centres[after] - centres[before]) - centres[nearest]
    shift = np.repeat(shift, shapely.get_num_coordinates(history.shapes[nearest]), axis=0)
    columns = {
        "id": ids.array.take(owner),
        "time": to_stamps(time),
        "t_s": (time - helixes.meta["epoch_us"]) / 1e6,
        "area_m2": helixes.outlines["area_m2"].to_numpy()[nearest],
    }
    parts = [
        spacetime.layer(columns, shapely.transform(history.shapes[nearest], lambda xy: xy + shift), helixes.ground)
    ]
    if fine.any():
        morphed = helixes.outlines_at(to_stamps(times), ids=ids[fine].tolist())
        parts.append(morphed.loc[morphed["basis"] != "forecast", parts[0].columns])
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _progression(ax: Any, outlines: pd.DataFrame, window: Window) -> Any:
    outlines = outlines.sort_values("area_m2", ascending=False, kind="stable")
    share = (outlines["t_s"].to_numpy() - window.first_s) / (window.last_s - window.first_s)
    return fill(ax, shapes_of(outlines), facecolors=style.SPREAD(share), edgecolors="none")


def _until(line: np.ndarray, seconds: float) -> np.ndarray:
    return np.vstack(
        [
            line[line[:, 2] < seconds],
            [np.interp(seconds, line[:, 2], axis) for axis in line.T[:2]] + [min(seconds, line[-1, 2])],
        ]
    )
