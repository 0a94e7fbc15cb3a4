import numpy as np
import pytest
import shapely

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.ground.quadratic import vertex_places
from tests.support.scenes import star


@pytest.mark.usefixtures("kernels")
def test_interpolated_places_agree_with_proj():
    ground = Ground(32612)
    small = star(500, 400_000, 3_800_000)
    large = star(200_000, 400_000, 3_800_000)
    polygons = np.array([small, large])
    rings = Rings.of_polygons(polygons)
    places = vertex_places(rings, shapely.bounds(polygons), ground)
    errors = np.linalg.norm(places - ground.places(*rings.xy.T), axis=1)
    of_small, of_large = np.split(errors, rings.offsets[1:2])
    assert 0 < of_small.max() < 1e-4
    assert of_large.max() == 0
