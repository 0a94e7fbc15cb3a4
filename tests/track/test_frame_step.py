import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from sthelix_geo._core.assignment import best_pairs
from tests.support.small_runs import both_kinds, events, tracked


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_the_assignment_is_the_best(seed, height, width, ties):
    random = np.random.default_rng(seed)
    merit = (random.integers(1, 4, (height, width)) if ties else random.random((height, width))) * 1.0
    merit *= random.random(merit.shape) < 0.4
    rows, columns = np.nonzero(merit)
    taken = best_pairs(rows, columns, merit[rows, columns])
    assert len(set(rows[taken])) == len(set(columns[taken])) == len(taken)
    assert merit[rows, columns][taken].sum() == pytest.approx(merit[linear_sum_assignment(-merit)].sum())


@both_kinds
def test_objects_that_grow_together_merge_at_once(kind):
    helixes = tracked([[(50, 50, 8 + 2 * i), (90, 50, 6 + 2 * i)] for i in range(9)], kind)
    assert events(helixes) == [("merge", 1, 2, 7)]
    assert helixes.prongs.cause[helixes.prongs.t_s < 7 * 300].isna().all()


@both_kinds
def test_in_a_split_the_largest_piece_keeps_the_id(kind):
    helixes = tracked([[(60 - i, 50, 12), (73 + 2 * i, 50, 8)] for i in range(10)], kind)
    assert events(helixes) == [("split", 1, 2, 3)] and helixes.spines.n_obs.tolist() == [10, 7]
    assert helixes.outlines.area_m2[9] == pytest.approx(np.pi * 12e3**2, rel=0.04)
    assert set(helixes.prongs.cause[helixes.prongs.t_s == 900]) == {"split"}


def test_ids_run_by_first_time_then_from_west_to_east():
    helixes = tracked([[(120, 20, 5), (30, 80, 5)], [(120, 20, 5), (30, 80, 5), (10, 10, 5)]])
    assert np.round(helixes.spines.centroid.x / 1000 + 80).tolist() == [30, 120, 10]
