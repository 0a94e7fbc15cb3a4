"""The published spine: a self-organising map (a Kohonen chain) trained on (x, y, t), snapped to observations.

From Stefanidis, Eickhorst and Agouris, "Spatiotemporal analysis with ST helixes" (2004).
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import owners

# A sample is a point in Earth-centred space, and then its time.
_TIME_AXIS = 3
_AXES = 4

# A track that never moves, or is seen once, is scaled by these.
_LEAST_WIDTH_M = 1e-3
_LEAST_DURATION_S = 1e-9

_DRAWS_PER_NODE = 100  # more train the chain better, and take longer
_GOLDEN_FRACTION = 0.6180339887498949  # stepping by this visits the samples evenly, in no order, and alike in every run
_SEARCH_NODES = 16  # the winner is looked for this far each way from the sample's place in time, to bound the cost
_PULLED_NODES = 2  # each way from the winner: the pull on any beyond is too weak to matter

# The learning rate and the neighbourhood, in nodes, fall during training: large moves first, and fine ones last.
_FINAL_RATE = 0.01
_EXTRA_RATE = 0.4
_FINAL_NEIGHBOURHOOD = 0.1
_EXTRA_NEIGHBOURHOOD = 0.9


def som_nodes(points: np.ndarray, seconds: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which fixes are nodes: ``counts`` of them on each track, or all that it has."""
    samples = _scaled_samples(points, seconds, offsets)
    return _train_and_snap(samples, offsets, np.minimum(counts, np.diff(offsets)))


def _scaled_samples(points: np.ndarray, seconds: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Space and time, each scaled to the track's own extent, so that they weigh the same."""
    owner = owners(offsets)
    first = offsets[:-1]
    last = offsets[1:] - 1

    from_start = points - points[first][owner]
    width_m = np.maximum.reduceat(np.linalg.norm(from_start, axis=1), first)
    width_m = np.maximum(width_m, _LEAST_WIDTH_M)

    elapsed_s = seconds - seconds[first][owner]
    duration_s = np.maximum(elapsed_s[last], _LEAST_DURATION_S)
    return np.column_stack([from_start / width_m[owner, None], elapsed_s / duration_s[owner]])


@kernel(cost_us=2000)
def _train_and_snap(samples: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    is_node = np.zeros(len(samples), np.bool_)
    for track in range(len(counts)):
        begin = offsets[track]
        end = offsets[track + 1]
        is_node[begin] = True
        is_node[end - 1] = True
        if counts[track] > 2:
            chain = _train(samples[begin:end], counts[track])
            _snap(chain, samples[begin:end], is_node[begin:end])
    return is_node


@inner
def _train(samples: np.ndarray, count: int) -> np.ndarray:
    """A chain of ``count`` nodes. It starts in time order with its ends pinned: from a random start it folds back."""
    last = len(samples) - 1
    chain = np.empty((count, _AXES))
    for node in range(count):
        sample = node * last // (count - 1)
        for axis in range(_AXES):
            chain[node, axis] = samples[sample, axis]

    draws = _DRAWS_PER_NODE * count
    for draw in range(draws):
        sample = int((draw * _GOLDEN_FRACTION) % 1 * len(samples))
        winner = _nearest_node(chain, samples, sample)
        remaining = 1 - draw / draws
        rate = _FINAL_RATE + _EXTRA_RATE * remaining * remaining
        neighbourhood = _FINAL_NEIGHBOURHOOD + _EXTRA_NEIGHBOURHOOD * remaining

        first_pulled = max(1, winner - _PULLED_NODES)
        last_pulled = min(count - 2, winner + _PULLED_NODES)
        for node in range(first_pulled, last_pulled + 1):
            apart = node - winner
            pull = rate * math.exp(-apart * apart / (2 * neighbourhood * neighbourhood))
            for axis in range(_AXES):
                chain[node, axis] += pull * (samples[sample, axis] - chain[node, axis])
    return chain


@inner
def _nearest_node(chain: np.ndarray, samples: np.ndarray, sample: int) -> int:
    count = len(chain)
    in_step = sample * (count - 1) // (len(samples) - 1)  # the node that began at about the sample's time
    nearest = in_step
    least = _squared_distance(chain, nearest, samples, sample)
    for node in range(max(0, in_step - _SEARCH_NODES), min(count, in_step + _SEARCH_NODES + 1)):
        distance = _squared_distance(chain, node, samples, sample)
        if distance < least:
            nearest = node
            least = distance
    return nearest


@inner
def _snap(chain: np.ndarray, samples: np.ndarray, is_node: np.ndarray) -> None:
    """Each inner node takes the nearest sample after the last one taken, leaving one for every node still to come."""
    taken = 0
    for node in range(1, len(chain) - 1):
        nodes_to_come = len(chain) - 1 - node
        nearest = taken + 1
        least = _squared_distance(chain, node, samples, nearest)
        for sample in range(taken + 2, len(samples) - nodes_to_come):
            ahead = samples[sample, _TIME_AXIS] - chain[node, _TIME_AXIS]
            if ahead > 0 and ahead * ahead > least:  # time alone puts all later samples farther off
                break
            distance = _squared_distance(chain, node, samples, sample)
            if distance < least:
                nearest = sample
                least = distance
        is_node[nearest] = True
        taken = nearest


@inner
def _squared_distance(chain: np.ndarray, node: int, samples: np.ndarray, sample: int) -> float:
    total = 0.0
    for axis in range(_AXES):
        difference = chain[node, axis] - samples[sample, axis]
        total += difference * difference
    return total
