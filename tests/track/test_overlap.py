import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sthelix_geo.ground import Ground
from sthelix_geo.track.overlap import Shapes, overlaps
from tests.support.scenes import awkward


@given(st.integers(0, 10**6))
def test_overlap_after_a_shift_agrees_with_shapely(seed):
    first, second, shift = awkward(seed), awkward(seed + 1), np.random.default_rng(seed).normal(0, 2, 2)
    shapes, one = Shapes.of(np.array([first, second]), Ground("local")), np.array([0])
    found = overlaps(shapes, one, shapes, one + 1, shapes.centre[:1] + shift - shapes.centre[1:])
    expected = shapely.transform(first, lambda xy: xy + shift).intersection(second).area
    assert found[0] == pytest.approx(expected, abs=0.06 * min(first.area, second.area))
