"""Laps: circles that are made of separate turns, such as a walk round a block.

They are found from cumulative turn angles, the innermost first, as in Kuntzsch and Sester, "Pattern recognition in
pedestrian movement trajectories", 2011.
"""

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import ranges
from sthelix_geo.movement.array_columns import (
    ANGLE,
    CIRCLE,
    ENDS_STOP,
    FIRST,
    GAP,
    KIND,
    LAST,
    ROLE,
    SEGMENT_WIDTH,
    TRACK,
)
from sthelix_geo.movement.bends import CIRCLE_RAD, closing_gap, turn_at
from sthelix_geo.movement.segmenter import SegmentedTracks, paths_of, renumber_vertices

_MAX_LAP_VERTICES = 256  # how far back the start of a lap is looked for, which keeps the work linear


def find_laps(segmented: SegmentedTracks) -> np.ndarray:
    """The laps of some tracks, as rows of segments."""
    skipped = np.zeros(len(segmented.vertices), bool)

    circles = segmented.segments[segmented.segments[:, KIND] == CIRCLE]
    first = circles[:, FIRST].astype(int) + 1
    last = circles[:, LAST].astype(int)
    skipped[ranges(first, last - first + 1)] = True

    # The direction that one faces in a stop is not known, so both of its ends are passed over.
    stop_ends = np.flatnonzero(segmented.vertices[:, ROLE] == ENDS_STOP)
    skipped[stop_ends] = True
    skipped[stop_ends - 1] = True

    laps = _laps(paths_of(segmented.vertices), segmented.offsets, skipped)
    renumber_vertices(laps, segmented.offsets)
    return laps


@kernel(cost_us=40)
def _laps(paths: np.ndarray, offsets: np.ndarray, skipped: np.ndarray) -> np.ndarray:
    """Stack up each track's vertices until the angles on top add up to a circle.

    Those vertices then leave the stack, so that an outer lap can enclose an inner one.
    """
    laps = np.zeros((len(paths) // 2 + 1, SEGMENT_WIDTH))
    stacked_vertices = np.empty(len(paths), np.int64)
    stacked_angles = np.empty(len(paths))
    count = 0
    for track in range(len(offsets) - 1):
        path = paths[offsets[track] : offsets[track + 1]]
        height = 0
        for vertex in range(1, len(path) - 1):
            if skipped[offsets[track] + vertex]:
                continue
            stacked_vertices[height] = vertex
            stacked_angles[height] = turn_at(path, vertex)
            height += 1
            angle = 0.0
            lowest = max(height - _MAX_LAP_VERTICES, 0)
            for level in range(height - 1, lowest - 1, -1):
                angle += stacked_angles[level]
                if abs(angle) >= CIRCLE_RAD:
                    first = stacked_vertices[level]
                    laps[count, TRACK] = track
                    laps[count, KIND] = CIRCLE
                    laps[count, FIRST] = first
                    laps[count, LAST] = vertex
                    laps[count, ANGLE] = angle
                    laps[count, GAP] = closing_gap(path, first, vertex)
                    count += 1
                    height = level
                    break
    return laps[:count].copy()
