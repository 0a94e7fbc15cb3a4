"""Connected pieces of a labelled stack, which of them touch, and their merging into fewer. Label −1 is not seen."""

import heapq
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.unionfind import root_of, unite
from sthelix_geo.video.segmentation.meanshift import means_by

# In the units of the features:
_ALIKE = 0.3
_STILL = 0.5
_HALO = 0.8
_BLEED = 0.3  # a halo's difference of colour for each unit of its motion
_FAINT = 100.0  # a merging cost: pixels times squared difference
_SPECK = 3e-4  # of the stack
_PROVEN = 0.3
_SUCCEEDS = 0.4  # of the larger region
_SPOTS = 3.0  # times the grain


class Regions(NamedTuple):
    sizes: np.ndarray
    traits: np.ndarray
    """Means. Merging reads the first seven: three of colour, two motion angles, the proof of that motion, and grain."""
    borders: np.ndarray
    """Rows of two regions that touch."""

    def grouped(self, groups: np.ndarray) -> "Regions":
        borders = _distinct(*groups[self.borders.T])
        return Regions(np.bincount(groups, self.sizes), means_by(groups, self.traits, self.sizes), borders)


def connected_pieces(clusters: np.ndarray, shifts: np.ndarray, camera: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Number the connected pieces of each cluster in a stack.

    A pixel also touches the one that it moves to in the next frame, ``gaps`` steps later: by its cluster's ``shifts``
    and the frame's ``camera`` flow, in columns and rows a step.
    """
    return _connect(clusters.astype(np.int64), shifts.astype(float), camera.astype(float), gaps.astype(float))


def touching(pieces: np.ndarray) -> np.ndarray:
    """Rows of two pieces that lie side by side in some frame, or one after the other.

    >>> touching(np.array([[[0, 0, 2, -1, 1]]])).tolist()
    [[0, 2]]
    """
    pairs = []
    for a, b in ((pieces[:, :, 1:], pieces[:, :, :-1]), (pieces[:, 1:], pieces[:, :-1]), (pieces[1:], pieces[:-1])):
        border = (a != b) & (a >= 0) & (b >= 0)
        pairs.append([a[border], b[border]])
    return _distinct(*np.hstack(pairs))


def tidy(regions: Regions, count: int) -> np.ndarray:
    """Number groups of regions: specks, halos and look-alikes join a neighbour, and so on until ``count`` are left."""
    speck = _SPECK * float(regions.sizes.sum())
    first = _groups(regions, count, speck)
    # A border is weighed once a round, and may since have become cheap.
    return _groups(regions.grouped(first), count, speck)[first]


def successions(labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Number groups of regions of one colour that take each other's place, as do the legs of a path that turns."""
    count = len(colours)
    largest = np.max([np.bincount(frame.ravel() + 1, minlength=count + 1)[1:] for frame in labels], axis=0)
    pairs = [np.empty(0, np.int64)]
    for before, after in pairwise(labels):
        changed = (before != after) & (before >= 0) & (after >= 0)
        keys, common = np.unique(before[changed].astype(np.int64) * count + after[changed], return_counts=True)
        pairs.append(keys[common > _SUCCEEDS * np.maximum(largest[keys // count], largest[keys % count])])
    a, b = np.divmod(np.concatenate(pairs), count)
    alike = np.linalg.norm(colours[a] - colours[b], axis=1) < _ALIKE
    parents = np.arange(count)
    for pair in zip(a[alike], b[alike], strict=True):
        unite(parents, *pair)
    return np.unique([root_of(parents, region) for region in range(count)], return_inverse=True)[1]


def fewer(regions: Regions, count: int) -> np.ndarray:
    """Number groups of regions, merged cheapest first until ``count`` are left, or none touch."""
    return _groups(regions, count, -1.0)


def _groups(regions: Regions, count: int, speck: float) -> np.ndarray:
    if not len(regions.borders):
        return np.arange(len(regions.sizes))
    roots = _merge(regions.borders, regions.sizes.astype(float), regions.traits[:, :7].astype(float), count, speck)
    return np.unique(roots, return_inverse=True)[1]


def _distinct(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    keys = np.sort((np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))[a != b])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


@kernel(cost_us=100_000)
def _connect(clusters: np.ndarray, shifts: np.ndarray, camera: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    frames, height, width = clusters.shape
    flat, parents = clusters.ravel(), np.arange(clusters.size)
    for i in range(len(flat)):
        cluster, t, row, column = flat[i], i // (height * width), i // width % height, i % width
        if cluster < 0:
            continue
        if column and flat[i - 1] == cluster:
            unite(parents, i, i - 1)
        if row and flat[i - width] == cluster:
            unite(parents, i, i - width)
        if t + 1 < frames:
            column += int(np.floor((shifts[cluster, 0] + camera[t, 0]) * gaps[t] + 0.5))
            row += int(np.floor((shifts[cluster, 1] + camera[t, 1]) * gaps[t] + 0.5))
            if 0 <= row < height and 0 <= column < width and clusters[t + 1, row, column] == cluster:
                unite(parents, i, ((t + 1) * height + row) * width + column)
    pieces, count = np.full(len(flat), -1), 0
    for i in range(len(flat)):
        if flat[i] >= 0 and parents[i] == i:
            pieces[i] = count
            count += 1
        elif flat[i] >= 0:
            pieces[i] = pieces[root_of(parents, i)]
    return pieces.reshape(clusters.shape)


@inner
def _cost(sizes: np.ndarray, traits: np.ndarray, a: int, b: int, speck: float) -> float:
    """Ward's cost of a merge: small and similar regions are cheap. It is negative for one that tidying makes anyway."""
    small, large = (traits[a], traits[b]) if sizes[a] <= sizes[b] else (traits[b], traits[a])
    least, most = min(sizes[a], sizes[b]), max(sizes[a], sizes[b])
    colour = (small[0] - large[0]) ** 2 + (small[1] - large[1]) ** 2 + (small[2] - large[2]) ** 2
    motion = (small[3] - large[3]) ** 2 + (small[4] - large[4]) ** 2
    cost = (colour + motion) * least * most / (least + most)
    if speck < 0:
        return cost
    # A halo is a sliver of still ground that took on a passing object's flow, with nothing in its texture to show.
    ground = most > 20 * least and large[3] ** 2 + large[4] ** 2 < _STILL**2
    halo = ground and colour < min(_HALO**2, _BLEED**2 * motion) and small[5] < _PROVEN
    # The light and dark spots of a texture are one thing.
    spots = motion < _STILL**2 and colour < max(_SPOTS * min(small[6], large[6]) - _ALIKE, 0.0) ** 2
    return -1 / (1 + cost) if halo or spots or colour + motion < _ALIKE**2 or cost < _FAINT or least < speck else cost


@kernel(cost_us=100)
def _merge(borders: np.ndarray, sizes: np.ndarray, traits: np.ndarray, count: int, speck: float) -> np.ndarray:
    parents, left = np.arange(len(sizes)), len(sizes)
    heap = [(_cost(sizes, traits, borders[i, 0], borders[i, 1], speck), i) for i in range(len(borders))]
    heapq.heapify(heap)
    while heap:
        known, i = heapq.heappop(heap)
        a, b = root_of(parents, borders[i, 0]), root_of(parents, borders[i, 1])
        if a == b:
            continue
        cost = _cost(sizes, traits, a, b, speck)
        if cost > known + 0.01 * abs(known):
            heapq.heappush(heap, (cost, i))
        elif cost < 0 or left > count:
            a, b = min(a, b), max(a, b)
            for k in range(traits.shape[1]):
                traits[a, k] += (traits[b, k] - traits[a, k]) * sizes[b] / (sizes[a] + sizes[b])
            sizes[a] += sizes[b]
            parents[b] = a
            left -= 1
    for i in range(len(parents)):
        parents[i] = root_of(parents, i)
    return parents
