import numpy as np
import pytest

import sthelix_geo as sx
from tests.support.scenes import covers, discs, stack


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("radius", "speed", "drift"), [(20, 3.3, 0), (30, 2.1, 1.2), (8, 1.7, 0.4), (25, 7.0, -2)])
def test_a_rigid_disc_that_leaves_or_enters_the_raster_gives_no_prongs(radius, speed, drift, way):
    steps = np.arange(int((2 * radius + 14) / speed))[::way]
    helixes = sx.build(stack([discs((radius + 12 - speed * i, 50 + drift * i, radius)) for i in steps]), threshold=25)
    assert len(helixes) == 1 and helixes.outlines.at_edge.sum() > 4 and helixes.prongs.empty


@pytest.mark.parametrize("travel", [0, 4])
def test_a_heatwave_that_grows_along_a_coast_gives_prongs(travel):
    frames = np.array([discs((40 + travel * i, 54, 12 + 1.5 * i)) for i in range(12)])
    frames[:, :50] = np.nan
    helixes = sx.build(stack(frames), threshold=25)
    assert helixes.outlines.at_edge.all() and helixes.spines.origin[0] == ("centre" if travel else "fixed")
    assert set(helixes.prongs.kind) == {"expansion"}
    assert covers(helixes.prongs, 115).any() and covers(helixes.prongs, 245).any()


def test_a_cloud_over_a_lake_is_no_collapse():
    frames = np.array([discs((80, 50, 30))] * 6)
    frames[2, :, 95:] = frames[3, :, 88:] = np.nan
    for origin in ("auto", "centre"):
        helixes = sx.build(stack(frames), threshold=25, origin=origin)
        assert helixes.outlines.at_edge.tolist() == [False, False, True, True, False, False]
        assert helixes.prongs.empty
