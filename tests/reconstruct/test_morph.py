"""How the shape changes between two observations."""

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.uses_trials import disc, hours, iou, seen, shapes


def test_a_straight_front_and_a_narrow_run_are_halfway_at_half_time():
    first = shapely.box(0, 0, 1000, 1000)
    for run in (shapely.box(0, 0, 1000, 3000), shapely.box(480, 0, 520, 3000)):
        halfway = shapes(seen([first, first | run]).outlines_at(hours(0.5)))[0]
        assert iou(halfway - first, (run & shapely.box(0, 1000, 1000, 2000))) > 0.95


def test_a_hole_closes_evenly():
    found = seen([disc(0, 0, 500) - disc(0, 0, 300), disc(0, 0, 500)]).outlines_at(hours(0.5))
    assert iou(disc(0, 0, 499) - shapes(found)[0], disc(0, 0, 150)) > 0.9


def blobs(random, count):
    return shapely.union_all([disc(*random.uniform(0, 1000, 2), random.uniform(10, 250)) for _ in range(count)])


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_what_only_spreads_never_shrinks(seed):
    random = np.random.default_rng(seed)
    first = blobs(random, 5) - disc(500, 500, 60)
    last = first | blobs(random, 6)
    found = shapes(seen([first, last]).outlines_at(every="6min"))
    assert shapely.is_valid(found).all()
    assert shapely.area(shapely.difference(found[:-1], found[1:])).max() < 1e-6 * first.area


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_any_two_outlines_morph_validly_and_without_a_jump(seed):
    random = np.random.default_rng(seed)
    ends = [blobs(random, 6) - disc(*random.uniform(0, 1000, 2), 150) for _ in range(2)]
    found = shapes(seen(ends).outlines_at(hours(1e-4, 0.3, 0.5, 0.7, 1 - 1e-4)))
    assert len(found) == 5
    assert shapely.is_valid(found).all()
    assert iou(found[[0, -1]], ends).min() > 0.93  # slivers narrower than a cell of the morph may close at once
