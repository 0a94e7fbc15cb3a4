"""What the user drew: which frame it is on, and its polygons in that frame's pixels."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from sthelix_geo._core.times import time_text
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError, OptionError, listed
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import pixels_at
from sthelix_geo.io.sources import expand
from sthelix_geo.io.tables.table import read_shapes, read_table
from sthelix_geo.io.timestamps import parse_time
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.options.video import FollowOptions
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.plain_clips import upright_grid

_FRAMES_NAMED = 3  # in a message: enough to show the first frame and the stride


def drawn_frame(clip: Clip, options: FollowOptions) -> int:
    """The place in the clip, from 0, of the frame that ``at`` or ``frame`` names."""
    if options.at is not None:
        return _frame_at(clip, parse_time(options.at, options, "at"))
    if options.frame is None:
        return 0
    if options.frame not in clip.numbers:
        in_use = f"{listed(clip.numbers[:_FRAMES_NAMED])} and so on to {clip.numbers[-1]:,}"
        raise OptionError(
            f"`frame` {options.frame:,} is not among the frames in use, which are {in_use}. Give one of them."
        )
    return int(np.searchsorted(clip.numbers, options.frame))


def read_drawing(outline: Any, clip: Clip) -> np.ndarray:
    """The shape of each drawn feature, in the frames' CRS."""
    if not clip.georeferenced:
        outline = _without_crs(outline)
    return read_shapes(outline, clip.grid.ground)


def files_of_drawing(outline: Any) -> list[Path]:
    return expand(outline, frames=False) if _is_file(outline) else []


def placed_under(clip: Clip, shapes: np.ndarray) -> Clip:
    """The clip where it lay when the shapes were drawn on it.

    QGIS shows a picture without georeferencing below the x axis. What was drawn there gets its result there.
    """
    _, south, _, north = shapely.total_bounds(shapes)
    if clip.georeferenced or south + north >= 0:
        return clip
    return replace(clip, grid=upright_grid(clip.grid.ground, clip.grid.shape, top=0.0))


def parts_in_view(shapes: np.ndarray, grid: Grid) -> list[tuple[int, shapely.Polygon]]:
    """Each polygon of the shapes that lies on the frames, in pixels, after its shape's id from 1."""

    def to_pixels(xy: np.ndarray) -> np.ndarray:
        return np.column_stack(pixels_at(grid, xy[:, 0], xy[:, 1]))

    height, width = grid.shape
    frame_box = shapely.box(0, 0, width, height)
    # A polygon may run off the frame. It is cut off a frame's size away, so that a huge one costs no more.
    surroundings = shapely.box(-width, -height, 2 * width, 2 * height)
    parts, shape_of_part = shapely.get_parts(shapes, return_index=True)
    parts = shapely.make_valid(shapely.transform(parts, to_pixels))
    parts = shapely.intersection(parts, surroundings)
    in_view = shapely.area(shapely.intersection(parts, frame_box)) > 0
    if not in_view.any():
        raise _off_the_frames(shapes, grid)

    found = []
    for index in np.flatnonzero(in_view):
        # Repairing or cutting may have split the part, and a snake is one ring.
        largest = max(shapely.get_parts(parts[index]), key=shapely.area)
        found.append((int(shape_of_part[index]) + 1, largest))
    return found


def _frame_at(clip: Clip, time: int) -> int:
    distances = np.abs(clip.times - time)
    nearest = int(np.argmin(distances))
    half_a_step = clip.step_s * (MICROS_PER_S / 2)
    if distances[nearest] > half_a_step:
        span = f"{time_text(clip.times[0])} to {time_text(clip.times[-1])}"
        raise OptionError(f"No frame is `at` {time_text(time)}: they run from {span}, in UTC. Give one's time.")
    return nearest


def _without_crs(outline: Any) -> Any:
    """The outline with no CRS. Pixels drawn into GeoJSON, or into a new layer in QGIS, are labelled as degrees."""
    if isinstance(outline, gpd.GeoDataFrame | gpd.GeoSeries):
        return gpd.GeoSeries(outline.geometry.to_numpy())
    if _is_file(outline):
        table = read_table(outline, TableOptions(input_crs="local"))
        return gpd.GeoSeries(table.geometry)
    return outline


def _is_file(outline: Any) -> bool:
    if not isinstance(outline, str | os.PathLike):
        return False
    return os.path.exists(outline)  # noqa: PTH110 (Path.exists raises on long text, such as WKT)


def _off_the_frames(shapes: np.ndarray, grid: Grid) -> InputError:
    height, width = grid.shape
    corner_x, corner_y = grid.xy(np.array([0.0, width]), np.array([0.0, height]))
    corners = shapely.points(corner_x, corner_y)
    return InputError(
        f"The `outline` spans {_bounds_text(shapes)}, and lies off the frames, which span {_bounds_text(corners)} in "
        f"{grid.ground.label}. Check its CRS."
    )


def _bounds_text(shapes: np.ndarray) -> str:
    return str(shapely.total_bounds(shapes).round(decimals=3).tolist())
