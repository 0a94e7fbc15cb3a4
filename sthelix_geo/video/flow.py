"""A frame's optical flow, kept inside colour edges, and split into the camera's and each pixel's own.

Raw flow spills over an object's edge, and is noise where there is no texture. So pixels vote within their patch of
colour: for their own flow where that explains them better than the camera's does, and else for the camera's.

The constants were found by trial. They trade objects whose motion is missed against ground that seems to move.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo.video.clips.movie import opencv
from sthelix_geo.video.flow_picture import EDGE_LUV, FlowPicture, colour_distance
from sthelix_geo.video.raw_flow import FLAT_PIXEL_VOTE, MEDIAN_SAMPLE, RawFlow

# The channels of an array of votes:
_WEIGHTED_FLOW = slice(0, 2)  # own flow, times the weight of the vote for it
_FOR_OWN = 2  # that weight
_FOR_CAMERA = 3  # the weight of the vote for the camera's flow
_VOTE_CHANNELS = 4

# Own flow is preferred by the ratio of the camera's error to its own: not at all up to 1.3, which it can reach by
# fitting noise, and fully from 1.8.
_PREFERENCE_SLOPE = 2
_PREFERENCE_OFFSET = 2.6
_RATIO_FLOOR_LUV = 0.2  # is added to both errors, since the ratio of two tiny ones means nothing
_USUAL_ERROR_FLOOR_LUV = 0.3  # is added to the frame's median error, which is 0 in a clip without noise
_HALF_TRUST_ERRORS = 3  # a match with this many times the usual error counts half

# How far votes carry, as shares of the frame's size:
_NEAR_SHARE = 0.025
_FAR_SHARE = 0.4
_FAR_WEIGHT = 0.5  # all far votes together count as this share of a square that is as wide as the near ones carry
_OWN_FLOW_QUORUM = 0.15  # own flow begins to count at this share of the votes, and counts fully at twice it
_TOKEN_VOTE = 1e-9  # keeps a pixel without votes from dividing by 0

# Evidence of motion spills over an edge as flow does, so specks of it are removed and the rest is shrunk.
_EVIDENCE_MEDIAN_WINDOW = 5
_EVIDENCE_EROSION = np.ones((7, 7), np.uint8)


class Flow(NamedTuple):
    """A picture's motion, in columns and rows a step."""

    camera: np.ndarray
    own: np.ndarray
    """That of each pixel, in addition to the camera's."""
    evidence: np.ndarray
    """From 0 to 1: how clearly the texture round a pixel shows that it does not move with the camera."""
    dimming: float = 1.0
    """How many times brighter the frame before was."""


def voted_flow(picture: FlowPicture, raw_flows: list[RawFlow], intervals: list[float]) -> Flow:
    """One flow from the raw flows to the frame before and to the frame after, of which either may be missing.

    ``intervals`` are the steps to those frames, negative for the one before.
    """
    shape = picture.grey.shape
    if not raw_flows:
        return Flow(camera=np.zeros(2), own=np.zeros((*shape, 2)), evidence=np.zeros(shape))
    # Ground that is about to be covered, or was just uncovered, matches in one direction only.
    camera_error = np.min([raw.camera_error for raw in raw_flows], axis=0)
    flow_error = np.min([raw.flow_error for raw in raw_flows], axis=0)
    usual_error = np.median(camera_error[MEDIAN_SAMPLE]) + _USUAL_ERROR_FLOOR_LUV

    votes = np.zeros((*shape, _VOTE_CHANNELS))
    camera_flows = []
    for raw, interval in zip(raw_flows, intervals, strict=True):
        _cast_votes(votes, picture, raw, interval, usual_error)
        camera_flows.append(raw.camera / interval)
    has_frame_before = intervals[0] < 0
    return Flow(
        camera=np.mean(camera_flows, axis=0),
        own=_winning_flow(votes / len(raw_flows), picture),
        evidence=_motion_evidence(picture, camera_error, flow_error),
        dimming=raw_flows[0].exposure if has_frame_before else 1.0,
    )


