import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sthelix_geo._core.shapes.distance import signed_distance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.track.contact import Contact
from tests.support.scenes import awkward, star


@given(st.integers(0, 10**6))
def test_signed_distance_equals_shapely(seed):
    shape, xy = awkward(seed), np.random.default_rng(seed).normal(0, 5, (30, 2))
    expected = shapely.distance(shape.boundary, shapely.points(xy)) * np.where(shapely.contains_xy(shape, xy), -1, 1)
    np.testing.assert_allclose(signed_distance(xy, Rings.of_polygons(np.array([shape]))), expected, atol=1e-9)


def two_discs(position):
    """A host of radius 10 and a guest of radius 5."""
    shapes = [Rings.of_polygons(np.array([star(radius)])) for radius in (10, 5)]
    return Contact(shapes, np.array([10.0, 5.0]), np.array(position), np.zeros(2), Ground("local"))


def test_members_are_fitted_to_their_places_in_the_joint_outline():
    outline = Rings.of_polygons(np.array([star(10).union(star(5, 12))]))
    contact = two_discs([[0.5, -0.5], [13.0, 0.5]])
    fit = contact.fit(outline)
    np.testing.assert_allclose(contact.position, [[0, 0], [12, 0]], atol=0.2)
    assert (fit.misfit < 0.1).all()


def test_a_small_member_keeps_most_of_its_shape_inside_the_host():
    contact = two_discs([[0.0, 0.0], [8.0, 0.0]])
    points = np.array([[-5.0, 0.0], [2.0, 0.0], [5.0, 0.0], [12.0, 0.0]])
    assert contact.owner(points).tolist() == [0, 0, 1, 1]
