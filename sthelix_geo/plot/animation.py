"""An animated GIF of the map."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from sthelix_geo._core import progress
from sthelix_geo._core.times import time_text, to_micros
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.artists import fill_polygons, spine_style
from sthelix_geo.plot.map import frame_map
from sthelix_geo.plot.marks import SECONDS, XY, X, Y, spine_lines
from sthelix_geo.plot.moving_outlines import MovingOutlines, moving_outlines
from sthelix_geo.plot.viewport import Viewport
from sthelix_geo.reconstruct.history import run_seconds
from sthelix_geo.reconstruct.sides import on_one_side

_FRAME_MS = 120
_LAST_FRAME_MS = 1500  # a pause to see the end before the loop starts again
_PALETTE_COLOURS = 128  # of the 256 that a GIF allows; fewer make a smaller file

# The figure is as tall as its map needs, but never taller than it is wide.
_WIDTH_INCHES = 7.2
_LABEL_INCHES = 0.9  # taken by the ticks and titles, both across and down
_MAP_WIDTH_INCHES = 6.3
_MIN_HEIGHT_INCHES = 3

_TRAVELLING_FACE_OPACITY = 0.35
_HEAD_AREA_WIDTHS2 = 8  # the dot at the head of a spine, in squares of the spine's width

_WHOLE_SECOND_DIGITS = -6  # rounds microseconds
_CLOCK_LETTERS = len("2024-06-01 12:00:00.00")


def write_gif(helixes: HelixSet, path: Path, *, frames: int, title: str | None) -> None:
    """Write outlines at evenly spaced times, with each spine so far. What spreads in place leaves its progression."""
    if not len(helixes):
        raise InputError("There are no objects, so there is nothing to animate. Build again with some.")
    times = _frame_times(helixes, frames)
    drawn = _draw_frames(on_one_side(helixes), times, title)
    first_picture, *later_pictures = progress.steps(drawn, "Drawing frames", len(times))
    durations_ms = [_FRAME_MS] * len(later_pictures) + [_LAST_FRAME_MS]
    first_picture.save(path, "GIF", save_all=True, append_images=later_pictures, duration=durations_ms, loop=0)


def _frame_times(helixes: HelixSet, frames: int) -> np.ndarray:
    """Even steps from the first observation to the last, in microseconds. A single observation gives one frame."""
    node_times = to_micros(helixes.nodes["time"])
    first = node_times.min()
    since_first = np.linspace(0, node_times.max() - first, frames)
    return np.unique(first + since_first.round().astype(np.int64))


def _draw_frames(helixes: HelixSet, times: np.ndarray, title: str | None) -> Iterator[Image.Image]:
    viewport = Viewport.of(helixes)
    figure = _figure_for(viewport)
    canvas = FigureCanvasAgg(figure)
    ax = figure.add_subplot()
    frame_map(ax, helixes, viewport)
    ax.set_title(style.plain_text(title or ""), loc="left", color=style.INK, size=11, weight="bold")
    clock = ax.set_title(" ", loc="right", color=style.GREY, size=10)
    # The axes are drawn once, and each frame adds only what moves.
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    outlines = moving_outlines(helixes, times, viewport)
    outline_seconds = run_seconds(helixes, outlines.time)
    lines = spine_lines(helixes)
    is_short_run = times[-1] - times[0] < style.SHORT_RUN_S * MICROS_PER_S
    for time, seconds in zip(times, run_seconds(helixes, times), strict=True):
        canvas.restore_region(background)
        shown_time = time if is_short_run else round(time, _WHOLE_SECOND_DIGITS)
        clock.set_text(f"{time_text(shown_time)[:_CLOCK_LETTERS]} UTC")
        ax.draw_artist(clock)
        artists = [
            _add_progression(ax, outlines, outline_seconds, seconds, viewport),
            *_add_outlines(ax, outlines, time),
            *_add_spines(ax, lines, seconds),
        ]
        for artist in artists:
            ax.draw_artist(artist)
            artist.remove()
        yield _snapshot(canvas)


def _figure_for(viewport: Viewport) -> Figure:
    map_inches = _MAP_WIDTH_INCHES * (viewport.height / viewport.width)
    height_inches = np.clip(map_inches + _LABEL_INCHES, _MIN_HEIGHT_INCHES, _WIDTH_INCHES)
    return Figure(figsize=(_WIDTH_INCHES, height_inches), dpi=100, layout="constrained")


def _add_progression(
    ax: Any, outlines: MovingOutlines, outline_seconds: np.ndarray, until_s: float, viewport: Viewport
) -> Artist:
    """The outlines so far of what stays in place, the largest at the bottom, each coloured by its time."""
    rows = np.flatnonzero(outlines.in_place & (outline_seconds <= until_s))
    rows = rows[np.argsort(-outlines.area_m2[rows], kind="stable")]
    share = (outline_seconds[rows] - viewport.first_s) / (viewport.last_s - viewport.first_s)
    return fill_polygons(ax, outlines.shapes[rows], facecolors=style.SPREAD(share), edgecolors="none")


def _add_outlines(ax: Any, outlines: MovingOutlines, time: int) -> list[Artist]:
    """The edge of every outline at one time, and a tint within those that travel."""
    is_current = outlines.time == time
    travelling = outlines.shapes[is_current & ~outlines.in_place]
    tint = (*style.TRAVELLING_RGB, _TRAVELLING_FACE_OPACITY)
    faces = fill_polygons(ax, travelling, facecolors=tint, edgecolors="none")
    edges = fill_polygons(ax, outlines.shapes[is_current], facecolors="none", edgecolors=style.INK, linewidths=0.8)
    return [faces, edges]


def _add_spines(ax: Any, lines: list[np.ndarray], until_s: float) -> list[Artist]:
    """Each spine so far, with a dot at the head of those that have not ended."""
    keywords = spine_style(len(lines))
    begun = [_line_until(line, until_s) for line in lines if line[0, SECONDS] <= until_s]
    heads = [line[-1] for line in begun if line[-1, SECONDS] == until_s]
    spines = ax.add_collection(LineCollection([line[:, XY] for line in begun], **keywords))
    dots = ax.scatter(
        [head[X] for head in heads],
        [head[Y] for head in heads],
        s=_HEAD_AREA_WIDTHS2 * keywords["linewidths"] ** 2,
        color=style.INK,
    )
    return [spines, dots]


def _line_until(line: np.ndarray, until_s: float) -> np.ndarray:
    """A spine, cut off at a time."""
    seconds = line[:, SECONDS]
    x = np.interp(until_s, seconds, line[:, X])
    y = np.interp(until_s, seconds, line[:, Y])
    head = [x, y, min(until_s, seconds[-1])]
    return np.vstack([line[seconds < until_s], head])


def _snapshot(canvas: FigureCanvasAgg) -> Image.Image:
    """What the canvas shows, in a GIF's palette."""
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    return picture.quantize(_PALETTE_COLOURS, Image.Quantize.MAXCOVERAGE)
