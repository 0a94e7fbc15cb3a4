"""The times that are asked for, and which objects exist at each."""

import geopandas as gpd
import numpy as np

import sthelix_geo
from tests.support.uses_trials import disc, hours, seen


def test_each_object_appears_only_in_its_life_and_what_ended_is_not_forecast():
    names = ["early", "early", "late", "late", "late"]
    times = hours(0, 1, 5, 6, 7)
    table = gpd.GeoDataFrame({"name": names, "time": times}, geometry=[disc(0, 0, 9)] * 5)
    found = sthelix_geo.build(table, id_field="name", input_crs="local").outlines_at(hours(0.5, 3, 6, 8))
    assert found[["id", "basis"]].to_numpy().tolist() == [
        ["early", "interpolated"],
        ["late", "observed"],
        ["late", "forecast"],
    ]


def test_times_follow_zones_steps_and_the_calendar():
    helixes = seen([disc(0, 0, 9)] * 3)
    assert helixes.outlines_at("2024-01-01 03:00", timezone="Europe/Helsinki")["t_s"].tolist() == [3600]
    assert helixes.outlines_at(np.datetime64("2024-01-01T01:00"))["t_s"].tolist() == [3600]
    assert helixes.outlines_at(every="45min", ahead="1h")["t_s"].tolist() == [0, 2700, 5400, 8100, 10800]
    assert helixes.outlines_at(ahead="1h")["t_s"].tolist() == [10800]
    monthly = seen([disc(0, 0, 9)] * 2, step=24 * 60).outlines_at(every="1month")
    assert monthly["time"].dt.strftime("%m-%d").tolist() == ["01-01", "02-01", "03-01"]
