import numpy as np
import pytest

from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import pixels_at, resample

DEGREES = Ground(4326)
LON, LAT = np.meshgrid(np.arange(8) / 100, np.arange(6) / 100)
GRIDS = {
    "skewed": Grid.regular(DEGREES, (6, 8), (1, 0.2, 10, 0.1, -1, 50)),
    "uneven": Grid.from_axes(DEGREES, np.arange(8.0) ** 2, -(np.arange(6.0) ** 2)),
    "curvilinear": Grid.curvilinear(LON + LAT / 3, LAT),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_pixels_are_found_again(kind):
    pixels = np.random.default_rng(0).uniform(0, [[8], [6]], (2, 40))
    grid = GRIDS[kind]
    np.testing.assert_allclose(pixels_at(grid, *grid.xy(*pixels)), pixels, atol=1e-3)


def test_a_frame_is_resampled_across_the_seam():
    source = Grid.regular(DEGREES, (1, 2), (1, 0, 179, 0, -1, 1))
    target = Grid.regular(DEGREES, (1, 2), (1, 0, -180, 0, -1, 1))
    values = np.array([[[3.0], [4.0]]])
    np.testing.assert_array_equal(resample(values, source, target).ravel(), [4, np.nan])
