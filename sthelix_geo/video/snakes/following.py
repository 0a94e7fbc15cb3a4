"""From an outline drawn on one frame to its helix through the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.errors import InputError, LimitError, listed, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options import keywords_from
from sthelix_geo.options.video import FollowOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.schema.video import FRAME, UNCERTAINTY
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.snakes.drawing import drawn_frame, files_of_drawing, parts_in_view, placed_under, read_drawing
from sthelix_geo.video.snakes.settling import advance_snake
from sthelix_geo.video.snakes.sighting import Sighting, sighting_of
from sthelix_geo.video.snakes.snake import Snake
from sthelix_geo.video.snakes.starting import start_snake

MOST_SNAKE_STEPS = 1_000_000

_MAX_MISSED_FRAMES = 3  # in a row: more bridge longer gaps, and give a snake more chances to catch on something else


@dataclass
class _Target:
    """One polygon of a drawn feature, as it was last seen."""

    id: int
    snake: Snake
    frame: int
    picture: np.ndarray
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """In columns and rows a step."""

    def look_for(self, frame: int, picture: np.ndarray, clip: Clip, options: FollowOptions) -> None:
        """Move on to this frame if the object is there. Otherwise stay as last seen."""
        steps = clip.steps_between(self.frame, frame)
        snake, shift = advance_snake(
            self.snake,
            self.picture,
            picture,
            expected_shift=self.velocity * steps,
            reach=options.reach,
            stiffness=options.stiffness,
        )
        if snake is not None:
            self.snake = snake
            self.frame = frame
            self.picture = picture
            self.velocity = shift / steps

    def is_lost_by(self, frame: int) -> bool:
        return abs(frame - self.frame) > _MAX_MISSED_FRAMES


class _Observation(NamedTuple):
    id: int
    frame: int
    sighting: Sighting


@keywords_from(FollowOptions)
def follow(source: Any, outline: Any = None, **options: Any) -> HelixSet:
    """Follow a drawn outline forwards and backwards through a clip, and build its helix.

    The drawing need only be rough: it settles on the nearest edge. Each outline of the result has an uncertainty,
    ``uncert_m``, and movement within that gives no prong.

    Parameters
    ----------
    source : path, list of paths, xarray.DataArray or numpy.ndarray
        A video; pictures or rasters, as files, a folder or a pattern; a DataArray; or an array of (frame, row, column)
        or (frame, row, column, channel).
    outline : path, geopandas.GeoDataFrame or shapely.Polygon
        The polygon to follow, drawn on one frame. Several features are followed side by side, with ids from 1. On
        frames without georeferencing it is in pixels, with y up.

    Returns
    -------
    HelixSet
        A helix for each drawn feature. Its outlines also have the fields ``frame`` and ``uncert_m``.

    Examples
    --------
    >>> import shapely
    >>> from sthelix_geo import synthetic
    >>> pictures, truth = synthetic.drifting_blob(frames=3)
    >>> follow(pictures, shapely.Point(60, 105).buffer(28)).outlines["frame"].tolist()
    [1, 2, 3]
    """
    settings = FollowOptions.parse(options | {"outline": outline})
    return follow_clip(open_clip(source, settings), settings)


def follow_clip(clip: Clip, options: FollowOptions) -> HelixSet:
    """`follow` for a clip that is open."""
    clip.grid.ground.for_output(options.crs)  # refuses a CRS that cannot be used, before the long work
    start = drawn_frame(clip, options)
    shapes = read_drawing(options.outline, clip)
    clip = placed_under(clip, shapes)
    targets = _start_targets(shapes, clip, start, options.stiffness)

    later_frames = range(start + 1, len(clip))
    earlier_frames = range(start - 1, -1, -1)
    observations = list(_observe(targets, clip))
    observations += _follow_through(targets, later_frames, clip.read(start + 1), clip, options)
    observations += _follow_through(targets, earlier_frames, clip.read_back(start), clip, options)

    helixes = _helixes_of(observations, clip, options)
    helixes.files = (*clip.files, *files_of_drawing(options.outline))
    return helixes


def _start_targets(shapes: np.ndarray, clip: Clip, frame: int, stiffness: float) -> list[_Target]:
    """A target for each drawn polygon that lies along an edge."""
    [picture] = clip.read(frame, frame + 1)
    _check_snake_steps(len(shapely.get_parts(shapes)), len(clip))
    targets = []
    for shape_id, polygon in parts_in_view(shapes, clip.grid):
        snake = start_snake(polygon, picture, stiffness)
        if snake is not None:
            targets.append(_Target(shape_id, snake, frame, picture))

    started_ids = {target.id for target in targets}
    missed_ids = [shape_id for shape_id in range(1, len(shapes) + 1) if shape_id not in started_ids]
    if missed_ids:
        problem = f"On frame {clip.numbers[frame]:,} no edge lies along polygon {listed(missed_ids)} of the `outline`"
        if not targets:
            raise InputError(f"{problem}. Draw it round an object at least 3 pixels wide, and give that `frame`.")
        warn(f"{problem}, which was left out.")
    return targets


def _check_snake_steps(polygons: int, frames: int) -> None:
    if polygons * frames > MOST_SNAKE_STEPS:
        raise LimitError(
            f"{polygons:,} polygons through {frames:,} frames are past the limit of {MOST_SNAKE_STEPS:,} in all. "
            "Follow fewer, or give `stride`, `first` or `last`."
        )


def _follow_through(
    as_drawn: list[_Target], frames: range, pictures: Iterable[np.ndarray], clip: Clip, options: FollowOptions
) -> Iterator[_Observation]:
    """Carry copies of the targets through frames in either direction, and warn of those that get lost."""
    targets = [replace(target) for target in as_drawn]
    lost: list[_Target] = []
    for frame, picture in progress.steps(zip(frames, pictures, strict=True), "Following", len(frames)):
        for target in targets:
            target.look_for(frame, picture, clip, options)
        found = [target for target in targets if target.frame == frame]
        yield from _observe(found, clip)
        lost += [target for target in targets if target.is_lost_by(frame)]
        targets = [target for target in targets if not target.is_lost_by(frame)]
        if not targets:
            break

    if frames:
        lost += [target for target in targets if target.frame != frames[-1]]
    if lost:
        ends = listed([f"{target.id} beyond frame {clip.numbers[target.frame]:,}" for target in lost])
        warn(f"Lost outline {ends}: the object faded, left the view, or moved farther than `reach`.")


def _observe(targets: list[_Target], clip: Clip) -> Iterator[_Observation]:
    """One observation for each id among targets that are all on the same frame."""
    targets_by_id: dict[int, list[_Target]] = {}
    for target in targets:
        targets_by_id.setdefault(target.id, []).append(target)
    for shape_id, parts in targets_by_id.items():
        snakes = [part.snake for part in parts]
        sighting = sighting_of(snakes, parts[0].picture, clip.grid)
        if sighting is not None:
            yield _Observation(shape_id, parts[0].frame, sighting)


def _helixes_of(observations: list[_Observation], clip: Clip, options: FollowOptions) -> HelixSet:
    observations = sorted(observations, key=lambda observation: (observation.id, observation.frame))
    ids = np.array([observation.id for observation in observations], np.int64)
    frames = np.array([observation.frame for observation in observations], np.int64)
    sightings = [observation.sighting for observation in observations]
    uncertainty_m = np.array([sighting.uncertainty_m for sighting in sightings], float)
    table = outline_table(
        id=ids,
        time=clip.times[frames],
        geometry=np.array([sighting.outline for sighting in sightings], object),
        cut=np.array([sighting.cut for sighting in sightings], object),
        resolution=_change_uncertainty(uncertainty_m, ids),
    )
    table[FRAME.name] = clip.numbers[frames]
    table[UNCERTAINTY.name] = uncertainty_m
    epoch = int(clip.times[0])
    return helixes_from_outlines(table, clip.grid.ground, options, fields=(FRAME, UNCERTAINTY), epoch=epoch)


def _change_uncertainty(uncertainty_m: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The uncertainty of the change since an object's last outline. Both may be off, so theirs add in quadrature."""
    previous_m = np.roll(uncertainty_m, 1)
    first_rows = group_offsets(ids)[:-1]
    previous_m[first_rows] = 0
    return np.hypot(uncertainty_m, previous_m)
