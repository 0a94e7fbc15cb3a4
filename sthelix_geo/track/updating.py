"""What a track learns from a blob that it has to itself: its motion, how well it keeps its shape, and its growth."""

import numpy as np

from sthelix_geo.ground import Ground
from sthelix_geo.track import kalman
from sthelix_geo.track.map_units import lengths
from sthelix_geo.track.overlap import Shapes, iou, overlaps
from sthelix_geo.track.tracks import NO_HOST, Tracks

# The measurement noise of a centre is a sum. It is little for a rigid shape, and great where a change of shape or size
# may have moved the centre although the object stood still.
CENTRE_NOISE_PIXELS = 0.3
_NOISE_RADII = 0.002
_DEFORMATION_NOISE_RADII = 1.5  # times the square of the IoU that is lost
_NOISE_PER_GROWTH = 0.5
_SPLIT_OR_MERGE_NOISE_INNOVATIONS = 2  # such a jump of the centre is not motion

_EXCUSED_PIXELS = 0.3  # this many, as a share of the radius, are added to the IoU: a grid alone changes a shape

# The weight of the latest frame in the running means. More follows a change sooner, and less is steadier.
_SHAPE_IOU_WEIGHT = 0.3
_SPLIT_OR_MERGE_SHAPE_IOU_WEIGHT = 0.15  # the event says little about how rigid the object is
_GROWTH_MEMORY_HITS = 5  # a plain mean up to this many, and from then on a weight of one in this many


def update_lone_tracks(
    tracks: Tracks,
    rows: np.ndarray,
    predicted: kalman.Estimate,
    *,
    blobs: Shapes,
    blob: np.ndarray,
    elapsed_s: np.ndarray,
    split_or_merged: np.ndarray,
    ground: Ground,
) -> None:
    """Update the tracks ``rows``, each from its ``blob``. Their shapes, times and counts are left to the caller.

    ``predicted``, ``elapsed_s`` and ``split_or_merged`` have one row for each of ``rows``. ``predicted`` is changed.
    """
    centre = blobs.centre[blob]
    radius = blobs.radius[blob]
    is_fresh = tracks.hits[rows] == 1
    tracks.step_s[rows[is_fresh]] = elapsed_s[is_fresh]
    shape_iou = _shape_iou(tracks, rows, blobs, blob)
    growth = radius - tracks.shapes.radius[rows] - tracks.dilation[rows]

    # An object that has crossed the seam goes on from the side where its blob is.
    seam_shift = np.zeros_like(centre)
    seam_shift[:, 0] = centre[:, 0] - ground.near(centre[:, 0], predicted.position[:, 0])
    predicted.position[:] += seam_shift
    tracks.position[rows] += seam_shift

    noise = _centre_noise(tracks.pixel[rows], radius, shape_iou, growth)
    jump_noise = _SPLIT_OR_MERGE_NOISE_INNOVATIONS * lengths(centre - predicted.position)
    noise = np.where(split_or_merged, noise + jump_noise, noise)
    _update_motion(tracks, rows, predicted, centre, noise)

    steps = np.maximum(elapsed_s / tracks.step_s[rows], 1)
    _update_running_means(tracks, rows, shape_iou, growth / steps, split_or_merged)
    tracks.dilation[rows] = 0
    tracks.host[rows] = NO_HOST


def _shape_iou(tracks: Tracks, rows: np.ndarray, blobs: Shapes, blob: np.ndarray) -> np.ndarray:
    """How well each track's last shape fits its blob, centre on centre."""
    no_offset = np.zeros((len(rows), 2))
    overlap = overlaps(tracks.shapes, rows, blobs, blob, no_offset)
    measured = iou(overlap, tracks.shapes.area[rows], blobs.area[blob])

    # A pixel more or less is no change of shape, and nor is what it grew while it shared an outline.
    radius = blobs.radius[blob]
    excused_by_grid = _EXCUSED_PIXELS * tracks.pixel[rows] / radius
    excused_by_dilation = 2 * np.abs(tracks.dilation[rows]) / radius
    return np.minimum(measured + excused_by_grid + excused_by_dilation, 1)


def _centre_noise(pixel: np.ndarray, radius: np.ndarray, shape_iou: np.ndarray, growth: np.ndarray) -> np.ndarray:
    from_grid = CENTRE_NOISE_PIXELS * pixel
    from_shape = radius * (_NOISE_RADII + _DEFORMATION_NOISE_RADII * (1 - shape_iou) ** 2)
    from_growth = _NOISE_PER_GROWTH * np.abs(growth)
    return from_grid + from_shape + from_growth


def _update_motion(
    tracks: Tracks, rows: np.ndarray, predicted: kalman.Estimate, centre: np.ndarray, noise: np.ndarray
) -> None:
    fresh = tracks.hits[rows] == 1
    initiated = kalman.initiate(
        first=tracks.position[rows[fresh]],
        guess=predicted.position[fresh],
        measured=centre[fresh],
        noise=noise[fresh],
    )
    tracks.set_estimate(rows[fresh], initiated)

    known = ~fresh
    corrected = kalman.correct(predicted.take(known), centre[known], noise[known])
    tracks.set_estimate(rows[known], corrected)

    # The shape is held about its own centre, so the position must be that centre and not the filter's compromise.
    tracks.position[rows] = centre


def _update_running_means(
    tracks: Tracks, rows: np.ndarray, shape_iou: np.ndarray, growth_per_step: np.ndarray, split_or_merged: np.ndarray
) -> None:
    hits = tracks.hits[rows]
    iou_weight = np.where(split_or_merged, _SPLIT_OR_MERGE_SHAPE_IOU_WEIGHT, _SHAPE_IOU_WEIGHT)
    iou_weight[hits == 1] = 1
    tracks.shape_iou[rows] += iou_weight * (shape_iou - tracks.shape_iou[rows])

    growth_weight = 1 / np.minimum(hits, _GROWTH_MEMORY_HITS)
    growth_weight[split_or_merged] = 0
    tracks.growth[rows] += growth_weight * (growth_per_step - tracks.growth[rows])
