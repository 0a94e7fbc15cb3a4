"""The growth rose, and the chart by time and azimuth."""

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from sthelix_geo.plot import appearance as style
from tests.support.uses_trials import (
    disc,
    seen,
)


def running_east():
    return seen([disc(0, 0, 100) | shapely.box(0, -15, end, 15) for end in (90, 90, 400)])


def test_the_rose_and_the_chart_point_the_way_it_grew():
    rose = running_east().plot_rose(Figure().add_subplot(projection="polar"))
    tallest = max(rose.patches, key=lambda bar: bar.get_height())
    assert abs(np.degrees(tallest.get_center()[0]) - 90) == pytest.approx(5)
    assert to_hex(tallest.get_facecolor()) == style.EXPANSION
    chart = running_east().plot_azimuth(Figure().add_subplot()).collections[0].get_array()
    assert set(np.argwhere(chart[:, -1] > 50).ravel()) == {8, 9}
