"""Merging neighbouring regions into fewer, cheapest first by Ward's cost.

Each public function returns a group number for every region, which `Regions.merged` applies. Mean shift leaves three
kinds of fragment that are merged whatever their cost:

- A speck is a tiny region.
- A halo is a sliver of still ground that took on the flow of a passing object.
- The light and dark spots of one texture fall into different clusters.
"""

import heapq
from itertools import pairwise

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.unionfind import root_of, unite
from sthelix_geo.video.segmentation.regions import UNSEEN, Regions, label_sizes
from sthelix_geo.video.segmentation.traits import ANGLE_X, ANGLE_Y, GRAIN, MOTION_EVIDENCE, USED_IN_MERGING

# These were found by trial. Each trades leftover fragments against the loss of small or faint objects.
# Distances are in the units of the features.
_ALIKE_DISTANCE = 0.3  # regions that differ by less look the same
_STILL_DISTANCE = 0.5  # a smaller motion, or difference of motion, is taken for noise in the flow
_FAINT_COST = 100.0  # pixels × squared distance: a merge that costs less removes nothing that can be seen
_SPECK_SHARE = 3e-4  # of the stack's pixels
_SPOT_GRAINS = 3.0  # the spots of a texture differ in colour by up to this many times its grain
_HALO_SIZE_RATIO = 20  # the ground is more than this many times as large as a halo on it
_HALO_COLOUR_DISTANCE = 0.8  # a halo has nearly the ground's colour
_HALO_COLOUR_PER_MOTION = 0.3  # and it differs from the ground far less in colour than in motion
_HALO_EVIDENCE = 0.3  # a region whose texture shows its motion more clearly than this really moves

_SUCCESSOR_OVERLAP = 0.4  # the share of the larger region that must pass to the other between two frames
_STALE_COST_SHARE = 0.01  # a border whose cost has risen by more than this goes back into the queue
_KEEP_FRAGMENTS = -1.0  # in place of a speck's size: merge by Ward's cost alone


def merge_fragments(regions: Regions, count: int) -> np.ndarray:
    """Merge every fragment into a neighbour, and then the cheapest pairs until at most ``count`` regions are left."""
    speck_pixels = _SPECK_SHARE * float(regions.sizes.sum())
    first_round = _merge_round(regions, count, speck_pixels)
    # A border that a round has passed over may have become cheap through later merges.
    second_round = _merge_round(regions.merged(first_round), count, speck_pixels)
    return second_round[first_round]


def merge_down_to(regions: Regions, count: int) -> np.ndarray:
    """Merge the cheapest pairs until ``count`` regions are left, or none touch."""
    return _merge_round(regions, count, _KEEP_FRAGMENTS)


