import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from sthelix_geo import InputError, LimitError, OptionError, mean_shift
from sthelix_geo.video import MeanShiftHierarchy, MeanShiftLevel


def blobs(seed, count=2000, dimensions=7):
    return make_blobs(count, dimensions, centers=6, center_box=(-40, 40), random_state=seed)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn_on_separate_clusters(seed):
    points, _ = blobs(seed, 600)
    ours = mean_shift(points, radius=5)
    theirs = MeanShift(bandwidth=5, bin_seeding=True).fit(points)
    assert adjusted_rand_score(theirs.labels_, ours.labels) == 1
    assert cdist(ours.centres, theirs.cluster_centers_).min(axis=1).max() < 0.1


def test_levels_nest_and_keep_the_weight():
    found = mean_shift(np.random.default_rng(1).uniform(0, 30, (3000, 2)), radius=8, first_radius=1, growth=2)
    assert [level.radius for level in found.levels] == [1, 2, 4, 8]
    for index, level in enumerate(found.levels):
        assert np.bincount(found.labels_at(index)).tolist() == level.weights.tolist()
        pairs = set(zip(found.labels_at(max(index - 1, 0)), found.labels_at(index), strict=True))
        assert len(pairs) == len(found.levels[max(index - 1, 0)].centres)
    chosen = found.level_for(40)
    assert len(found.levels[chosen].centres) <= 40 < len(found.levels[chosen - 1].centres)


def test_the_result_classes_are_exported():
    found = mean_shift([0, 1], radius=2)
    assert isinstance(found, MeanShiftHierarchy)
    assert isinstance(found.levels[0], MeanShiftLevel)


def test_mean_shift_loads_no_gis_library():
    code = "import sys; from sthelix_geo import mean_shift; print({'pandas', 'shapely'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_weight_counts_as_repeats():
    weighted = mean_shift([0, 1, 10], weights=[3, 1, 1], radius=2, pool=0)
    assert weighted.centres.ravel().tolist() == [0.25, 10]
    assert mean_shift([0, 0, 0, 1, 10], radius=2, pool=0).centres.ravel().tolist() == [0.25, 10]


def test_threads_order_and_units_change_nothing():
    points, _ = blobs(4, 6000)
    kept = points.copy()
    labels = mean_shift(points, radius=2.5, threads=1).labels
    assert np.array_equal(labels, mean_shift(points, radius=2.5, threads=3).labels)
    assert np.array_equal(labels, mean_shift(points * 1024, radius=2560).labels)
    assert adjusted_rand_score(labels[::-1], mean_shift(points[::-1], radius=2.5).labels) > 0.99
    assert np.array_equal(points, kept)


def test_none_one_equal_and_barely_different_points():
    assert mean_shift(np.empty((0, 2)), radius=1).labels.tolist() == []
    assert mean_shift([[3, 4]], radius=1).centres.tolist() == [[3, 4]]
    assert mean_shift(np.ones((5000, 2)), radius=1, pool=0).levels[-1].weights.tolist() == [5000]
    assert len(mean_shift([1.0, np.nextafter(1, 2)] * 40, radius=1, pool=0).centres) == 1


@pytest.mark.parametrize(
    ("points", "options", "error", "words"),
    [
        ([[0, 0], [1, np.nan]], {"radius": 1}, InputError, "Point 1"),
        ([["a"]], {"radius": 1}, InputError, "numbers"),
        (np.zeros((2, 2, 2)), {"radius": 1}, InputError, "shape"),
        (np.zeros((2, 999)), {"radius": 1}, LimitError, "999"),
        ([0, 1], {"radius": 1, "weights": [1, 0]}, InputError, "weights"),
        ([0, 1], {}, OptionError, "`radius`"),
        ([0, 1], {"radius": 0}, OptionError, "`radius`"),
        ([0, 1], {"radius": 1, "first_radius": 2}, OptionError, "`first_radius`"),
        ([0, 1], {"radius": 1, "first_radius": 1e-90}, LimitError, "passes"),
    ],
)
def test_refusals(points, options, error, words):
    with pytest.raises(error, match=words):
        mean_shift(points, **options)
