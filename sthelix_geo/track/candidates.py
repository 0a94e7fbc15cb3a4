"""Which outlines of a new frame each object may have become, and how likely each is."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.ragged import group_offsets, median_by, owners
from sthelix_geo.ground import Ground
from sthelix_geo.track.overlap import Shapes, meeting, overlaps
from sthelix_geo.track.tracks import Tracks

_NEIGHBOURS = 7
_MOST_BY_DISTANCE = 12
NESTED = 0.9


@dataclass(frozen=True)
class Candidates:
    """Pairs of a ``track`` and a ``blob``, in order. ``shift`` leads from where the track was expected to the blob."""

    track: np.ndarray
    blob: np.ndarray
    overlap: np.ndarray
    merit: np.ndarray
    shift: np.ndarray


def offsets_between(ground: Ground, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """``end − start``, the short way round the world."""
    return np.column_stack([ground.near(end[:, 0] - start[:, 0], 0), end[:, 1] - start[:, 1]])


def metres_per_unit(ground: Ground, places: np.ndarray) -> np.ndarray:
    """The ground length of one unit along x and along y, at each place."""
    step = 100 / ground.unit_m
    inward = np.where(places[:, 1:] > 0, -step, step) * [0, 1]
    probes = np.concatenate([places, places + np.array([step, 0]), places + inward])
    here, *moved = ground.surface.places(*ground.try_lonlat(*probes.T)).reshape(3, -1, 3)
    scale = np.column_stack([np.linalg.norm(there - here, axis=1) for there in moved]) / step
    return np.maximum(np.nan_to_num(scale, nan=ground.unit_m), 1e-3 * ground.unit_m)


def borrowed_velocity(tracks: Tracks, rows: np.ndarray, period: float) -> np.ndarray:
    """For objects that were seen only once, the median velocity of their nearest neighbours, where those agree."""
    known = np.flatnonzero((tracks.hits > 1) & (tracks.misses == 0))
    velocity = np.zeros((len(rows), 2))
    if len(known) < 2 or not len(rows):
        return velocity
    here, there = tracks.motion[rows, 0], tracks.motion[known, 0]
    sides = np.ptp(there, axis=0)
    reach = max(np.sqrt(sides.prod() * _NEIGHBOURS / len(known)), sides.max() * _NEIGHBOURS / len(known))
    i, j = meeting(np.hstack([here - reach, here + reach]), np.hstack([there, there]), period)
    near = _nearest_few(i, np.hypot(*(here[i] - there[j]).T), _NEIGHBOURS)
    i, theirs = i[near], tracks.velocity[known[j[near]]]
    groups = group_offsets(i)
    middle = np.column_stack([median_by(axis, groups) for axis in theirs.T])
    scatter = median_by(np.hypot(*(theirs - middle[owners(groups)]).T), groups)
    agreed = (np.diff(groups) > 1) & (scatter < 0.6 * np.hypot(*middle.T))
    velocity[i[groups[:-1]][agreed]] = middle[agreed]
    return velocity


def _nearest_few(owner: np.ndarray, distance: np.ndarray, most: int) -> np.ndarray:
    """Which pairs are among the nearest of their owner's. ``owner`` is in order."""
    groups, near = group_offsets(owner), np.zeros(len(owner), bool)
    near[np.lexsort((distance, owner))] = np.arange(len(owner)) - groups[owners(groups)] < most
    return near


