"""What the tracker remembers of each object, and where it expects to see it next.

Motion is a Kalman filter over position, velocity and acceleration in the CRS's own units. Time is counted in each
object's own first step, and its noise in its own size and speed, so nothing needs tuning to the scale of the data.
"""

from dataclasses import dataclass, fields

import numpy as np

from sthelix_geo.track.overlap import Shapes

_FADING = 0.93  # of acceleration, each step: a turn is not carried on for ever
_JERK = 0.012
_SWERVE = 0.02
_FIRST_TURN = 0.05


@dataclass
class Tracks:
    """One row an object, with the ``shapes`` in which each was last seen alone."""

    shapes: Shapes
    id: np.ndarray
    time: np.ndarray  # when it was last seen
    hits: np.ndarray  # how many times
    misses: np.ndarray  # in how many frames since
    step_s: np.ndarray  # its unit of time, in seconds
    motion: np.ndarray  # position, velocity and acceleration, each as x and y
    covariance: np.ndarray  # their covariance, which is the same along x and y
    pixel: np.ndarray  # the size of a pixel, or 0
    shape_iou: np.ndarray  # how well its shape has fitted its next one, as IoU
    growth: np.ndarray  # the recent change of radius in a step
    dilation: np.ndarray  # how far it has outgrown its shape while in contact
    host: np.ndarray  # the id of the larger object whose outline it shares, or 0
    contact_since: np.ndarray  # when that contact began

    def __len__(self) -> int:
        return len(self.id)

    @classmethod
    def born(cls, shapes: Shapes, ids: np.ndarray, time: int, pixel: np.ndarray) -> "Tracks":
        count = len(ids)
        motion = np.zeros((count, 3, 2))
        motion[:, 0] = shapes.centre
        whole, real = np.zeros((3, count), np.int64), np.zeros((4, count))
        state = (
            np.full(count, time),
            np.ones(count, np.int64),
            whole[0],
            real[0],
            motion,
            np.zeros((count, 3, 3)),
            pixel,
        )
        return cls(shapes, ids, *state, real[1], real[2], real[3], whole[1], whole[2])

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def take(self, which: np.ndarray) -> "Tracks":
        return Tracks(self.shapes.take(which), *(array[which] for array in self.arrays().values()))

    def concat(self, other: "Tracks") -> "Tracks":
        pairs = zip(self.arrays().values(), other.arrays().values(), strict=True)
        return Tracks(self.shapes.concat(other.shapes), *(np.concatenate(pair) for pair in pairs))

    @property
    def velocity(self) -> np.ndarray:
        """In units a second; 0 for an object that has been seen once."""
        return self.motion[:, 1] / np.where(self.step_s > 0, self.step_s, np.inf)[:, None]

    def predicted(self, time: int) -> tuple[np.ndarray, np.ndarray]:
        """Each object's motion at a later time, and its covariance."""
        steps = (time - self.time) / 1e6 / np.where(self.step_s > 0, self.step_s, np.inf)
        turning = np.minimum(steps, 4 + np.log(np.maximum(steps, 4) / 4))
        onward = np.tile(np.eye(3), (len(self), 1, 1))
        onward[:, 0, 1], onward[:, 0, 2], onward[:, 1, 2] = steps, steps * turning / 2, turning
        onward[:, 2, 2] = _FADING**steps
        pace = np.hypot(*self.motion[:, 1].T) + 0.03 * self.shapes.radius
        doubt = onward @ self.covariance @ onward.transpose(0, 2, 1)
        # A shape that keeps changing makes its centre wander, and its motion less steady.
        restless = (_SWERVE + 0.2 * np.maximum(0.8 - self.shape_iou, 0)) * pace
        doubt[:, 0, 0] += restless**2 * steps**3 / 3
        doubt[:, 1, 1] += restless**2 * steps
        doubt[:, 2, 2] += (_JERK * pace) ** 2 * steps
        return onward @ self.motion, doubt

    def correct(
        self, rows: np.ndarray, motion: np.ndarray, doubt: np.ndarray, place: np.ndarray, noise: np.ndarray
    ) -> None:
        """Take in that the objects ``rows``, predicted as ``motion``, were seen at ``place`` give or take ``noise``."""
        surprise = place - motion[:, 0]
        doubt, variance = doubt.copy(), noise**2
        # Far more surprise than the noise explains is a manoeuvre, after which the old velocity says little.
        excess = np.maximum((surprise**2).sum(axis=1) / 2 - 6 * (doubt[:, 0, 0] + variance), 0)
        doubt[:, :2, :2] += 2 * excess[:, None, None]
        gain = doubt[:, :, 0] / (doubt[:, 0, 0] + variance)[:, None]
        self.motion[rows] = motion + gain[:, :, None] * surprise[:, None]
        self.covariance[rows] = doubt - gain[:, :, None] * doubt[:, None, 0]

    def launch(self, rows: np.ndarray, time: int, place: np.ndarray, noise: np.ndarray, guess: np.ndarray) -> None:
        """The second sighting gives a first velocity. The more ``noise``, the more it keeps of the ``guess``."""
        start = self.motion[rows, 0]
        prior = (np.hypot(*(place - start).T) + np.hypot(*(guess - start).T)) ** 2 / 4 + 1e-300
        trust = prior / (prior + 2 * noise**2)
        velocity = guess - start + trust[:, None] * (place - guess)
        self.step_s[rows] = (time - self.time[rows]) / 1e6
        self.motion[rows] = np.stack([place, velocity, np.zeros_like(velocity)], axis=1)
        self.covariance[rows] = noise[:, None, None] ** 2 * np.array([[1.0, 1, 0], [1, 2, 0], [0, 0, 0]])
        self.covariance[rows, 2, 2] = (_FIRST_TURN * np.hypot(*velocity.T)) ** 2
