"""The seven features by which pixels are clustered: three of colour, two motion angles and two motion positions.

They are those of DeMenthon (2002). A patch that moves steadily sweeps a straight tube through the stack of frames. The
angles give the tube's tilt, and the positions its distance from the stack's centre, so all its pixels have the same.
"""

from collections.abc import Sequence

import numpy as np

from sthelix_geo.video.flow import Flow
from sthelix_geo.video.flow_picture import FlowPicture

COLOUR_FEATURES = slice(0, 3)
_FIRST_ANGLE = 3
_FIRST_POSITION = 5
COLOUR_AND_ANGLES = slice(0, _FIRST_POSITION)
FEATURE_COUNT = 7

# The units of the features: what counts as a distance of 1. They weigh colour, motion and place against each other.
COLOUR_UNIT_LUV = 10.0
_ANGLE_UNIT_RAD = 0.3
_POSITION_UNIT_FRAMES = 0.3  # of the frame's size

_DIAGONAL_FLOW_FRAMES = 0.02  # of the frame's size a step: the flow that tilts a tube by 45°


def stack_features(
    pictures: Sequence[FlowPicture], flows: Sequence[Flow], steps: np.ndarray, motion_weight: float
) -> np.ndarray:
    """The features of a stack, as an array of (frame, row, column, feature). ``steps`` are the frames' times.

    They are taken as if the camera had kept up with the median flow, and had held its exposure steady.
    """
    height, width = pictures[0].grey.shape
    unit_pixels = _DIAGONAL_FLOW_FRAMES * np.sqrt(height * width)
    slope_per_flow = 1 / unit_pixels if motion_weight > 0 else np.float64(0)
    from_centre_x = np.arange(width) - width / 2
    from_centre_y = np.arange(height)[:, None] - height / 2
    times = steps - steps.mean()
    camera_path = _camera_path(flows, steps)
    gains = _exposure_gains(flows)

    features = np.empty((len(pictures), height, width, FEATURE_COUNT))
    for frame, (picture, flow) in enumerate(zip(pictures, flows, strict=True)):
        features[frame, ..., COLOUR_FEATURES] = picture.luv * (gains[frame] / COLOUR_UNIT_LUV)
        for axis, from_centre in enumerate((from_centre_x, from_centre_y)):
            slope = flow.own[..., axis] * slope_per_flow
            place = (from_centre - camera_path[frame, axis]) / unit_pixels
            # The motion angle is α = 90° − atan(slope), held as α − 90°.
            features[frame, ..., _FIRST_ANGLE + axis] = -np.arctan(slope) * (motion_weight / _ANGLE_UNIT_RAD)
            # The motion position is D = x·sin α − t·cos α.
            position = (place - times[frame] * slope) / np.sqrt(1 + slope**2)
            features[frame, ..., _FIRST_POSITION + axis] = position * (_DIAGONAL_FLOW_FRAMES / _POSITION_UNIT_FRAMES)
    return features


def _camera_path(flows: Sequence[Flow], steps: np.ndarray) -> np.ndarray:
    """How far the whole view has moved at each frame, in columns and rows from its mean place."""
    camera_flow = np.array([flow.camera for flow in flows])
    flow_before = np.roll(camera_flow, 1, axis=0)
    intervals = np.diff(steps, prepend=steps[0])
    moves = intervals[:, None] * (camera_flow + flow_before) / 2
    path = np.cumsum(moves, axis=0)
    return path - path.mean(axis=0)


def _exposure_gains(flows: Sequence[Flow]) -> np.ndarray:
    """The factor that brings each frame to the stack's mean exposure."""
    gains = np.cumprod([flow.dimming for flow in flows])
    return gains / gains.mean()
