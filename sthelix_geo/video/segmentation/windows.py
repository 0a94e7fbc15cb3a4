"""The costly half of finding strands: a hierarchy of clusters for each of a clip's overlapping windows.

An error of flow moves a pixel's motion position more, the longer the stack is. So a long clip is clustered a few
frames at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import cores
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import LimitError
from sthelix_geo.options.video import HIERARCHY_LEVELS, StrandOptions
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.features import COLOUR_AND_ANGLES, COLOUR_UNIT_LUV, FEATURE_COUNT, stack_features
from sthelix_geo.video.segmentation.group_means import means_by
from sthelix_geo.video.segmentation.meanshift import build_hierarchy
from sthelix_geo.video.segmentation.regions import UNSEEN
from sthelix_geo.video.segmentation.shots import ShotFrame, shot_frames, working_shape

MOST_WINDOW_PIXELS = 13_000_000

_FIRST_RADIUS = 0.4  # in the units of the features: a smaller one keeps fainter differences, and takes longer
_RADIUS_GROWTH = 1.25  # as in DeMenthon (2002)
_RADII = [_FIRST_RADIUS * _RADIUS_GROWTH**level for level in range(HIERARCHY_LEVELS)]

_MAX_THREADS = 8  # each holds a few frames at full size
# Ids are carried through the frames that two windows share. More of them make that surer, and cost more time.
_WINDOW_PER_OVERLAP = 3
_LEAST_OVERLAP_FRAMES = 2


class ClusteredWindow(NamedTuple):
    """The hierarchy of one window. Every field is an array, so that a spool can hold it."""

    first_frame: np.ndarray
    leaves: np.ndarray
    """For each frame, row and column, the group that the pixel was pooled into, or `UNSEEN`."""
    traits: np.ndarray
    """The means of each leaf."""
    clusters: np.ndarray
    """For each level, the cluster of each leaf."""
    camera_flow: np.ndarray
    """That of each frame."""
    shared_frames: np.ndarray
    """How many frames it shares with the window before, and how many with the one after: 0 at a cut."""


@dataclass(frozen=True)
class ClusteredClip:
    """A clip whose pixels have been clustered at the working size. The windows wait in a spool."""

    clip: Clip
    threads: int
    cuts: list[int]
    """The frames that follow a cut."""
    spool: Spool

    def windows(self) -> Iterator[ClusteredWindow]:
        return (ClusteredWindow(**record) for record in self.spool)


class _Stack(NamedTuple):
    """The frames of one window, and how many of them are also in the window before and in the one after."""

    frames: list[ShotFrame]
    shared_before: int
    shared_after: int


def cluster_clip(clip: Clip, options: StrandOptions) -> ClusteredClip:
    threads = min(options.threads or cores(), _MAX_THREADS)
    shape = working_shape(clip.grid.shape, options.detail)
    _check_window_size(shape, len(clip), options)
    frames = shot_frames(clip, shape, ignore_cuts=options.ignore_cuts, threads=threads)
    frames = progress.steps(frames, "Clustering frames", len(clip))
    cuts = []
    spool = Spool()
    for stack in _overlapping_stacks(frames, options.window):
        first_frame = stack.frames[0].frame
        if first_frame > 0 and not stack.shared_before:
            cuts.append(first_frame)
        spool.append(_cluster_window(stack, clip, options)._asdict())
    return ClusteredClip(clip, threads, cuts, spool)


def _check_window_size(shape: tuple[int, int], clip_length: int, options: StrandOptions) -> None:
    rows, columns = shape
    frames = min(options.window, clip_length)
    if frames * rows * columns > MOST_WINDOW_PIXELS:
        raise LimitError(
            f"A `window` of {options.window} frames at `detail` {options.detail} is past the limit of "
            f"{MOST_WINDOW_PIXELS:,} pixels. Lower either."
        )


def _overlapping_stacks(frames: Iterable[ShotFrame], length: int) -> Iterator[_Stack]:
    """Divide each shot into windows. Its last window also takes a remainder that is shorter than the overlap."""
    overlap = max(_LEAST_OVERLAP_FRAMES, length // _WINDOW_PER_OVERLAP)
    waiting: list[ShotFrame] = []
    shared_before = 0
    for frame in frames:
        if frame.begins_shot and waiting:
            yield _Stack(waiting, shared_before, shared_after=0)
            waiting = []
            shared_before = 0
        waiting.append(frame)
        if len(waiting) == length + overlap:
            yield _Stack(waiting[:length], shared_before, shared_after=overlap)
            waiting = waiting[length - overlap :]
            shared_before = overlap
    if waiting:
        yield _Stack(waiting, shared_before, shared_after=0)


def _cluster_window(stack: _Stack, clip: Clip, options: StrandOptions) -> ClusteredWindow:
    frames = stack.frames
    first_frame = frames[0].frame
    flows = [frame.flow for frame in frames]
    pictures = [frame.small.picture for frame in frames]
    steps = clip.steps[first_frame : first_frame + len(frames)]
    features = stack_features(pictures, flows, steps, options.motion)

    seen = np.array([frame.small.seen for frame in frames])
    seen_rows = slice(None) if seen.all() else seen.ravel()  # a slice makes no copy
    points = features.reshape(-1, FEATURE_COUNT)[seen_rows]
    weights = np.ones(len(points))
    hierarchy = build_hierarchy(points, weights, _RADII, pool_radius=_FIRST_RADIUS, threads=options.threads)

    further_traits = np.reshape([_further_traits(frame) for frame in frames], (seen.size, -1))
    feature_means = means_by(hierarchy.leaves, points[:, COLOUR_AND_ANGLES], weights)
    further_means = means_by(hierarchy.leaves, further_traits[seen_rows], weights)
    leaves = np.full(seen.shape, UNSEEN, np.int32)
    leaves[seen] = hierarchy.leaves
    clusters = [hierarchy.clusters_of_leaves(level) for level in range(HIERARCHY_LEVELS)]
    return ClusteredWindow(
        first_frame=np.array(first_frame),
        leaves=leaves,
        traits=np.hstack([feature_means, further_means]).astype(np.float32),
        clusters=np.array(clusters, np.int32),
        camera_flow=np.array([flow.camera for flow in flows]),
        shared_frames=np.array([stack.shared_before, stack.shared_after]),
    )


def _further_traits(frame: ShotFrame) -> np.ndarray:
    """Each pixel's traits after its colour and angles, in the order that the module `traits` gives."""
    picture = frame.small.picture
    columns = [
        frame.flow.evidence,
        picture.grain / COLOUR_UNIT_LUV,
        frame.flow.own,
        frame.small.rgb,
        picture.luv / COLOUR_UNIT_LUV,
    ]
    return np.dstack(columns).astype(np.float32)
