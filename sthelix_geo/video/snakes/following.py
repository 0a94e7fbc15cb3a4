"""From an outline drawn on one frame to its helix through the others."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.times import time_text
from sthelix_geo.errors import InputError, LimitError, OptionError, listed, warn
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import pixels_at
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.sources import expand
from sthelix_geo.io.tables.table import read_shapes, read_table
from sthelix_geo.io.timestamps import parse_time
from sthelix_geo.options import keywords_from
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.options.video import FollowOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.schema.video import FRAME, UNCERTAINTY
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.snakes.sighting import COLUMNS, sighting
from sthelix_geo.video.snakes.snake import Snake, advance_snake, start_snake

MOST_SNAKE_STEPS = 1_000_000
_PATIENCE = 3  # frames in a row without the object


@dataclass
class _Chase:
    """One part of a drawn outline, as it was last seen."""

    id: int
    snake: Snake
    frame: int
    picture: np.ndarray
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))


@keywords_from(FollowOptions)
def follow(source: Any, outline: Any = None, **options: Any) -> HelixSet:
    """Follow a drawn ``outline`` forwards and backwards through a clip, and build its helix.

    ``source`` is as for `strands`, and ``outline`` is a vector file, a GeoDataFrame or a shapely polygon. Each of the
    result's outlines has an uncertainty, ``uncert_m``, and movement within it gives no prong.
    """
    chosen = FollowOptions.parse(options | {"outline": outline})
    return follow_clip(open_clip(source, chosen), chosen)


def follow_clip(clip: Clip, options: FollowOptions) -> HelixSet:
    clip.grid.ground.for_output(options.crs)
    frame = _drawn_frame(clip, options)
    shapes = read_shapes(options.outline if clip.georeferenced else _without_crs(options.outline), clip.grid.ground)
    clip = _as_drawn_on(clip, shapes)
    chases = _start(shapes, clip, frame, options.stiffness)
    rows = list(_sightings(chases, frame, clip))
    for frames, pictures in (
        (range(frame + 1, len(clip)), clip.read(frame + 1)),
        (range(frame)[::-1], clip.read_back(frame)),
    ):
        pairs = progress.steps(zip(frames, pictures, strict=True), "Following", len(frames))
        rows += _run([replace(chase) for chase in chases], pairs, clip, options)
    table = pd.DataFrame(rows, columns=COLUMNS)
    table = table.sort_values(["id", "time"], ignore_index=True)
    # The old outline and the new may both be off.
    table["resolution"] = np.hypot(table["uncert_m"], table.groupby("id")["uncert_m"].shift().fillna(0))
    table = outline_table(**table.drop(columns=["frame", "uncert_m"])).join(table[["frame", "uncert_m"]])
    helixes = helixes_from_outlines(
        table, clip.grid.ground, options, fields=(FRAME, UNCERTAINTY), epoch=int(clip.times[0])
    )
    drawn = expand(options.outline, frames=False) if _is_file(options.outline) else []
    helixes.files = (*clip.files, *drawn)
    return helixes


def _is_file(outline: Any) -> bool:
    return isinstance(outline, str | os.PathLike) and os.path.exists(outline)  # noqa: PTH110 (long text is no error here)


def _without_crs(outline: Any) -> Any:
    """Pixels drawn into GeoJSON, or into a new layer in QGIS, are labelled as degrees."""
    if isinstance(outline, gpd.GeoDataFrame | gpd.GeoSeries):
        return gpd.GeoSeries(outline.geometry.to_numpy())
    if _is_file(outline):
        return gpd.GeoSeries(read_table(outline, TableOptions(input_crs="local")).geometry)
    return outline


def _drawn_frame(clip: Clip, options: FollowOptions) -> int:
    if options.at is not None:
        time = parse_time(options.at, options, "at")
        nearest = int(np.argmin(np.abs(clip.times - time)))
        if abs(clip.times[nearest] - time) > clip.step_s * 5e5:
            span = f"{time_text(clip.times[0])} to {time_text(clip.times[-1])}"
            raise OptionError(f"No frame is `at` {time_text(time)}: they run from {span}, in UTC. Give one's time.")
        return nearest
    if options.frame is None:
        return 0
    if options.frame - 1 not in clip.numbers:
        used = f"{listed(clip.numbers[:3] + 1)} and so on to {clip.numbers[-1] + 1:,}"
        raise OptionError(
            f"`frame` {options.frame:,} is not among the frames in use, which are {used}. Give one of them."
        )
    return int(np.searchsorted(clip.numbers, options.frame - 1))


def _as_drawn_on(clip: Clip, shapes: np.ndarray) -> Clip:
    """QGIS hangs a picture without georeferencing below the x axis. What was drawn there is answered there."""
    _, south, _, north = shapely.total_bounds(shapes)
    if clip.georeferenced or south + north >= 0:
        return clip
    return replace(clip, grid=Grid.regular(clip.grid.ground, clip.grid.shape, (1.0, 0.0, 0.0, 0.0, -1.0, 0.0)))


def _start(shapes: np.ndarray, clip: Clip, frame: int, stiffness: float) -> list[_Chase]:
    grid, (picture,) = clip.grid, clip.read(frame, frame + 1)
    parts, owners = shapely.get_parts(shapes, return_index=True)
    if len(parts) * len(clip) > MOST_SNAKE_STEPS:
        raise LimitError(
            f"{len(parts):,} polygons through {len(clip):,} frames are past the limit of {MOST_SNAKE_STEPS:,} in all. "
            "Follow fewer, or give `stride`, `first` or `last`."
        )
    drawn = shapely.transform(parts, lambda xy: np.column_stack(pixels_at(grid, *xy.T)))
    height, width = grid.shape
    drawn = shapely.intersection(shapely.make_valid(drawn), shapely.box(-width, -height, 2 * width, 2 * height))
    shown = shapely.area(shapely.intersection(drawn, shapely.box(0, 0, width, height)))
    if not shown.any():
        extent = shapely.total_bounds(shapely.points(*grid.xy(np.array([0.0, width]), np.array([0.0, height]))))
        raise InputError(
            f"The `outline` spans {shapely.total_bounds(shapes).round(3).tolist()}, and lies off the frames, which "
            f"span {extent.round(3).tolist()} in {grid.ground.label}. Check its CRS."
        )
    chases = []
    for owner, shape in zip(owners[shown > 0], drawn[shown > 0], strict=True):
        if snake := start_snake(max(shapely.get_parts(shape), key=shapely.area), picture, stiffness):
            chases.append(_Chase(int(owner) + 1, snake, frame, picture))
    if missed := sorted(set(range(1, len(shapes) + 1)) - {chase.id for chase in chases}):
        problem = f"On frame {clip.numbers[frame] + 1:,} no edge lies along polygon {listed(missed)} of the `outline`"
        if not chases:
            raise InputError(f"{problem}. Draw it round an object at least 3 pixels wide, and give that `frame`.")
        warn(f"{problem}, which was left out.")
    return chases


def _run(
    chases: list[_Chase], frames: Iterable[tuple[int, np.ndarray]], clip: Clip, options: FollowOptions
) -> Iterator[tuple[Any, ...]]:
    """Carry the snakes through frames in either direction."""
    lost: list[_Chase] = []
    frame = chases[0].frame
    for frame, picture in frames:
        for chase in chases:
            steps = float(clip.steps[frame] - clip.steps[chase.frame])
            expected = chase.velocity * steps
            snake, shift = advance_snake(
                chase.snake, chase.picture, picture, expected, options.reach, options.stiffness
            )
            if snake is not None:
                chase.snake, chase.frame, chase.picture, chase.velocity = snake, frame, picture, shift / steps
        yield from _sightings([chase for chase in chases if chase.frame == frame], frame, clip)
        lost += [chase for chase in chases if abs(frame - chase.frame) > _PATIENCE]
        chases = [chase for chase in chases if abs(frame - chase.frame) <= _PATIENCE]
        if not chases:
            break
    if lost := lost + [chase for chase in chases if chase.frame != frame]:
        ends = listed([f"{chase.id} beyond frame {clip.numbers[chase.frame] + 1:,}" for chase in lost])
        warn(f"Lost outline {ends}: the object faded, left the view, or moved farther than `reach`.")


def _sightings(chases: list[_Chase], frame: int, clip: Clip) -> Iterator[tuple[Any, ...]]:
    parts: dict[int, list[Snake]] = {}
    for chase in chases:
        parts.setdefault(chase.id, []).append(chase.snake)
    for number, snakes in parts.items():
        if seen := sighting(snakes, chases[0].picture, clip.grid):
            yield number, clip.times[frame], clip.numbers[frame] + 1, *seen
