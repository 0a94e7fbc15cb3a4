"""Which blobs of a new frame each track may have become, and the merit of each such link.

A link needs a reason: the two overlap, or the object may have jumped there. Its merit is mostly their IoU, with a bonus
for being near and of the same size. Loosening a threshold here breaks fewer tracks, but joins more separate objects.
"""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.track.borrowing import among_nearest
from sthelix_geo.track.evidence import Evidence
from sthelix_geo.track.gating import Gates
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracks import Tracks

# The weights in the merit, beside 1 for the IoU at the predicted position.
_IN_PLACE_WEIGHT = 0.5
_STABLE_IN_PLACE_WEIGHT = 0.1  # what lies where a stable object used to be is seldom that object
_NEARNESS_WEIGHT = 0.4
_FRESH_NEARNESS_WEIGHT = 0.15  # its predicted position is only a guess
_SIZE_EXPONENT = 3  # nearness counts for little unless the sizes agree closely
_SIZE_WEIGHT = 0.01  # breaks ties, and gives every link that has a reason some merit

# Nearness is a bell curve round the predicted position. Its width is the sum of these two, and a pixel.
_WIDTH_SIGMAS = 2
_WIDTH_RADII = 0.7
_MAX_LINKS_BY_DISTANCE = 12  # for each track, so that a wide gate does not make the assignment slow

# A jump is possible within the reach, to a blob of about the same radius.
_STATED_REACH_MARGIN = 1.001  # an object that moves at exactly `max_speed` is not lost to rounding
_MIN_SIZE_RATIO = 0.55
_MIN_UNGUIDED_SIZE_RATIO = 0.7  # with neither a velocity nor a stated speed, size is all there is to go by
_ABSORBED_SHARE = 0.5  # an object that lies more than this in blobs has gone there, and jumps to no other

# The reasons for a link. First, overlap or nearness:
_MIN_OVERLAP_SHARE = 0.15  # of the smaller area
_MIN_IOU_IN_PLACE = 0.2
_MIN_NEARNESS = 0.1
# A sharp turn:
_TURN_MAX_TRAVEL_RATIO = 1.3  # to the expected travel
_TURN_MIN_SIZE_RATIO = 0.85
# A blob that nothing else explains:
_EXPLAINED_SHARE = 0.3  # of its area, covered by tracks
_UNEXPLAINED_MIN_SIZE_RATIO = 0.45

# What has been missing must come back much as it was expected: by IoU, or by nearness and size.
_RETURN_MIN_IOU = 0.25
_RETURN_MIN_NEARNESS = 0.4
_RETURN_MIN_SIZE_RATIO = 0.75
_MERIT_KEPT_PER_MISS = 0.9  # so that a track that was seen lately wins a tie
_MAX_COUNTED_MISSES = 10  # so that nested outlines still link after a long time


@dataclass(frozen=True)
class Candidates:
    """Pairs of a ``track`` and a ``blob``, in order.

    A pair with no ``merit`` is never linked. It is here because its ``overlap`` may show a split or a merge.
    """

    track: np.ndarray
    blob: np.ndarray
    overlap: np.ndarray
    merit: np.ndarray


def find_candidates(pairs: Evidence, tracks: Tracks, blobs: Shapes, gates: Gates) -> Candidates:
    """Score the pairs, and keep those that have merit or overlap."""
    is_absorbed = _is_absorbed(pairs, tracks)
    is_possible = _is_possible_jump(pairs, gates)
    may_be_near = is_possible & ((pairs.overlap > 0) | ~is_absorbed | pairs.is_fresh)
    nearness = _nearness(pairs, tracks, gates, may_be_near)

    is_sharp_turn = is_possible & _is_sharp_turn(pairs, gates)
    is_last_resort = _is_unexplained_neighbour(pairs, tracks, blobs, gates)
    is_far_jump = (is_sharp_turn | is_last_resort) & ~is_absorbed
    has_reason = _overlaps_enough(pairs) | (nearness > _MIN_NEARNESS) | is_far_jump

    merit = np.where(has_reason, _merit(pairs, nearness), 0)
    merit *= _discount_for_misses(pairs, tracks, nearness)
    useful = (merit > 0) | (pairs.overlap > 0)
    return Candidates(
        track=pairs.track[useful],
        blob=pairs.blob[useful],
        overlap=pairs.overlap[useful],
        merit=merit[useful],
    )


def _is_absorbed(pairs: Evidence, tracks: Tracks) -> np.ndarray:
    """Whether the pair's track lies mostly in blobs, this one or others."""
    covered_area = np.bincount(pairs.track, pairs.overlap, len(tracks))
    is_absorbed = covered_area > _ABSORBED_SHARE * tracks.shapes.area
    return is_absorbed[pairs.track]


