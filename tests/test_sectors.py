import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sthelix_geo.helix.sectors import sector_areas
from sthelix_geo.shapes.distance import signed_distance
from sthelix_geo.shapes.rings import Rings


def awkward(seed):
    """Several parts and holes, often with vertices on the origin and on sector borders."""
    random = np.random.default_rng(seed)
    blobs = shapely.buffer(shapely.points(random.normal(0, 3, (6, 2))), random.uniform(1, 4, 6), quad_segs=2)
    shape = shapely.union_all(blobs[:4]).difference(shapely.union_all(shapely.buffer(blobs[4:], -0.9)))
    shape = shapely.from_wkb(shapely.set_precision(shape, 1).wkb) if seed % 2 else shape
    return shape if not shape.is_empty else shapely.box(0, 0, 1, 1)


def wedge_areas(shape, sectors):
    arcs = np.linspace(0, 2 * np.pi, 8 * sectors + 1)
    rim = 1000 * np.column_stack([np.sin(arcs), np.cos(arcs)])
    wedges = [shapely.Polygon([(0, 0), *rim[8 * i : 8 * i + 9]]) for i in range(sectors)]
    return [shape.area] if sectors == 1 else shapely.area(shapely.intersection(shape, wedges))


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 4, 8, 36, 37]))
def test_sector_areas_equal_wedge_intersections(seed, sectors):
    shapes = np.array([awkward(seed), awkward(seed + 1).reverse()])
    expected = [wedge_areas(shape, sectors) for shape in shapes]
    np.testing.assert_allclose(sector_areas(Rings.of_polygons(shapes), sectors), expected, atol=1e-8)


@given(st.integers(0, 10**6))
def test_signed_distance_equals_shapely(seed):
    shape, xy = awkward(seed), np.random.default_rng(seed).normal(0, 5, (30, 2))
    expected = shapely.distance(shape.boundary, shapely.points(xy)) * np.where(shapely.contains_xy(shape, xy), -1, 1)
    np.testing.assert_allclose(signed_distance(xy, Rings.of_polygons(np.array([shape]))), expected, atol=1e-9)