def find_candidates(
    tracks: Tracks,
    expected: np.ndarray,
    spread: np.ndarray,
    blobs: Shapes,
    ground: Ground,
    *,
    reach_m: np.ndarray | None,
    nesting: bool,
) -> Candidates:
    """``spread`` is the doubt of each ``expected`` place, and ``reach_m`` the farthest that each can have gone."""
    own, last, period = tracks.shapes, tracks.motion[:, 0], ground.period
    scale = metres_per_unit(ground, last)
    radius_m = own.radius * np.sqrt(scale.prod(axis=1))
    fresh = tracks.hits == 1
    # Without a stated speed, a jump may be a few radii, or a few times what was expected.
    guess_m = np.where(fresh, 4, 2) * radius_m + 1.5 * np.hypot(*((expected - last) * scale).T)
    reach = (guess_m if reach_m is None else reach_m)[:, None] / scale
    boxes = np.hstack([np.minimum(own.box[:, :2], -reach) + last, np.maximum(own.box[:, 2:], reach) + last])
    ahead = own.box + np.tile(expected, 2)
    boxes = np.hstack([np.minimum(boxes[:, :2], ahead[:, :2]), np.maximum(boxes[:, 2:], ahead[:, 2:])])
    i, j = meeting(boxes, blobs.bounds, period)

    shift, travel = (offsets_between(ground, start[i], blobs.centre[j]) for start in (expected, last))
    overlap = overlaps(own, i, blobs, j, -shift, period)
    # An object may also have stopped, or only grown: the place where it was counts for something.
    doubtful = np.flatnonzero((np.hypot(*(expected - last).T) > 0.1 * own.radius)[i] & (overlap < 0.7 * own.area[i]))
    in_place = overlap.copy()
    in_place[doubtful] = overlaps(own, i[doubtful], blobs, j[doubtful], -travel[doubtful], period)
    smaller, larger = np.minimum(own.area[i], blobs.area[j]), np.maximum(own.area[i], blobs.area[j])
    steady = (tracks.shape_iou[i] > 0.65) & (tracks.hits[i] > 2)
    nested = nesting & (in_place >= NESTED * smaller) & ~(steady & (smaller < 0.5 * larger))
    overlap = np.where(nested | (fresh[i] & (in_place > overlap)), np.maximum(overlap, in_place), overlap)
    fit, fit_in_place = (area / (smaller + larger - area) for area in (overlap, in_place))

    alike, miss = np.sqrt(smaller / larger), np.hypot(*shift.T)
    travel_m = np.hypot(*(travel * scale[i]).T)
    leeway = np.where(fresh[i], reach[i].min(axis=1) / 2, 2 * spread[i] + 0.7 * own.radius[i] + tracks.pixel[i])
    possible = (travel_m <= (guess_m if reach_m is None else reach_m * 1.001)[i]) & (
        alike > np.where(fresh[i] & (reach_m is None), 0.7, 0.55)
    )
    # What lies mostly in one outline has gone there, and does not jump to another.
    absorbed = np.bincount(i, overlap, len(tracks)) > 0.5 * own.area
    near = np.exp(-0.5 * (miss / leeway) ** 2) * (possible & ((overlap > 0) | ~absorbed[i] | fresh[i]))
    near[overlap == 0] *= _nearest_few(i[overlap == 0], miss[overlap == 0], _MOST_BY_DISTANCE)
    merit = np.maximum(fit, np.where(steady, 0.1, 0.5) * fit_in_place) + np.where(fresh[i], 0.15, 0.4) * near * alike**3
    covers = np.maximum(overlap, in_place * ~steady) >= 0.15 * smaller
    # A sharp turn takes it far from where it was expected, though no farther than it usually goes.
    usual = (reach_m is not None) | (steady & (travel_m < 1.3 * np.hypot(*((expected - last) * scale).T)[i]))
    jumps = (near > 0.1) | (possible & usual & (alike > 0.85) & ~absorbed[i])
    # Failing all else, an outline with no other forerunner may be one that changed much as it moved its own width.
    unexplained = (np.bincount(j, overlap, len(blobs)) < 0.3 * blobs.area)[j] & ~absorbed[i] & (alike > 0.45)
    jumps |= unexplained & (miss < own.radius[i] + blobs.radius[j]) & (reach_m is None or travel_m <= reach_m[i])
    merit = np.where(covers | jumps | (fit_in_place > 0.2), merit + 0.01 * alike, 0)
    # What has been missing must come back much as it was expected.
    missed = tracks.misses[i]
    returns = (fit > 0.25) | ((near > 0.4) & (alike > 0.75) & (steady | (missed == 1))) | nested
    merit *= np.where(missed == 0, 1, returns * 0.9 ** np.minimum(missed, 10))
    useful = (merit > 0) | (overlap > 0)
    return Candidates(i[useful], j[useful], overlap[useful], merit[useful], shift[useful])