def _is_possible_jump(pairs: Evidence, gates: Gates) -> np.ndarray:
    """Whether the blob is within reach, and of about the right size."""
    reach_m = gates.reach_m[pairs.track]
    if gates.reach_is_stated:
        is_within_reach = pairs.travel_m <= reach_m * _STATED_REACH_MARGIN
        return is_within_reach & (pairs.size_ratio > _MIN_SIZE_RATIO)
    min_size_ratio = np.where(pairs.is_fresh, _MIN_UNGUIDED_SIZE_RATIO, _MIN_SIZE_RATIO)
    return (pairs.travel_m <= reach_m) & (pairs.size_ratio > min_size_ratio)


def _nearness(pairs: Evidence, tracks: Tracks, gates: Gates, allowed: np.ndarray) -> np.ndarray:
    """1 at the predicted position, falling to 0 far from it. It is 0 for the pairs that are not ``allowed``."""
    known_width = _WIDTH_SIGMAS * gates.sigma + _WIDTH_RADII * tracks.shapes.radius + tracks.pixel
    fresh_width = gates.reach.min(axis=1) / 2
    width = np.where(pairs.is_fresh, fresh_width[pairs.track], known_width[pairs.track])
    deviations = pairs.distance / width
    nearness = np.exp(-(deviations**2) / 2) * allowed

    apart = pairs.overlap == 0
    nearness[apart] *= among_nearest(pairs.track[apart], pairs.distance[apart], _MAX_LINKS_BY_DISTANCE)
    return nearness


def _overlaps_enough(pairs: Evidence) -> np.ndarray:
    best_overlap = np.maximum(pairs.overlap, pairs.overlap_in_place)
    trusted_overlap = np.where(pairs.is_stable, pairs.overlap, best_overlap)
    covers = trusted_overlap >= _MIN_OVERLAP_SHARE * pairs.smaller_area
    return covers | (pairs.iou_in_place > _MIN_IOU_IN_PLACE)


def _is_sharp_turn(pairs: Evidence, gates: Gates) -> np.ndarray:
    """A sharp turn takes an object far from where it was expected, though no farther than it usually goes."""
    is_same_size = pairs.size_ratio > _TURN_MIN_SIZE_RATIO
    if gates.reach_is_stated:
        return is_same_size
    usual_travel_m = _TURN_MAX_TRAVEL_RATIO * gates.expected_travel_m[pairs.track]
    return is_same_size & pairs.is_stable & (pairs.travel_m < usual_travel_m)


def _is_unexplained_neighbour(pairs: Evidence, tracks: Tracks, blobs: Shapes, gates: Gates) -> np.ndarray:
    """A blob that no track explains may be an object that changed much while it moved by its own width.

    Hurricane Katrina does so in twelve hours.
    """
    covered_area = np.bincount(pairs.blob, pairs.overlap, len(blobs))
    is_unexplained = covered_area < _EXPLAINED_SHARE * blobs.area
    touching_distance = tracks.shapes.radius[pairs.track] + blobs.radius[pairs.blob]
    is_neighbour = pairs.distance < touching_distance
    if gates.reach_is_stated:
        is_neighbour &= pairs.travel_m <= gates.reach_m[pairs.track]
    return is_unexplained[pairs.blob] & is_neighbour & (pairs.size_ratio > _UNEXPLAINED_MIN_SIZE_RATIO)


def _merit(pairs: Evidence, nearness: np.ndarray) -> np.ndarray:
    in_place_weight = np.where(pairs.is_stable, _STABLE_IN_PLACE_WEIGHT, _IN_PLACE_WEIGHT)
    by_overlap = np.maximum(pairs.iou, in_place_weight * pairs.iou_in_place)
    nearness_weight = np.where(pairs.is_fresh, _FRESH_NEARNESS_WEIGHT, _NEARNESS_WEIGHT)
    by_nearness = nearness_weight * nearness * pairs.size_ratio**_SIZE_EXPONENT
    by_size = _SIZE_WEIGHT * pairs.size_ratio
    return by_overlap + by_nearness + by_size


def _discount_for_misses(pairs: Evidence, tracks: Tracks, nearness: np.ndarray) -> np.ndarray:
    """1 for a track that was seen in the last frame. For others it is less, or 0 if this is no likely return."""
    misses = tracks.misses[pairs.track]
    is_predictable = pairs.is_stable | (misses == 1)
    is_as_expected = (nearness > _RETURN_MIN_NEARNESS) & (pairs.size_ratio > _RETURN_MIN_SIZE_RATIO)
    may_return = (pairs.iou > _RETURN_MIN_IOU) | (is_predictable & is_as_expected) | pairs.is_nested
    discount = _MERIT_KEPT_PER_MISS ** np.minimum(misses, _MAX_COUNTED_MISSES)
    return np.where((misses == 0) | may_return, discount, 0)
