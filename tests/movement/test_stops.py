"""Stops, and pauses that are too short to be one."""

import numpy as np
import pytest

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import AHEAD, kinds, of_path, of_plan


@pytest.mark.parametrize("seconds", [0.5, 1, 1.5, 2, 3, 60])
def test_a_pause_is_not_a_turn(seconds):
    found = sg.patterns(walks(20, plan=[AHEAD, ("stop", seconds), AHEAD], noise_m=0.05), id_field="id")
    assert set(found.segments.kind) <= {"straight", "stop"}
    if seconds >= 3:
        assert found.segments.duration_s[found.segments.kind == "stop"].to_numpy() == pytest.approx(
            [seconds] * 20, abs=1
        )


def test_stops_back_to_back_and_at_both_ends():
    found = of_plan(("stop", 5), AHEAD, ("stop", 5), ("straight", 1.5), ("stop", 5), crs="local", heading=0, noise_m=0)
    assert kinds(found) == "stop straight stop straight stop"
    assert np.diff(found.segments.stop_lat.dropna()) == pytest.approx([8, 1.5], abs=0.05)


def test_no_stop_across_a_gap():
    time = np.r_[0, 3600 + np.arange(100) / 10]
    assert kinds(of_path(time, np.r_[0, np.arange(100) * 0.13], 0 * time)) == "straight"
    assert kinds(of_path(time, np.r_[0, np.arange(100) * 0.13], 0 * time, max_gap="2h")) == "stop straight"
