"""A Kalman filter over position, velocity and acceleration, for many objects at once.

Time is counted in *steps*: an object's step is the time between its first two observations. The process noise follows
from its own size and speed. So nothing needs tuning to the scale of the data.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo.track.map_units import TINY, lengths

POSITION = 0
VELOCITY = 1
ACCELERATION = 2
STATE_SIZE = 3

# A turn does not go on for ever. Acceleration fades, and over a long gap it acts for less than the whole time.
_ACCELERATION_KEPT_PER_STEP = 0.93
_FULL_ACCELERATION_STEPS = 4

# Process noise: the standard deviation that a step adds, as a share of the speed. More of it follows a manoeuvre
# sooner, and less gives a steadier prediction.
_VELOCITY_NOISE = 0.02
_ACCELERATION_NOISE = 0.012
_LEAST_SPEED_RADII_PER_STEP = 0.03  # added to the speed, so that an object at rest may start to move

# A shape that keeps changing makes its centre wander. Below this shape IoU, the velocity noise rises at this rate.
_RIGID_SHAPE_IOU = 0.8
_VELOCITY_NOISE_PER_LOST_IOU = 0.2

_MANOEUVRE_VARIANCES = 6  # a squared innovation of more than this many variances, on each axis, is not noise
_FIRST_ACCELERATION_SIGMA = 0.05  # of the first speed: two observations cannot show a turn

_TWO_POINT_COVARIANCE = np.array([[1.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 0.0]])
"""Of a position, and of a velocity that is the difference of two positions, when each has a variance of 1."""


class Estimate(NamedTuple):
    """What is believed of each object's motion.

    ``motion[object, POSITION]`` is an (x, y), and so are its ``VELOCITY`` and ``ACCELERATION``. The ``covariance`` of
    these three is the same along x and along y, so an object has one matrix of 3 by 3.
    """

    motion: np.ndarray
    covariance: np.ndarray

    @property
    def position(self) -> np.ndarray:
        """A view: writing to it changes ``motion``."""
        return self.motion[:, POSITION]

    @property
    def position_variance(self) -> np.ndarray:
        return self.covariance[:, POSITION, POSITION]

    def take(self, rows: np.ndarray) -> "Estimate":
        return Estimate(self.motion[rows], self.covariance[rows])


def predict(estimate: Estimate, steps: np.ndarray, radius: np.ndarray, shape_iou: np.ndarray) -> Estimate:
    """The estimate some ``steps`` later. Each object's ``radius`` and ``shape_iou`` set its process noise."""
    transition = _transition(steps)
    motion = transition @ estimate.motion
    covariance = transition @ estimate.covariance @ transition.transpose(0, 2, 1)

    speed = lengths(estimate.motion[:, VELOCITY]) + _LEAST_SPEED_RADII_PER_STEP * radius
    lost_iou = np.maximum(_RIGID_SHAPE_IOU - shape_iou, 0)
    velocity_noise = (_VELOCITY_NOISE + _VELOCITY_NOISE_PER_LOST_IOU * lost_iou) * speed
    acceleration_noise = _ACCELERATION_NOISE * speed
    covariance[:, POSITION, POSITION] += velocity_noise**2 * steps**3 / 3  # the integral of a random walk
    covariance[:, VELOCITY, VELOCITY] += velocity_noise**2 * steps
    covariance[:, ACCELERATION, ACCELERATION] += acceleration_noise**2 * steps
    return Estimate(motion, covariance)


def _transition(steps: np.ndarray) -> np.ndarray:
    """For each object, the matrix that carries its state forward."""
    overrun = np.maximum(steps, _FULL_ACCELERATION_STEPS) / _FULL_ACCELERATION_STEPS
    accelerating_steps = np.minimum(steps, _FULL_ACCELERATION_STEPS + np.log(overrun))

    transition = np.tile(np.eye(STATE_SIZE), (len(steps), 1, 1))
    transition[:, POSITION, VELOCITY] = steps
    transition[:, POSITION, ACCELERATION] = steps * accelerating_steps / 2
    transition[:, VELOCITY, ACCELERATION] = accelerating_steps
    transition[:, ACCELERATION, ACCELERATION] = _ACCELERATION_KEPT_PER_STEP**steps
    return transition


def correct(predicted: Estimate, measured: np.ndarray, noise: np.ndarray) -> Estimate:
    """The estimate after each object was seen at ``measured``, with ``noise`` as the standard deviation."""
    innovation = measured - predicted.position
    measurement_variance = noise**2
    covariance = _widened_for_manoeuvres(predicted, innovation, measurement_variance)

    innovation_variance = covariance[:, POSITION, POSITION] + measurement_variance
    gain = covariance[:, :, POSITION] / innovation_variance[:, None]
    gain = gain[:, :, None]
    return Estimate(
        motion=predicted.motion + gain * innovation[:, None],
        covariance=covariance - gain * covariance[:, None, POSITION],
    )


def _widened_for_manoeuvres(
    predicted: Estimate, innovation: np.ndarray, measurement_variance: np.ndarray
) -> np.ndarray:
    """The covariance, widened where noise cannot explain the innovation: there, the old velocity says little."""
    squared_per_axis = (innovation**2).sum(axis=1) / 2
    explained = _MANOEUVRE_VARIANCES * (predicted.position_variance + measurement_variance)
    excess = np.maximum(squared_per_axis - explained, 0)

    covariance = predicted.covariance.copy()
    covariance[:, :ACCELERATION, :ACCELERATION] += 2 * excess[:, None, None]
    return covariance


def initiate(first: np.ndarray, guess: np.ndarray, measured: np.ndarray, noise: np.ndarray) -> Estimate:
    """The first full estimate of objects that were seen at ``first``, and one step later at ``measured``.

    ``guess`` is where each was expected. The more ``noise``, the more the velocity keeps of the guess.
    """
    measured_length = lengths(measured - first)
    guessed_velocity = guess - first
    guess_variance = ((measured_length + lengths(guessed_velocity)) / 2) ** 2 + TINY
    gain = guess_variance / (guess_variance + 2 * noise**2)
    velocity = guessed_velocity + gain[:, None] * (measured - guess)

    motion = np.stack([measured, velocity, np.zeros_like(velocity)], axis=1)
    covariance = noise[:, None, None] ** 2 * _TWO_POINT_COVARIANCE
    covariance[:, ACCELERATION, ACCELERATION] = (_FIRST_ACCELERATION_SIGMA * lengths(velocity)) ** 2
    return Estimate(motion, covariance)
