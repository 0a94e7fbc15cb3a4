"""The published measure, which compares states and ignores sizes.

Each life is cut into equal stages. In each, a helix is faster, the same or slower; turns clockwise, not at all or
anticlockwise; and in each quadrant expands, stays or collapses. States are +1, 0 and −1, so that the cost of a pair
is their difference: 0 for the same, 1 against none and 2 for opposites.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity.lives import Lives

_STAGES = 5
_LEAST_SPEED_CHANGE, _LEAST_TURN_DEG = 0.2, 20.0


@dataclass(frozen=True)
class States:
    """For each helix its ``states``, and ``events``: 1 for each stage with a node, and each state that a prong set."""

    states: np.ndarray
    events: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.states)

    def take(self, rows: np.ndarray | slice) -> "States":
        return States(self.states[rows], self.events[rows], self.weights)

    def table(self, others: "States") -> np.ndarray:
        """The distance to each of ``others``. For such states, |a − b| is a² + b² − ab − a²b²."""
        a, b = self.states, others.states
        shared = (np.hstack([a, a * a]) * np.tile(self.weights, 2)) @ np.hstack([b, b * b]).T
        cost = np.add.outer(a * a @ self.weights, b * b @ self.weights) - shared
        count = np.add.outer(self.events.sum(axis=1), others.events.sum(axis=1)) - self.events @ others.events.T
        return np.maximum(cost, 0) / np.maximum(count, 1)

    def least(self, others: "States") -> np.ndarray:
        return self.table(others) ** 2

    def paired(self, others: "States") -> np.ndarray:
        count = np.maximum(self.events, others.events).sum(axis=1)
        return np.abs(self.states - others.states) @ self.weights / np.maximum(count, 1)


def states(lives: Lives, options: MeasureOptions) -> States:
    nodes, (begin, end) = lives.nodes, lives.arcs()

    def total(table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
        stage = np.clip(np.ceil(table["share"].to_numpy() * _STAGES - 1e-9).astype(int) - 1, 0, _STAGES - 1)
        sums = np.bincount(table["owner"].to_numpy() * _STAGES + stage, np.nan_to_num(values), len(lives) * _STAGES)
        return sums.reshape(-1, _STAGES)

    before, after = nodes["speed_in"].to_numpy(), nodes["speed_out"].to_numpy()
    speed = _state(total(nodes, 2 * (after - before) / (after + before + 1e-300)), _LEAST_SPEED_CHANGE)
    rotation = _state(total(nodes, nodes["turn_deg"].to_numpy()), _LEAST_TURN_DEG)
    borders, growth = np.linspace(0, 2 * np.pi, 2 if options.any_direction else 5), []
    for low, high in pairwise(borders):
        covered = sum(np.clip(end - turn, low, high) - np.clip(begin - turn, low, high) for turn in (0, 2 * np.pi))
        growth.append(_state(total(lives.prongs, covered * lives.prongs["r_pct"].to_numpy() / (high - low)), 2.0))
    share = 1 / 3 if options.deformation is None else options.deformation
    weights = np.repeat([(1 - share) / 2] * 2 + [share] * len(growth), _STAGES)
    events = np.hstack([np.maximum(np.abs(speed), np.abs(rotation)), *np.abs(growth)])
    return States(np.hstack([speed, rotation, *growth]), events, weights)


def _state(amount: np.ndarray, least: float) -> np.ndarray:
    return np.sign(amount) * (np.abs(amount) >= least)
