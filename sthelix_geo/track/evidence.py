"""What can be measured of each pair of a track and a blob within its gate. `candidates` turns this into a score."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.ground import Ground
from sthelix_geo.ground.boxes import meeting_boxes
from sthelix_geo.track.gating import Gates
from sthelix_geo.track.map_units import lengths
from sthelix_geo.track.overlap import Shapes, iou, overlaps
from sthelix_geo.track.tracks import STABLE_SHAPE_IOU, Tracks

NESTED_SHARE = 0.9
"""Two outlines are nested if this much of the smaller lies in the larger, as a fire's perimeters do."""

_MIN_STABLE_HITS = 3  # by then, the shape has been compared twice
_MIN_STABLE_NESTED_RATIO = 0.5  # a stable object does not halve or double: it has passed over or under another

# The overlap in place is measured apart only if the prediction moves the shape by more than this, and then fits less
# well than that. Otherwise it would tell nothing new, and it costs as much again.
_NOTABLE_TRAVEL_RADII = 0.1
_CONVINCING_OVERLAP_SHARE = 0.7


@dataclass(frozen=True)
class Evidence:
    """One row for each pair, in order of track and blob."""

    track: np.ndarray
    blob: np.ndarray
    overlap: np.ndarray  # their common area, with the track where it is expected (in place, if fresh or nested)
    overlap_in_place: np.ndarray  # the same, with the track where it was last seen
    iou: np.ndarray
    iou_in_place: np.ndarray
    smaller_area: np.ndarray
    size_ratio: np.ndarray  # the smaller radius over the larger
    distance: np.ndarray  # from the predicted position to the blob's centre
    travel_m: np.ndarray  # from the last position to the blob's centre
    is_fresh: np.ndarray  # the track has been seen once
    is_stable: np.ndarray  # the track has kept its shape, so its prediction is trusted
    is_nested: np.ndarray  # one lies within the other, and such outlines are to be linked


def gather_evidence(tracks: Tracks, blobs: Shapes, gates: Gates, ground: Ground, *, nesting: bool) -> Evidence:
    """Measure each pair of a track and a blob that meets its gate. With ``nesting``, nested outlines are marked."""
    shapes = tracks.shapes
    track, blob = meeting_boxes(gates.boxes, blobs.bounds, ground)
    innovation = ground.displacement(gates.expected[track], blobs.centre[blob])
    travel = ground.displacement(tracks.position[track], blobs.centre[blob])
    track_area = shapes.area[track]
    blob_area = blobs.area[blob]
    overlap = overlaps(shapes, track, blobs, blob, -innovation, ground.seam_shifts)

    # An object may also have stopped, or only grown, so the place where it was counts for something.
    is_moving = lengths(gates.expected - tracks.position) > _NOTABLE_TRAVEL_RADII * shapes.radius
    is_unconvincing = overlap < _CONVINCING_OVERLAP_SHARE * track_area
    again = np.flatnonzero(is_moving[track] & is_unconvincing)
    in_place = overlap.copy()
    in_place[again] = overlaps(shapes, track[again], blobs, blob[again], -travel[again], ground.seam_shifts)

    smaller_area = np.minimum(track_area, blob_area)
    larger_area = np.maximum(track_area, blob_area)
    is_fresh = tracks.hits[track] == 1
    is_stable = (tracks.shape_iou[track] > STABLE_SHAPE_IOU) & (tracks.hits[track] >= _MIN_STABLE_HITS)
    is_other_object = is_stable & (smaller_area < _MIN_STABLE_NESTED_RATIO * larger_area)
    is_nested = nesting & (in_place >= NESTED_SHARE * smaller_area) & ~is_other_object

    # Nested outlines need no motion, and the motion of a fresh track is only borrowed. They get the better overlap.
    overlap = np.where(is_nested | is_fresh, np.maximum(overlap, in_place), overlap)
    return Evidence(
        track=track,
        blob=blob,
        overlap=overlap,
        overlap_in_place=in_place,
        iou=iou(overlap, track_area, blob_area),
        iou_in_place=iou(in_place, track_area, blob_area),
        smaller_area=smaller_area,
        size_ratio=np.sqrt(smaller_area / larger_area),
        distance=lengths(innovation),
        travel_m=lengths(travel * gates.metres_per_unit[track]),
        is_fresh=is_fresh,
        is_stable=is_stable,
        is_nested=is_nested,
    )
