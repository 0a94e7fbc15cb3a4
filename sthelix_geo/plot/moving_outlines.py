"""The outlines that an animation shows at each of its times.

Morphing is slow, so only the largest objects are morphed. Each of the others slides: its nearest observed outline is
moved along the line between the centres before and after.
"""

from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo._core.ragged import bracket, offsets_of, owners, ranges
from sthelix_geo._core.times import to_micros, to_stamps
from sthelix_geo.ground.planes import diagonals
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot.marks import is_in_place
from sthelix_geo.plot.viewport import Viewport
from sthelix_geo.reconstruct.displacement import translated
from sthelix_geo.reconstruct.history import History, shapes_of

_MIN_MORPHED_SHARE = 0.03  # of the map's width; a smaller object is about 20 pixels, and its morph would hardly show
_MAX_MORPHS = 600  # pairs of outlines in one animation, which bounds its time
_HALF_TIME = 0.5


class MovingOutlines(NamedTuple):
    """A row for each object at each time, in microseconds. ``in_place`` says whether the object stays in place."""

    shapes: np.ndarray
    time: np.ndarray
    area_m2: np.ndarray
    in_place: np.ndarray


def moving_outlines(helixes: HelixSet, times: np.ndarray, viewport: Viewport) -> MovingOutlines:
    """Each object's outline at those of ``times`` that fall within its life. Helixes of points have none."""
    if not len(helixes.outlines):
        return MovingOutlines(np.empty(0, object), np.empty(0, np.int64), np.empty(0), np.empty(0, bool))
    history = History.of(helixes)
    # A compact set has no later outlines to slide between.
    is_morphed = _worth_morphing(history, len(times), viewport) | helixes.is_compact
    sliding = _sliding(helixes, history, ~is_morphed, times)
    if not is_morphed.any():
        return sliding
    morphed = _morphed(helixes, is_morphed, times)
    return MovingOutlines._make(np.concatenate(both) for both in zip(sliding, morphed, strict=True))


def _worth_morphing(history: History, frames: int, viewport: Viewport) -> np.ndarray:
    """Which objects are large enough to morph, from the largest down for as long as `_MAX_MORPHS` lasts."""
    share_of_map = np.maximum.reduceat(diagonals(history.shapes), history.first_rows) / viewport.width
    largest_first = np.argsort(-share_of_map, kind="stable")
    morphs = np.minimum(np.diff(history.offsets), frames)
    within_budget = np.zeros(len(morphs), bool)
    within_budget[largest_first] = np.cumsum(morphs[largest_first]) <= _MAX_MORPHS
    return within_budget & (share_of_map > _MIN_MORPHED_SHARE)


def _sliding(helixes: HelixSet, history: History, chosen: np.ndarray, times: np.ndarray) -> MovingOutlines:
    begins = np.searchsorted(times, history.time[history.first_rows])
    ends = np.searchsorted(times, history.time[history.last_rows], "right")
    counts = np.where(chosen, ends - begins, 0)
    owner = owners(offsets_of(counts))
    time = times[ranges(begins, counts)]

    before, after, share = bracket(history.time, history.offsets, owner, time)
    nearest = np.where(share < _HALF_TIME, before, after)
    centres = shapely.get_coordinates(shapely.centroid(history.shapes))
    centre_now = centres[before] + share[:, None] * (centres[after] - centres[before])
    return MovingOutlines(
        shapes=translated(history.shapes[nearest], centre_now - centres[nearest]),
        time=time,
        area_m2=helixes.outlines["area_m2"].to_numpy()[nearest],
        in_place=history.fixed[owner],
    )


def _morphed(helixes: HelixSet, chosen: np.ndarray, times: np.ndarray) -> MovingOutlines:
    ids = helixes.spines["id"][chosen].tolist()
    outlines = helixes.outlines_at(to_stamps(times), ids=ids)
    outlines = outlines[outlines["basis"] != "forecast"]
    return MovingOutlines(
        shapes=shapes_of(outlines),
        time=to_micros(outlines["time"]),
        area_m2=outlines["area_m2"].to_numpy(),
        in_place=is_in_place(helixes, outlines),
    )
