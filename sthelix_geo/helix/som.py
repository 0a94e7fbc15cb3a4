"""The published spine: a Kohonen chain trained on (x, y, t), with each node then snapped to an observation."""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import owners

_DRAWS_PER_NODE = 100
_WINDOW = 16


def som_nodes(points: np.ndarray, seconds: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which fixes are nodes: ``counts`` of them on each track, or all that it has."""
    owner, first = owners(offsets), offsets[:-1]
    # Space and time weigh the same: each is scaled to the track's own extent.
    offset = points - points[first][owner]
    width = np.maximum.reduceat(np.linalg.norm(offset, axis=1), first)
    duration = seconds[offsets[1:] - 1] - seconds[first]
    elapsed = (seconds - seconds[first][owner]) / np.maximum(duration, 1e-9)[owner]
    samples = np.column_stack([offset / np.maximum(width, 1e-3)[owner, None], elapsed])
    return _train_and_snap(samples, offsets, np.minimum(counts, np.diff(offsets)))


@inner
def _apart(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    total = 0.0
    for axis in range(4):
        total += (a[i, axis] - b[j, axis]) * (a[i, axis] - b[j, axis])
    return total


@inner
def _train(samples: np.ndarray, count: int) -> np.ndarray:
    """The chain starts in time order with its ends pinned. From a random start it folds back in time."""
    last = len(samples) - 1
    chain = np.empty((count, 4))
    for node in range(count):
        for axis in range(4):
            chain[node, axis] = samples[node * last // (count - 1), axis]
    draws = _DRAWS_PER_NODE * count
    for draw in range(draws):
        # Stepping by the golden ratio visits the samples evenly, in no order, and alike in every run.
        sample = int((draw * 0.6180339887498949) % 1 * len(samples))
        home = sample * (count - 1) // last
        winner = home
        for node in range(max(0, home - _WINDOW), min(count, home + _WINDOW + 1)):
            if _apart(chain, node, samples, sample) < _apart(chain, winner, samples, sample):
                winner = node
        left = 1 - draw / draws
        rate, reach = 0.01 + 0.4 * left * left, 0.1 + 0.9 * left
        for node in range(max(1, winner - 2), min(count - 1, winner + 3)):
            pull = rate * math.exp(-(node - winner) * (node - winner) / (2 * reach * reach))
            for axis in range(4):
                chain[node, axis] += pull * (samples[sample, axis] - chain[node, axis])
    return chain


@kernel(cost_us=2000)
def _train_and_snap(samples: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    keep = np.zeros(len(samples), np.bool_)
    for track in range(len(counts)):
        first, last, count = offsets[track], offsets[track + 1] - 1, counts[track]
        keep[first] = keep[last] = True
        if count <= 2:
            continue
        chain, taken = _train(samples[first : last + 1], count), first
        for node in range(1, count - 1):  # each takes the nearest later fix that leaves one for every node to come
            nearest = taken + 1
            for k in range(taken + 2, last - (count - 2 - node)):
                ahead = samples[k, 3] - chain[node, 3]
                if ahead > 0 and ahead * ahead > _apart(chain, node, samples, nearest):
                    break
                if _apart(chain, node, samples, k) < _apart(chain, node, samples, nearest):
                    nearest = k
            keep[nearest], taken = True, nearest
    return keep
