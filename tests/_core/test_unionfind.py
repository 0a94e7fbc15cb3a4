import numpy as np

from sthelix_geo._core.unionfind import root_of, unite


def test_each_set_is_known_by_its_lowest_member():
    parents = np.arange(7)
    for a, b in [(5, 6), (4, 5), (6, 1), (3, 2), (1, 4)]:
        unite(parents, a, b)
    assert [root_of(parents, item) for item in range(7)] == [0, 1, 2, 2, 1, 1, 1]
