import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import sthelix_geo as sx
from sthelix_geo._core.assignment import best_pairs
from sthelix_geo.ground import Ground
from sthelix_geo.track.overlap import Shapes, overlaps
from tests.support.scenes import START, awkward, discs, lobe, stack, star, table


def tracked(circles, kind="frames", minutes=None, **options):
    """The same discs, a list for each time, as raster frames or as polygons without ids."""
    if kind == "frames":
        return sx.build(stack([discs(*some) for some in circles], minutes), threshold=25, **options)
    minutes = 5 * np.arange(len(circles)) if minutes is None else minutes
    united = [
        shapely.union_all([star(1000 * r, 1000 * (x - 80), 1000 * (50 - y)) for x, y, r in some]) for some in circles
    ]
    shapes, frame = shapely.get_parts(united, return_index=True)
    return sx.build(
        table(shapes, times=START + pd.to_timedelta(np.array(minutes)[frame], "min")), input_crs="local", **options
    )


def events(helixes):
    return [(e.kind, e.id, e.other_id, round(e.t_s / 300)) for e in helixes.events.itertuples()]


both_kinds = pytest.mark.parametrize("kind", ["frames", "outlines"])


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_the_assignment_is_the_best(seed, height, width, ties):
    random = np.random.default_rng(seed)
    merit = (random.integers(1, 4, (height, width)) if ties else random.random((height, width))) * 1.0
    merit *= random.random(merit.shape) < 0.4
    rows, columns = np.nonzero(merit)
    taken = best_pairs(rows, columns, merit[rows, columns])
    assert len(set(rows[taken])) == len(set(columns[taken])) == len(taken)
    assert merit[rows, columns][taken].sum() == pytest.approx(merit[linear_sum_assignment(-merit)].sum())


@given(st.integers(0, 10**6))
def test_overlap_after_a_shift_agrees_with_shapely(seed):
    first, second, shift = awkward(seed), awkward(seed + 1), np.random.default_rng(seed).normal(0, 2, 2)
    shapes, one = Shapes.of(np.array([first, second]), Ground("local")), np.array([0])
    found = overlaps(shapes, one, shapes, one + 1, shapes.centre[:1] + shift - shapes.centre[1:])
    expected = shapely.transform(first, lambda xy: xy + shift).intersection(second).area
    assert found[0] == pytest.approx(expected, abs=0.06 * min(first.area, second.area))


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


@both_kinds
def test_small_fast_objects_are_linked_within_max_speed_only(kind):
    circles = [[(10 + 18 * i, 20, 3), (150 - 16 * i, 80, 4)] for i in range(8)]
    assert tracked(circles, kind, max_speed=70).spines.n_obs.tolist() == [8, 8]
    assert len(tracked(circles, kind, max_speed=40)) == 16


@both_kinds
def test_motion_is_predicted_over_the_real_elapsed_time(kind):
    steps = np.array([0, 1, 2, 3, 7, 8, 9])  # in the gap, each moves to where the next one was
    helixes = tracked([[(10 + 20 * k + 5 * i, 50, 5) for k in range(3)] for i in steps], kind, 5 * steps)
    assert helixes.spines.n_obs.tolist() == [7, 7, 7]
    np.testing.assert_allclose(helixes.outlines.speed_m_s.dropna(), 5000 / 300, rtol=0.01)


def test_a_new_object_borrows_its_neighbours_motion():
    def frame(i):
        return [(10 + 7 * i, y, 9) for y in (12, 36, 85)] + [(x + 7 * i, 62, 2) for x in (10, 19, 28) if i > 2]

    helixes = tracked([frame(i) for i in range(8)])
    assert helixes.spines.n_obs.tolist() == [8, 8, 8, 5, 5, 5]


def test_an_empty_frame_is_bridged_and_a_long_outage_is_not():
    circles = [[(40 + 2 * i, 50, 8)] if i != 3 else [] for i in range(8)]
    assert tracked(circles).spines.n_obs.tolist() == [7]
    minutes = [0, 5, 10, 15, 20, 2900, 2905, 2910]
    assert tracked(circles, minutes=minutes).spines.n_obs.tolist() == [4, 3]
    assert len(tracked([[(40, 50, 8)]] * 8, minutes=minutes, max_gap="3d")) == 1


def test_nested_outlines_link_across_any_gap():
    times = START + pd.to_timedelta([0, 1, 2, 3, 5000, 5001], "h")
    fire = [star(1000 + 700 * i * lobe(30)) for i in range(6)]
    assert len(sx.build(table(fire, times=times), input_crs="local")) == 1
    moved = [star(1000, 600 * (i > 3)) for i in range(6)]
    assert len(sx.build(table(moved, times=times), input_crs="local")) == 2


def test_fires_that_are_mapped_at_their_own_times_stay_apart():
    random = np.random.default_rng(0)
    shapes = [star(500 + 400 * day * lobe(70 * fire), 20_000 * fire) for fire in range(15) for day in range(6)]
    times = START + pd.to_timedelta(np.tile(np.arange(6), 15) + random.uniform(0, 0.5, 90), "D")
    helixes = sx.build(table(shapes, times=times), input_crs="local")
    assert helixes.spines.n_obs.tolist() == [6] * 15 and helixes.events.empty


def test_ids_run_by_first_time_then_from_west_to_east():
    helixes = tracked([[(120, 20, 5), (30, 80, 5)], [(120, 20, 5), (30, 80, 5), (10, 10, 5)]])
    assert np.round(helixes.spines.centroid.x / 1000 + 80).tolist() == [30, 120, 10]


def test_short_lived_objects_can_be_left_out():
    circles = [[(40, 50, 8)] + [(120, 50, 8)] * (i in (2, 3)) for i in range(6)]
    assert [len(tracked(circles, min_lifetime=least)) for least in ("5min", "6min")] == [2, 1]


def test_an_object_is_followed_across_the_seam_and_over_a_pole():
    lon, lat = np.arange(0.5, 360), np.arange(89.5, -90, -1)

    def cap(x, y, degrees):
        x, y, lons, lats = np.radians(x), np.radians(y), np.radians(lon), np.radians(lat)[:, None]
        return np.sin(y) * np.sin(lats) + np.cos(y) * np.cos(lats) * np.cos(lons - x) > np.cos(np.radians(degrees))

    frames = stack([cap(160 + 4 * i, 10, 8) + cap(-20 + 4 * i, -30, 8) + cap(30, 70 + 4 * i, 9) for i in range(11)])
    frames = frames.drop_attrs().rename(x="lon", y="lat").assign_coords(lon=lon, lat=lat)
    helixes = sx.build(frames, threshold=1)
    assert helixes.spines.n_obs.tolist() == [11] * 3 and helixes.events.empty and helixes.prongs.empty
    assert not helixes.outlines.at_edge.any()
    assert sorted(helixes.spines.length_m / 111e3) == pytest.approx([34.6, 39.4, 40.2], rel=0.03)


@both_kinds
def test_what_is_swallowed_and_never_comes_out_has_merged(kind):
    helixes = tracked([[(30 + 4 * i, 50, 5)] * (i < 11) + [(80, 50, 16)] for i in range(19)], kind)
    assert [event[:3] for event in events(helixes)] == [("merge", 2, 1)] and helixes.spines.n_obs[0] <= 8


@both_kinds
def test_a_fast_object_is_followed_round_sharp_turns(kind):
    assert len(tracked([[(20 + 12 * (5 - abs(i - 5)), 50, 5)] for i in range(11)], kind)) == 1
