"""Hierarchical mean shift (DeMenthon 2002): each pass clusters the last one's centres, with a larger radius."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sthelix_geo._core.parallel import in_order
from sthelix_geo.errors import InputError, LimitError, OptionError
from sthelix_geo.options import keywords_from
from sthelix_geo.options.video import MeanShiftOptions
from sthelix_geo.video.segmentation.group_means import means_by
from sthelix_geo.video.segmentation.hierarchy import MeanShiftHierarchy, MeanShiftLevel
from sthelix_geo.video.segmentation.kdtree import KdTree, build_tree, pool
from sthelix_geo.video.segmentation.modes import assign_leaders, climb

MOST_DIMENSIONS = 256
MOST_PASSES = 200

_SEEDS_PER_TASK = 1024  # seeds share modes within a task, so a fixed size keeps the result the same for any threads
_LARGEST_VALUE = 1e100  # squares of differences must stay finite
_SHORTEST_LAST_STEP = 0.25  # of a step of growth: a pass so close to the final radius would only repeat it


class _WeightedPoints(NamedTuple):
    points: np.ndarray
    weights: np.ndarray


@keywords_from(MeanShiftOptions)
def mean_shift(points: ArrayLike, *, weights: ArrayLike | None = None, **options: Any) -> MeanShiftHierarchy:
    """Cluster points by hierarchical mean shift with a flat kernel.

    Each pass clusters the centres of the pass before, with a larger radius. The last pass has the ``radius`` that you
    give, and ends on the modes that plain mean shift finds.

    Parameters
    ----------
    points : array_like
        A row for each point and a column for each feature. A flat array is one feature.
    weights : array_like, optional
        How many times each point counts. By default once.

    Returns
    -------
    MeanShiftHierarchy
        The clusters of every pass. Its ``labels`` and ``centres`` are those of the last.

    Examples
    --------
    >>> found = mean_shift([[0, 0], [1, 0], [2, 0], [9, 9]], radius=3)
    >>> found.labels.tolist()
    [0, 0, 0, 1]
    >>> found.centres.tolist()
    [[1.0, 0.0], [9.0, 9.0]]
    """
    settings = MeanShiftOptions.parse(options)
    radii = _radii(settings)
    points, weights = _checked_input(points, weights)
    pool_radius = radii[0] if settings.pool is None else settings.pool
    return build_hierarchy(points, weights, radii, pool_radius=pool_radius, threads=settings.threads)


def build_hierarchy(
    points: np.ndarray, weights: np.ndarray, radii: list[float], *, pool_radius: float, threads: int | None
) -> MeanShiftHierarchy:
    """`mean_shift` for input that has been checked. Points that fit in a ball of ``pool_radius`` start as one."""
    if not len(points):
        no_clusters = np.empty(0, int)
        empty_levels = tuple(MeanShiftLevel(radius, points, weights, no_clusters) for radius in radii)
        return MeanShiftHierarchy(no_clusters, empty_levels)

    leaves = pool(points, pool_radius)
    pooled = _WeightedPoints(means_by(leaves, points, weights), np.bincount(leaves, weights))
    seeds = pooled
    levels = []
    for radius in radii:
        # A cluster that has shrunk to its centre no longer attracts its own outskirts. So the last pass climbs the
        # density of the points themselves, and ends on the modes that plain mean shift finds.
        sample = pooled if radius == radii[-1] else seeds
        level = _one_pass(seeds, sample, radius, threads)
        levels.append(level)
        seeds = _WeightedPoints(level.centres, level.weights)
    return MeanShiftHierarchy(leaves, tuple(levels))


def _one_pass(seeds: _WeightedPoints, sample: _WeightedPoints, radius: float, threads: int | None) -> MeanShiftLevel:
    """Cluster the ``seeds`` by the modes that they climb to in the density of the ``sample``."""
    tree = build_tree(sample.points)
    # In tree order neighbours climb one after another, and so can share their modes.
    seed_order = tree.order if sample is seeds else build_tree(seeds.points).order
    modes, densities = _climb_all(seeds.points[seed_order], tree, sample.weights[tree.order], radius, threads)

    densest_first = np.argsort(-densities, kind="stable")
    leader_of = assign_leaders(modes, densest_first, radius)
    weight_led = np.bincount(leader_of, seeds.weights[seed_order], len(modes))
    leaders = np.flatnonzero(weight_led)
    heaviest_first = np.argsort(-weight_led[leaders], kind="stable")
    leaders = leaders[heaviest_first]

    cluster_of_leader = np.empty(len(modes), np.int64)
    cluster_of_leader[leaders] = np.arange(len(leaders))
    parents = np.empty(len(modes), np.int64)
    parents[seed_order] = cluster_of_leader[leader_of]
    return MeanShiftLevel(radius=radius, centres=modes[leaders], weights=weight_led[leaders], parents=parents)


def _climb_all(
    seeds: np.ndarray, tree: KdTree, weights: np.ndarray, radius: float, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """`climb` on several threads."""
    starts = range(0, len(seeds), _SEEDS_PER_TASK)
    tasks = [seeds[start : start + _SEEDS_PER_TASK] for start in starts]
    climb_task = partial(climb, tree=tree, weights=weights, radius=radius)
    modes, densities = zip(*in_order(climb_task, tasks, threads), strict=True)
    return np.concatenate(modes), np.concatenate(densities)


def _radii(options: MeanShiftOptions) -> list[float]:
    """The radius of each pass."""
    last = options.radius
    if last is None:
        raise OptionError("`radius` is needed: the distance, in the points' units, within which they attract.")
    first = options.first_radius or last / 2
    if first > last:
        raise OptionError(f"`first_radius` {first:g} is above `radius` {last:g}. Radii grow: lower it.")
    growth_steps = (math.log(last) - math.log(first)) / math.log(options.growth)
    earlier_passes = math.ceil(growth_steps - _SHORTEST_LAST_STEP)
    passes = earlier_passes + 1
    if passes > MOST_PASSES:
        raise LimitError(f"{passes:,} passes are over the limit of {MOST_PASSES}. Raise `first_radius` or `growth`.")
    earlier_radii = [first * options.growth**index for index in range(earlier_passes)]
    return [*earlier_radii, last]


def _checked_input(points: ArrayLike, weights: ArrayLike | None) -> _WeightedPoints:
    try:
        points = np.ascontiguousarray(points, float)
        weights = np.ones(len(points)) if weights is None else np.ascontiguousarray(weights, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Points and weights must be arrays of numbers ({error}).") from None
    if points.ndim == 1:
        points = points[:, None]
    _check_points(points)
    in_range = (weights > 0) & (weights < _LARGEST_VALUE)
    if weights.shape != (len(points),) or not in_range.all():
        raise InputError(f"The weights must be {len(points):,} finite numbers above 0, one a point.")
    return _WeightedPoints(points, weights)


def _check_points(points: np.ndarray) -> None:
    if points.ndim != 2 or not points.shape[1]:
        raise InputError(f"The points have shape {points.shape}. Give one row a point, and one column a feature.")
    dimensions = points.shape[1]
    if dimensions > MOST_DIMENSIONS:
        raise LimitError(f"{dimensions:,} features are over the limit of {MOST_DIMENSIONS}. Reduce them first.")
    # NaN fails this comparison too.
    if points.size and not -_LARGEST_VALUE < points.min() <= points.max() < _LARGEST_VALUE:
        in_range = (np.abs(points) < _LARGEST_VALUE).all(axis=1)
        row = np.flatnonzero(~in_range)[0]
        raise InputError(f"Point {row} is {points[row].tolist()}, but must be finite and below 1e100. Leave it out.")
