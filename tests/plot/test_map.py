"""The map."""

import numpy as np
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sthelix_geo.plot import appearance as style
from tests.support.uses_trials import (
    disc,
    seen,
)


def test_a_fire_reads_as_its_progression():
    ax = seen([disc(0, 0, radius) for radius in (100, 200, 300)]).plot(Figure().add_subplot(), legend=False)
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    for distance, share in ((50, 0.0), (150, 0.5), (250, 1.0)):
        column, row = ax.transData.transform((distance, 10)).astype(int)
        assert pixels[row, column] / 255 == pytest.approx(style.SPREAD(share), abs=0.01)


def test_a_crossing_of_the_seam_is_drawn_in_one_piece():
    helixes = seen([shapely.box(x, 0, x + 4, 4) for x in (174, 178, -178)], crs=4326)
    assert np.ptp(helixes.plot(Figure().add_subplot()).get_xlim()) < 15


def test_each_of_a_few_objects_is_labelled_with_its_id(scene):
    ax = scene.plot(Figure().add_subplot())
    assert sorted(text.get_text() for text in ax.texts) == ["fire", "storm"]
