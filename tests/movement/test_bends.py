"""Turns and circles, against planted ones."""

import numpy as np
import pytest

from tests.support.movement_trials import (
    AHEAD,
    kinds,
    of_path,
    of_plan,
)


@pytest.mark.parametrize(("side", "degrees"), [("left", -90), ("right", 55), ("right", 170)])
def test_a_turn_has_its_angle(side, degrees):
    found = of_plan(AHEAD, (side, abs(degrees), 1), AHEAD)
    assert kinds(found) == f"straight {side} straight"
    assert found.segments.angle_deg[1] == pytest.approx(degrees, abs=5)


def test_the_angle_and_length_criteria():
    assert kinds(of_plan(AHEAD, ("left", 35, 1), AHEAD)) == "straight"
    assert kinds(of_plan(AHEAD, ("left", 35, 1), AHEAD, options={"turn_angle": 25})) == "straight left straight"
    gentle = (AHEAD, ("left", 80, 60), AHEAD)
    assert kinds(of_plan(*gentle)) == "straight"
    assert "left" in kinds(of_plan(*gentle, options={"turn_length": 80}))


def test_a_sidestep_and_a_wild_fix_are_no_turns():
    time = np.arange(200) / 10
    assert kinds(of_path(time, time, np.clip(time - 10, 0, 0.6))) == "straight"
    assert kinds(of_path(time, time, np.where(time == 10, 0.7, 0))) == "straight"


def test_going_back_inside_the_corridor_is_a_turn():
    time = np.arange(200) / 10
    found = of_path(time, 1.3 * np.minimum(time, 20 - time), 0 * time)
    assert found.segments.angle_deg.abs().round().tolist() == [0, 180, 0]


@pytest.mark.parametrize("radius", [1, 3, 12, 40])
def test_circles(radius):
    found = of_plan(AHEAD, ("circle", -360, radius), AHEAD)
    assert kinds(found) == "straight circle straight"
    assert found.circles[["shape", "lap"]].to_numpy().tolist() == [["closed", False]]
    assert found.circles.angle_deg[0] == pytest.approx(-360, abs=12)
    assert kinds(of_plan(AHEAD, ("circle", 1080, radius), AHEAD)) == "straight circle circle circle straight"


def test_circles_are_classed_by_their_ends():
    assert of_plan(AHEAD, ("circle", 460, 2), AHEAD).circles["shape"].tolist() == ["loop"]
    assert of_plan(AHEAD, ("right", 180, 4), ("right", 190, 2), AHEAD).circles["shape"].tolist() == ["spiral"]


def test_an_inner_circle_comes_before_the_lap_round_it():
    corner = (("right", 90, 0.5), AHEAD)
    found = of_plan(AHEAD, *corner, *corner, ("circle", 360, 1.5), ("straight", 5), *corner, *corner)
    assert found.circles.lap.tolist() == [False, True]
    assert found.circles.t_start[1] < found.circles.t_start[0]
