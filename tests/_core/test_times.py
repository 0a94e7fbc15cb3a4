import numpy as np
import pandas as pd
import pytest

from sthelix_geo._core.times import MISSING, shortest_steps, to_micros, to_stamps


def test_times_go_to_stamps_and_back():
    micros = np.array([-1, MISSING, 1_717_243_200_000_001])
    stamps = to_stamps(micros)
    assert stamps.isna().tolist() == [False, True, False]
    assert to_micros(stamps).tolist() == micros.tolist()


def test_a_zone_is_taken_off_and_nanoseconds_are_rounded():
    assert to_micros([pd.Timestamp("1970-01-01 02:00:00.000000900+02:00")]).tolist() == [1]


@pytest.mark.parametrize(("step_s", "shortest_s"), [(0.1, 0.01), (30, 1), (600, 6), (86_400, 60)])
def test_the_shortest_step_follows_the_usual_one(step_s, shortest_s):
    seconds = step_s * np.arange(5.0)
    np.testing.assert_allclose(shortest_steps(seconds, np.array([0, 5])), shortest_s)