def _cast_votes(votes: np.ndarray, picture: FlowPicture, raw: RawFlow, interval: float, usual_error: float) -> None:
    """Add each pixel's votes from one raw flow."""
    preference = _own_flow_preference(raw.camera_error, raw.flow_error)
    for_own = preference * _trust(raw.flow_error / usual_error) * picture.steepness
    for_camera = (1 - preference) * _trust(raw.camera_error / usual_error) * picture.texture
    own_displacement = raw.flow - raw.camera
    votes[..., _WEIGHTED_FLOW] += own_displacement * (for_own / interval)[..., None]
    votes[..., _FOR_OWN] += for_own
    votes[..., _FOR_CAMERA] += for_camera


def _own_flow_preference(camera_error: np.ndarray, flow_error: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much better a pixel's own flow explains it than the camera's does."""
    scaled_ratio = _PREFERENCE_SLOPE * (camera_error + _RATIO_FLOOR_LUV) / (flow_error + _RATIO_FLOOR_LUV)
    return np.clip(scaled_ratio - _PREFERENCE_OFFSET, 0, 1)


def _trust(relative_error: np.ndarray) -> np.ndarray:
    """From 1 for a perfect match down to 0. The error is a multiple of the usual one."""
    return 1 / (1 + (relative_error / _HALF_TRUST_ERRORS) ** 2)


def _motion_evidence(picture: FlowPicture, camera_error: np.ndarray, flow_error: np.ndarray) -> np.ndarray:
    cv2 = opencv()
    evidence = _own_flow_preference(camera_error, flow_error) * picture.texture
    evidence = cv2.medianBlur(evidence.astype(np.float32), _EVIDENCE_MEDIAN_WINDOW)
    return cv2.erode(evidence, _EVIDENCE_EROSION)


def _winning_flow(votes: np.ndarray, picture: FlowPicture) -> np.ndarray:
    """The own flow that wins at each pixel. Nearby texture decides; failing that, the whole patch of colour."""
    across = _conductance(picture.luv, axis=1)
    down = _conductance(picture.luv, axis=0)
    frame_size = np.sqrt(picture.grey.size)
    near_pixels = _NEAR_SHARE * frame_size
    far_pixels = _FAR_SHARE * frame_size

    near = _spread(votes * picture.texture[..., None], across, down, np.exp(-1 / near_pixels))
    votes[..., _FOR_CAMERA] += FLAT_PIXEL_VOTE * (1 - picture.texture) + _TOKEN_VOTE
    far = _spread(votes, across, down, np.exp(-1 / far_pixels))
    far_scale = _FAR_WEIGHT * near_pixels**2 / (far[..., _FOR_OWN] + far[..., _FOR_CAMERA])
    totals = near + far * far_scale[..., None]

    for_own = totals[..., _FOR_OWN]
    own_share = for_own / (for_own + totals[..., _FOR_CAMERA])
    acceptance = np.clip(own_share / _OWN_FLOW_QUORUM - 1, 0, 1)
    scale = acceptance / (for_own + _TOKEN_VOTE)
    return totals[..., _WEIGHTED_FLOW] * scale[..., None]


def _conductance(luv: np.ndarray, axis: int) -> np.ndarray:
    """The share of a vote that passes between two neighbours along an axis: 1 within a patch, near 0 at its edge."""
    contrast = colour_distance(np.diff(luv, axis=axis)) / EDGE_LUV
    return np.exp(-0.5 * contrast**2).astype(float)


@kernel(cost_us=10_000)
def _spread(votes: np.ndarray, across: np.ndarray, down: np.ndarray, decay: float) -> np.ndarray:
    """Sum the votes round each pixel with a recursive edge-aware filter, along the rows and then the columns.

    From one pixel to the next a vote is multiplied by ``decay`` and by the conductance, ``across`` or ``down``.
    """
    height, width, channels = votes.shape
    for row_step, column_step, conductance in ((0, 1, across), (1, 0, down)):
        rows = height - row_step
        columns = width - column_step
        forward = votes.copy()
        backward = votes.copy()
        for row in range(rows):
            back_row = rows - 1 - row
            for column in range(columns):
                back_column = columns - 1 - column
                forward_share = decay * conductance[row, column]
                backward_share = decay * conductance[back_row, back_column]
                for channel in range(channels):
                    passed = forward_share * forward[row, column, channel]
                    forward[row + row_step, column + column_step, channel] += passed
                    passed = backward_share * backward[back_row + row_step, back_column + column_step, channel]
                    backward[back_row, back_column, channel] += passed
        votes = forward + backward - votes  # both directions hold the pixel's own votes
    return votes
