import numpy as np
import pytest
import shapely

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.errors import InputError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid

DEGREES = Ground(4326)


def test_a_grid_from_0_to_360_begins_at_the_seam_and_drops_its_repeated_column():
    grid = Grid.regular(DEGREES, (2, 5), (90, 0, 0, 0, -90, 90))
    assert grid.wraps and grid.shape == (2, 4)
    assert grid.columns.tolist() == [2, 3, 0, 1]
    assert grid.affine == (90, 0, -180, 0, -90, 90)
    assert grid.poles == (True, True)


def test_a_region_past_180_is_given_western_longitudes():
    grid = Grid.regular(DEGREES, (2, 2), (1, 0, 250, 0, -1, 40))
    assert not grid.wraps
    assert np.ravel(grid.middle()).tolist() == [-109, 39]


def test_the_edges_of_an_uneven_axis_lie_half_way_between_its_centres():
    grid = Grid.from_axes(Ground("local"), np.array([0.0, 2, 8]), np.array([0.0, 1]))
    assert [edges.tolist() for edges in grid.edges] == [[-1, 1, 5, 11], [-0.5, 0.5, 1.5]]


@pytest.mark.parametrize("x", [[1.0], [0.0, 2, 1]])
def test_an_axis_must_be_in_order(x):
    with pytest.raises(InputError, match="two or more values, in order"):
        Grid.from_axes(DEGREES, np.array(x), np.array([0.0, 1]))


def test_a_curvilinear_grid_runs_on_into_blank_places():
    lon, lat = np.meshgrid(np.arange(6) / 10, np.arange(5) / 10)
    lon[:, 4:] = np.nan
    found = Grid.curvilinear(lon, lat).xy(np.array([5.5]), np.array([2.5]))
    assert np.ravel(found) == pytest.approx([0.5, 0.2], abs=1e-4)


def test_no_edge_on_a_global_grid_goes_half_way_round():
    grid = Grid.regular(DEGREES, (180, 360), (1, 0, -180, 0, -1, 90))
    band = grid.place_rings(Rings.of_polygons(np.array([shapely.box(0, 80, 360, 100)])))
    assert np.abs(np.diff(band.xy[:, 0])).max() == 90
