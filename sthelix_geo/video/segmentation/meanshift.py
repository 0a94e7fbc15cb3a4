"""Hierarchical mean shift (DeMenthon 2002): each pass clusters the last one's centres, with a larger radius."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sthelix_geo._core.parallel import in_order
from sthelix_geo.errors import InputError, LimitError, OptionError
from sthelix_geo.options import keywords_from
from sthelix_geo.options.video import MeanShiftOptions
from sthelix_geo.video.segmentation.kdtree import claim, climb, grow_tree, pool

MOST_DIMENSIONS = 256
MOST_PASSES = 200
_SEEDS_PER_TASK = 1024
_LARGEST = 1e100  # squares of differences must stay finite


@dataclass(frozen=True)
class Level:
    """The clusters after one pass, heaviest first."""

    radius: float
    centres: np.ndarray
    weights: np.ndarray
    """The total weight of each cluster's points."""
    parents: np.ndarray
    """The cluster that each cluster of the level below joined."""


@dataclass(frozen=True)
class Hierarchy:
    """Nested clusterings, from the smallest radius to the largest."""

    leaves: np.ndarray
    """The group that each point was pooled into before the first pass."""
    levels: tuple[Level, ...]

    @property
    def labels(self) -> np.ndarray:
        """Each point's cluster at the final radius."""
        return self.labels_at(-1)

    @property
    def centres(self) -> np.ndarray:
        """The modes at the final radius."""
        return self.levels[-1].centres

    def labels_at(self, level: int) -> np.ndarray:
        """Each point's cluster at a level, counted from 0, or back from −1."""
        return self.clusters_of_leaves(level)[self.leaves]

    def clusters_of_leaves(self, level: int) -> np.ndarray:
        if not isinstance(level, int | np.integer) or not -len(self.levels) <= level < len(self.levels):
            raise OptionError(f"There is no level {level!r}. Choose from 0 to {len(self.levels) - 1}.")
        clusters = self.levels[0].parents
        for above in self.levels[1 : level % len(self.levels) + 1]:
            clusters = above.parents[clusters]
        return clusters

    def level_for(self, count: int) -> int:
        """The finest level with at most ``count`` clusters."""
        for index, level in enumerate(self.levels):
            if len(level.centres) <= count:
                return index
        raise OptionError(f"No level has at most {count} clusters: the last has {len(self.centres):,}. Raise `radius`.")

    def __repr__(self) -> str:
        passes = ", ".join(f"{len(level.centres):,} at {level.radius:.3g}" for level in self.levels)
        return f"<Hierarchy of {len(self.leaves):,} points; clusters by radius: {passes}>"


@keywords_from(MeanShiftOptions)
def mean_shift(points: ArrayLike, *, weights: ArrayLike | None = None, **options: Any) -> Hierarchy:
    """Cluster the rows of ``points`` by hierarchical mean shift with a flat kernel. A row counts ``weights`` times.

    >>> found = mean_shift([[0, 0], [1, 0], [2, 0], [9, 9]], radius=3)
    >>> found.labels.tolist(), found.centres.tolist()
    ([0, 0, 0, 1], [[1.0, 0.0], [9.0, 9.0]])
    """
    chosen = MeanShiftOptions.parse(options)
    radii = _radii(chosen)
    points, weights = _checked(points, weights)
    within = radii[0] if chosen.pool is None else chosen.pool
    return shift_hierarchy(points, weights, radii, within, chosen.threads)


def shift_hierarchy(
    points: np.ndarray, weights: np.ndarray, radii: list[float], within: float, threads: int | None
) -> Hierarchy:
    """`mean_shift` for checked input, pooled in balls of radius ``within``."""
    if not len(points):
        return Hierarchy(np.empty(0, int), tuple(Level(r, points, weights, np.empty(0, int)) for r in radii))
    leaves = pool(points, within)
    pooled = centres, masses = means_by(leaves, points, weights), np.bincount(leaves, weights)
    levels = []
    for radius in radii:
        # A cluster that has shrunk to its centre no longer attracts its own outskirts, so the last pass climbs the
        # density of the points themselves. It ends on the modes that plain mean shift finds.
        density = pooled if radius == radii[-1] else (centres, masses)
        levels.append(_one_pass(centres, masses, *density, radius, threads))
        centres, masses = levels[-1].centres, levels[-1].weights
    return Hierarchy(leaves, tuple(levels))


def means_by(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean row of each group. No group may be empty."""
    if not len(groups):
        return np.empty(rows.shape)
    sums = np.column_stack([np.bincount(groups, column * weights) for column in rows.T])
    return sums / np.bincount(groups, weights)[:, None]


def _one_pass(
    seeds: np.ndarray, masses: np.ndarray, points: np.ndarray, weights: np.ndarray, radius: float, threads: int | None
) -> Level:
    tree = grow_tree(points)
    ordered = weights[tree.order]
    # Neighbours climb one after another, and share their modes.
    order = tree.order if points is seeds else grow_tree(seeds).order
    seeds, masses = seeds[order], masses[order]
    tasks = [seeds[i : i + _SEEDS_PER_TASK] for i in range(0, len(seeds), _SEEDS_PER_TASK)]
    climbed = in_order(lambda task: climb(task, tree, ordered, radius), tasks, threads)
    modes, density = (np.concatenate(part) for part in zip(*climbed, strict=True))
    leaders = claim(modes, np.argsort(-density, kind="stable"), radius)
    totals = np.bincount(leaders, masses, len(seeds))
    kept = np.flatnonzero(totals)
    kept = kept[np.argsort(-totals[kept], kind="stable")]
    numbers = np.empty(len(seeds), np.int64)
    numbers[kept] = np.arange(len(kept))
    parents = np.empty(len(seeds), np.int64)
    parents[order] = numbers[leaders]
    return Level(radius, modes[kept], totals[kept], parents)


def _radii(options: MeanShiftOptions) -> list[float]:
    if options.radius is None:
        raise OptionError("`radius` is needed: the distance, in the points' units, within which they attract.")
    first = options.first_radius or options.radius / 2
    if first > options.radius:
        raise OptionError(f"`first_radius` {first:g} is above `radius` {options.radius:g}. Radii grow: lower it.")
    passes = math.ceil((math.log(options.radius) - math.log(first)) / math.log(options.growth) - 0.25)
    if passes >= MOST_PASSES:
        raise LimitError(
            f"{passes + 1:,} passes are over the limit of {MOST_PASSES}. Raise `first_radius` or `growth`."
        )
    return [first * options.growth**i for i in range(passes)] + [options.radius]


def _checked(points: ArrayLike, weights: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    try:
        rows = np.ascontiguousarray(points, float)
        masses = np.ones(len(rows)) if weights is None else np.ascontiguousarray(weights, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Points and weights must be arrays of numbers ({error}).") from None
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"The points have shape {rows.shape}. Give one row a point, and one column a feature.")
    if rows.shape[1] > MOST_DIMENSIONS:
        raise LimitError(f"{rows.shape[1]:,} features are over the limit of {MOST_DIMENSIONS}. Reduce them first.")
    if rows.size and not -_LARGEST < rows.min() <= rows.max() < _LARGEST:
        bad = np.flatnonzero(~(np.abs(rows) < _LARGEST).all(axis=1))[0]
        raise InputError(f"Point {bad} is {rows[bad].tolist()}, but must be finite and below 1e100. Leave it out.")
    if masses.shape != (len(rows),) or not ((masses > 0) & (masses < _LARGEST)).all():
        raise InputError(f"The weights must be {len(rows):,} finite numbers above 0, one a point.")
    return rows, masses
