"""The seven features of each pixel in a stack of frames: three of colour, two motion angles, two motion positions."""

from collections.abc import Sequence

import numpy as np

from sthelix_geo.video.flow import Flow, Picture

# What counts as a difference of 1:
COLOUR_UNIT = 10.0  # in L*u*v*
_ANGLE_UNIT = 0.3  # radians
_POSITION_UNIT = 0.3  # of the frame's size
_BRISK = 0.02  # of the frame's size a step: the flow that tilts a strand by 45°


def stack_features(pictures: Sequence[Picture], flows: Sequence[Flow], steps: np.ndarray, motion: float) -> np.ndarray:
    """An array of (frame, row, column, 7). ``steps`` are the frames' times, and ``motion`` weighs the angles.

    They are taken as by a camera that kept up with the median flow, and held its exposure steady.
    """
    height, width = pictures[0].grey.shape
    unit = _BRISK * np.sqrt(height * width)
    camera = np.array([flow.camera for flow in flows])
    travelled = np.cumsum(np.diff(steps, prepend=steps[0])[:, None] * (camera + np.roll(camera, 1, axis=0)) / 2, axis=0)
    travelled -= travelled.mean(axis=0)
    gains = np.cumprod([flow.dimming for flow in flows])
    gains /= gains.mean()
    features = np.empty((len(pictures), height, width, 7))
    for frame, (picture, flow, t) in enumerate(zip(pictures, flows, steps - steps.mean(), strict=True)):
        features[frame, ..., :3] = picture.luv * (gains[frame] / COLOUR_UNIT)
        for axis, place in enumerate((np.arange(width) - width / 2, np.arange(height)[:, None] - height / 2)):
            slope = flow.own[..., axis] * ((motion > 0) / unit)
            x = (place - travelled[frame, axis]) / unit
            # The motion angle is α = 90° − atan(slope), held as α − 90°. The position is D = x·sin α − t·cos α.
            features[frame, ..., 3 + axis] = -np.arctan(slope) * (motion / _ANGLE_UNIT)
            features[frame, ..., 5 + axis] = (x - t * slope) / np.sqrt(1 + slope**2) * (_BRISK / _POSITION_UNIT)
    return features
