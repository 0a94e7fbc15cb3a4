import numpy as np
import pytest

import sthelix_geo as sx
from tests.support.scenes import lobe, on_the_ellipsoid, table


@pytest.mark.parametrize("wedge", ["full", "band"])
@pytest.mark.parametrize("lat", [89.0, 90.0, 60.0])
def test_wedges_are_valid_over_a_pole(lat, wedge):
    shapes = [on_the_ellipsoid(170, lat, 3e5 * (1 + hour * (0.2 + 0.5 * lobe(40 * hour)))) for hour in range(4)]
    helixes = sx.build(table(shapes, 4326), single=True, wedge=wedge)
    assert helixes.outlines.area_m2[0] == pytest.approx(np.pi * 9e10, rel=1e-3)
    assert len(helixes.prongs) and helixes.prongs.is_valid.all() and helixes.prongs.has_z.all()