def merge_successors(labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Merge regions of one colour that take each other's place in a stack.

    A patch that turns has another motion afterwards, so each leg of its path is a cluster of its own.
    """
    count = len(colours)
    earlier, later = _successions(labels, count)
    colour_distance = np.linalg.norm(colours[earlier] - colours[later], axis=1)
    alike = colour_distance < _ALIKE_DISTANCE
    parents = np.arange(count)
    for region, successor in zip(earlier[alike], later[alike], strict=True):
        unite(parents, region, successor)
    roots = np.array([root_of(parents, region) for region in range(count)])
    return _numbered_from_zero(roots)


def _successions(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of regions in which the second covers much of what the first covered a frame before."""
    peak_sizes = np.max([label_sizes(frame, count) for frame in labels], axis=0)
    found = [np.empty(0, np.int64)]
    for before, after in pairwise(labels):
        both_seen = (before != UNSEEN) & (after != UNSEEN)
        changed = both_seen & (before != after)
        pair_of_pixel = before[changed].astype(np.int64) * count + after[changed]
        pairs, overlaps = np.unique(pair_of_pixel, return_counts=True)
        earlier, later = np.divmod(pairs, count)
        larger_size = np.maximum(peak_sizes[earlier], peak_sizes[later])
        found.append(pairs[overlaps > _SUCCESSOR_OVERLAP * larger_size])
    return np.divmod(np.concatenate(found), count)


def _merge_round(regions: Regions, count: int, speck_pixels: float) -> np.ndarray:
    if not len(regions.borders):
        return np.arange(len(regions.sizes))
    # The kernel changes its arrays, so it is given copies.
    sizes = regions.sizes.astype(float)
    traits = regions.traits[:, USED_IN_MERGING].astype(float)
    roots = _merge_cheapest(regions.borders, sizes, traits, count, speck_pixels)
    return _numbered_from_zero(roots)


def _numbered_from_zero(roots: np.ndarray) -> np.ndarray:
    _, groups = np.unique(roots, return_inverse=True)
    return groups


@inner
def _merge_cost(sizes: np.ndarray, traits: np.ndarray, one: int, other: int, speck_pixels: float) -> float:
    """Ward's cost, by which small and similar regions are cheap to merge.

    A fragment's cost is negative. So fragments are merged first, and among themselves still in Ward's order.
    """
    if sizes[one] > sizes[other]:
        one, other = other, one
    small = traits[one]
    large = traits[other]
    small_size = sizes[one]
    large_size = sizes[other]

    # Both distances are squared.
    colour = (small[0] - large[0]) ** 2
    colour += (small[1] - large[1]) ** 2
    colour += (small[2] - large[2]) ** 2
    motion = (small[ANGLE_X] - large[ANGLE_X]) ** 2
    motion += (small[ANGLE_Y] - large[ANGLE_Y]) ** 2
    cost = (colour + motion) * small_size * large_size / (small_size + large_size)
    if speck_pixels == _KEEP_FRAGMENTS:
        return cost

    fragment_cost = -1 / (1 + cost)
    if small_size < speck_pixels or cost < _FAINT_COST:
        return fragment_cost
    if colour + motion < _ALIKE_DISTANCE**2:
        return fragment_cost

    if large_size > _HALO_SIZE_RATIO * small_size:
        ground_is_still = large[ANGLE_X] ** 2 + large[ANGLE_Y] ** 2 < _STILL_DISTANCE**2
        halo_colour = min(_HALO_COLOUR_DISTANCE**2, _HALO_COLOUR_PER_MOTION**2 * motion)
        if ground_is_still and colour < halo_colour and small[MOTION_EVIDENCE] < _HALO_EVIDENCE:
            return fragment_cost

    if motion < _STILL_DISTANCE**2:
        grain = min(small[GRAIN], large[GRAIN])
        spot_contrast = max(_SPOT_GRAINS * grain - _ALIKE_DISTANCE, 0.0)
        if colour < spot_contrast**2:
            return fragment_cost
    return cost


@kernel(cost_us=100)
def _merge_cheapest(
    borders: np.ndarray, sizes: np.ndarray, traits: np.ndarray, count: int, speck_pixels: float
) -> np.ndarray:
    """The lowest region of the group that each region ends in. ``sizes`` and ``traits`` are changed in place."""
    parents = np.arange(len(sizes))
    remaining = len(sizes)
    queue = []
    for border in range(len(borders)):
        cost = _merge_cost(sizes, traits, borders[border, 0], borders[border, 1], speck_pixels)
        queue.append((cost, border))
    heapq.heapify(queue)

    while queue:
        queued_cost, border = heapq.heappop(queue)
        one = root_of(parents, borders[border, 0])
        other = root_of(parents, borders[border, 1])
        if one == other:
            continue
        # Either side may have grown since the border was queued.
        cost = _merge_cost(sizes, traits, one, other, speck_pixels)
        if cost > queued_cost + _STALE_COST_SHARE * abs(queued_cost):
            heapq.heappush(queue, (cost, border))
        elif cost < 0 or remaining > count:
            kept = min(one, other)
            absorbed = max(one, other)
            total_size = sizes[kept] + sizes[absorbed]
            for trait in range(traits.shape[1]):
                difference = traits[absorbed, trait] - traits[kept, trait]
                traits[kept, trait] += difference * sizes[absorbed] / total_size
            sizes[kept] = total_size
            parents[absorbed] = kept
            remaining -= 1

    for region in range(len(parents)):
        parents[region] = root_of(parents, region)
    return parents
