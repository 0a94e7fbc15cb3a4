"""Positions ahead of the last fix."""

import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import READ, load, piece, points, prediction_errors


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
    ours, steady, inside = prediction_errors(table.assign(x_m=source.geometry.x, y_m=source.geometry.y), most=500)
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
    ours, steady, _ = prediction_errors(load(data, "ped-eth"))
    assert ours < 0.75 * steady
    for name in ("ped-juelich-corridor", "ped-edinburgh"):
        ours, steady, _ = prediction_errors(load(data, name), most=300)
        assert ours < steady
