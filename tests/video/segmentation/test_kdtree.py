import numpy as np
from scipy.spatial.distance import cdist

from sthelix_geo.video.segmentation.kdtree import pool


def test_a_pool_is_no_wider_than_its_ball():
    points = np.random.default_rng(0).normal(size=(1500, 2))
    groups = pool(points, 0.3)
    assert groups.max() < 300
    assert cdist(points, points)[groups[:, None] == groups].max() <= 0.6
