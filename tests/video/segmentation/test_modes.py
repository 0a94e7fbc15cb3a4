import numpy as np
import pytest

from sthelix_geo.video.segmentation.kdtree import build_tree
from sthelix_geo.video.segmentation.modes import assign_leaders, climb


@pytest.mark.parametrize("seed", range(5))
def test_a_climb_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(500, 2))
    weights = random.uniform(1, 5, 500)
    mode = points[0]
    while True:
        near = np.linalg.norm(points - mode, axis=1) <= 0.7
        last = mode
        mode = np.average(points[near], 0, weights[near])
        if np.linalg.norm(mode - last) <= 0.007:
            break
    tree = build_tree(points)
    modes, densities = climb(points[:1], tree, weights[tree.order], 0.7)
    assert modes[0] == pytest.approx(mode)
    assert densities[0] == pytest.approx(weights[near].sum())


def test_the_first_in_the_ranking_leads_its_neighbours():
    modes = np.array([[0.0], [1.0], [2.0]])
    assert assign_leaders(modes, np.array([1, 0, 2]), 1.0).tolist() == [1, 1, 1]
    assert assign_leaders(modes, np.array([0, 1, 2]), 1.0).tolist() == [0, 0, 2]
