"""A clip as a stream of small frames with their flow, divided into shots by its cuts."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from sthelix_geo._core.parallel import in_order
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.flow import Flow, Motion, Picture, motion_between, prepare, steady_flow
from sthelix_geo.video.segmentation.enlarge import shrink

Item = TypeVar("Item")

_CUT_ERROR = 1.5  # L*u*v* units that flow leaves unexplained
_CUT_RATIO = 3.0  # against the steps round about
_AROUND = 3


class Small(NamedTuple):
    """A frame at the working size."""

    rgb: np.ndarray
    seen: np.ndarray
    picture: Picture


class Still(NamedTuple):
    """A frame, ready for clustering."""

    frame: int
    begins_shot: bool
    small: Small
    flow: Flow


class _Step(NamedTuple):
    """A frame, and the way to the next and back."""

    small: Small
    forth: Motion | None
    back: Motion | None
    error: float


def working_shape(shape: tuple[int, int], detail: int) -> tuple[int, int]:
    """
    >>> working_shape((1080, 1920), 160), working_shape((60, 88), 160)
    ((120, 213), (60, 88))
    """
    scale = min(1.0, detail / np.sqrt(shape[0] * shape[1]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def stills(clip: Clip, shape: tuple[int, int], ignore_cuts: bool, threads: int) -> Iterator[Still]:
    """Every frame with its flow, which is never taken across a cut."""

    def small(values: np.ndarray) -> Small:
        rgb, seen = clip.colours(values)
        rgb = shrink(rgb, shape)
        seen = np.ones(shape, bool) if seen is None else shrink(seen * np.uint8(255), shape) > 127
        return Small(rgb, seen, prepare(rgb, seen))

    def still(item: tuple[int, list[_Step | None]]) -> Still:
        frame, near = item
        before, own = near[_AROUND], near[_AROUND + 1]
        assert own is not None
        begins = before is None or (not ignore_cuts and _is_cut(near[:-1]))
        back = None if before is None or begins else before.back
        forth = own.forth if ignore_cuts or not _is_cut(near[1:]) else None
        ways = [(motion, frame + side) for motion, side in ((back, -1), (forth, 1)) if motion is not None]
        apart = [float(clip.steps[other] - clip.steps[frame]) for _, other in ways]
        return Still(frame, begins, own.small, steady_flow(own.small.picture, [motion for motion, _ in ways], apart))

    pairs = pairwise(chain(in_order(small, clip.read(), threads), [None]))
    return in_order(still, enumerate(_surroundings(in_order(_step, pairs, threads), _AROUND + 1, _AROUND)), threads)


def _step(pair: tuple[Small | None, Small | None]) -> _Step:
    small, following = pair
    assert small is not None
    if following is None or not (both := small.seen & following.seen).any():
        return _Step(small, None, None, np.nan)
    forth, back = motion_between(small.picture, following.picture), motion_between(following.picture, small.picture)
    # The worse way counts: flow can explain a blank frame from any other, by fetching it all from one spot.
    error = max(float(motion.flow_error[both].mean()) for motion in (forth, back))
    return _Step(small, forth, back, error)


def _is_cut(steps: list[_Step | None]) -> bool:
    """Whether the middle step is far worse explained than those round it, of which one may be a cut too."""
    errors = [np.nan if step is None else step.error for step in steps]
    own = errors.pop(_AROUND)
    others = sorted(error for error in errors if not np.isnan(error))
    usual = others[max(0, len(others) - 2)] if others else 2 * _CUT_ERROR
    return own > max(_CUT_ERROR, _CUT_RATIO * usual)


def _surroundings(items: Iterable[Item], before: int, after: int) -> Iterator[list[Item | None]]:
    """Each item among its neighbours, with None past the ends.

    >>> list(_surroundings("ab", 1, 1))
    [[None, 'a', 'b'], ['a', 'b', None]]
    """
    near: deque[Item | None] = deque([None] * before, before + 1 + after)
    for item in chain(items, [None] * after):
        near.append(item)
        if len(near) == near.maxlen:
            yield list(near)
