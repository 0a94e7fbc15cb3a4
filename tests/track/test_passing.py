import numpy as np
import pytest
import shapely

from tests.support.small_runs import both_kinds, events, tracked


@both_kinds
def test_objects_that_cross_keep_their_identities_and_their_shares(kind):
    helixes = tracked([[(20 + 4 * i, 48, 9), (140 - 4 * i, 55, 7)] for i in range(30)], kind)
    assert helixes.spines.n_obs.tolist() == [30, 30] and helixes.events.empty
    east, west = (helixes.outlines[helixes.outlines.id == i].geometry.to_numpy() for i in (1, 2))
    assert np.abs(shapely.get_x(shapely.centroid(east)) / 1000 - (4 * np.arange(30) - 60)).max() < 3
    assert shapely.touches(east, west).any() and shapely.area(shapely.intersection(east, west)).max() < 1
    assert helixes.prongs.cause.notna().all()


@both_kinds
@pytest.mark.parametrize("apart", [0, 6, 14])
def test_in_a_true_merge_the_largest_keeps_its_id_and_no_border_is_left(kind, apart):
    helixes = tracked([[(min(30 + 4 * i, 80 - apart), 50, 8), (80, 50, 12)] for i in range(22)], kind)
    assert events(helixes) == [("merge", 2, 1, 8)]
    assert helixes.spines.n_obs.tolist() == [8, 22]
    assert (shapely.get_num_geometries(helixes.outlines.geometry) == 1).all()
    assert set(helixes.prongs.cause[helixes.prongs.t_s == 8 * 300]) == {"merge"}


@both_kinds
def test_what_is_swallowed_and_never_comes_out_has_merged(kind):
    helixes = tracked([[(30 + 4 * i, 50, 5)] * (i < 11) + [(80, 50, 16)] for i in range(19)], kind)
    assert [event[:3] for event in events(helixes)] == [("merge", 2, 1)] and helixes.spines.n_obs[0] <= 8
