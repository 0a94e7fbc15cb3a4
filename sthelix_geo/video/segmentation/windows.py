"""The costly half of finding strands: a hierarchy of clusters for each of a clip's overlapping windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import cores
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import LimitError
from sthelix_geo.options.video import LEVELS, StrandOptions
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.features import COLOUR_UNIT, stack_features
from sthelix_geo.video.segmentation.meanshift import means_by, shift_hierarchy
from sthelix_geo.video.segmentation.shots import Still, stills, working_shape

RADII = [0.4 * 1.25**level for level in range(LEVELS)]
# A region's traits begin with the seven that merging reads.
ANGLES, FLOW, RGB, LUV = slice(3, 5), slice(7, 9), slice(9, 12), slice(12, 15)
TRAITS = 15
MOST_WINDOW_PIXELS = 13_000_000
_MOST_THREADS = 8  # each holds a few frames at full size


class Window(NamedTuple):
    first: np.ndarray
    """Its first frame."""
    leaves: np.ndarray
    """For each frame, row and column, the group that the pixel was pooled into, or −1 if it was not seen."""
    traits: np.ndarray
    """Each leaf's means."""
    clusters: np.ndarray
    """For each level, each leaf's cluster."""
    camera: np.ndarray
    shared: np.ndarray
    """How many frames it shares with the window before, and with the one after: 0 at a cut."""


@dataclass(frozen=True)
class Clustered:
    """A clip whose pixels have been clustered at the working ``shape``."""

    clip: Clip
    shape: tuple[int, int]
    threads: int
    cuts: list[int]
    """The frames that follow a cut."""
    spool: Spool

    def windows(self) -> Iterator[Window]:
        return (Window(**record) for record in self.spool)


def cluster_clip(clip: Clip, options: StrandOptions) -> Clustered:
    threads = min(options.threads or cores(), _MOST_THREADS)
    found = Clustered(clip, working_shape(clip.grid.shape, options.detail), threads, [], Spool())
    if found.shape[0] * found.shape[1] * min(options.window, len(clip)) > MOST_WINDOW_PIXELS:
        raise LimitError(
            f"A `window` of {options.window} frames at `detail` {options.detail} is past the limit of "
            f"{MOST_WINDOW_PIXELS:,} pixels. Lower either."
        )
    frames = progress.steps(stills(clip, found.shape, options.ignore_cuts, threads), "Clustering frames", len(clip))
    for stack, shared in _stacks(frames, options.window):
        if stack[0].frame and not shared[0]:
            found.cuts.append(stack[0].frame)
        found.spool.append(_cluster(stack, shared, clip, options)._asdict())
    return found


def _stacks(frames: Iterable[Still], length: int) -> Iterator[tuple[list[Still], tuple[int, int]]]:
    """Windows that overlap by a third. A shot's last one takes in a remainder shorter than that."""
    overlap = max(2, length // 3)
    stack: list[Still] = []
    behind = 0
    for still in frames:
        if still.begins_shot and stack:
            yield stack, (behind, 0)
            stack, behind = [], 0
        stack.append(still)
        if len(stack) == length + overlap:
            yield stack[:length], (behind, overlap)
            stack, behind = stack[length - overlap :], overlap
    if stack:
        yield stack, (behind, 0)


def _cluster(stack: list[Still], shared: tuple[int, int], clip: Clip, options: StrandOptions) -> Window:
    first, flows, pictures = stack[0].frame, [one.flow for one in stack], [one.small.picture for one in stack]
    seen = np.array([still.small.seen for still in stack])
    features = stack_features(pictures, flows, clip.steps[first : first + len(stack)], options.motion).reshape(-1, 7)
    rows = slice(None) if seen.all() else seen.ravel()
    points = features[rows]
    ones = np.ones(len(points))
    hierarchy = shift_hierarchy(points, ones, RADII, RADII[0], options.threads)
    others = [
        np.dstack(
            [flow.proof, picture.grain / COLOUR_UNIT, flow.own, still.small.rgb, picture.luv / COLOUR_UNIT]
        ).astype(np.float32)
        for still, flow, picture in zip(stack, flows, pictures, strict=True)
    ]
    parts = points[:, :5], np.reshape(others, (-1, TRAITS - 5))[rows]
    traits = np.hstack([means_by(hierarchy.leaves, part, ones) for part in parts])
    leaves = np.full(seen.shape, -1, np.int32)
    leaves[seen] = hierarchy.leaves
    clusters = np.array([hierarchy.clusters_of_leaves(level) for level in range(LEVELS)], np.int32)
    camera = np.array([flow.camera for flow in flows])
    return Window(np.array(first), leaves, traits.astype(np.float32), clusters, camera, np.array(shared))
