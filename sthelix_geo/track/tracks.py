"""What the tracker remembers of each object."""

from dataclasses import dataclass, fields

import numpy as np

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.track import kalman
from sthelix_geo.track.overlap import Shapes

NO_HOST = 0
"""Ids begin at 1."""

STABLE_SHAPE_IOU = 0.65
"""Above this, an object keeps its shape well enough for its predicted position to be trusted."""


@dataclass
class Tracks:
    """One row for each object. A feed stores every attribute: see `sthelix_geo.pipeline.record_format`."""

    shapes: Shapes  # the outline in which it was last seen alone
    id: np.ndarray
    time: np.ndarray  # when it was last seen
    hits: np.ndarray  # in how many frames it has been seen
    misses: np.ndarray  # how many frames have passed since it was last seen
    step_s: np.ndarray  # its filter's unit of time, or 0 until it has been seen twice
    motion: np.ndarray  # with the covariance, its `kalman.Estimate`
    covariance: np.ndarray
    pixel: np.ndarray  # the size of a pixel, or 0 for vector outlines
    shape_iou: np.ndarray  # a running mean of how well its shape has fitted its next one
    growth: np.ndarray  # a running mean of the change of its radius in a step
    dilation: np.ndarray  # how far it has outgrown its shape, all round, while it has shared an outline
    host: np.ndarray  # the id of the larger object whose outline it shares, or NO_HOST
    contact_since: np.ndarray  # when that sharing began

    def __len__(self) -> int:
        return len(self.id)

    @classmethod
    def born(cls, shapes: Shapes, ids: np.ndarray, time: int, pixel: np.ndarray) -> "Tracks":
        """Tracks of objects that have been seen once, at ``time``."""
        count = len(ids)
        motion = np.zeros((count, kalman.STATE_SIZE, 2))
        motion[:, kalman.POSITION] = shapes.centre
        return cls(
            shapes=shapes,
            id=ids,
            time=np.full(count, time),
            hits=np.ones(count, np.int64),
            misses=np.zeros(count, np.int64),
            step_s=np.zeros(count),
            motion=motion,
            covariance=np.zeros((count, kalman.STATE_SIZE, kalman.STATE_SIZE)),
            pixel=pixel,
            shape_iou=np.zeros(count),
            growth=np.zeros(count),
            dilation=np.zeros(count),
            host=np.zeros(count, np.int64),
            contact_since=np.zeros(count, np.int64),
        )

    def take(self, rows: np.ndarray) -> "Tracks":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAY_NAMES}
        return Tracks(self.shapes.take(rows), **arrays)

    def concat(self, other: "Tracks") -> "Tracks":
        arrays = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _ARRAY_NAMES}
        return Tracks(self.shapes.concat(other.shapes), **arrays)

    @property
    def position(self) -> np.ndarray:
        """Where each object was last seen. It is a view: writing to it changes ``motion``."""
        return self.motion[:, kalman.POSITION]

    @property
    def velocity(self) -> np.ndarray:
        """In units a second, and 0 for an object that has been seen once."""
        return self.motion[:, kalman.VELOCITY] / self._step_or_infinity_s()[:, None]

    def elapsed_s(self, time: int) -> np.ndarray:
        """How long before ``time`` each object was last seen."""
        return (time - self.time) / MICROS_PER_S

    def predicted(self, time: int) -> kalman.Estimate:
        """Each object's motion at a later time. One that has been seen once stays where it is."""
        steps = self.elapsed_s(time) / self._step_or_infinity_s()
        estimate = kalman.Estimate(self.motion, self.covariance)
        return kalman.predict(estimate, steps, self.shapes.radius, self.shape_iou)

    def set_estimate(self, rows: np.ndarray, estimate: kalman.Estimate) -> None:
        self.motion[rows] = estimate.motion
        self.covariance[rows] = estimate.covariance

    def _step_or_infinity_s(self) -> np.ndarray:
        """Dividing by this gives 0 for an object that has no step yet."""
        return np.where(self.step_s > 0, self.step_s, np.inf)


_ARRAY_NAMES = tuple(field.name for field in fields(Tracks) if field.name != "shapes")
