"""The abstract measure of Stefanidis, Eickhorst and Agouris (2004), which compares states and ignores amounts.

Each life is cut into equal stages. In each, a helix is faster, the same or slower; turns clockwise, not at all or
anticlockwise; and in each quadrant expands, stays or collapses. States are +1, 0 and −1, so that the cost of a pair
is their difference: 0 for the same, 1 against none and 2 for opposites. The distance is the weighted cost, divided by
the number of events. The stages, the costs and the thresholds are ours.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity.lives import FULL_TURN_RAD, Lives

_STAGES = 5  # with more, events that come a little apart in two lives are paired less often
_QUADRANTS = 4
_DEFAULT_DEFORMATION_WEIGHT = 1 / 3  # as published: a third each for speed, rotation and deformation

# The least net change in a stage that counts as a state. With less, noise sets states; with more, real changes do not.
_MIN_SPEED_CHANGE = 0.2  # as a share of the mean speed
_MIN_TURN_DEG = 20.0
_MIN_RADIUS_CHANGE_PCT = 2.0

_BORDER_TOLERANCE = 1e-9  # in stages: an event on a border belongs to the earlier stage, however it was rounded
_TINY_SPEED_M_S = 1e-300  # so that a helix at rest divides by no zero


@dataclass(frozen=True)
class States:
    """The `Descriptors` of the abstract measure.

    Attributes
    ----------
    states : ndarray
        For each helix, the state in every stage of its speed, then of its rotation, then of each quadrant.
    events : ndarray
        For each helix, 1 for every stage with a state of speed or rotation, and for every state of a quadrant.
    weights : ndarray
        The weight of each column of ``states``.
    """

    states: np.ndarray
    events: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.states)

    def take(self, rows: np.ndarray | slice) -> "States":
        return States(self.states[rows], self.events[rows], self.weights)

    def paired_distances(self, others: "States") -> np.ndarray:
        cost = np.abs(self.states - others.states) @ self.weights
        event_count = np.maximum(self.events, others.events).sum(axis=1)
        return cost / np.maximum(event_count, 1)

    def distance_table(self, others: "States") -> np.ndarray:
        cost = self._cost_table(others)
        # An event that both helixes have counts once.
        event_count = np.add.outer(self.events.sum(axis=1), others.events.sum(axis=1))
        event_count -= self.events @ others.events.T
        return np.maximum(cost, 0) / np.maximum(event_count, 1)

    def squared_lower_bounds(self, others: "States") -> np.ndarray:
        return self.distance_table(others) ** 2

    def _cost_table(self, others: "States") -> np.ndarray:
        """For states of +1, 0 and −1, |a − b| is a² + b² − ab − a²b². So a product of matrices gives every cost."""
        a = self.states
        b = others.states
        a_squared = a * a
        b_squared = b * b
        weighted = np.hstack([a, a_squared]) * np.tile(self.weights, 2)
        cost = np.add.outer(a_squared @ self.weights, b_squared @ self.weights)
        cost -= weighted @ np.hstack([b, b_squared]).T
        return cost


def states_of(lives: Lives, options: MeasureOptions) -> States:
    """The states of each helix. With ``any_direction`` the whole outline is one sector, in place of four quadrants."""
    speed = _speed_states(lives)
    rotation = _rotation_states(lives)
    growth = _growth_states(lives, sectors=1 if options.any_direction else _QUADRANTS)

    growth_weight = _DEFAULT_DEFORMATION_WEIGHT if options.deformation is None else options.deformation
    motion_weight = (1 - growth_weight) / 2
    weights = [motion_weight, motion_weight] + [growth_weight] * len(growth)

    motion_events = np.maximum(np.abs(speed), np.abs(rotation))
    return States(
        states=np.hstack([speed, rotation, *growth]),
        events=np.hstack([motion_events, *np.abs(growth)]),
        weights=np.repeat(weights, _STAGES),
    )


def _speed_states(lives: Lives) -> np.ndarray:
    before = lives.nodes["speed_in"].to_numpy()
    after = lives.nodes["speed_out"].to_numpy()
    relative_change = 2 * (after - before) / (after + before + _TINY_SPEED_M_S)
    net_change = _sum_by_stage(lives, lives.nodes, relative_change)
    return _state(net_change, _MIN_SPEED_CHANGE)


def _rotation_states(lives: Lives) -> np.ndarray:
    net_turn_deg = _sum_by_stage(lives, lives.nodes, lives.nodes["turn_deg"].to_numpy())
    return _state(net_turn_deg, _MIN_TURN_DEG)


def _growth_states(lives: Lives, sectors: int) -> list[np.ndarray]:
    """The states of each sector. A prong counts by the share of the sector that it covers."""
    begin, end = lives.prong_arcs()
    change_pct = lives.prongs["r_pct"].to_numpy()
    states = []
    for low, high in pairwise(np.linspace(0, FULL_TURN_RAD, sectors + 1)):
        before_north = _overlap(begin, end, low, high)
        past_north = _overlap(begin - FULL_TURN_RAD, end - FULL_TURN_RAD, low, high)
        sector_change_pct = (before_north + past_north) * change_pct / (high - low)
        net_change_pct = _sum_by_stage(lives, lives.prongs, sector_change_pct)
        states.append(_state(net_change_pct, _MIN_RADIUS_CHANGE_PCT))
    return states


def _overlap(begin: np.ndarray, end: np.ndarray, low: float, high: float) -> np.ndarray:
    """How much of each interval lies between ``low`` and ``high``."""
    return np.clip(end, low, high) - np.clip(begin, low, high)


def _sum_by_stage(lives: Lives, rows: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """Add up a value of some nodes or prongs, into a table of helixes by stages. A null counts as 0."""
    stages_begun = np.ceil(rows["share"].to_numpy() * _STAGES - _BORDER_TOLERANCE).astype(int)
    stage = np.clip(stages_begun - 1, 0, _STAGES - 1)
    cell = rows["owner"].to_numpy() * _STAGES + stage
    sums = np.bincount(cell, weights=np.nan_to_num(values), minlength=len(lives) * _STAGES)
    return sums.reshape(-1, _STAGES)


def _state(change: np.ndarray, threshold: float) -> np.ndarray:
    """The sign of each change that reaches the threshold, and 0 for the others."""
    return np.where(np.abs(change) >= threshold, np.sign(change), 0)
