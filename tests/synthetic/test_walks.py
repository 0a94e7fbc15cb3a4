import pytest

from sthelix_geo import synthetic
from sthelix_geo.errors import OptionError


def test_a_walk_follows_its_plan():
    plan = [("straight", 10), ("stop", 3), ("right", 90, 2), ("straight", 5)]
    walk = synthetic.walks(1, plan=plan, heading=0, speed_m_s=1, rate_hz=100, noise_m=0, sway_m=0, crs="local")
    xy = walk.get_coordinates().to_numpy()
    assert xy[-1] - xy[0] == pytest.approx([7, 12], abs=0.03)
    assert (walk.planted == "stop").sum() == 300


@pytest.mark.parametrize(
    ("options", "words"), [({"count": 0}, "no fixes"), ({"rate_hz": 0}, "no fixes"), ({"plan": [("hop", 1)]}, "`plan`")]
)
def test_what_is_no_walk_is_refused(options, words):
    with pytest.raises(OptionError, match=words):
        synthetic.walks(**options)
