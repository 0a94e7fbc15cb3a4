"""The space-time cube."""

import pytest
from matplotlib.figure import Figure

from sthelix_geo import OptionError


def test_the_cube_is_drawn_on_the_axes_given_if_they_are_3d(scene):
    ax = Figure().add_subplot(projection="3d")
    assert scene.plot_cube(ax) is ax
    assert ax.get_zlim() == (0, 8 * 3600)
    with pytest.raises(OptionError, match="3d"):
        scene.plot_cube(Figure().add_subplot())
