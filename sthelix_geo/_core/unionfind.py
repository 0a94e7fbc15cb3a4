"""Disjoint sets (union-find) for kernels. ``parents`` starts as ``arange``, and a set is known by its lowest member."""

import numpy as np

from sthelix_geo._core.compiled import inner


@inner
def root_of(parents: np.ndarray, item: int) -> int:
    """The lowest member of an item's set. The path to it is halved on the way, which speeds up later calls."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@inner
def unite(parents: np.ndarray, a: int, b: int) -> None:
    """Join the sets of two items."""
    root_a = root_of(parents, a)
    root_b = root_of(parents, b)
    parents[max(root_a, root_b)] = min(root_a, root_b)
