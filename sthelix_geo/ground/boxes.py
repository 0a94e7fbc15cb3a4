"""Which bounding boxes meet, on either side of the seam. A box is a row of west, south, east and north."""

import numpy as np
import shapely

from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.surface import Pair

# Up to this many pairs, comparing them all is quicker than building a tree.
_ALL_PAIRS_LIMIT = 20_000


class BoxIndex:
    """Boxes in a spatial index, for asking many times which of them meet other boxes."""

    def __init__(self, boxes: np.ndarray, ground: Ground) -> None:
        self._tree = shapely.STRtree(_diagonals(boxes))
        self._shifts = ground.seam_shifts

    def meeting(self, boxes: np.ndarray) -> Pair:
        """The pairs that meet, in order: the row in ``boxes``, and the row in the index."""
        found = []
        for shift in self._shifts:
            moved = boxes + np.array([shift, 0, shift, 0])
            found.append(self._tree.query(_diagonals(moved)))
        asked, indexed = np.hstack(found)
        count = len(self._tree.geometries)
        pairs = np.unique(asked * count + indexed)
        return np.divmod(pairs, count)


def meeting_boxes(boxes: np.ndarray, others: np.ndarray, ground: Ground) -> Pair:
    """The pairs that meet, in order: the row in ``boxes``, and the row in ``others``."""
    if len(boxes) * len(others) > _ALL_PAIRS_LIMIT:
        return BoxIndex(others, ground).meeting(boxes)
    low = boxes[:, None, :2]
    high = boxes[:, None, 2:]
    other_low = others[:, :2]
    other_high = others[:, 2:]
    between_middles = (low + high - other_low - other_high) / 2
    if ground.has_seam:
        between_middles[..., 0] = ground.short_way(between_middles[..., 0])
    reach = (high - low + other_high - other_low) / 2
    meets = (np.abs(between_middles) <= reach).all(axis=2)
    rows, other_rows = np.nonzero(meets)
    return rows, other_rows


def _diagonals(boxes: np.ndarray) -> np.ndarray:
    """A tree sees only a geometry's box, and a line is the cheapest geometry that has one."""
    return shapely.linestrings(boxes.reshape(-1, 2, 2))
