"""Outlines past the last observation, and their error radii."""

import numpy as np
import pytest
import shapely

from sthelix_geo import SthelixWarning
from tests.support.uses_trials import disc, forecasting, hours, iou, real, seen, shapes


@pytest.mark.parametrize(("shift", "growth"), [(0, 0), (400, 0), (0, 20), (400, 20), (0, -8)])
def test_steady_motion_and_growth_are_carried_on(shift, growth):
    truth = [disc(shift * step, -shift * step, 100 + growth * step) for step in range(8)]
    found = seen(truth[:6]).outlines_at(hours(6, 7))
    assert set(found["basis"]) == {"forecast"}
    assert iou(shapes(found), truth[6:]).min() > 0.99
    assert found["err_m"].max() < 0.5
    assert iou(shapes(seen(truth[:6], change=1).outlines_at(hours(6), compact=True)), truth[6])[0] > 0.97


def test_a_burst_or_a_correction_is_no_trend():
    burst = seen([disc(0, 0, radius) for radius in (100, 100, 100, 100, 300)]).outlines_at(ahead="1h")
    assert iou(shapes(burst)[0], disc(0, 0, 300)) > 0.999
    redrawn = seen([disc(x, 0, 100) for x in (0, 100, 200, 295, 300)], times=hours(0, 1, 2, 3 - 1e-4, 3))
    assert iou(shapes(redrawn.outlines_at(ahead="1h"))[0], disc(400, 0, 100)) > 0.99


def test_the_error_radius_holds_most_misses_and_grows_with_the_lead():
    random = np.random.default_rng(3)
    held = []
    for _ in range(100):
        centres = np.cumsum(random.normal([100, 0], 10, (16, 2)), axis=0)
        found = seen([disc(*centre, 100) for centre in centres[:-1]]).outlines_at(hours(15, 20))
        held.append(shapes(found)[0].centroid.distance(shapely.Point(centres[-1])) <= found["err_m"][0])
        assert 5 < found["err_m"][0] <= found["err_m"][1]
    assert 0.65 <= np.mean(held) <= 0.95


def test_one_observation_stays_put_with_an_unknown_error():
    with pytest.warns(SthelixWarning, match="Trust it little"):
        found = seen([disc(0, 0, 9)]).outlines_at(ahead="1h")
    assert shapes(found)[0].equals(disc(0, 0, 9))
    assert found["err_m"].isna().all()


def test_what_shrinks_away_stays_valid():
    found = seen([disc(0, 0, radius) for radius in (400, 300, 200, 100)]).outlines_at(ahead="3h")
    assert found.is_valid.all()
    assert 0 < found["area_m2"][0] < 100


@pytest.mark.parametrize(("name", "margin"), [("Katrina", 0.003), ("Crooks fire", 0), ("Black fire", 0)])
def test_real_forecasts_match_the_better_baseline(data, name, margin):
    scores = forecasting(real(data, name))
    assert scores.ours >= max(scores.still, scores.drifting) - 1e-9 + margin
