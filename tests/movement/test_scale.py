"""Defaults that follow the data."""

from tests.support.movement_trials import AHEAD, kinds, of_plan


def test_the_corridor_follows_coarse_data_and_says_so():
    plan = [("straight", 400), ("left", 90, 20), ("straight", 400), ("stop", 200), ("straight", 400)]
    found = of_plan(*plan, rate_hz=1, noise_m=3, speed_m_s=1.5)
    assert kinds(found) == "straight left straight stop straight"
    assert 30 < found.scale["corridor"] < 50
    assert "follows the data" in found.summary()
    assert "follows the data" not in of_plan(AHEAD).summary()
