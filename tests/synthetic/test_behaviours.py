import pytest

from sthelix_geo import synthetic


def test_objects_grow_as_their_behaviour_says():
    outlines = synthetic.behaviours(18)
    assert outlines.behaviour.nunique() == 9
    outlines["radius"] = outlines.to_crs("+proj=cea").area ** 0.5
    for _, life in outlines.groupby("name"):
        growth = life.behaviour.iloc[0].split(", ")[1]
        expected = {"shrinks": 0.55, "steady": 1, "grows": 1.8}[growth]
        assert life.radius.iloc[-1] / life.radius.iloc[0] == pytest.approx(expected, rel=0.1)
        assert 8 <= len(life) <= 30 and life.time.is_monotonic_increasing


def test_the_seed_decides_the_objects():
    assert synthetic.behaviours(3, seed=1).equals(synthetic.behaviours(3, seed=1))
    assert not synthetic.behaviours(3, seed=1).equals(synthetic.behaviours(3, seed=2))
