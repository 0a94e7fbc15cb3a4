"""A clip as a stream of frames at the working size, with their flow, divided into shots by its cuts."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from sthelix_geo._core.parallel import in_order
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.stretch import WHITE
from sthelix_geo.video.flow import Flow, voted_flow
from sthelix_geo.video.flow_picture import FlowPicture, flow_picture
from sthelix_geo.video.raw_flow import RawFlow, raw_flow
from sthelix_geo.video.segmentation.enlarge import shrink

Item = TypeVar("Item")

# At a cut, flow cannot explain one frame from the other. Lower values find more cuts, and more false ones.
_CUT_ERROR_LUV = 1.5  # the least mean error of colour that flow leaves at a cut
_CUT_ERROR_RATIO = 3.0  # how many times the error of the transitions round it, since fast action also leaves errors
_CUT_CONTEXT = 3  # how many transitions on each side it is compared with
_ERROR_WITHOUT_CONTEXT_LUV = 2 * _CUT_ERROR_LUV  # stands in for theirs where there are none


class SmallFrame(NamedTuple):
    """A frame at the working size."""

    rgb: np.ndarray
    seen: np.ndarray
    picture: FlowPicture


class ShotFrame(NamedTuple):
    """A frame that is ready for clustering."""

    frame: int
    """Its place in the clip, from 0."""
    begins_shot: bool
    small: SmallFrame
    flow: Flow


class _Transition(NamedTuple):
    """A frame, with the flow to the next and back. There is none at the end, or if no pixel is seen in both."""

    small: SmallFrame
    forward: RawFlow | None = None
    backward: RawFlow | None = None
    error: float = np.nan
    """The mean error of colour that the flow leaves, in L*u*v*."""


def working_shape(shape: tuple[int, int], detail: int) -> tuple[int, int]:
    """The rows and columns at which frames are clustered: at most the area of a square ``detail`` pixels wide.

    >>> working_shape((1080, 1920), 160), working_shape((60, 88), 160)
    ((120, 213), (60, 88))
    """
    height, width = shape
    scale = min(1.0, detail / np.sqrt(height * width))
    rows = max(1, round(height * scale))
    columns = max(1, round(width * scale))
    return rows, columns


def shot_frames(clip: Clip, shape: tuple[int, int], *, ignore_cuts: bool, threads: int) -> Iterator[ShotFrame]:
    """Every frame at the working ``shape``, with its flow, which is never taken across a cut."""
    small_frames = in_order(partial(_small_frame, clip, shape), clip.read(), threads)
    pairs = pairwise(chain(small_frames, [None]))
    transitions = in_order(_transition, pairs, threads)
    # A frame needs the context of two transitions: the one into it, and its own.
    contexts = _with_neighbours(transitions, before=_CUT_CONTEXT + 1, after=_CUT_CONTEXT)
    return in_order(partial(_shot_frame, clip, ignore_cuts), enumerate(contexts), threads)


def _small_frame(clip: Clip, shape: tuple[int, int], values: np.ndarray) -> SmallFrame:
    rgb, seen = clip.colours(values)
    small_rgb = shrink(rgb, shape)
    if seen is None:
        mostly_seen = np.ones(shape, bool)
    else:
        coverage = shrink(seen * np.uint8(WHITE), shape)
        mostly_seen = coverage > WHITE // 2
    return SmallFrame(small_rgb, mostly_seen, flow_picture(small_rgb, mostly_seen))


def _transition(pair: tuple[SmallFrame | None, SmallFrame | None]) -> _Transition:
    current, following = pair
    assert current is not None
    if following is None:
        return _Transition(current)
    seen_in_both = current.seen & following.seen
    if not seen_in_both.any():
        return _Transition(current)
    forward = raw_flow(current.picture, following.picture)
    backward = raw_flow(following.picture, current.picture)
    # The worse direction counts: flow can explain a blank frame from any other, by fetching it all from one spot.
    forward_error = float(forward.flow_error[seen_in_both].mean())
    backward_error = float(backward.flow_error[seen_in_both].mean())
    return _Transition(current, forward, backward, error=max(forward_error, backward_error))


def _shot_frame(clip: Clip, ignore_cuts: bool, numbered_context: tuple[int, list[_Transition | None]]) -> ShotFrame:
    frame, context = numbered_context
    incoming = context[_CUT_CONTEXT]
    outgoing = context[_CUT_CONTEXT + 1]
    assert outgoing is not None
    follows_cut = not ignore_cuts and _is_cut(context[:-1])
    precedes_cut = not ignore_cuts and _is_cut(context[1:])

    raw_flows = []
    intervals = []
    if incoming is not None and incoming.backward is not None and not follows_cut:
        raw_flows.append(incoming.backward)
        intervals.append(clip.steps_between(frame, frame - 1))
    if outgoing.forward is not None and not precedes_cut:
        raw_flows.append(outgoing.forward)
        intervals.append(clip.steps_between(frame, frame + 1))
    return ShotFrame(
        frame=frame,
        begins_shot=incoming is None or follows_cut,
        small=outgoing.small,
        flow=voted_flow(outgoing.small.picture, raw_flows, intervals),
    )


def _is_cut(transitions: list[_Transition | None]) -> bool:
    """Whether flow explains the middle transition far worse than those round it."""
    errors = [np.nan if transition is None else transition.error for transition in transitions]
    middle_error = errors.pop(_CUT_CONTEXT)
    other_errors = sorted(error for error in errors if not np.isnan(error))
    if len(other_errors) > 1:
        other_errors.pop()  # the worst of them may be a cut too
    usual_error = other_errors[-1] if other_errors else _ERROR_WITHOUT_CONTEXT_LUV
    return middle_error > max(_CUT_ERROR_LUV, _CUT_ERROR_RATIO * usual_error)


def _with_neighbours(items: Iterable[Item], *, before: int, after: int) -> Iterator[list[Item | None]]:
    """Each item among its neighbours, with None past the ends.

    >>> list(_with_neighbours("ab", before=1, after=1))
    [[None, 'a', 'b'], ['a', 'b', None]]
    """
    window: deque[Item | None] = deque([None] * before, maxlen=before + 1 + after)
    for item in chain(items, [None] * after):
        window.append(item)
        if len(window) == window.maxlen:
            yield list(window)
