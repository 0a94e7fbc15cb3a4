"""Disjoint sets for kernels. Each set is known by its lowest member."""

import numpy as np

from sthelix_geo._core.compiled import inner


@inner
def root_of(parents: np.ndarray, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@inner
def unite(parents: np.ndarray, a: int, b: int) -> None:
    a, b = root_of(parents, a), root_of(parents, b)
    parents[max(a, b)] = min(a, b)
