"""Regions of a stack of frames: the connected components of its clusters, and which of them touch.

A stack is an array of (frame, row, column).
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.unionfind import root_of, unite
from sthelix_geo.video.segmentation.group_means import means_by

UNSEEN = -1
"""The label of a pixel that holds no data."""

# Two labels are packed into one int64, since sorting numbers is far quicker than sorting rows.
_LABEL_BITS = 32
_LABEL_MASK = 2**_LABEL_BITS - 1


class Regions(NamedTuple):
    """A region adjacency graph."""

    sizes: np.ndarray
    """How many pixels each region has, in all frames together."""
    traits: np.ndarray
    """A row of means for each region. The module `traits` names its columns."""
    borders: np.ndarray
    """A row for each two regions that touch."""

    def merged(self, groups: np.ndarray) -> "Regions":
        """The regions that result when all those with the same number in ``groups`` become one."""
        one_side, other_side = groups[self.borders.T]
        return Regions(
            sizes=np.bincount(groups, self.sizes),
            traits=means_by(groups, self.traits, self.sizes),
            borders=_distinct_pairs(one_side, other_side),
        )


def relabelled(labels: np.ndarray, new_labels: np.ndarray) -> np.ndarray:
    """Replace each label by its entry in ``new_labels``. Unseen pixels stay unseen.

    >>> relabelled(np.array([1, -1, 0]), np.array([7, 8])).tolist()
    [8, -1, 7]
    """
    return np.append(new_labels, UNSEEN)[labels]  # UNSEEN, as an index, picks the last entry


def label_sizes(labels: np.ndarray, count: int) -> np.ndarray:
    """How many pixels have each of ``count`` labels.

    >>> label_sizes(np.array([1, -1, 1]), 3).tolist()
    [0, 2, 0]
    """
    with_unseen = np.bincount(labels.ravel() - UNSEEN, minlength=count + 1)
    return with_unseen[1:]


def connected_components(
    clusters: np.ndarray, cluster_flow: np.ndarray, camera_flow: np.ndarray, intervals: np.ndarray
) -> np.ndarray:
    """Number the connected components of each cluster in a stack.

    A pixel is connected to its four neighbours, and to the pixel that it moves to in the next frame. It moves by its
    cluster's flow plus the frame's camera flow, both in columns and rows a step. ``intervals`` are the steps from each
    frame to the next.
    """
    return _label_components(
        clusters.astype(np.int64),
        cluster_flow.astype(float),
        camera_flow.astype(float),
        intervals.astype(float),
    )


def borders_of(labels: np.ndarray) -> np.ndarray:
    """A row for each two labels of a stack that lie side by side in some frame, or one after the other.

    >>> borders_of(np.array([[[0, 0, 2, -1, 1]]])).tolist()
    [[0, 2]]
    """
    across_columns = _unequal_pairs(labels[:, :, 1:], labels[:, :, :-1])
    across_rows = _unequal_pairs(labels[:, 1:], labels[:, :-1])
    across_frames = _unequal_pairs(labels[1:], labels[:-1])
    one_side, other_side = np.hstack([across_columns, across_rows, across_frames])
    return _distinct_pairs(one_side, other_side)


def _unequal_pairs(labels: np.ndarray, neighbours: np.ndarray) -> list[np.ndarray]:
    """Both labels, wherever both were seen and they differ."""
    both_seen = (labels != UNSEEN) & (neighbours != UNSEEN)
    on_border = both_seen & (labels != neighbours)
    return [labels[on_border], neighbours[on_border]]


def _distinct_pairs(one_side: np.ndarray, other_side: np.ndarray) -> np.ndarray:
    """Each pair of different labels once, as a row with the lower label first."""
    lower = np.minimum(one_side, other_side).astype(np.int64)
    higher = np.maximum(one_side, other_side)
    keys = lower << _LABEL_BITS | higher
    keys = np.sort(keys[one_side != other_side])
    is_first = np.diff(keys, prepend=-1) > 0
    keys = keys[is_first]
    return np.column_stack([keys >> _LABEL_BITS, keys & _LABEL_MASK])


@kernel(cost_us=100_000)
def _label_components(
    clusters: np.ndarray, cluster_flow: np.ndarray, camera_flow: np.ndarray, intervals: np.ndarray
) -> np.ndarray:
    """Union-find over the pixels. Components are numbered in the order of their first pixels."""
    frames, height, width = clusters.shape
    cluster_of = clusters.ravel()
    parents = np.arange(clusters.size)
    for pixel in range(len(cluster_of)):
        cluster = cluster_of[pixel]
        if cluster == UNSEEN:
            continue
        frame = pixel // (height * width)
        row = pixel // width % height
        column = pixel % width
        if column > 0 and cluster_of[pixel - 1] == cluster:
            unite(parents, pixel, pixel - 1)
        if row > 0 and cluster_of[pixel - width] == cluster:
            unite(parents, pixel, pixel - width)

        next_frame = frame + 1
        if next_frame == frames:
            continue
        flow_x = cluster_flow[cluster, 0] + camera_flow[frame, 0]
        flow_y = cluster_flow[cluster, 1] + camera_flow[frame, 1]
        next_column = column + int(np.floor(flow_x * intervals[frame] + 0.5))
        next_row = row + int(np.floor(flow_y * intervals[frame] + 0.5))
        stays_in_view = 0 <= next_row < height and 0 <= next_column < width
        if stays_in_view and clusters[next_frame, next_row, next_column] == cluster:
            next_pixel = (next_frame * height + next_row) * width + next_column
            unite(parents, pixel, next_pixel)

    components = np.full(len(cluster_of), UNSEEN)
    count = 0
    for pixel in range(len(cluster_of)):
        if cluster_of[pixel] == UNSEEN:
            continue
        if parents[pixel] == pixel:
            components[pixel] = count
            count += 1
        else:
            # A root is the lowest pixel of its set, so it already has its number.
            components[pixel] = components[root_of(parents, pixel)]
    return components.reshape(clusters.shape)
