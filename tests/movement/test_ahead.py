"""Joining broken tracks, and prediction."""

import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import READ, load, points, predicted, rejoined


def piece(name, start_s, x, y, east=1.3, north=0.0, seconds=5, sway_hz=0):
    time = np.arange(0, seconds + 0.01, 0.1)
    sway = 0.04 * np.sin(2 * np.pi * sway_hz * time)
    return pd.DataFrame({"id": name, "t_s": start_s + time, "x_m": x + east * time, "y_m": y + north * time + sway})


def joined(*pieces, gap=4):
    return sg.patterns(points(pd.concat(pieces)), **READ, join_gap=gap)


def test_pieces_form_a_chain_and_strangers_stay_alone():
    found = joined(
        piece("c", 0, 0, 0), piece("b", 7, 9.1, 0), piece("a", 14, 18.2, 0),
        piece("far", 7, 9.1, 30), piece("oncoming", 21, 27.3, 0, east=-1.3), piece("late", 30, 39, 0),
    )  # fmt: skip
    assert found.joins[["id", "next_id"]].to_numpy().tolist() == [["b", "a"], ["c", "b"]]
    assert (found.joins.confidence > 0.95).all()
    assert found.tracks.chain.tolist() == ["c", "c", "c", "far", "late", "oncoming"]


def test_walkers_who_cross_unseen_keep_their_course():
    found = joined(
        piece(1, 0, 0, -6, north=1),
        piece(2, 0, 0, 6, north=-1),
        piece(3, 7, 9.1, -1, north=-1),
        piece(4, 7, 9.1, 1, north=1),
    )
    assert found.joins.next_id.tolist() == [4, 3]


def test_gait_decides_where_position_cannot():
    def pair(first_hz, second_hz):
        return joined(
            piece(1, 0, 0, 0, sway_hz=first_hz),
            piece(2, 7, 9.1, 0.3, sway_hz=second_hz),
            piece(3, 7, 9.1, -0.3, sway_hz=1.2),
        ).joins

    assert pair(0.8, 0.8).next_id.tolist() == [2]
    assert pair(1.2, 0.8).next_id.tolist() == [3]
    assert pair(0, 0).confidence[0] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(("gap_s", "share"), [(2, 0.99), (4, 0.95)])
def test_real_tracks_are_rejoined(data, gap_s, share):
    assert rejoined(load(data, "ped-eth"), gap_s)[0] >= share


def test_steady_movement_goes_on():
    ahead = sg.predict(points(piece(1, 0, 0, 0, north=-1)), **READ, ahead="2.5s", every="1s")
    assert ahead.ahead_s.tolist() == [1, 2, 2.5]
    np.testing.assert_allclose(ahead.get_coordinates(), np.outer([6, 7, 7.5], [1.3, -1]), atol=1e-6)
    assert ahead.radius_m.max() < 1e-6


def test_a_corner_that_everyone_takes_is_learned():
    how = {
        "plan": [("straight", 8), ("left", 90, 2), ("straight", 10)],
        "heading": 90,
        "speed_m_s": 1.3,
        "rate_hz": 2.5,
    }
    train, whole = walks(100, **how), walks(20, **how, seed=1)
    number = whole.groupby("id").cumcount()
    ahead = sg.predict(whole[number <= 14], id_field="id", train=train).groupby("id").tail(1)
    misses = ahead.distance(whole[number == 26], align=False)
    assert misses.mean() < 2.5  # Constant velocity misses by 5 m.


def test_the_radius_covers_what_it_says():
    source = walks(120, rate_hz=2.5, crs="local", seed=8)
    table = pd.DataFrame({"id": source.id, "t_s": (source.time - source.time[0]).dt.total_seconds()})
    ours, steady, inside = predicted(table.assign(x_m=source.geometry.x, y_m=source.geometry.y), most=500)
    assert ours < steady
    assert inside == pytest.approx(0.9, abs=0.04)


def test_too_few_fixes_give_no_radius():
    with pytest.warns(sg.SthelixWarning, match="too few"):
        ahead = sg.predict(points(pd.concat([piece(1, 0, 0, 0)[:2], piece(2, 0, 5, 5)[:1]])), **READ, ahead=1, every=1)
    np.testing.assert_allclose(ahead.get_coordinates(), [[1.43, 0], [5, 5]], atol=1e-9)
    assert ahead.radius_m.isna().all()


def test_prediction_is_the_same_in_any_crs():
    source = walks(10, rate_hz=2.5)
    one, other = (sg.predict(source.to_crs(crs), id_field="id", crs=32632) for crs in (32632, 3413))
    assert one.distance(other).max() < 0.01


def test_limits_and_empty_input():
    assert sg.predict(walks(1)[:0], id_field="id").empty
    with pytest.raises(sg.LimitError, match="every"):
        sg.predict(walks(1), id_field="id", ahead="1 year", every="1s")


def test_real_prediction_beats_constant_velocity(data):
    ours, steady, _ = predicted(load(data, "ped-eth"))
    assert ours < 0.75 * steady
    for name in ("ped-juelich-corridor", "ped-edinburgh"):
        ours, steady, _ = predicted(load(data, name), most=300)
        assert ours < steady
